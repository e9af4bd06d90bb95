//! The keys that say which topics a sink reads, in any dialect.

use std::collections::BTreeSet;

use mqferry_config::{Key, Reader};

use super::common;
use crate::kafka::Subscription;

pub(super) const TOPICS: Key = Key::list("topics").doc("The Kafka topics to read, separated by commas.");
pub(super) const REGEX: Key = Key::text("topics.regex").doc(
    "In place of `topics`: a Java regular expression that matches the whole name of each topic to read.",
);
pub(super) const SINK_KEYS: &[Key] = &[TOPICS, REGEX];

/// Gives `None` only after recording a problem, in Kafka Connect's words.
pub(super) fn subscription(reader: &mut Reader) -> Option<Subscription> {
    let problem = match (reader.is_set(&TOPICS), reader.is_set(&REGEX)) {
        (true, false) => return reader.parse(&TOPICS, list),
        (false, true) => return reader.parse(&REGEX, Subscription::matching),
        (true, true) => "topics and topics.regex are mutually exclusive options, but both are set.",
        (false, false) => "Must configure one of topics or topics.regex",
    };
    SINK_KEYS.iter().for_each(|key| reader.findings.problem(key.name, problem.into()));
    None
}

fn list(list: &str) -> Result<Subscription, String> {
    let names: BTreeSet<&str> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    if names.is_empty() {
        return Err("expected at least one topic".into());
    }
    names.into_iter().map(common::topic_name).collect::<Result<_, _>>().map(Subscription::Named)
}
