//! Reads a task's partitions without joining their group, which would take up to 45 s to notice a death.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mqferry_delivery::sink::{Sighting, Stamp};
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;

use super::assignment::Assignment;
use super::client::Native;
use super::health::{Health, refusal};
use super::keeper::{self, Keeper};
use super::lending::Consumed;
use super::{ConsumerSettings, Record, SeenTopics, Sentries, Share, Subscription, requests};
use crate::task::{Pace, Peer, Setback};

/// A record's place. `topic` is a number that holds for as long as its consumer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub topic: usize,
    pub partition: i32,
    pub offset: i64,
}

pub(crate) struct Consumer {
    native: Arc<Native<BaseConsumer<Health>>>,
    follows_pattern: bool,
    seen: SeenTopics,
    assignment: Arc<Assignment>,
    /// Dropped after the others, so that its thread is the one that waits for the client to close.
    keeper: Keeper,
}

impl Consumer {
    /// Returns at once. Partitions are found and assigned in the background.
    pub fn new(
        settings: &ConsumerSettings,
        task: &str,
        topics: &Subscription,
        share: Share,
        seen: SeenTopics,
        has_markers: bool,
        sentries: &Sentries,
    ) -> Result<Self, String> {
        let mut blueprint = settings.blueprint(task);
        let (original, native) = (blueprint.clone(), &mut blueprint.config);
        // `latest` says where a task first starts. Applied to an offset out of range, it would skip records.
        if original.config.get("auto.offset.reset") == Some("latest") {
            native.set("auto.offset.reset", "earliest");
        }
        let follows_pattern = topics.is_pattern();
        // Asking after a deleted topic would bring it back.
        if follows_pattern {
            native.set("allow.auto.create.topics", "false");
        }
        let native: Arc<Native<BaseConsumer<Health>>> = Arc::new(blueprint.create()?);
        let assignment = Arc::new(Assignment::new(native.clone(), sentries.find(settings.for_sentry())));
        let keeper =
            Keeper::start(assignment.clone(), original, topics.clone(), share, seen.clone(), has_markers);
        let keeper = keeper.map_err(|error| error.to_string())?;
        Ok(Self { native, follows_pattern, seen, assignment, keeper })
    }

    /// As [`Self::poll`]. The consumer of a task that `is_idle` may rest, and only this call makes it fetch again at once.
    pub fn await_record(
        &self,
        timeout: Duration,
        is_idle: bool,
    ) -> Result<Option<(Position, Record)>, Setback> {
        let due = Instant::now() + timeout;
        let may_rest = is_idle && matches!(self.keeper.condition(), Ok(None));
        let waited = if may_rest { self.assignment.rest(timeout) } else { self.assignment.wake() };
        waited.map_err(|error| keeper::unassigned(&error))?;
        self.poll(due.saturating_duration_since(Instant::now()))
    }

    /// After an error, this consumer must not be polled again: librdkafka reports a damaged batch once,
    /// and then goes on behind it.
    pub fn poll(&self, timeout: Duration) -> Result<Option<(Position, Record)>, Setback> {
        match Consumed::poll(&self.native, timeout) {
            None => Ok(None),
            Some(Ok(consumed)) => {
                let (name, partition, offset) = consumed.place();
                let topic = self.keeper.number_of(name);
                let topic =
                    topic.ok_or_else(|| Setback::Fail("Kafka sent a record of another topic".into()))?;
                let record = consumed.into_record().map_err(|code| {
                    let name = self
                        .keeper
                        .topics()
                        .into_iter()
                        .find(|name| self.keeper.number_of(name) == Some(topic));
                    let name = name.unwrap_or_default();
                    Setback::Fail(format!(
                        "The headers at offset {offset} of {name}-{partition} cannot be read: {code}"
                    ))
                })?;
                Ok(Some((Position { topic, partition, offset }, record)))
            }
            Some(Err(error)) => match error.rdkafka_error_code() {
                Some(Code::Authentication | Code::SSL) => Err(self.refused()),
                Some(code @ (Code::TopicAuthorizationFailed | Code::GroupAuthorizationFailed)) => {
                    Err(Setback::wait(Peer::Kafka, Pace::Outage, refusal(code, "Read")))
                }
                Some(
                    Code::AllBrokersDown
                    | Code::BrokerTransportFailure
                    | Code::Resolve
                    | Code::OperationTimedOut,
                ) => {
                    self.keeper.check_soon();
                    Ok(None)
                }
                Some(Code::UnknownTopicOrPartition | Code::UnknownTopic | Code::UnknownPartition)
                    if self.follows_pattern =>
                {
                    self.keeper.check_soon();
                    Ok(None)
                }
                Some(Code::AutoOffsetReset) => Err(self.out_of_range()),
                _ => Err(Setback::wait(Peer::Kafka, Pace::Outage, error)),
            },
        }
    }

    /// The next consumer reads the stores again.
    fn refused(&self) -> Setback {
        Setback::wait(Peer::Kafka, Pace::Outage, self.native.context().explain("no broker answers"))
    }

    fn out_of_range(&self) -> Setback {
        let is_recreated = |topic: &&String| {
            let id = requests::topic_id(
                self.native.client(),
                None,
                topic,
                self.native.context().metadata_timeout(),
            );
            id.is_ok_and(|id| self.seen.had_other_id(topic, id.as_ref()))
        };
        match self.keeper.topics().iter().find(is_recreated) {
            Some(topic) => keeper::recreated(topic),
            None => Setback::Fail(
                "The next offset to read is no longer in Kafka, and auto.offset.reset is none".into(),
            ),
        }
    }

    /// Marks records as delivered. Their offsets are committed shortly, and at the latest on drop.
    pub fn delivered(&self, positions: impl IntoIterator<Item = Position>) {
        self.keeper.advance(positions);
    }

    /// Whether records have been polled that are not delivered yet. They count as lag.
    pub fn note_holding(&self, is_holding: bool) {
        self.keeper.note_holding(is_holding);
    }

    /// Whether the offsets of all that was delivered are committed, so that a successor would repeat nothing.
    pub fn await_commits(&self, patience: Duration) -> bool {
        self.keeper.await_commits(patience)
    }

    /// A partition that is not read until [`Self::start_at`] says where from.
    pub fn next_sighting(&self) -> Option<((usize, i32), Sighting)> {
        self.keeper.next_sighting()
    }

    pub fn start_at(&self, partition: (usize, i32), next: i64, stamp: Stamp) {
        self.keeper.start_at(partition, next, stamp);
    }

    /// As [`Self::delivered`], with where each partition's marker is.
    pub fn marked(&self, markers: impl Iterator<Item = ((usize, i32), i64, Stamp)>) {
        self.keeper.mark(markers);
    }

    /// An error means that this consumer is spent. `Some` is a hindrance that it gets over by itself.
    pub fn condition(&self) -> Result<Option<String>, Setback> {
        let hindrance = self.keeper.condition()?;
        if self.native.context().is_refused() { Err(self.refused()) } else { Ok(hindrance) }
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        self.assignment.abandon();
    }
}
