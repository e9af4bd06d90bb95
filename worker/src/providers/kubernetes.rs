//! Strimzi's providers, which read a Secret or a ConfigMap with the pod's service account.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mqferry_client::{Client, ClientSettings, Credentials};
use mqferry_tls::TlsSettings;
use regex_lite::Regex;
use serde_json::Value;

use crate::Config;

const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const TIMEOUT: Duration = Duration::from_secs(10);
/// An object holds 1 MiB, and its annotations may hold a copy.
const MAX_REPLY_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Secret,
    ConfigMap,
}

#[derive(Clone, Debug)]
pub(super) struct Objects {
    pub kind: Kind,
    /// Between the values of the keys that a pattern matches.
    pub separator: String,
}

impl Objects {
    /// The object's JSON. `path` is `NAMESPACE/NAME`, or a name in the pod's namespace.
    pub fn fetch(&self, path: &str) -> Result<String, String> {
        let (namespace, name) = path.split_once('/').map_or((None, path), |(of, name)| (Some(of), name));
        if !namespace.into_iter().chain([name]).all(is_name) {
            return Err("expected NAMESPACE/NAME or NAME, and then a key".into());
        }
        let variable = |name| std::env::var(name).map_err(|_| "this is not a Kubernetes pod".to_owned());
        let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        // Afresh each time, because Kubernetes replaces the token.
        let account = |file| {
            let text = std::fs::read_to_string(format!("{ACCOUNT}/{file}"));
            text.map(|text| text.trim().to_owned())
                .map_err(|error| format!("the pod's service account has no readable {file}: {error}"))
        };
        let namespace = namespace.map_or_else(|| account("namespace"), |given| Ok(given.into()))?;
        let authorities = Config::from([
            ("ssl.truststore.type".into(), "PEM".into()),
            ("ssl.truststore.certificates".into(), account("ca.crt")?),
        ]);
        let settings = ClientSettings {
            credentials: Some(Credentials::Bearer(account("token")?)),
            tls: Some(TlsSettings::read(&authorities, "")?),
            timeout: TIMEOUT,
            max_reply_bytes: MAX_REPLY_BYTES,
            ..ClientSettings::new(format!("https://{host}:{port}"))
        };
        let kind = if self.kind == Kind::Secret { "secrets" } else { "configmaps" };
        let route = format!("/api/v1/namespaces/{namespace}/{kind}/{name}");
        let reply = Client::new(settings).and_then(|client| client.send("GET", &route, None));
        Ok(String::from_utf8_lossy(&reply.map_err(|error| format!("Kubernetes: {error}"))?).into_owned())
    }

    /// `key` may be a pattern with `*` and `?`.
    pub fn select(&self, object: &str, key: &str) -> Result<String, String> {
        let object: Value = serde_json::from_str(object).map_err(|_| "Kubernetes did not answer in JSON")?;
        let pattern = regex_lite::escape(key).replace(r"\*", ".*").replace(r"\?", ".");
        let pattern = Regex::new(&format!("^{pattern}$")).map_err(|_| "the key is too long")?;
        let entries = object["data"].as_object().into_iter().flatten();
        let chosen = BTreeMap::from_iter(entries.filter(|(key, _)| pattern.is_match(key)));
        if chosen.is_empty() {
            return Err(format!("the {:?} has no such key", self.kind));
        }
        let values = chosen.values().map(|value| match (self.kind, value.as_str()?) {
            (Kind::Secret, text) => String::from_utf8(STANDARD.decode(text).ok()?).ok(),
            (Kind::ConfigMap, text) => Some(text.into()),
        });
        Ok(values.collect::<Option<Vec<_>>>().ok_or("its value is not text")?.join(&self.separator))
    }
}

/// Nothing else may reach the URL.
fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn objects(kind: Kind) -> Objects {
        Objects { kind, separator: ",".into() }
    }

    #[test]
    fn a_secret_is_decoded_and_a_pattern_joins_its_keys_in_order() {
        let object = r#"{"data": {"b.crt": "dHdv", "a.crt": "b25l", "axcrt": "eA==", "binary": "/w=="}}"#;
        let select = |kind, key| objects(kind).select(object, key);
        assert_eq!(select(Kind::Secret, "a.crt").unwrap(), "one");
        assert_eq!(select(Kind::Secret, "*.crt").unwrap(), "one,two");
        assert_eq!(select(Kind::ConfigMap, "b.cr?").unwrap(), "dHdv");
        assert_eq!(select(Kind::Secret, "crt").unwrap_err(), "the Secret has no such key");
        assert_eq!(select(Kind::Secret, "binary").unwrap_err(), "its value is not text");
    }

    #[test]
    fn a_path_names_one_object_and_no_other_route() {
        for path in ["", "a/", "/a", "../a", "a/..", "a/b/c", "a?watch=true", "a%2Fb"] {
            assert!(objects(Kind::Secret).fetch(path).unwrap_err().starts_with("expected"), "{path}");
        }
    }
}
