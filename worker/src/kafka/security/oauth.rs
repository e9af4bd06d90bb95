//! Reads where OAUTHBEARER's tokens come from, as each of the login handlers that people use takes it.

use std::collections::BTreeMap;
use std::time::Duration;

use mqferry_client::{Client, ClientSettings};
use serde_json::{Map, Value};

use super::token::{Endpoint, Source, Tokens};
use super::{Flaw, JAAS, LOGIN_HANDLER, Layers, Login};

/// A system property of Java's, and here a worker setting.
pub(crate) const ALLOWED_URLS: &str = "org.apache.kafka.sasl.oauthbearer.allowed.urls";

const URL: &str = "sasl.oauthbearer.token.endpoint.url";
const CLIENT_ID: &str = "sasl.oauthbearer.client.credentials.client.id";
const CLIENT_SECRET: &str = "sasl.oauthbearer.client.credentials.client.secret";
const SCOPE: &str = "sasl.oauthbearer.scope";
const URL_ENCODE: &str = "sasl.oauthbearer.header.urlencode";
const RETRIEVER: &str = "sasl.oauthbearer.jwt.retriever.class";
const READ_TIMEOUT: &str = "sasl.login.read.timeout.ms";
pub(super) const KEYS: &[&str] = &[URL, CLIENT_ID, CLIENT_SECRET, SCOPE, URL_ENCODE, RETRIEVER, READ_TIMEOUT];

const KAFKA: &str = "org.apache.kafka.common.security.oauthbearer.";
const STRIMZI_HANDLER: &str = "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler";
const STRIMZI_URL: &str = "oauth.token.endpoint.uri";
const STRIMZI_FILE: &str = "oauth.access.token.location";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn read(
    layers: &Layers,
    login: &Login,
    worker: &BTreeMap<String, String>,
) -> Result<Tokens, Flaw> {
    let in_login = |why: String| layers.invalid(JAAS, why);
    let handler = layers.text(LOGIN_HANDLER);
    let (source, extensions, named_by) = match (handler, handler.and_then(|class| class.strip_prefix(KAFKA)))
    {
        (None, _) if layers.text(URL).is_some() => {
            return Err(layers.missing(LOGIN_HANDLER, "without one, the token endpoint would not be asked"));
        }
        (None, _) | (_, Some("internals.unsecured.OAuthBearerUnsecuredLoginCallbackHandler")) => {
            (unsecured(login).map_err(in_login)?, "unsecuredLoginExtension_", JAAS)
        }
        (_, Some("OAuthBearerLoginCallbackHandler" | "secured.OAuthBearerLoginCallbackHandler")) => {
            (kafkas(layers, login)?, "extension_", URL)
        }
        (Some(STRIMZI_HANDLER), _) => (strimzis(login).map_err(in_login)?, "oauth.sasl.extension.", JAAS),
        _ => {
            let why =
                "mqferry cannot run Java classes, and stands in only for Kafka's and Strimzi's handlers";
            return Err(layers.invalid(LOGIN_HANDLER, why));
        }
    };
    // Else whoever may create a connector could have the worker send any file, or its own secret, anywhere.
    if source.url().is_some_and(|url| layers.is_connectors(named_by) && !is_allowed(url, worker)) {
        let why = format!("a connector's source of tokens must be listed in the worker's {ALLOWED_URLS}");
        return Err(layers.invalid(named_by, why));
    }
    let extension = |(name, value): (&str, &str)| {
        let is_valid = !["", "auth"].contains(&name)
            && name.bytes().all(|byte| byte.is_ascii_alphabetic())
            && value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
        let why = "an extension's name must be letters, other than auth, and its value ASCII";
        if is_valid { Ok([name.to_owned(), value.to_owned()]) } else { Err(in_login(why.into())) }
    };
    let extensions: Vec<_> = login.family(extensions).map(extension).collect::<Result<_, _>>()?;
    Ok(Tokens::new(source, extensions.concat()))
}

/// What the worker uses itself needs no listing, but a file would be sent to the connector's own brokers.
fn is_allowed(url: &str, worker: &BTreeMap<String, String>) -> bool {
    let is_own = |(key, value): (&String, &String)| {
        (key.ends_with(URL) && value.trim() == url)
            || (key.ends_with(JAAS)
                && Login::parse(value).is_ok_and(|own| own.option(STRIMZI_URL) == Some(url)))
    };
    worker.get(ALLOWED_URLS).is_some_and(|list| list.split(',').any(|allowed| allowed.trim() == url))
        || (!url.starts_with("file:") && worker.iter().any(is_own))
}

fn kafkas(layers: &Layers, login: &Login) -> Result<Source, Flaw> {
    let known = ["DefaultJwtRetriever", "ClientCredentialsJwtRetriever", "FileJwtRetriever"];
    if layers.text(RETRIEVER).is_some_and(|class| !known.contains(&class.trim_start_matches(KAFKA))) {
        return Err(layers.invalid(RETRIEVER, "mqferry supports only client credentials and token files"));
    }
    let url = layers.text(URL).ok_or_else(|| layers.missing(URL, "the login handler needs it"))?;
    if url.starts_with("file:") {
        return Ok(Source::File(url.into()));
    }
    check_url(url).map_err(|why| layers.invalid(URL, why))?;
    let either = |key, option| layers.text(key).or(login.option(option).map(str::trim));
    let encodes = layers.text(URL_ENCODE).is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    let required = |key, option| match either(key, option) {
        Some(value) => Ok(if encodes { form_encoded(value) } else { value.to_owned() }),
        None => Err(layers.missing(key, &format!("set it, or the option {option} in {JAAS}"))),
    };
    let timeout = layers.text(READ_TIMEOUT).map(str::parse::<u32>).transpose();
    let timeout = timeout.map_err(|_| layers.invalid(READ_TIMEOUT, "expected a whole number"))?;
    Ok(Source::Endpoint(Endpoint {
        url: url.into(),
        client: Some((required(CLIENT_ID, "clientId")?, required(CLIENT_SECRET, "clientSecret")?)),
        form: form([("grant_type", Some("client_credentials")), ("scope", either(SCOPE, "scope"))]),
        tls: login.family("ssl.").map(|(key, value)| (format!("ssl.{key}"), value.into())).collect(),
        timeout: timeout
            .filter(|millis| *millis > 0)
            .map_or(DEFAULT_TIMEOUT, |ms| Duration::from_millis(ms.into())),
    }))
}

fn strimzis(login: &Login) -> Result<Source, String> {
    if let Some(path) = login.option(STRIMZI_FILE) {
        return Ok(Source::File(format!("file:{path}")));
    }
    if let Some(token) = login.option("oauth.access.token") {
        return Ok(Source::Given(token.into()));
    }
    let lacking =
        ["oauth.client.assertion", "oauth.client.assertion.location", "oauth.refresh.token.location"];
    if let Some(option) = lacking.iter().find(|option| login.option(option).is_some()) {
        return Err(format!("mqferry does not support the option {option}"));
    }
    let (url, id) = (login.require(STRIMZI_URL)?, login.require("oauth.client.id")?);
    check_url(url).map_err(|why| format!("{STRIMZI_URL}: {why}"))?;
    let (refresh, user) =
        (login.option("oauth.refresh.token"), login.option("oauth.password.grant.username"));
    let grant = match (refresh, user) {
        (Some(_), _) => "refresh_token",
        (_, Some(_)) => login.require("oauth.password.grant.password").map(|_| "password")?,
        _ => login.require("oauth.client.secret").map(|_| "client_credentials")?,
    };
    let client = login.option("oauth.client.secret").map(|secret| (id.to_owned(), secret.to_owned()));
    let form = form([
        ("grant_type", Some(grant)),
        ("client_id", client.is_none().then_some(id)),
        ("refresh_token", refresh),
        ("username", user),
        ("password", login.option("oauth.password.grant.password")),
        ("scope", login.option("oauth.scope")),
        ("audience", login.option("oauth.audience")),
    ]);
    let tls = login.family("oauth.ssl.").map(|(key, value)| (format!("ssl.{key}"), value.into())).collect();
    Ok(Source::Endpoint(Endpoint { url: url.into(), client, form, tls, timeout: DEFAULT_TIMEOUT }))
}

fn unsecured(login: &Login) -> Result<Source, String> {
    let mut claims = Map::new();
    claims.extend(login.family("unsecuredLoginStringClaim_").map(|(name, text)| (name.into(), text.into())));
    for (name, number) in login.family("unsecuredLoginNumberClaim_") {
        let number: f64 = number.parse().map_err(|_| "an unsecuredLoginNumberClaim is not a number")?;
        claims.insert(name.into(), number.into());
    }
    for (name, list) in login.family("unsecuredLoginListClaim_") {
        // The first character is the separator.
        let mut rest = list.chars();
        let items =
            rest.next().map(|separator| rest.as_str().split_terminator(separator).collect::<Vec<_>>());
        claims.insert(name.into(), items.unwrap_or_default().into());
    }
    if !claims
        .get(login.option("unsecuredLoginPrincipalClaimName").unwrap_or("sub"))
        .is_some_and(Value::is_string)
    {
        return Err(format!("expected the option unsecuredLoginStringClaim_sub, or else a {LOGIN_HANDLER}"));
    }
    let seconds = login.option("unsecuredLoginLifetimeSeconds").unwrap_or("3600").parse().ok();
    let seconds =
        seconds.filter(|seconds| *seconds > 0).ok_or("unsecuredLoginLifetimeSeconds must be above 0")?;
    Ok(Source::Unsecured { claims, seconds })
}

fn check_url(url: &str) -> Result<(), &'static str> {
    // As http, which loads no certificates.
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let client = rest.and_then(|rest| Client::new(ClientSettings::new(format!("http://{rest}"))).ok());
    client.map(drop).ok_or("expected an http or https URL with no user in it")
}

fn form<const N: usize>(fields: [(&str, Option<&str>); N]) -> String {
    let given = fields.iter().filter_map(|(name, value)| Some(format!("{name}={}", form_encoded((*value)?))));
    given.collect::<Vec<_>>().join("&")
}

fn form_encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b' ' => "+".into(),
        _ if byte.is_ascii_alphanumeric() || b"*-._".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}
