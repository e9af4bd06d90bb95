//! Gets OAUTHBEARER's tokens. librdkafka could only with libcurl, and with fewer kinds of login.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use mqferry_client::{Client, ClientError, ClientSettings, Credentials};
use mqferry_tls::TlsSettings;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use crate::clock::now_ms;

const MOST_BYTES: u64 = 1 << 20;
/// For a token that does not say.
const ASSUMED_SECONDS: f64 = 300.0;
/// A token that claims to last longer is renewed as if it lasted this long.
const MOST_SECONDS: f64 = 86_400.0;
/// A token that a broker refuses is replaced at most this often, to spare its issuer.
const DOUBT_INTERVAL_MS: i64 = 30_000;

pub(super) enum Source {
    Endpoint(Endpoint),
    /// A `file:` URL.
    File(String),
    Given(String),
    Unsecured {
        claims: Map<String, Value>,
        seconds: u32,
    },
}

pub(super) struct Endpoint {
    pub url: String,
    /// The id and the secret.
    pub client: Option<(String, String)>,
    pub form: String,
    /// `ssl.*` keys.
    pub tls: BTreeMap<String, String>,
    pub timeout: Duration,
}

#[derive(Clone)]
pub(in crate::kafka) struct Token {
    pub value: String,
    pub expires_ms: i64,
    obtained_ms: i64,
}

impl Token {
    /// Four fifths into its life, as in Java.
    pub fn time_to_renewal(&self) -> Duration {
        let due = self.obtained_ms + (self.expires_ms - self.obtained_ms) / 5 * 4;
        Duration::from_millis((due - now_ms()).try_into().unwrap_or(0))
    }

    fn new(value: &str, expires_in: Option<f64>) -> Result<Self, String> {
        let (value, now) = (value.trim(), now_ms());
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("the token is empty, or holds characters that no token has".into());
        }
        let claims =
            value.split('.').nth(1).and_then(|part| URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok());
        let expiry =
            claims.and_then(|json| serde_json::from_slice::<Value>(&json).ok()?.get("exp")?.as_f64());
        let seconds = expiry.map(|at| at - now as f64 / 1000.0).or(expires_in).unwrap_or(ASSUMED_SECONDS);
        if seconds <= 0.0 {
            return Err("the token has expired, by this machine's clock".into());
        }
        let expires_ms = now + (seconds.min(MOST_SECONDS) * 1000.0) as i64;
        Ok(Self { value: value.into(), expires_ms, obtained_ms: now })
    }
}

/// Shared by the clients that are made from one reading of the settings.
pub(in crate::kafka) struct Tokens {
    source: Source,
    /// Names and values in turn.
    pub extensions: Vec<String>,
    latest: Mutex<Option<Token>>,
}

impl Tokens {
    pub(super) fn new(source: Source, extensions: Vec<String>) -> Self {
        Self { source, extensions, latest: Mutex::new(None) }
    }

    /// Blocks while a token is fetched, for this caller or another.
    pub fn current(&self) -> Result<Token, String> {
        let mut latest = self.latest.lock();
        match &*latest {
            Some(token) if !token.time_to_renewal().is_zero() => Ok(token.clone()),
            _ => Ok(latest.insert(self.source.fetch()?).clone()),
        }
    }

    /// A broker has refused a login, so the next client should not wait for the token to run out.
    pub fn doubt(&self) {
        if let Some(mut latest) = self.latest.try_lock() {
            latest.take_if(|token| now_ms() - token.obtained_ms > DOUBT_INTERVAL_MS);
        }
    }
}

impl Source {
    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Endpoint(Endpoint { url, .. }) | Self::File(url) => Some(url),
            Self::Given(_) | Self::Unsecured { .. } => None,
        }
    }

    fn fetch(&self) -> Result<Token, String> {
        match self {
            Self::Endpoint(endpoint) => endpoint.fetch(),
            Self::File(url) => {
                let (path, mut text) =
                    (url.trim_start_matches("file:").trim_start_matches("//"), String::new());
                let read = std::fs::File::open(path)
                    .and_then(|file| file.take(MOST_BYTES).read_to_string(&mut text));
                read.map_err(|error| format!("the token's file cannot be read: {error}"))?;
                Token::new(&text, None)
            }
            Self::Given(token) => Token::new(token, None),
            Self::Unsecured { claims, seconds } => {
                let (mut claims, now) = (claims.clone(), now_ms() as f64 / 1000.0);
                claims
                    .extend([("iat".into(), now.into()), ("exp".into(), (now + f64::from(*seconds)).into())]);
                let parts = [r#"{"alg":"none"}"#.into(), Value::Object(claims).to_string(), String::new()];
                Token::new(&parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join("."), None)
            }
        }
    }
}

impl Endpoint {
    fn fetch(&self) -> Result<Token, String> {
        let shown = self.url.split('?').next().unwrap_or_default();
        let credentials = self.client.clone().map(|(user, password)| Credentials::Basic { user, password });
        let tls = TlsSettings::read(&self.tls, "").map_err(|why| format!("in sasl.jaas.config: {why}"))?;
        let (url, timeout) = (self.url.clone(), self.timeout);
        let settings =
            ClientSettings { url, credentials, tls: Some(tls), timeout, max_reply_bytes: MOST_BYTES };
        let (status, reply) = Client::new(settings).and_then(|client| client.post_form(&self.form)).map_err(
            |error| match error {
                ClientError::Unreachable { why, .. } => format!("no answer from {shown}: {why}"),
                error => error.to_string(),
            },
        )?;
        let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
        if !(200..300).contains(&status) {
            // Only OAuth's own words are quoted, because a reply may repeat the request.
            let known = ["request", "client", "grant", "scope"].map(|what| format!("invalid_{what}"));
            let mut known =
                known.into_iter().chain(["unauthorized_client", "unsupported_grant_type"].map(Into::into));
            let code = known
                .find(|code| reply["error"] == *code)
                .map(|code| format!(", {code}"))
                .unwrap_or_default();
            return Err(format!("{shown} refuses the request (HTTP {status}{code})"));
        }
        let token = reply["access_token"].as_str().or(reply["id_token"].as_str());
        let expires_in = reply["expires_in"].as_f64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
        Token::new(token.ok_or_else(|| format!("the reply from {shown} has no access_token"))?, expires_in)
    }
}
