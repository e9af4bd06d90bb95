//! The keys that Kafka Connect gives every connector.

use std::num::NonZeroU16;

use mqferry_record::plain::Converter;

use super::WorkerDefaults;
use mqferry_config::{INT_MAX, Key, keys};
use mqferry_config::{Reader, names_class};

keys! {
    NAME = Key::text("name").required().doc("The connector's name.");
    CONNECTOR_CLASS = Key::text("connector.class").required().doc("The class, with or without its package.");
    TASKS_MAX = Key::number("tasks.max", "1", 1, 1000)
        .doc("How many tasks run, each on its own MQ connection. A source keeps order only with one.");
    VALUE_CONVERTER = Key::class("value.converter")
        .doc("`StringConverter` or `ByteArrayConverter`. Default: the worker's.");
    _ = Key::flag("task.auto.restart", true)
        .doc("Whether a failed task restarts by itself, with backoff. Default: the worker's.");
    _ = Key::class("key.converter").no_effect("A source's records have no key, and a sink does not read it.");
    _ = Key::class("header.converter").no_effect("Headers are neither written nor read.");
    _ = Key::flag("tasks.max.enforce", true).no_effect("There are never more tasks than `tasks.max`.");
    _ = Key::text("connector.plugin.version").no_effect("The connectors are built in.");
    _ = Key::choice("config.action.reload", &["restart", "none"]).no_effect("References resolve at each start of a task.");
    _ = Key::flag("errors.log.enable", false).no_effect("Errors are always logged.");
    _ = Key::flag("errors.log.include.messages", false).no_effect("Payloads are never logged.");
    _ = Key::number("errors.retry.timeout", "0", -1, i64::MAX).no_effect("Outages are retried without end.");
    _ = Key::number("errors.retry.delay.max.ms", "60000", 0, i64::MAX).no_effect("Outages have their own backoff.");
    _ = Key::list("transforms").unsupported("transforms");
    _ = Key::list("predicates").unsupported("predicates");
    _ = Key::choice("errors.tolerance", &["none", "all"]).unsupported("skipping bad records");
    _ = Key::text("errors.deadletterqueue.topic.name").unsupported("dead-letter topics");
    _ = Key::flag("errors.deadletterqueue.context.headers.enable", false).no_effect("There are no dead letters.");
    _ = Key::number("errors.deadletterqueue.topic.replication.factor", "3", -1, INT_MAX)
        .no_effect("There are no dead letters.");
}

/// Prefixes of keys that configure a converter, a transform or a Kafka client.
pub(super) const FAMILIES: &[&str] = &[
    "key.converter.",
    "value.converter.",
    "header.converter.",
    "transforms.",
    "predicates.",
    "producer.override.",
    "consumer.override.",
    "admin.override.",
];

/// As in Connect, a connector that names its own converter inherits none of the worker's options for it.
pub(super) fn value_converter(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Converter> {
    let inherited = reader.text(&VALUE_CONVERTER).is_none();
    let config = if inherited { defaults.config() } else { reader.config };
    let Some(class) = config.get(VALUE_CONVERTER.name).map(|class| class.trim()) else {
        reader.findings.missing(VALUE_CONVERTER.name);
        return None;
    };
    let converter = Converter::ALL.into_iter().find(|known| names_class(class, known.class(), "Converter"));
    if converter.is_none() {
        let origin = if inherited { "this is the worker's default, and " } else { "" };
        let supported = Converter::ALL.map(Converter::class).join(" and ");
        reader.findings.invalid(
            VALUE_CONVERTER.name,
            class,
            format!("{origin}mqferry supports only {supported}"),
        );
    }
    let encodings = ["converter", "serializer", "deserializer", "value.serializer", "value.deserializer"];
    for key in encodings.map(|part| format!("value.converter.{part}.encoding")) {
        let is_other = |name: &&String| !["UTF-8", "UTF8"].contains(&&*name.trim().to_ascii_uppercase());
        if let (Some(Converter::String), Some(encoding)) = (converter, config.get(&key).filter(is_other)) {
            reader.findings.invalid(&key, encoding, "mqferry supports only UTF-8");
        }
    }
    converter
}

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
        } else if !scheme.eq_ignore_ascii_case("PLAINTEXT") {
            Err(format!("expected host:port or PLAINTEXT://host:port, but found {broker:?}"))
        } else {
            Ok(())
        }
    })
}

pub(crate) fn topic_name(name: &str) -> Result<String, String> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if (1..=249).contains(&name.len()) && name.chars().all(is_legal) && !matches!(name, "." | "..") {
        Ok(name.into())
    } else {
        Err("a Kafka topic's name has 1 to 249 letters, digits, dots, underscores and hyphens".into())
    }
}
