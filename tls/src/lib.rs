//! Reads Kafka's `ssl.*` settings into rustls configurations, and Java's stores into IBM's key repository.
//! Errors name the key, and quote no secret.

mod any_host;
mod jks;
mod pem;
mod pkcs12;
mod settings;
mod store;
mod subject;

pub use pkcs12::{Pkcs12, fingerprint};
pub use rustls;
pub use settings::{ClientAuth, TlsSettings};
pub use store::{Identity, authorities, identity_at, key_aliases, system_roots};
pub use subject::subject;

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc is a far heavier build")]
pub fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
