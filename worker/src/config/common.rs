//! The keys that Kafka Connect gives every connector.

use std::num::NonZeroU16;

use mqferry_config::{Key, keys};

keys! {
    NAME = Key::text("name").required().doc("The connector's name.");
    CONNECTOR_CLASS = Key::text("connector.class").required().doc("The class, with or without its package.");
    TASKS_MAX = Key::number("tasks.max", "1", 1, 1000)
        .doc("How many tasks run, each on its own MQ connection. A source keeps order only with one.");
    _ = Key::flag("task.auto.restart", true)
        .doc("Whether a failed task restarts by itself, with backoff. Default: the worker's.");
    _ = Key::flag("tasks.max.enforce", true).no_effect("There are never more tasks than `tasks.max`.");
    _ = Key::text("connector.plugin.version").no_effect("The connectors are built in.");
    _ = Key::choice("config.action.reload", &["restart", "none"]).no_effect("References resolve at each start of a task, and at each reconnect to MQ.");
}

/// Prefixes of keys that configure a converter, a transform or a Kafka client, or that mqferry's own tools write.
pub(super) const FAMILIES: &[&str] = &[
    "mqferry.",
    "key.converter.",
    "value.converter.",
    "header.converter.",
    "mq.message.builder.value.converter.",
    "transforms.",
    "predicates.",
    "producer.override.",
    "consumer.override.",
    "admin.override.",
];

/// librdkafka takes any text for a host, so a stray quote or comment would look like an outage.
pub(crate) fn check_brokers(list: &str) -> Result<(), String> {
    let is_host = |c: char| c.is_ascii_alphanumeric() || "._-:%[]".contains(c);
    let mut brokers = list.split(',').map(str::trim).filter(|broker| !broker.is_empty()).peekable();
    brokers.peek().ok_or("expected host:port")?;
    brokers.try_for_each(|broker| {
        let (scheme, address) = broker.split_once("://").unwrap_or(("PLAINTEXT", broker));
        let (host, port) = address.rsplit_once(':').unwrap_or_default();
        if host.is_empty() || !host.chars().all(is_host) || port.parse::<NonZeroU16>().is_err() {
            Err(format!("expected host:port, but found {broker:?}"))
        } else if !scheme.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
            Err(format!("expected host:port or LISTENER://host:port, but found {broker:?}"))
        } else {
            Ok(())
        }
    })
}

pub fn topic_name(name: &str) -> Result<String, String> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if (1..=249).contains(&name.len()) && name.chars().all(is_legal) && !matches!(name, "." | "..") {
        Ok(name.into())
    } else {
        Err("a Kafka topic's name has 1 to 249 letters, digits, dots, underscores and hyphens".into())
    }
}
