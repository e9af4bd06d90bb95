//! The tests that decide whether a transform applies to a record.

use std::sync::Arc;

use mqferry_config::Key;

use super::shared::settings::non_empty;
use super::{Class, Predicate};
use crate::java::regex::Pattern;
use crate::{DataError, Record, Text};

const NAME: Key = Key::text("name").required().doc("The header that a record must have, with any value.");

pub const HAS_HEADER_KEY: Class<dyn Predicate> = Class {
    name: "org.apache.kafka.connect.transforms.predicates.HasHeaderKey",
    keys: &[NAME],
    build: |options| Some(Arc::new(HasHeaderKey(options.parse(&NAME, non_empty)?.into()))),
};

#[derive(Debug)]
struct HasHeaderKey(Text);

impl Predicate for HasHeaderKey {
    fn test(&self, record: &Record) -> Result<bool, DataError> {
        Ok(record.headers.iter().any(|header| header.name == self.0))
    }
}

pub const RECORD_IS_TOMBSTONE: Class<dyn Predicate> = Class {
    name: "org.apache.kafka.connect.transforms.predicates.RecordIsTombstone",
    keys: &[],
    build: |_| Some(Arc::new(RecordIsTombstone)),
};

#[derive(Debug)]
struct RecordIsTombstone;

impl Predicate for RecordIsTombstone {
    fn test(&self, record: &Record) -> Result<bool, DataError> {
        Ok(record.value.value.is_null())
    }
}

const PATTERN: Key =
    Key::text("pattern").required().doc("A Java regular expression that all of the topic's name must match.");

pub const TOPIC_NAME_MATCHES: Class<dyn Predicate> = Class {
    name: "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
    keys: &[PATTERN],
    build: |options| {
        let pattern = options.parse(&PATTERN, |pattern| Pattern::new(non_empty(pattern)?))?;
        Some(Arc::new(TopicNameMatches(pattern)))
    },
};

#[derive(Debug)]
struct TopicNameMatches(Pattern);

impl Predicate for TopicNameMatches {
    fn test(&self, record: &Record) -> Result<bool, DataError> {
        self.0.matches(&record.topic.to_str())
    }
}
