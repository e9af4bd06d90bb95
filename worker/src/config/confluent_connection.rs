//! The keys with which Confluent's source and sink reach a queue manager, and those for its licence.

use mqferry_config::{HIDDEN, Key, Reader};
use mqferry_mq::{ConnectionNames, Endpoint};

use super::WorkerDefaults;
use super::mq_connection::{self, Spelling, connection_keys};
use super::mq_tls::{self, StoreKeys};

const JVM: &str = "It is a JVM setting.";
const LICENCE: &str = "mqferry needs no licence.";
const BY_CONTENT: &str = "A store's content tells its type.";

connection_keys! {
    TRANSPORT = Key::choice("mq.transport.type", &["client", "bindings", "direct_tcpip", "direct_http"])
        .doc("`bindings` reaches a queue manager on the same machine. The `direct_` ones are refused.");
    HOSTNAME = Key::text("mq.hostname").doc("The queue manager's host.");
    PORT = Key::number("mq.port", "1414", 1, 65535).doc("Its listener's port.");
    CONNECTION_LIST = Key::text("mq.connection.list")
        .doc("`host:port,host:port`, tried in order, in place of `mq.hostname`.");
    CHANNEL = Key::text("mq.channel").doc("The SVRCONN channel. Required in client mode without a channel table.");
    USER = Key::text("mq.username").doc("The user to log in as. Empty means no login.");
    NO_MQCSP = Key::flag("disable.mqcsp.authentication", false).no_effect("Logins always use MQCSP.");
    KEYSTORE = Key::text("mq.tls.keystore.location").doc("A JKS, PKCS#12 or PEM file with the key to present.");
    KEYSTORE_PASSWORD = Key::password("mq.tls.keystore.password").doc("That file's password.");
    KEY_PASSWORD = Key::password("mq.tls.key.password").doc("The private key's password. Default: the keystore's.");
    TRUSTSTORE = Key::text("mq.tls.truststore.location")
        .doc("Such a file with the authorities to trust. Default: those that the system trusts.");
    TRUSTSTORE_PASSWORD = Key::password("mq.tls.truststore.password").doc("That file's password.");
    _ = Key::text("mq.tls.keystore.type").no_effect(BY_CONTENT);
    _ = Key::text("mq.tls.truststore.type").no_effect(BY_CONTENT);
    _ = Key::text("mq.tls.protocol").no_effect("The cipher suite implies it.");
    _ = Key::text("mq.tls.keymanager.algorithm").no_effect(JVM);
    _ = Key::text("mq.tls.trustmanager.algorithm").no_effect(JVM);
    _ = Key::text("mq.tls.secure.random.implementation").no_effect(JVM);
    _ = Key::password("confluent.license").no_effect(LICENCE);
    _ = Key::text("confluent.topic").no_effect(LICENCE);
    _ = Key::text("connection.factory.name").no_effect("There is no JNDI look-up.");
    _ = Key::text("security.exit.classpath")
        .unsupported("Java security exits. Name a C exit in mq.security.exit instead");
    _ = Key::password("security.exit.init.data")
        .unsupported("Java security exits. Give a C exit's data in mq.security.exit.data instead");
}

/// The prefixes of further keys that [`endpoint`] deals with. The licence's are ignored.
pub(super) const FAMILIES: &[&str] =
    &["confluent.topic.", "confluent.license.", CREDENTIALS_CLASS, JNDI, JNDI_EXTRAS];
const CREDENTIALS_CLASS: &str = "credentials.provider.";
const JNDI: &str = "java.naming.";
const JNDI_EXTRAS: &str = "jndi.";

const SPELLING: Spelling = Spelling {
    mode: TRANSPORT,
    channel: CHANNEL,
    user: USER,
    compatibility: (NO_MQCSP, "true"),
    address,
    stores: StoreKeys {
        keystore: KEYSTORE,
        keystore_password: KEYSTORE_PASSWORD,
        key_password: KEY_PASSWORD,
        truststore: TRUSTSTORE,
        truststore_password: TRUSTSTORE_PASSWORD,
    },
};

pub(super) fn endpoint(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Endpoint> {
    if reader.is(&TRANSPORT, "direct_tcpip") || reader.is(&TRANSPORT, "direct_http") {
        reader.reject(&TRANSPORT, "only IBM's Java client has that transport. Use client or bindings");
    }
    refuse_java(reader);
    mq_connection::endpoint(reader, defaults, &SPELLING)
}

fn address(reader: &mut Reader) -> Option<ConnectionNames> {
    if reader.is_set(&CONNECTION_LIST) {
        if reader.is_set(&HOSTNAME) {
            reader.reject(&CONNECTION_LIST, format!("{} is set too. Choose one", HOSTNAME.name));
            return None;
        }
        return reader.parse(&CONNECTION_LIST, str::parse);
    }
    reader.require(&HOSTNAME);
    // A port that is not valid has been reported, and must not be blamed on the host too.
    let port = u16::try_from(reader.number(&PORT)).unwrap_or_default().max(1);
    reader.parse(&HOSTNAME, |host| ConnectionNames::parse(host, port))
}

fn refuse_java(reader: &mut Reader) {
    for (name, _) in reader.config.iter().filter(|(_, value)| !value.trim().is_empty()) {
        let why = if name.starts_with(CREDENTIALS_CLASS) {
            "mqferry cannot load Java classes. Declare a CommandConfigProvider in the worker's settings, and \
             refer to it in mq.username and mq.password"
        } else if name.starts_with(JNDI) || name.starts_with(JNDI_EXTRAS) {
            "mqferry has no JNDI. Give the connection factory's settings in mq.hostname, mq.port, mq.channel \
             and mq.queue.manager, or in mq.ccdt.url"
        } else {
            continue;
        };
        // Any of these can hold a secret.
        reader.findings.invalid(name, HIDDEN, why);
    }
}
