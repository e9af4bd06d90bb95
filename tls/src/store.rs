//! Keystores and truststores. As in Java, a file's content tells its format, whatever type is declared.

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy, PrivateKeyChain};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use crate::{jks, pem};

const NO_KEY: &str = "it holds no private key with a certificate";

/// A certificate with its issuers, and its key.
pub struct Identity {
    pub chain: Vec<CertificateDer<'static>>,
    pub key: PrivateKeyDer<'static>,
}

/// The authorities that this machine trusts.
pub fn system_roots() -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_native_certs().certs
}

/// The aliases of the private keys. A PEM key's is empty.
pub fn key_aliases(file: &[u8], password: Option<&str>) -> Result<Vec<String>, String> {
    if file.starts_with(&jks::MAGIC) {
        let entries = jks::entries(file, password)?.into_iter();
        Ok(entries.filter(|entry| entry.protected_key.is_some()).map(|entry| entry.alias).collect())
    } else if let Some(text) = as_pem(file) {
        Ok(Vec::from_iter(text.contains("PRIVATE KEY-----").then(String::new)))
    } else {
        Ok(key_chains(&pkcs12(file, password, Pkcs12ImportPolicy::Strict)?)
            .map(|(alias, _)| alias.clone())
            .collect())
    }
}

/// The key at `index` among [`key_aliases`]. It may be of a kind that only another TLS library can use.
pub fn identity_at(
    file: &[u8],
    index: usize,
    password: Option<&str>,
    key_password: Option<&str>,
) -> Result<Identity, String> {
    let identity = nth_identity(file, index, password, key_password)?;
    match CertifiedKey::from_der(identity.chain.clone(), identity.key.clone_key(), &crate::provider()) {
        _ if identity.chain.is_empty() => Err(NO_KEY.into()),
        Err(rustls::Error::InconsistentKeys(_)) => Err("the key is not the certificate's".into()),
        _ => Ok(identity),
    }
}

pub(crate) fn identity(
    file: &[u8],
    password: Option<&str>,
    key_password: Option<&str>,
) -> Result<Identity, String> {
    nth_identity(file, 0, password, key_password)
}

fn nth_identity(
    file: &[u8],
    index: usize,
    password: Option<&str>,
    key_password: Option<&str>,
) -> Result<Identity, String> {
    let key_password = key_password.or(password);
    if file.starts_with(&jks::MAGIC) {
        let entries = jks::entries(file, password)?.into_iter();
        let (key, chain) =
            entries.filter_map(|entry| Some((entry.protected_key?, entry.chain))).nth(index).ok_or(NO_KEY)?;
        Ok(Identity { chain, key: jks::unprotect(key, key_password.unwrap_or_default())? })
    } else if let Some(text) = as_pem(file) {
        Ok(Identity { chain: pem::certificates(&text)?, key: pem::private_key(&text, key_password)? })
    } else {
        let store = pkcs12(file, password, Pkcs12ImportPolicy::Strict)?;
        let (_alias, entry) = key_chains(&store).nth(index).ok_or(NO_KEY)?;
        Ok(Identity {
            chain: entry.certs().iter().map(|certificate| certificate.as_der().to_vec().into()).collect(),
            key: PrivateKeyDer::Pkcs8(entry.key().as_der().to_vec().into()),
        })
    }
}

fn key_chains(store: &KeyStore) -> impl Iterator<Item = (&String, &PrivateKeyChain)> {
    store.entries().filter_map(|(alias, entry)| match entry {
        KeyStoreEntry::PrivateKeyChain(chain) => Some((alias, chain)),
        _ => None,
    })
}

/// A truststore's certificates, of which there is at least one.
pub fn authorities(file: &[u8], password: Option<&str>) -> Result<Vec<CertificateDer<'static>>, String> {
    let certificates = trusted(file, password)?;
    if certificates.iter().any(|certificate| x509_parser::parse_x509_certificate(certificate).is_err()) {
        return Err("a certificate in it is damaged".into());
    }
    Some(certificates).filter(|all| !all.is_empty()).ok_or_else(|| "it holds no certificate".into())
}

pub(crate) fn trusted(file: &[u8], password: Option<&str>) -> Result<Vec<CertificateDer<'static>>, String> {
    if file.starts_with(&jks::MAGIC) {
        Ok(jks::entries(file, password)?
            .into_iter()
            .filter_map(|entry| entry.chain.into_iter().next())
            .collect())
    } else if let Some(text) = as_pem(file) {
        pem::certificates(&text)
    } else {
        // Raw, because OpenSSL does not mark certificates as trusted in Java's way.
        let store = pkcs12(file, password, Pkcs12ImportPolicy::Raw)?;
        let certificates = store.entries().filter_map(|(_alias, entry)| match entry {
            KeyStoreEntry::Certificate(certificate) => Some(certificate.as_der().to_vec().into()),
            _ => None,
        });
        Ok(certificates.collect())
    }
}

fn as_pem(file: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(file).into_owned()).filter(|text| text.contains(pem::BEGIN))
}

fn pkcs12(file: &[u8], password: Option<&str>, policy: Pkcs12ImportPolicy) -> Result<KeyStore, &'static str> {
    KeyStore::from_pkcs12(file, password.unwrap_or_default(), policy)
        .map_err(|_| "the store's password is wrong, or the file is not PEM, PKCS#12 or JKS")
}
