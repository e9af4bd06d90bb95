//! The keys with which IBM's source and sink reach a queue manager.

use mqferry_mq::{Credentials, Endpoint, Transport, check_channel_name, check_object_name};

use mqferry_config::{Key, Reader, keys};

keys! {
    QUEUE_MANAGER = Key::text("mq.queue.manager").required().doc("The queue manager's name, or `*` for any.");
    MODE = Key::choice("mq.connection.mode", &["client", "bindings"])
        .doc("`bindings` reaches a queue manager on the same machine, with no channel.");
    CONNECTION_NAMES = Key::text("mq.connection.name.list")
        .doc("`host(port),host(port)`, tried in order. Required in client mode.");
    CHANNEL = Key::text("mq.channel.name").doc("The SVRCONN channel. Required in client mode.");
    USER = Key::text("mq.user.name").doc("The user to log in as. Empty means no login.");
    PASSWORD = Key::password("mq.password").doc("That user's password.");
    MQCSP = Key::flag("mq.user.authentication.mqcsp", true).no_effect("Logins always use MQCSP.");
    _ = Key::flag("mq.ssl.use.ibm.cipher.mappings", true).no_effect("It is a JVM setting.");
    // The URL can hold a login.
    _ = Key::password("mq.ccdt.url").unsupported("channel definition tables");
    _ = Key::text("mq.ssl.cipher.suite").unsupported("TLS to MQ");
    _ = Key::text("mq.ssl.peer.name").unsupported("TLS to MQ");
    _ = Key::text("mq.ssl.keystore.location").unsupported("TLS to MQ");
    _ = Key::password("mq.ssl.keystore.password").unsupported("TLS to MQ");
    _ = Key::text("mq.ssl.truststore.location").unsupported("TLS to MQ");
    _ = Key::password("mq.ssl.truststore.password").unsupported("TLS to MQ");
    _ = Key::password("mq.ssl.keystore.content").unsupported("TLS to MQ");
    _ = Key::password("mq.ssl.truststore.content").unsupported("TLS to MQ");
    _ = Key::text("mq.exactly.once.state.queue").unsupported("exactly-once delivery");
}

pub(super) fn endpoint(reader: &mut Reader) -> Option<Endpoint> {
    let queue_manager = reader.parse(&QUEUE_MANAGER, |name| match name {
        "*" => Ok(name.to_owned()),
        _ => check_object_name(name.strip_prefix('*').unwrap_or(name)).map(|()| name.to_owned()),
    });
    let transport = transport(reader);
    let password = reader.text(&PASSWORD);
    let credentials = reader
        .text(&USER)
        .map(|user| Credentials { user: user.into(), password: password.unwrap_or("").into() });
    if credentials.is_none() && password.is_some() {
        reader
            .findings
            .warnings
            .push(format!("{} is ignored, because {} is not set.", PASSWORD.name, USER.name));
    }
    if credentials.is_some() && !reader.flag(&MQCSP) {
        reader.findings.warnings.push(format!("{}=false is for Java clients; MQCSP is used.", MQCSP.name));
    }
    Some(Endpoint { queue_manager: queue_manager?, transport: transport?, credentials })
}

fn transport(reader: &mut Reader) -> Option<Transport> {
    if reader.is(&MODE, "bindings") {
        return Some(Transport::Bindings);
    }
    reader.require(&CONNECTION_NAMES);
    reader.require(&CHANNEL);
    let connection_names = reader.parse(&CONNECTION_NAMES, str::parse);
    let channel = reader.parse(&CHANNEL, |name| check_channel_name(name).map(|()| name.to_owned()));
    Some(Transport::Client { connection_names: connection_names?, channel: channel? })
}
