//! The transforms that decide where a record goes: `Filter`, `RegexRouter` and `TimestampRouter`.

use std::sync::Arc;

use mqferry_config::Key;

use super::shared::settings::with_default;
use super::{Class, Transform};
use crate::java::date_format::DateFormat;
use crate::java::regex::Pattern;
use crate::{DataError, Options, Record};

pub const FILTER: Class<dyn Transform> = Class {
    name: "org.apache.kafka.connect.transforms.Filter",
    keys: &[],
    build: |_| Some(Arc::new(Filter)),
};

#[derive(Debug)]
struct Filter;

impl Transform for Filter {
    fn apply(&self, _: Record) -> Result<Option<Record>, DataError> {
        Ok(None)
    }
}

const PATTERN: Key = Key::text("regex")
    .required()
    .doc("A Java regular expression. A topic is renamed only if all of it matches.");
const REPLACEMENT: Key = Key::text("replacement")
    .required()
    .doc("What replaces the first match. `$1` and `${name}` stand for groups.");

pub const REGEX: Class<dyn Transform> = Class {
    name: "org.apache.kafka.connect.transforms.RegexRouter",
    keys: &[PATTERN, REPLACEMENT],
    build: |options| {
        let pattern = options.parse(&PATTERN, Pattern::new)?;
        let replacement =
            options.parse(&REPLACEMENT, |text| pattern.check_replacement(text).map(|()| text.into()))?;
        Some(Arc::new(RegexRouter { pattern, replacement }))
    },
};

#[derive(Debug)]
struct RegexRouter {
    pattern: Pattern,
    replacement: String,
}

impl Transform for RegexRouter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>, DataError> {
        let topic = record.topic.to_str();
        if self.pattern.matches(&topic)? {
            record.topic = self.pattern.replace_first(&topic, &self.replacement)?.into();
        }
        Ok(Some(record))
    }
}

const TOPIC_FORMAT: Key = with_default(Key::text("topic.format"), "${topic}-${timestamp}")
    .doc("The new topic, in which `${topic}` and `${timestamp}` are filled in.");
const TIMESTAMP_FORMAT: Key = with_default(Key::text("timestamp.format"), "yyyyMMdd").doc(
    "The `SimpleDateFormat` pattern for the record's timestamp, in UTC. A record without one is refused.",
);

pub const TIMESTAMP: Class<dyn Transform> = Class {
    name: "org.apache.kafka.connect.transforms.TimestampRouter",
    keys: &[TOPIC_FORMAT, TIMESTAMP_FORMAT],
    build: |options| Some(Arc::new(TimestampRouter::configure(options)?)),
};

#[derive(Debug)]
struct TimestampRouter {
    topic_format: String,
    /// Connect accepts a bad pattern, and refuses each record that reaches it.
    timestamp_format: Result<DateFormat, DataError>,
}

impl TimestampRouter {
    fn configure(options: &mut Options) -> Option<Self> {
        let timestamp_format = DateFormat::new(options.text(&TIMESTAMP_FORMAT)?).map_err(|why| {
            let key = options.name(&TIMESTAMP_FORMAT);
            options
                .warn(format!("The key \"{key}\" is no date pattern, so each record will be refused: {why}"));
            DataError::new(format!("{key} is no date pattern: {why}"))
        });
        Some(Self { topic_format: options.text(&TOPIC_FORMAT)?.into(), timestamp_format })
    }
}

impl Transform for TimestampRouter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>, DataError> {
        let timestamp = record.timestamp.ok_or_else(|| DataError::new("the record has no timestamp"))?;
        let timestamp = self.timestamp_format.as_ref().map_err(Clone::clone)?.format(timestamp);
        let topic = self.topic_format.replace("${topic}", &record.topic.to_str());
        record.topic = topic.replace("${timestamp}", &timestamp).into();
        Ok(Some(record))
    }
}
