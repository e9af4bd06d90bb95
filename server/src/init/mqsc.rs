//! The queue manager's set-up for one connector.

use anyhow::{Result, ensure};
use mqferry_client::ConnectorFile;
use mqferry_mq::{Destination, describe};
use mqferry_worker::{Direction, Validated};

use crate::check;

/// For a connector with no login, whose user only the queue manager knows.
const STAND_IN_USER: &str = "mqferry";

pub fn script(connector: &ConnectorFile, validated: &Validated) -> Result<String> {
    let value = |key: &str| connector.config.get(key).map_or("", |value| value.trim());
    for key in ["mq.channel.name", "mq.queue", "mq.exactly.once.state.queue", "mq.user.name"] {
        ensure!(!value(key).contains("${"), "--mqsc needs names, and {} is a reference", value(key));
    }
    let local = |queue: &Destination| {
        ensure!(
            queue.topic_string().is_none()
                && ["", value("mq.queue.manager")].contains(&queue.queue_manager()),
            "--mqsc sets up local queues, and {} is not one. `mqferry check --connect` prints its authorities",
            describe(queue)
        );
        Ok(quoted(queue.queue()))
    };
    let (queue, channel) = (local(validated.queue())?, quoted(value("mq.channel.name")));
    let state_queue = validated.state_queue().map(local).transpose()?;

    // Lines stay within the 72 columns that every platform reads.
    let mut lines = vec![
        "* The set-up for one mqferry connector, for runmqsc.".to_owned(),
        "* A DEFINE fails if its object exists, and then changes nothing.".into(),
        "* The listener, TLS and CHLAUTH rules are left to you.".into(),
        String::new(),
        format!("DEFINE CHANNEL({channel}) CHLTYPE(SVRCONN) TRPTYPE(TCP)"),
        "* A dead worker's messages stay locked until the heartbeat times out.".into(),
        format!("ALTER CHANNEL({channel}) CHLTYPE(SVRCONN) HBINT(5)"),
        String::new(),
    ];
    let define = |queue| format!("DEFINE QLOCAL({queue}) +\n  DEFPSIST(YES) SHARE DEFSOPT(SHARED)");
    lines.extend([&queue].into_iter().chain(&state_queue).map(define));
    lines.push(String::new());

    let user = Some(value("mq.user.name")).filter(|user| !user.is_empty()).unwrap_or_else(|| {
        check::warn(format!("without --mq-user, the MQSC grants to a user named {STAND_IN_USER}"));
        lines.push(format!("* Replace {STAND_IN_USER} with the user that the connection runs as."));
        STAND_IN_USER
    });
    let grant = |object: &str, authorities: &str| {
        format!("SET AUTHREC {object} +\n  PRINCIPAL({}) AUTHADD({authorities})", quoted(user))
    };
    let on_queue =
        |queue: &str, authorities| grant(&format!("OBJTYPE(QUEUE) +\n  PROFILE({queue})"), authorities);
    lines.push(grant("OBJTYPE(QMGR)", if state_queue.is_some() { "CONNECT,INQ" } else { "CONNECT" }));
    lines.push("* INQ is for the queue's depth, and for a source's backout queue.".into());
    lines.push(match (validated.direction(), &state_queue) {
        (Direction::Source, None) => on_queue(&queue, "GET,INQ"),
        (Direction::Source, Some(_)) => on_queue(&queue, "GET,BROWSE,INQ"),
        (Direction::Sink, _) => on_queue(&queue, "PUT,INQ"),
    });
    lines.extend(state_queue.map(|queue| on_queue(&queue, "GET,PUT,BROWSE")));
    Ok(lines.join("\n") + "\n")
}

/// Without quotes, MQSC folds a name to upper case.
fn quoted(name: &str) -> String {
    format!("'{}'", name.replace('\'', "''"))
}
