//! JSON channel tables, and groups of queue managers.

use libmqm_sys::*;
use mqferry_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use crate::support::*;

fn start(name: &str) -> Sandbox {
    Sandbox::start(Options { queue_manager: name.to_owned(), ..Options::default() })
        .expect("the sandbox starts")
}

fn entry(channel: &str, listed_as: &str, sandbox: &Sandbox) -> Value {
    let connection = json!([{"host": "127.0.0.1", "port": sandbox.port()}]);
    json!({"name": channel, "type": "clientConnection",
        "clientConnection": {"connection": connection, "queueManager": listed_as}})
}

/// The name of the queue manager that is reached.
fn reach(table: &str, name: &str) -> Result<String, Completion> {
    let folder = tempfile::tempdir().expect("a folder");
    std::fs::write(folder.path().join("a table"), table).expect("the table is written");
    let table = Some(format!("file://{}/a%20table", folder.path().display()));
    let connection =
        Endpoint { table, queue_manager: name.to_owned(), ..Endpoint::local(0) }.try_connect()?;
    Ok(connection.open_described(&mut queue_object("DEV.QUEUE.1", ""), MQOO_OUTPUT).expect("it opens").1[1]
        .clone())
}

#[test]
fn a_group_is_tried_in_the_order_of_its_channels_names() {
    let (one, two) = (start("QM1"), start("QM2"));
    let table = json!({"channel": [
        entry("SYSTEM.DEF.SVRCONN", "ANY", &one), entry("DEV.APP.SVRCONN", "ANY", &two),
        entry("DEV.APP.SVRCONN", "", &one),
        entry("DEV.ADMIN.SVRCONN", "QM2", &one), entry("DEV.APP.SVRCONN", "QM2", &two),
    ]});
    let reach = |name| reach(&table.to_string(), name);
    for (name, expected) in [("*ANY", "QM2"), ("*", "QM1"), ("", "QM1"), ("*QM2", "QM1"), ("QM2", "QM2")] {
        assert_eq!(reach(name).as_deref(), Ok(expected), "{name}");
    }
    for name in ["ANY", "QM1", "*OTHER"] {
        assert_eq!(reach(name), Err(failed(MQRC_Q_MGR_NAME_ERROR)), "{name}");
    }
    two.set_quiescing(true);
    assert_eq!(reach("*ANY").as_deref(), Ok("QM1"));
    two.set_reachable(false);
    assert_eq!(reach("*ANY").as_deref(), Ok("QM1"));
}

#[test]
fn what_the_client_lacks_is_refused_and_not_ignored() {
    let sandbox = start("QM1");
    for (key, value, reason) in [
        ("transmissionSecurity", json!({"cipherSpecification": "ANY_TLS12"}), MQRC_SSL_NOT_ALLOWED),
        ("exits", json!({"security": {"name": "a(b)"}}), MQRC_FUNCTION_NOT_SUPPORTED),
        ("exits", json!({"send": [{"name": "a(b)"}]}), MQRC_FUNCTION_NOT_SUPPORTED),
    ] {
        let mut channel = entry("DEV.APP.SVRCONN", "QM1", &sandbox);
        channel[key] = value;
        assert_eq!(reach(&json!({"channel": [channel]}).to_string(), "QM1"), Err(failed(reason)));
    }
    assert_eq!(reach("AMQR\0\0", "QM1"), Err(failed(MQRC_FUNCTION_NOT_SUPPORTED)));
    assert_eq!(reach("{\"channel\": [", "QM1"), Err(failed(MQRC_CCDT_URL_ERROR)));
    assert_eq!(sandbox.connection_count(), 0);
}
