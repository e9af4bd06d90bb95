//! Hands Java's keystores and truststores to librdkafka as PEM text, so that no key is written to a file.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mqferry_config::Findings;
use mqferry_tls::TlsSettings;
use mqferry_tls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::{Flaw, Layers, Native};

const KEYSTORE: &str = "ssl.keystore.location";
const TRUSTSTORE: &str = "ssl.truststore.location";
const CIPHER_SUITES: &str = "ssl.cipher.suites";
const VERSIONS: &str = "ssl.enabled.protocols";
const IDENTIFICATION: &str = "ssl.endpoint.identification.algorithm";

pub(super) const KEYS: &[&str] = &[
    KEYSTORE,
    "ssl.keystore.password",
    "ssl.keystore.type",
    "ssl.keystore.key",
    "ssl.keystore.certificate.chain",
    "ssl.key.password",
    TRUSTSTORE,
    "ssl.truststore.password",
    "ssl.truststore.type",
    "ssl.truststore.certificates",
    IDENTIFICATION,
    CIPHER_SUITES,
    VERSIONS,
];

pub(in crate::kafka) struct Tls(Layers);

impl Tls {
    pub(super) fn new(layers: &Layers) -> Self {
        Self(layers.clone())
    }

    /// A store that is not there is only a warning: it may be on the machine that runs the task.
    pub fn check(&self, findings: &mut Findings) {
        let is_absent = |key: &&str| self.0.text(key).is_some_and(|path| !Path::new(path).exists());
        let absent: Vec<_> = [KEYSTORE, TRUSTSTORE].into_iter().filter(is_absent).collect();
        for key in &absent {
            findings
                .warnings
                .push(format!("The file that {} names is not on this machine.", self.0.name(key)));
        }
        if absent.is_empty() {
            findings.problems.extend(self.native().err().map(|flaw| flaw.problem));
        }
        let lacks = |version: &&str| self.0.text(VERSIONS).is_some_and(|list| !list.contains(version));
        if ["TLSv1.2", "TLSv1.3"].iter().any(lacks) {
            let key = self.0.name(VERSIONS);
            findings
                .warnings
                .push(format!("{key} has no effect: the system's OpenSSL decides the versions."));
        }
        if self.0.text(CIPHER_SUITES).is_some() && self.cipher_list().is_empty() {
            let key = self.0.name(CIPHER_SUITES);
            findings.warnings.push(format!("{key} has no effect: it limits only the suites of TLS 1.2."));
        }
    }

    pub(super) fn stores(&self) -> Result<TlsSettings, Flaw> {
        // These two would be held against rustls's abilities, and OpenSSL makes the connection.
        let settings =
            self.0.settings.iter().filter(|(key, _)| ![CIPHER_SUITES, VERSIONS].contains(&key.as_str()));
        let config = settings.map(|(key, setting)| (key.clone(), setting.value.clone())).collect();
        TlsSettings::read(&config, "").map_err(|message| {
            let named = KEYS.iter().find_map(|key| Some((*key, message.split_once(&format!("{key}: "))?.1)));
            let (key, why) = named.unwrap_or((KEYSTORE, &message));
            self.0.invalid(key, why)
        })
    }

    pub(super) fn native(&self) -> Result<Native, Flaw> {
        let stores = self.stores()?;
        let identification = if stores.checks_host_name { "https" } else { "none" };
        let mut native = vec![(IDENTIFICATION, identification.to_owned())];
        if !stores.trusted.is_empty() {
            native.push(("ssl.ca.pem", certificates(&stores.trusted)));
        }
        if let Some(identity) = &stores.identity {
            let label = match identity.key {
                PrivateKeyDer::Pkcs1(_) => "RSA PRIVATE KEY",
                PrivateKeyDer::Sec1(_) => "EC PRIVATE KEY",
                _ => "PRIVATE KEY",
            };
            native.push(("ssl.key.pem", pem(label, identity.key.secret_der())));
            native.push(("ssl.certificate.pem", certificates(&identity.chain)));
        }
        native.extend(Some((CIPHER_SUITES, self.cipher_list())).filter(|(_, list)| !list.is_empty()));
        Ok(native)
    }

    fn cipher_list(&self) -> String {
        let suites = self.0.text(CIPHER_SUITES).unwrap_or_default().split(',');
        suites.filter_map(|suite| openssl_name(suite.trim())).collect::<Vec<_>>().join(":")
    }
}

/// `None` for a suite of TLS 1.3, whose name has no key exchange.
fn openssl_name(suite: &str) -> Option<String> {
    let (exchange, cipher) =
        suite.strip_prefix("TLS_").or(suite.strip_prefix("SSL_"))?.split_once("_WITH_")?;
    let cipher = cipher.replace("AES_", "AES").replace("_CBC", "").replace("POLY1305_SHA256", "POLY1305");
    Some(if exchange == "RSA" { cipher } else { format!("{exchange}_{cipher}") }.replace('_', "-"))
}

fn certificates(all: &[CertificateDer]) -> String {
    all.iter().map(|certificate| pem("CERTIFICATE", certificate)).collect()
}

fn pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}
