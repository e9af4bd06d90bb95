//! How a client protects its connections and logs in, from Java's `security.protocol`, `ssl.*` and `sasl.*`.
//!
//! No message from here quotes a value that could be a secret.

mod jaas;
mod kerberos;
mod oauth;
mod probe;
#[cfg(test)]
mod tests;
mod tls;
mod token;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use jaas::Login;
use mqferry_config::{HIDDEN, Problem};
pub(crate) use oauth::ALLOWED_URLS;
use rdkafka::ClientConfig;
pub(super) use tls::Tls;
pub(super) use token::{Token, Tokens};

pub(super) const PROTOCOL: &str = "security.protocol";
const MECHANISM: &str = "sasl.mechanism";
const JAAS: &str = "sasl.jaas.config";
const LOGIN_HANDLER: &str = "sasl.login.callback.handler.class";
/// Keys that can only name Java code.
const CLASS_KEYS: [&str; 3] =
    ["sasl.client.callback.handler.class", "sasl.login.class", "ssl.engine.factory.class"];

/// Whether a client's key is one of those that are read here.
pub(crate) fn is_key(key: &str) -> bool {
    [&[PROTOCOL, MECHANISM, JAAS, LOGIN_HANDLER][..], &CLASS_KEYS, tls::KEYS, oauth::KEYS, kerberos::KEYS]
        .iter()
        .any(|keys| keys.contains(&key))
}

#[derive(Clone)]
struct Setting {
    /// With its prefix.
    written_as: String,
    value: String,
    is_connectors: bool,
}

/// One client's security keys, by their names without a prefix. A later layer replaces an earlier one's key.
#[derive(Clone, Default)]
pub(super) struct Layers {
    settings: BTreeMap<String, Setting>,
    /// Of the last layer, in which a missing key would be set.
    prefix: String,
}

pub(super) struct Flaw {
    pub problem: Problem,
    /// A later layer may still supply it.
    pub is_omission: bool,
}

impl Layers {
    pub fn add(&mut self, config: &BTreeMap<String, String>, prefix: &str, is_connectors: bool) {
        self.prefix = prefix.into();
        for (written_as, value) in config {
            let (Some(key), value) = (written_as.strip_prefix(prefix), value.trim()) else { continue };
            // An empty protocol must not turn encryption off.
            if is_key(key) && !(key == PROTOCOL && value.is_empty()) {
                let setting = Setting { written_as: written_as.clone(), value: value.into(), is_connectors };
                self.settings.insert(key.into(), setting);
            }
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(|setting| setting.value.as_str()).filter(|value| !value.is_empty())
    }

    /// The last layer's own keys, without their prefix.
    pub fn latest(&self) -> impl Iterator<Item = &str> {
        let is_latest = |key: &&String| self.name(key).strip_prefix(&self.prefix) == Some(key.as_str());
        self.settings.keys().filter(is_latest).map(String::as_str)
    }

    fn name(&self, key: &str) -> String {
        self.settings.get(key).map_or_else(|| format!("{}{key}", self.prefix), |set| set.written_as.clone())
    }

    fn is_connectors(&self, key: &str) -> bool {
        self.settings.get(key).is_some_and(|setting| setting.is_connectors)
    }

    fn invalid(&self, key: &str, why: impl Display) -> Flaw {
        let is_harmless = [PROTOCOL, MECHANISM].contains(&key) || key.ends_with(".class");
        let (value, key) = (self.text(key).filter(|_| is_harmless).unwrap_or(HIDDEN), self.name(key));
        let message = format!("Invalid value {value} for configuration {key}: {why}");
        Flaw { problem: Problem { key, message }, is_omission: false }
    }

    fn missing(&self, key: &str, why: &str) -> Flaw {
        let key = self.name(key);
        let message = format!("Missing required configuration \"{key}\": {why}");
        Flaw { problem: Problem { key, message }, is_omission: true }
    }

    fn refuse_classes(&self, family: &str) -> Result<(), Flaw> {
        match CLASS_KEYS.iter().find(|key| key.starts_with(family) && self.text(key).is_some()) {
            Some(key) => Err(self.invalid(key, "mqferry cannot run Java classes")),
            None => Ok(()),
        }
    }
}

/// Pairs of librdkafka's key and its value.
type Native = Vec<(&'static str, String)>;

#[derive(Default)]
pub(super) struct Security {
    native: Native,
    pub tls: Option<Arc<Tls>>,
    pub tokens: Option<Arc<Tokens>>,
    /// All that it was read from, without the prefixes.
    settings: BTreeMap<String, String>,
}

impl PartialEq for Security {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
    }
}

impl Security {
    /// Reads no file. `worker` is all the worker's settings.
    pub fn read(layers: &Layers, worker: &BTreeMap<String, String>) -> Result<Self, Flaw> {
        let protocol = layers.text(PROTOCOL).unwrap_or("PLAINTEXT").to_ascii_uppercase();
        if !["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"].contains(&&*protocol) {
            return Err(layers.invalid(PROTOCOL, "expected PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL"));
        }
        let settings = layers.settings.iter().map(|(key, setting)| (key.clone(), setting.value.clone()));
        let mut security = Self { settings: settings.collect(), ..Self::default() };
        if protocol.ends_with("SSL") {
            layers.refuse_classes("ssl.")?;
            security.tls = Some(Arc::new(Tls::new(layers)));
        }
        if protocol.starts_with("SASL") {
            layers.refuse_classes("sasl.")?;
            security.read_login(layers, worker)?;
        }
        security.native.push((PROTOCOL, protocol));
        Ok(security)
    }

    fn read_login(&mut self, layers: &Layers, worker: &BTreeMap<String, String>) -> Result<(), Flaw> {
        let login =
            layers.text(JAAS).map(Login::parse).transpose().map_err(|why| layers.invalid(JAAS, why))?;
        let login =
            login.ok_or_else(|| layers.missing(JAAS, "SASL needs a login, and JAAS files are not read"));
        let mechanism = layers.text(MECHANISM).unwrap_or("GSSAPI");
        let module = match mechanism {
            "PLAIN" => "PlainLoginModule",
            "SCRAM-SHA-256" | "SCRAM-SHA-512" => "ScramLoginModule",
            "OAUTHBEARER" => "OAuthBearerLoginModule",
            "GSSAPI" => "Krb5LoginModule",
            _ => {
                let known = "expected PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or GSSAPI";
                return Err(layers.invalid(MECHANISM, known));
            }
        };
        let login = login?;
        // Java takes a user and a password from either of their two modules.
        let has_password = |module: &str| ["PlainLoginModule", "ScramLoginModule"].contains(&module);
        let given = login.module.rsplit('.').next().unwrap_or_default();
        if given != module && !(has_password(module) && has_password(given)) {
            return Err(match layers.text(MECHANISM) {
                None => layers.missing(MECHANISM, "its default, GSSAPI, does not suit the login module"),
                Some(_) => {
                    layers.invalid(JAAS, format!("{mechanism} needs {module}, and no other can be run"))
                }
            });
        }
        self.native.push((MECHANISM, mechanism.into()));
        if mechanism == "OAUTHBEARER" {
            self.tokens = Some(Arc::new(oauth::read(layers, &login, worker)?));
        } else if layers.text(LOGIN_HANDLER).is_some() {
            return Err(layers.invalid(LOGIN_HANDLER, "mqferry cannot run Java classes"));
        } else if mechanism == "GSSAPI" {
            self.native.extend(kerberos::translate(layers, &login)?);
            kerberos::check_built(layers)?;
        } else if login.is_true("tokenauth") {
            return Err(layers.invalid(JAAS, "mqferry does not support delegation tokens"));
        } else {
            for (native, option) in [("sasl.username", "username"), ("sasl.password", "password")] {
                let value = login.require(option).map_err(|why| layers.invalid(JAAS, why))?;
                self.native.push((native, value.into()));
            }
        }
        Ok(())
    }

    /// Whether the protocol has a use for `key`.
    pub fn uses(&self, key: &str) -> bool {
        match key.split_once('.') {
            Some(("ssl", _)) => self.tls.is_some(),
            Some(("sasl", _)) => self.native.iter().any(|(key, _)| *key == MECHANISM),
            _ => true,
        }
    }

    /// Reads the stores, as they are now.
    pub fn apply(&self, config: &mut ClientConfig) -> Result<(), String> {
        let stores =
            self.tls.as_ref().map(|tls| tls.native()).transpose().map_err(|flaw| flaw.problem.message)?;
        for (key, value) in self.native.iter().chain(stores.iter().flatten()) {
            config.set(*key, value);
        }
        Ok(())
    }
}

impl fmt::Debug for Security {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.native.iter().map(|(key, _)| key)).finish()
    }
}
