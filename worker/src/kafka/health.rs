//! What a Kafka client knows about its brokers, put into words for a task's status.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::client::Client;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::metadata::{Metadata, MetadataTopic};

use crate::providers::hide_all;

/// Short, because a task cannot be stopped during the call.
const METADATA_TIMEOUT: Duration = Duration::from_secs(2);

/// librdkafka reports every failed connection attempt. This keeps the latest instead of logging them all.
#[derive(Default)]
pub(super) struct Health {
    disturbed: AtomicBool,
    last_error: Mutex<Option<String>>,
}

impl Health {
    /// Whether a connection has failed since the last call.
    pub fn take_disturbed(&self) -> bool {
        self.disturbed.swap(false, Ordering::Relaxed)
    }

    /// `what`, and the latest connection error if there is one.
    pub fn explain(&self, what: &str) -> String {
        self.last_error.lock().as_ref().map_or_else(|| what.into(), |error| format!("{what}: {error}"))
    }

    /// Whether any broker answers.
    pub fn reach<C: ClientContext>(&self, client: &Client<C>) -> Result<(), Unusable> {
        self.metadata(client, None).map(drop)
    }

    /// The partitions of `topic`, or why it cannot be used now. The broker may create it on being asked.
    pub fn partitions<C: ClientContext>(
        &self,
        client: &Client<C>,
        topic: &str,
    ) -> Result<Vec<i32>, Unusable> {
        Ok(self.leaders(client, topic)?.into_iter().map(|(partition, _)| partition).collect())
    }

    /// The same, each with its leader.
    pub fn leaders<C: ClientContext>(&self, client: &Client<C>, topic: &str) -> Result<Leaders, Unusable> {
        let metadata = self.metadata(client, Some(topic))?;
        metadata.topics().first().map_or_else(|| Err(Unusable::Missing(topic.into())), leaders)
    }

    /// Every topic that the client may see.
    pub fn all_topics<C: ClientContext>(&self, client: &Client<C>) -> Result<Listing, Unusable> {
        let metadata = self.metadata(client, None)?;
        Ok(metadata.topics().iter().map(|topic| (topic.name().into(), leaders(topic))).collect())
    }

    fn metadata<C: ClientContext>(
        &self,
        client: &Client<C>,
        topic: Option<&str>,
    ) -> Result<Metadata, Unusable> {
        let metadata = client.fetch_metadata(topic, METADATA_TIMEOUT);
        let metadata = metadata.map_err(|_| Unusable::Brokers(self.explain("no broker answers")))?;
        *self.last_error.lock() = None;
        Ok(metadata)
    }
}

/// Partitions, each with the broker that leads it, or -1.
pub(super) type Leaders = Vec<(i32, i32)>;
pub(super) type Listing = Vec<(String, Result<Leaders, Unusable>)>;

fn leaders(topic: &MetadataTopic) -> Result<Leaders, Unusable> {
    match topic.error() {
        None => Ok(topic.partitions().iter().map(|partition| (partition.id(), partition.leader())).collect()),
        Some(error) => Err(Unusable::of_topic(topic.name(), error.into())),
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("{0}")]
    Brokers(String),
    #[error("{0}")]
    Topic(String),
    #[error("topic {0} does not exist")]
    Missing(String),
}

impl Unusable {
    pub(super) fn of_topic(topic: &str, code: RDKafkaErrorCode) -> Self {
        match code {
            RDKafkaErrorCode::UnknownTopicOrPartition => Self::Missing(topic.into()),
            code => Self::Topic(format!("topic {topic} is not available: {code}")),
        }
    }
}

impl ClientContext for Health {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        // A reset offset means that records were deleted before they were read.
        if facility == "OFFSET" {
            tracing::warn!("{}", hide_all(message));
        } else {
            tracing::debug!(facility, "{}", hide_all(message));
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.disturbed.store(true, Ordering::Relaxed);
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            // The timings that follow differ at each attempt, and would make one outage look like many.
            let reason = reason.split(" (after ").next().unwrap_or(reason);
            *self.last_error.lock() = Some(reason.into());
        }
    }
}

impl ConsumerContext for Health {}
