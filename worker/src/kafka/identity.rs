//! Tells a topic from an earlier one of the same name.
//!
//! librdkafka does not: it adopts the new id and reads on from the old offset. Kafka takes commits by name,
//! so no check can keep every old offset off a new topic. Each commit therefore names the id it is meant for.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use mqferry_delivery::StateId;
use mqferry_delivery::sink::{Author, Stamp};
use parking_lot::Mutex;

const MARK: &str = "mqferry/";
const VERSION_1: &str = "mqferry/1 topic-id=";

/// Spelled as Kafka's tools print it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct TopicId(String);

impl TopicId {
    /// `None` for the id of all zeros, which stands for none.
    pub fn from_base64(text: &str) -> Option<Self> {
        let text = text.trim_end_matches('=').replace('+', "-").replace('/', "_");
        text.bytes().any(|digit| digit != b'A').then_some(Self(text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TopicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The metadata of an offset. `stamp` is that of its marker, with exactly-once.
pub(super) fn metadata(topic: Option<&TopicId>, stamp: Option<&Stamp>) -> Option<String> {
    let id = topic.map_or("", TopicId::as_str);
    match stamp {
        Some(Stamp { state, version }) => Some(format!("{VERSION_1}{id} state={state} version={version}")),
        None => topic.map(|_| format!("{VERSION_1}{id}")),
    }
}

pub(super) fn author(metadata: &str) -> Author {
    let Some(rest) = metadata.strip_prefix(VERSION_1) else { return Author::Outsider };
    let field = |name| rest.split(' ').find_map(|word| word.strip_prefix(name));
    let stamp = || {
        Some(Stamp { state: StateId::parse(field("state=")?)?, version: field("version=")?.parse().ok()? })
    };
    stamp().map_or(Author::AtLeastOnce, Author::ExactlyOnce)
}

/// Which topic a committed offset belongs to.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Origin {
    ThisTopic,
    EarlierTopic,
    /// Kafka Connect or an operator committed it, or the broker has no ids.
    Unstated,
    NewerFormat,
}

impl Origin {
    pub fn of(metadata: &str, topic: Option<&TopicId>) -> Self {
        match (metadata.strip_prefix(VERSION_1).and_then(|rest| rest.split(' ').next()), topic) {
            (Some(""), _) => Self::Unstated,
            (Some(stamped), Some(id)) if stamped == id.0 => Self::ThisTopic,
            (Some(_), Some(_)) => Self::EarlierTopic,
            (None, _) if metadata.starts_with(MARK) => Self::NewerFormat,
            _ => Self::Unstated,
        }
    }
}

/// The topics that a task has looked for, with their ids. It outlives the task's consumers, because Kafka
/// deletes a topic's offsets with it, and the next consumer would take that for a first start.
#[derive(Clone, Default)]
pub(crate) struct SeenTopics(Arc<Mutex<Seen>>);

#[derive(Default)]
struct Seen {
    ids: HashMap<String, Option<TopicId>>,
    /// What a pattern matched at the task's first look.
    first_listing: Option<HashSet<String>>,
}

impl SeenTopics {
    pub(super) fn note(&self, topic: &str, id: Option<&TopicId>) {
        let mut seen = self.0.lock();
        let known = seen.ids.entry(topic.into()).or_default();
        *known = id.cloned().or(known.take());
    }

    pub(super) fn note_listing<'a>(&self, topics: impl Iterator<Item = &'a str>) {
        self.0.lock().first_listing.get_or_insert_with(|| topics.map(Into::into).collect());
    }

    /// Whether the task has looked for it before, by name or by a pattern that did not find it.
    pub(super) fn contains(&self, topic: &str) -> bool {
        let seen = self.0.lock();
        seen.ids.contains_key(topic)
            || seen.first_listing.as_ref().is_some_and(|first| !first.contains(topic))
    }

    /// A missing id proves nothing: brokers differ during an upgrade.
    pub(super) fn had_other_id(&self, topic: &str, now: Option<&TopicId>) -> bool {
        self.0
            .lock()
            .ids
            .get(topic)
            .and_then(Option::as_ref)
            .zip(now)
            .is_some_and(|(before, now)| before != now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_url_safe_as_in_kafka_and_zero_is_none() {
        assert_eq!(
            TopicId::from_base64("ab+/AAAAAAAAAAAAAAAAAQ").unwrap().to_string(),
            "ab-_AAAAAAAAAAAAAAAAAQ"
        );
        assert_eq!(TopicId::from_base64("AAAAAAAAAAAAAAAAAAAAAA"), None);
    }

    #[test]
    fn an_offset_is_placed_by_its_metadata() {
        let id = TopicId::from_base64("new");
        for (metadata, id, origin) in [
            ("mqferry/1 topic-id=new", id.as_ref(), Origin::ThisTopic),
            ("mqferry/1 topic-id=old", id.as_ref(), Origin::EarlierTopic),
            ("mqferry/1 topic-id=old", None, Origin::Unstated),
            ("mqferry/1 topic-id=new state=0a version=7", id.as_ref(), Origin::ThisTopic),
            ("mqferry/1 topic-id= state=0a version=7", id.as_ref(), Origin::Unstated),
            ("", id.as_ref(), Origin::Unstated),
            ("another program's", id.as_ref(), Origin::Unstated),
            ("mqferry/2 whatever", id.as_ref(), Origin::NewerFormat),
        ] {
            assert_eq!(Origin::of(metadata, id), origin, "{metadata}");
        }
    }

    #[test]
    fn an_offset_says_who_committed_it() {
        let stamp = Stamp { state: StateId(10), version: 7 };
        let stamped = "mqferry/1 topic-id=new state=000000000000000a version=7";
        assert_eq!(metadata(TopicId::from_base64("new").as_ref(), Some(&stamp)).unwrap(), stamped);
        assert_eq!(
            [stamped, "mqferry/1 topic-id=new", ""].map(author),
            [Author::ExactlyOnce(stamp), Author::AtLeastOnce, Author::Outsider]
        );
    }

    #[test]
    fn an_id_is_remembered_while_its_topic_is_missing() {
        let (seen, old, new) =
            (SeenTopics::default(), TopicId::from_base64("old"), TopicId::from_base64("new"));
        seen.note("orders", old.as_ref());
        seen.note("orders", None);
        assert_eq!(
            [&old, &None, &new].map(|id| seen.had_other_id("orders", id.as_ref())),
            [false, false, true]
        );
    }
}
