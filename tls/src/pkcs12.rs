//! Writes PKCS#12 (RFC 7292) with the algorithms that OpenSSL 3 and keytool use. The `p12-keystore` crate cannot
//! give a key's certificate the key's name, and IBM's library finds the pair by that label.

use pkcs8::der::Encode;
use pkcs8::pkcs5::{EncryptionScheme, pbes2};
use ring::digest::{SHA256, digest};
use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_parser::asn1_rs::{Any, FromDer};
use x509_parser::prelude::X509Certificate;

use crate::Identity;

/// The password is random, so more would add nothing.
const ITERATIONS: u16 = 2048;

const INTEGER: u8 = 0x02;
const OCTETS: u8 = 0x04;
const NULL: u8 = 0x05;
const OID: u8 = 0x06;
const BMP_STRING: u8 = 0x1E;
const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const IMPLICIT_0: u8 = 0x80;
const EXPLICIT_0: u8 = 0xA0;

/// 1.2.840.113549.1, and the arcs below it.
const PKCS: &[u8] = &[0x2A, 0x86, 0x48, 0x86, 0xF7, 0x0D, 1];
const DATA: &[u8] = &[7, 1];
const ENCRYPTED_DATA: &[u8] = &[7, 6];
const FRIENDLY_NAME: &[u8] = &[9, 20];
const LOCAL_KEY_ID: &[u8] = &[9, 21];
const X509_CERTIFICATE: &[u8] = &[9, 22, 1];
const SHROUDED_KEY_BAG: &[u8] = &[12, 10, 1, 2];
const CERTIFICATE_BAG: &[u8] = &[12, 10, 1, 3];
/// 2.16.840.1.101.3.4.2.1
const SHA_256: &[u8] = &[0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, 1];

/// A key repository for IBM's MQ library, which has one file for a client's own key and for what it trusts.
pub struct Pkcs12 {
    pub bytes: Vec<u8>,
    pub password: String,
}

impl Pkcs12 {
    /// `own` is an identity with its label. The password is made up here.
    pub fn write(own: Option<(&str, &Identity)>, trusted: &[CertificateDer]) -> Result<Self, String> {
        let password: String = random::<16>()?.iter().map(|byte| format!("{byte:02x}")).collect();
        let (mut certificates, mut written, mut safes) = (Vec::new(), Vec::new(), Vec::new());
        if let Some((label, Identity { chain, key })) = own {
            let certificate = chain.first().ok_or("the key has no certificate")?;
            let attributes = [name(label), attribute(LOCAL_KEY_ID, &der(OCTETS, &[&[1]]))];
            certificates.extend(certificate_bag(certificate, attributes.to_vec()));
            written.push(certificate.as_ref());
            let (algorithm, hidden) = encrypt(&as_pkcs8(key, certificate)?, &password)?;
            let key = der(SEQUENCE, &[&algorithm, &der(OCTETS, &[&hidden])]);
            safes.push(data(&der(SEQUENCE, &[&bag(SHROUDED_KEY_BAG, &key, attributes.to_vec())])));
        }
        for certificate in own
            .iter()
            .flat_map(|(_, identity)| &identity.chain)
            .map(AsRef::as_ref)
            .chain(trusted.iter().map(AsRef::as_ref))
        {
            if !written.contains(&certificate) {
                certificates.extend(certificate_bag(
                    certificate,
                    vec![name(&format!("mqferry-signer-{}", written.len()))],
                ));
                written.push(certificate);
            }
        }
        let (algorithm, hidden) = encrypt(&der(SEQUENCE, &[&certificates]), &password)?;
        let content = der(SEQUENCE, &[&pkcs(DATA), &algorithm, &der(IMPLICIT_0, &[&hidden])]);
        safes.insert(0, typed(ENCRYPTED_DATA, &der(SEQUENCE, &[&der(INTEGER, &[&[0]]), &content])));
        let safes = der(SEQUENCE, &[&safes.concat()]);
        let bytes = der(SEQUENCE, &[&der(INTEGER, &[&[3]]), &data(&safes), &mac(&safes, &password)?]);
        Ok(Self { bytes, password })
    }
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let length = content.len().to_be_bytes();
    let digits = &length[content.len().leading_zeros() as usize / 8..];
    match content.len() {
        short @ 0..0x80 => [&[tag, short as u8][..], &content].concat(),
        _ => [&[tag, 0x80 | digits.len() as u8][..], digits, &content].concat(),
    }
}

fn pkcs(arcs: &[u8]) -> Vec<u8> {
    der(OID, &[PKCS, arcs])
}

fn typed(kind: &[u8], value: &[u8]) -> Vec<u8> {
    der(SEQUENCE, &[&pkcs(kind), &der(EXPLICIT_0, &[value])])
}

fn data(content: &[u8]) -> Vec<u8> {
    typed(DATA, &der(OCTETS, &[content]))
}

fn attribute(kind: &[u8], value: &[u8]) -> Vec<u8> {
    der(SEQUENCE, &[&pkcs(kind), &der(SET, &[value])])
}

fn name(label: &str) -> Vec<u8> {
    attribute(FRIENDLY_NAME, &der(BMP_STRING, &[&utf16(label)]))
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

fn bag(kind: &[u8], value: &[u8], mut attributes: Vec<Vec<u8>>) -> Vec<u8> {
    // DER wants a set in order.
    attributes.sort();
    der(SEQUENCE, &[&pkcs(kind), &der(EXPLICIT_0, &[value]), &der(SET, &[&attributes.concat()])])
}

fn certificate_bag(certificate: &[u8], attributes: Vec<Vec<u8>>) -> Vec<u8> {
    bag(CERTIFICATE_BAG, &typed(X509_CERTIFICATE, &der(OCTETS, &[certificate])), attributes)
}

/// An older form of key lacks only the algorithm, which its certificate names.
fn as_pkcs8(key: &PrivateKeyDer, certificate: &[u8]) -> Result<Vec<u8>, String> {
    if let PrivateKeyDer::Pkcs8(key) = key {
        return Ok(key.secret_pkcs8_der().to_vec());
    }
    let damaged = "the key's certificate is damaged";
    let (_, certificate) = X509Certificate::from_der(certificate).map_err(|_| damaged)?;
    let (_, public_key) = Any::from_der(certificate.public_key().raw).map_err(|_| damaged)?;
    let (_, algorithm) = Any::from_der(public_key.data).map_err(|_| damaged)?;
    Ok(der(
        SEQUENCE,
        &[&der(INTEGER, &[&[0]]), &der(SEQUENCE, &[algorithm.data]), &der(OCTETS, &[key.secret_der()])],
    ))
}

/// The algorithm with its parameters, and the ciphertext.
fn encrypt(plain: &[u8], password: &str) -> Result<(Vec<u8>, Vec<u8>), String> {
    let parameters =
        pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(ITERATIONS.into(), &random::<16>()?, random()?);
    let scheme = EncryptionScheme::from(parameters.map_err(|why| why.to_string())?);
    let hidden = scheme.encrypt(password, plain).map_err(|why| why.to_string())?;
    Ok((scheme.to_der().map_err(|why| why.to_string())?, hidden))
}

/// The key comes from appendix B.2, of which one round is enough for a key as long as the hash.
fn mac(content: &[u8], password: &str) -> Result<Vec<u8>, String> {
    const BLOCK: usize = 64;
    const FOR_A_MAC: u8 = 3;
    let salt = random::<16>()?;
    let blocks = |bytes: &[u8]| -> Vec<u8> {
        bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(BLOCK)).collect()
    };
    let start = [blocks(&[FOR_A_MAC]), blocks(&salt), blocks(&utf16(&format!("{password}\0")))].concat();
    let key = (0..ITERATIONS).fold(start, |last, _| digest(&SHA256, &last).as_ref().to_vec());
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), content);
    let algorithm = der(SEQUENCE, &[&der(OID, &[SHA_256]), &der(NULL, &[])]);
    let checksum = der(SEQUENCE, &[&algorithm, &der(OCTETS, &[tag.as_ref()])]);
    Ok(der(SEQUENCE, &[&checksum, &der(OCTETS, &[&salt]), &der(INTEGER, &[&ITERATIONS.to_be_bytes()])]))
}

fn random<const N: usize>() -> Result<[u8; N], String> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| "the system gives no random numbers")?;
    Ok(bytes)
}

/// Tells sets of keys and certificates apart, which two encrypted files cannot.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    let mut hash = ring::digest::Context::new(&SHA256);
    for part in parts {
        hash.update(&(part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    let hash = hash.finish();
    std::array::from_fn(|at| hash.as_ref()[at])
}
