//! Reads a partition's records up to a point that is known to be past all that came before.

use std::time::{Duration, Instant};

use mqferry_delivery::peers::Reach;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};

use super::client::{Blueprint, Native};
use super::health::{Health, Unusable, refusal};
use super::requests::{self, Event};
use crate::task::Stop;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_SLICE: Duration = Duration::from_millis(100);
/// How long without a record before the caller hears of it. It may then go on from where this left off.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Scan {
    consumer: Option<Native<BaseConsumer<Health>>>,
    topic: String,
    /// The partition being read, and the offset that all below has been read.
    position: Option<(i32, i64)>,
}

pub(super) enum Hitch {
    /// The scan can go on.
    Slow(String),
    Spent(String),
}

impl Scan {
    pub fn new(mut blueprint: Blueprint, topic: &str, reach: Reach) -> Result<Self, String> {
        // The group is never joined or committed to, but librdkafka assigns nothing without one.
        blueprint.config.extend(
            [
                ("group.id", topic),
                ("enable.auto.commit", "false"),
                ("enable.partition.eof", "true"),
                (
                    "isolation.level",
                    if reach == Reach::Committed { "read_committed" } else { "read_uncommitted" },
                ),
                ("auto.offset.reset", "earliest"),
                ("allow.auto.create.topics", "false"),
                ("message.max.bytes", "1000000"),
                ("fetch.wait.max.ms", "10"),
                ("fetch.error.backoff.ms", "50"),
                // Else it would hold all of a partition, which grows until it is compacted.
                ("max.partition.fetch.bytes", "262144"),
                ("queued.min.messages", "2000"),
                ("fetch.queue.backoff.ms", "1"),
            ]
            .map(|(key, value)| (key.into(), value.into())),
        );
        Ok(Self { consumer: Some(blueprint.create()?), topic: topic.into(), position: None })
    }

    fn consumer(&self) -> Result<&BaseConsumer<Health>, String> {
        self.consumer.as_deref().ok_or_else(|| "its consumer is closed".into())
    }

    pub fn partitions(&self) -> Result<Vec<i32>, Unusable> {
        let consumer = self.consumer().map_err(Unusable::Brokers)?;
        consumer.context().partitions(consumer.client(), &self.topic).map_err(|unusable| match unusable {
            Unusable::Brokers(_) => {
                while requests::next_event(consumer.client(), Duration::ZERO, |_, _| ()).is_some() {}
                Unusable::Brokers(consumer.context().explain("no broker answers"))
            }
            unusable => unusable,
        })
    }

    /// Open transactions included.
    pub fn end(&self, partition: i32) -> Result<i64, String> {
        let consumer = self.consumer()?;
        let end = requests::end_offset(consumer.client(), &self.topic, partition, REQUEST_TIMEOUT);
        end.map_err(|code| explain(consumer, code))
    }

    /// Shows `add` each key and value below the partition's present end, open transactions included.
    pub fn read(
        &mut self,
        partition: i32,
        stop: &Stop,
        mut add: impl FnMut(&[u8], Option<&[u8]>),
    ) -> Result<(), Hitch> {
        let (known, topic) = (self.position.take(), &self.topic);
        let consumer = self.consumer().map_err(Hitch::Spent)?;
        let end = self.end(partition).map_err(Hitch::Spent)?;
        let mut position = match known {
            Some((known, position)) if known == partition => position,
            _ => {
                let mut list = TopicPartitionList::new();
                let listed = list.add_partition_offset(topic, partition, Offset::Beginning);
                listed
                    .and_then(|()| consumer.assign(&list))
                    .map_err(|error| Hitch::Spent(error.to_string()))?;
                0
            }
        };
        let mut progress_at = Instant::now();
        while position < end && progress_at.elapsed() < PATIENCE && !stop.is_requested() {
            match requests::next_event(consumer.client(), POLL_SLICE, &mut add) {
                Some(Event::Reached { partition: read, next }) if read == partition && next > position => {
                    (position, progress_at) = (next, Instant::now());
                }
                Some(Event::Error(code)) if !is_passing(code) => {
                    return Err(Hitch::Spent(explain(consumer, code)));
                }
                _ => {}
            }
        }
        let delay = consumer.context().explain("an open transaction, or a slow broker, hides its end");
        self.position = Some((partition, position));
        if position < end { Err(Hitch::Slow(delay)) } else { Ok(()) }
    }
}

fn explain(consumer: &BaseConsumer<Health>, code: Code) -> String {
    match code {
        Code::OperationTimedOut => consumer.context().explain("no broker answers"),
        code => refusal(code, "Read and Describe"),
    }
}

/// After any other error, librdkafka may go on behind records that it could not read.
pub(super) fn is_passing(code: Code) -> bool {
    use Code::{
        AllBrokersDown, BrokerTransportFailure, GroupAuthorizationFailed, OperationTimedOut, Resolve,
    };
    matches!(
        code,
        AllBrokersDown | BrokerTransportFailure | GroupAuthorizationFailed | OperationTimedOut | Resolve
    )
}

impl Drop for Scan {
    /// Closing takes longer than reading.
    fn drop(&mut self) {
        let consumer = self.consumer.take();
        drop(std::thread::Builder::new().name("kafka-close".into()).spawn(move || drop(consumer)));
    }
}
