//! The keys for TLS to MQ, and how Java's stores become a key repository for IBM's C library.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mqferry_config::{Key, Reader};
use mqferry_mq::{
    KeyRepository, RepositoryContent, Tls, TlsSetup, check_certificate_label, check_peer_name,
    check_repository_path, cipher_spec,
};
use mqferry_tls::rustls::pki_types::CertificateDer;
use mqferry_tls::{Identity, Pkcs12, fingerprint};

use super::elsewhere::STAND_IN;
use super::mq_connection::checked;
use super::{WorkerDefaults, machine, mq_client};

pub(super) const CIPHER_SUITE: Key =
    Key::text("mq.ssl.cipher.suite").doc("Turns TLS on: a Java cipher suite, or the channel's CipherSpec.");
pub(super) const PEER_NAME: Key = Key::text("mq.ssl.peer.name")
    .doc("A pattern that the subject of the queue manager's certificate must match.");
pub(super) const FIPS: Key =
    Key::flag("mq.ssl.fips.required", false).doc("Use only FIPS-certified cryptography.");
pub(super) const KEYSTORE_CONTENT: Key = Key::password("mq.ssl.keystore.content")
    .doc("The keystore in Base64, or PEM text, in place of its file.");
pub(super) const TRUSTSTORE_CONTENT: Key =
    Key::password("mq.ssl.truststore.content").doc("The truststore, likewise.");
pub(super) const KEY_PASSWORD: Key =
    Key::password("mq.ssl.key.password").doc("The private key's password. Default: the keystore's.");
pub(super) const LABEL: Key = Key::text("mq.ssl.certificate.label")
    .doc("The alias of the key to present. Default: the keystore's first.");
pub(super) const REPOSITORY: Key = Key::text("mq.ssl.key.repository")
    .doc("IBM's own `.kdb` file, with its stash file beside it, in place of both stores.");
pub(super) const SNI: Key = Key::choice("mq.ssl.outbound.sni", &["CHANNEL", "HOSTNAME"])
    .doc("`HOSTNAME` for an OpenShift route. If set, it must be the same in the worker's settings.");

/// The keys that each vendor names in its own way.
pub(super) struct StoreKeys {
    pub keystore: Key,
    pub keystore_password: Key,
    pub key_password: Key,
    pub truststore: Key,
    pub truststore_password: Key,
}

/// Where a connection's CipherSpec comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ciphers {
    FromKey,
    FromTable { may_have_any: bool },
}

/// `None` means no TLS, or that a problem or a warning has been recorded.
pub(super) fn tls(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    keys: &StoreKeys,
    ciphers: Ciphers,
) -> Option<Tls> {
    let cipher_spec = reader.parse(&CIPHER_SUITE, cipher_spec);
    let peer_name = reader.parse(&PEER_NAME, checked(check_peer_name));
    let stores = [&keys.keystore, &KEYSTORE_CONTENT, &keys.truststore, &TRUSTSTORE_CONTENT];
    let passwords = [&keys.keystore_password, &keys.truststore_password];
    let all = [&stores[..], &passwords, &[&CIPHER_SUITE, &REPOSITORY, &PEER_NAME, &LABEL]].concat();
    let (is_on, ignored, why) = match ciphers {
        Ciphers::FromKey if reader.is_set(&CIPHER_SUITE) => (true, vec![], String::new()),
        Ciphers::FromKey => (false, all, format!("there is no TLS without {}", CIPHER_SUITE.name)),
        Ciphers::FromTable { may_have_any: true } => {
            (true, vec![&CIPHER_SUITE, &PEER_NAME], "the channel table gives each channel's".into())
        }
        Ciphers::FromTable { may_have_any: false } => {
            (false, all, "no channel in the channel table has TLS".into())
        }
    };
    let ignored: Vec<_> = ignored.into_iter().filter(|key| reader.is_set(key)).collect();
    reader
        .findings
        .warnings
        .extend(ignored.iter().map(|key| format!("{} is ignored, because {why}.", key.name)));
    if !is_on {
        return None;
    }
    let client = defaults.mq_client();
    if reader.is_set(&SNI)
        && reader.is_valid(&SNI)
        && !client.sni.as_ref().is_some_and(|own| reader.is(&SNI, own))
    {
        let why = format!(
            "IBM's library has one value for the whole process, so set {} to the same in the worker's settings",
            mq_client::SNI.name
        );
        machine::lacks(reader, defaults, &SNI, &why);
    }
    let label = reader.parse(&LABEL, checked(check_certificate_label));
    let (repository, label) = if reader.is_set(&REPOSITORY) {
        if let Some(store) = stores.iter().find(|key| reader.is_set(key)) {
            reader.reject(&REPOSITORY, format!("{} is set too. Choose one", store.name));
        }
        (stashed(reader, defaults)?, label)
    } else {
        converted(reader, defaults, keys, label)?
    };
    let from_key = ciphers == Ciphers::FromKey;
    Some(Tls {
        cipher_spec: cipher_spec.filter(|_| from_key),
        peer_name: peer_name.filter(|_| from_key),
        setup: TlsSetup { repository, label, requires_fips: reader.flag(&FIPS) },
        is_per_connection: client.has_tls_per_connection(),
    })
}

fn stashed(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<KeyRepository> {
    let path = reader.parse(&REPOSITORY, checked(check_repository_path))?;
    // Clients before 9.3 add the ending themselves.
    let stem = path.strip_suffix(".kdb").unwrap_or(&path);
    let database = machine::file(reader, defaults, &REPOSITORY, Path::new(&format!("{stem}.kdb")))?;
    let fingerprint = fingerprint([stem.as_bytes(), &database]);
    Some(KeyRepository { fingerprint, content: RepositoryContent::Stashed(stem.into()) })
}

/// The repository, and the label of the key in it.
fn converted(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    keys: &StoreKeys,
    label: Option<String>,
) -> Option<(KeyRepository, Option<String>)> {
    let (identity, trusted) = (identity(reader, defaults, keys), trusted(reader, defaults, keys));
    let (identity, trusted) = (identity?, trusted?);
    let chain = identity.iter().flat_map(|identity| &identity.chain).map(AsRef::as_ref);
    // Should the library ever use another connector's repository, it finds nothing under such a label.
    let label = identity.as_ref().map(|_| {
        let digits = fingerprint(chain.clone()).map(|byte| format!("{byte:02x}"));
        label.unwrap_or_else(|| format!("mqferry-{}", digits[..8].concat()))
    });
    let fingerprint = fingerprint(chain.chain([&[][..]]).chain(trusted.iter().map(AsRef::as_ref)));
    let Pkcs12 { bytes, password } = Pkcs12::write(label.as_deref().zip(identity.as_ref()), &trusted)
        .map_err(|why| reader.reject(&keys.keystore, why))
        .ok()?;
    Some((
        KeyRepository { fingerprint, content: RepositoryContent::Pkcs12 { bytes: bytes.into(), password } },
        label,
    ))
}

/// The inner `None` means that there is no key to present.
fn identity(reader: &mut Reader, defaults: &WorkerDefaults, keys: &StoreKeys) -> Option<Option<Identity>> {
    let label = reader.text(&LABEL);
    if !reader.is_set(&keys.keystore) && !reader.is_set(&KEYSTORE_CONTENT) {
        if label.is_some() {
            reader.reject(&LABEL, format!("there is no keystore. Set {}", keys.keystore.name));
        }
        return Some(None);
    }
    let (source, content) = store(reader, defaults, &keys.keystore, &KEYSTORE_CONTENT)?;
    let password = reader.text(&keys.keystore_password);
    let key_password = reader.text(&keys.key_password).or(reader.text(&KEY_PASSWORD));
    if is_unresolved(defaults, [password, key_password, label]) {
        return None;
    }
    let aliases =
        mqferry_tls::key_aliases(&content, password).map_err(|why| reader.reject(source, why)).ok()?;
    // Java keeps aliases in lower case, and a PEM key has none.
    let is_chosen =
        |alias: &String| label.is_none_or(|label| alias.is_empty() || alias.eq_ignore_ascii_case(label));
    let Some(chosen) = aliases.iter().position(is_chosen) else {
        match label {
            Some(_) => reader.reject(&LABEL, format!("the keystore's keys are {aliases:?}")),
            None => reader
                .findings
                .warnings
                .push(format!("{} holds no private key, so no certificate is presented.", source.name)),
        }
        return Some(None);
    };
    if label.is_none() && aliases.len() > 1 {
        let (store, first, key) = (source.name, &aliases[chosen], LABEL.name);
        reader
            .findings
            .warnings
            .push(format!("{store} holds several keys, and {first:?} is used. Choose one in {key}."));
    }
    mqferry_tls::identity_at(&content, chosen, password, key_password)
        .map_err(|why| reader.reject(source, why))
        .ok()
        .map(Some)
}

fn trusted(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    keys: &StoreKeys,
) -> Option<Vec<CertificateDer<'static>>> {
    if !reader.is_set(&keys.truststore) && !reader.is_set(&TRUSTSTORE_CONTENT) {
        let authorities = mqferry_tls::system_roots();
        if authorities.is_empty() {
            machine::lacks(
                reader,
                defaults,
                &keys.truststore,
                "this machine trusts no authority, so a truststore is needed",
            );
        }
        return Some(authorities);
    }
    let (source, content) = store(reader, defaults, &keys.truststore, &TRUSTSTORE_CONTENT)?;
    let password = reader.text(&keys.truststore_password);
    if is_unresolved(defaults, [password]) {
        return None;
    }
    mqferry_tls::authorities(&content, password).map_err(|why| reader.reject(source, why)).ok()
}

fn is_unresolved<const N: usize>(defaults: &WorkerDefaults, values: [Option<&str>; N]) -> bool {
    defaults.is_elsewhere() && values.into_iter().flatten().any(|value| value.contains(STAND_IN))
}

/// A store's bytes, and which of its two keys gave them.
fn store<'k>(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    file: &'k Key,
    inline: &'k Key,
) -> Option<(&'k Key, Vec<u8>)> {
    let Some(text) = reader.text(inline) else {
        let path = Path::new(reader.text(file)?);
        return Some((file, machine::file(reader, defaults, file, path)?));
    };
    if reader.is_set(file) {
        reader.findings.warnings.push(format!("{} is ignored, because {} is set.", file.name, inline.name));
    }
    if is_unresolved(defaults, [Some(text)]) {
        return None;
    }
    let content = reader.parse(inline, |text| match text.contains("-----BEGIN ") {
        true => Ok(text.into()),
        false => STANDARD
            .decode(text.split_whitespace().collect::<String>())
            .map_err(|_| "expected Base64 or PEM text".into()),
    });
    Some((inline, content?))
}
