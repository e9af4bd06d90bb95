//! TLS on a client channel, which the client library does, from a key repository on disk.

mod cipher;
mod client_ini;
mod environment;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use libmqm_sys as sys;

pub use cipher::cipher_spec;
pub(crate) use cipher::names_any_cipher_spec;
pub use client_ini::ClientIni;
pub(crate) use environment::{Lease, Refusal};

use crate::endpoint::check_text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tls {
    /// `None` with a channel table, which gives each channel's.
    pub cipher_spec: Option<&'static str>,
    /// A pattern for the subject of the queue manager's certificate.
    pub peer_name: Option<String>,
    pub setup: TlsSetup,
    /// Whether the library was told to keep a set-up for each connection, and not one for the process.
    pub is_per_connection: bool,
}

/// What the library takes from an MQSCO.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TlsSetup {
    pub repository: KeyRepository,
    /// The certificate to present.
    pub label: Option<String>,
    pub requires_fips: bool,
}

/// Two are equal if they hold the same keys and certificates.
#[derive(Clone)]
pub struct KeyRepository {
    pub fingerprint: [u8; 32],
    pub content: RepositoryContent,
}

#[derive(Clone)]
pub enum RepositoryContent {
    /// Becomes a private file for as long as a connection uses it.
    Pkcs12 { bytes: Arc<[u8]>, password: String },
    /// A CMS database with a stash file, by its path without `.kdb`.
    Stashed(String),
}

impl PartialEq for KeyRepository {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for KeyRepository {}

impl Hash for KeyRepository {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl fmt::Debug for KeyRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyRepository").finish_non_exhaustive()
    }
}

pub fn check_certificate_label(label: &str) -> Result<(), String> {
    check_text(label, sys::MQ_CERT_LABEL_LENGTH)
}

pub fn check_repository_path(path: &str) -> Result<(), String> {
    check_text(path, sys::MQ_SSL_KEY_REPOSITORY_LENGTH)
}

pub fn check_peer_name(pattern: &str) -> Result<(), String> {
    if pattern.len() > sys::MQ_SSL_PEER_NAME_LENGTH
        || pattern.contains(char::is_control)
        || !pattern.contains('=')
    {
        let longest = sys::MQ_SSL_PEER_NAME_LENGTH;
        return Err(format!(
            "expected a distinguished name such as CN=QM1,O=Example*, of at most {longest} bytes"
        ));
    }
    Ok(())
}
