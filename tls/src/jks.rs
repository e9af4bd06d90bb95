//! Java's JKS format. The `jks` crate allocates whatever a damaged file asks for, and misreads passwords
//! outside ASCII.

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA1_OUTPUT_LEN, digest};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_parser::asn1_rs::{Any, FromDer};

pub(crate) const MAGIC: [u8; 4] = [0xFE, 0xED, 0xFE, 0xED];
/// The format mixes this text into the file's checksum.
const CHECKSUM_SALT: &[u8] = b"Mighty Aphrodite";
const DAMAGED: &str = "the JKS file is damaged";

pub(crate) struct Entry<'a> {
    pub alias: String,
    /// Absent from a trusted certificate's entry.
    pub protected_key: Option<&'a [u8]>,
    pub chain: Vec<CertificateDer<'static>>,
}

/// As in Java, the checksum is skipped without a password.
pub(crate) fn entries<'a>(file: &'a [u8], password: Option<&str>) -> Result<Vec<Entry<'a>>, &'static str> {
    let (content, checksum) = file.split_last_chunk::<SHA1_OUTPUT_LEN>().ok_or(DAMAGED)?;
    if password.is_some_and(|password| keyed_hash(password, &[CHECKSUM_SALT, content].concat()) != checksum) {
        return Err("the store's password is wrong, or the file is damaged");
    }
    Cursor(content).entries().ok_or(DAMAGED)
}

pub(crate) fn unprotect(key: &[u8], password: &str) -> Result<PrivateKeyDer<'static>, &'static str> {
    let (salt, rest) =
        ciphertext(key).and_then(|all| all.split_at_checked(SHA1_OUTPUT_LEN)).ok_or(DAMAGED)?;
    let (hidden, checksum) = rest.split_last_chunk::<SHA1_OUTPUT_LEN>().ok_or(DAMAGED)?;
    let pad = std::iter::successors(Some(salt.to_vec()), |last| Some(keyed_hash(password, last)));
    let key: Vec<u8> = hidden.iter().zip(pad.skip(1).flatten()).map(|(byte, pad)| byte ^ pad).collect();
    if keyed_hash(password, &key) != checksum {
        return Err("the key password is wrong");
    }
    Ok(PrivateKeyDer::Pkcs8(key.into()))
}

/// The second field of PKCS#8's `EncryptedPrivateKeyInfo`.
fn ciphertext(der: &[u8]) -> Option<&[u8]> {
    let (_, sequence) = Any::from_der(der).ok()?;
    let (rest, _algorithm) = Any::from_der(sequence.data).ok()?;
    Some(Any::from_der(rest).ok()?.1.data)
}

fn keyed_hash(password: &str, data: &[u8]) -> Vec<u8> {
    let input: Vec<u8> =
        password.encode_utf16().flat_map(u16::to_be_bytes).chain(data.iter().copied()).collect();
    digest(&SHA1_FOR_LEGACY_USE_ONLY, &input).as_ref().to_vec()
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn entries(mut self) -> Option<Vec<Entry<'a>>> {
        let (_magic, version, count) = (self.number(4)?, self.number(4)?, self.number(4)?);
        (0..count).map(|_| self.entry(version)).collect()
    }

    fn entry(&mut self, version: usize) -> Option<Entry<'a>> {
        let (tag, alias, _date) = (self.number(4)?, self.sized(2)?, self.0.split_off(..8)?);
        let (protected_key, length) = match tag {
            1 => (Some(self.sized(4)?), self.number(4)?),
            2 => (None, 1),
            _ => return None,
        };
        let chain = (0..length).map(|_| {
            if version > 1 {
                let _certificate_type = self.sized(2)?;
            }
            Some(self.sized(4)?.to_vec().into())
        });
        Some(Entry {
            alias: String::from_utf8_lossy(alias).into_owned(),
            protected_key,
            chain: chain.collect::<Option<_>>()?,
        })
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.0.split_off(..width)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// Bytes that follow their length.
    fn sized(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.0.split_off(..length)
    }
}
