//! The keys with which IBM's source and sink reach a queue manager.

use mqferry_config::{Key, Reader};
use mqferry_mq::{ConnectionNames, Endpoint};

use super::WorkerDefaults;
use super::mq_connection::{self, Spelling, connection_keys};
use super::mq_tls::{self, StoreKeys};

connection_keys! {
    MODE = Key::choice("mq.connection.mode", &["client", "bindings"])
        .doc("`bindings` reaches a queue manager on the same machine, with no channel.");
    CONNECTION_NAMES = Key::text("mq.connection.name.list")
        .doc("`host(port),host(port)`, tried in order. Required in client mode without a channel table.");
    CHANNEL = Key::text("mq.channel.name").doc("The SVRCONN channel. Required likewise.");
    USER = Key::text("mq.user.name").doc("The user to log in as. Empty means no login.");
    MQCSP = Key::flag("mq.user.authentication.mqcsp", true).no_effect("Logins always use MQCSP.");
    _ = Key::flag("mq.ssl.use.ibm.cipher.mappings", true).no_effect("Both spellings of a cipher suite are read.");
    KEYSTORE = Key::text("mq.ssl.keystore.location").doc("A JKS, PKCS#12 or PEM file with the key to present.");
    KEYSTORE_PASSWORD = Key::password("mq.ssl.keystore.password").doc("That file's password.");
    TRUSTSTORE = Key::text("mq.ssl.truststore.location")
        .doc("Such a file with the authorities to trust. Default: those that the system trusts.");
    TRUSTSTORE_PASSWORD = Key::password("mq.ssl.truststore.password").doc("That file's password.");
}

const SPELLING: Spelling = Spelling {
    mode: MODE,
    channel: CHANNEL,
    user: USER,
    compatibility: (MQCSP, "false"),
    address,
    stores: StoreKeys {
        keystore: KEYSTORE,
        keystore_password: KEYSTORE_PASSWORD,
        key_password: mq_tls::KEY_PASSWORD,
        truststore: TRUSTSTORE,
        truststore_password: TRUSTSTORE_PASSWORD,
    },
};

pub(super) fn endpoint(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Endpoint> {
    mq_connection::endpoint(reader, defaults, &SPELLING)
}

fn address(reader: &mut Reader) -> Option<ConnectionNames> {
    reader.require(&CONNECTION_NAMES);
    reader.parse(&CONNECTION_NAMES, str::parse)
}
