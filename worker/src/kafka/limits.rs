//! Tells which records Kafka would refuse, without sending them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use mqferry_record::Text;

use super::producer::{Producer, Refusal};
use super::{ProducerSettings, Record, admin};
use crate::task::{Context, Pace, Peer, Setback};

/// A batch's header, and a record's lengths and deltas.
const RECORD_OVERHEAD: usize = 100;
const HEADER_OVERHEAD: usize = 10;
/// A router can make a new topic every day, or every second.
const MOST_TOPICS: usize = 1000;
/// A record is refused on no older word than this, so that a changed setting takes effect.
const FRESH_FOR: Duration = Duration::from_secs(5);

pub(crate) struct Limits<'a> {
    settings: &'a ProducerSettings,
    context: &'a Context,
    topics: HashMap<Text, Rules>,
}

/// Without the ACL to ask, a topic has none.
#[derive(Clone, Copy)]
struct Rules {
    most_bytes: Option<usize>,
    needs_keys: bool,
    asked_at: Instant,
}

impl<'a> Limits<'a> {
    pub fn new(settings: &'a ProducerSettings, context: &'a Context) -> Self {
        Self { settings, context, topics: HashMap::new() }
    }

    pub fn forget(&mut self) {
        self.topics.clear();
    }

    /// The topic's `max.message.bytes`. Fails while the topic is away, and creates it if told how.
    pub fn most_bytes(&mut self, topic: &Text) -> Result<Option<usize>, Setback> {
        Ok(self.rules(topic)?.most_bytes)
    }

    /// Why Kafka would refuse `record`, if that can be known.
    pub fn objection(&mut self, record: &Record) -> Result<Option<String>, Setback> {
        let mut rules = self.rules(&record.topic)?;
        if self.refusal(record, rules).is_some() && rules.asked_at.elapsed() > FRESH_FOR {
            self.topics.remove(&record.topic);
            rules = self.rules(&record.topic)?;
        }
        Ok(self.refusal(record, rules).map(|refusal| refusal.explain(self.settings, || rules.most_bytes)))
    }

    fn refusal(&self, record: &Record, rules: Rules) -> Option<Refusal> {
        let size = record.size() + RECORD_OVERHEAD + HEADER_OVERHEAD * record.headers.len();
        if size > self.settings.max_request_size() {
            Some(Refusal::TooLargeToSend)
        } else if rules.most_bytes.is_some_and(|most| size > most && !self.settings.compresses()) {
            Some(Refusal::TooLargeForTopic)
        } else if rules.needs_keys && record.key.is_none() {
            Some(Refusal::Invalid(
                "a compacted topic (cleanup.policy=compact) takes no record without a key".into(),
            ))
        } else {
            None
        }
    }

    fn rules(&mut self, topic: &Text) -> Result<Rules, Setback> {
        if let Some(rules) = self.topics.get(topic) {
            return Ok(*rules);
        }
        let wait = |cause| Setback::wait(Peer::Kafka, Pace::Outage, cause);
        let mut producer = Producer::new(self.settings, &self.context.id.to_string()).map_err(wait)?;
        producer
            .prepare(Some(topic), self.settings, &self.context.stop)?
            .map_err(|cause| wait(cause.to_string()))?;
        let settings = admin::topic_settings(self.settings, &topic.to_str()).map_err(wait)?;
        let rules = Rules {
            most_bytes: settings.get("max.message.bytes").and_then(|bytes| bytes.parse().ok()),
            needs_keys: settings.get("cleanup.policy").is_some_and(|policy| policy.contains("compact")),
            asked_at: Instant::now(),
        };
        if self.topics.len() >= MOST_TOPICS {
            self.forget();
        }
        self.topics.insert(topic.clone(), rules);
        Ok(rules)
    }
}
