//! Single requests to a Kafka cluster.

use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::{BaseProducer, Producer};

use super::health::Health;
use super::settings::base_config;
use super::{ProducerSettings, requests};
use crate::task::{Pace, Peer, Setback};

const TIMEOUT: Duration = Duration::from_secs(2);
const CREATION_TIMEOUT: Duration = Duration::from_secs(5);
/// Kafka Connect's default for a dead-letter topic.
const USUAL_REPLICAS: i32 = 3;
const BROKERS_DEFAULT: i32 = -1;

fn client(settings: &ProducerSettings) -> Result<AdminClient<Health>, String> {
    let config = base_config(settings.bootstrap_servers());
    config.create_with_context(Health::default()).map_err(|error| error.to_string())
}

/// The topic's `max.message.bytes`, if the brokers will say.
pub(super) fn topic_size_limit(settings: &ProducerSettings, topic: &str) -> Option<String> {
    let (admin, options) = (client(settings).ok()?, AdminOptions::new().request_timeout(Some(TIMEOUT)));
    let answer =
        futures_executor::block_on(admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options));
    answer.ok()?.pop()?.ok()?.get("max.message.bytes")?.value.clone()
}

/// Creates it with one partition, unless it exists. Without `replicas` it gets three, if the cluster can.
pub(crate) fn ensure_dead_letter_topic(
    settings: &ProducerSettings,
    topic: &str,
    replicas: Option<i32>,
) -> Result<(), Setback> {
    let admin = client(settings).map_err(Setback::Fail)?;
    let create = |replicas| {
        let new = NewTopic::new(topic, 1, TopicReplication::Fixed(replicas));
        let patience = Some(CREATION_TIMEOUT);
        let options = AdminOptions::new().request_timeout(patience).operation_timeout(patience);
        let answers = futures_executor::block_on(admin.create_topics([&new], &options));
        let answer = answers.map_err(|error| error.rdkafka_error_code().unwrap_or(Code::Unknown))?.pop();
        answer.map_or(Ok(()), |answer| answer.map(drop).map_err(|(_, code)| code))
    };
    let outcome = match requests::topic_id(admin.inner(), None, topic, TIMEOUT) {
        Err(Code::UnknownTopicOrPartition) => match create(replicas.unwrap_or(USUAL_REPLICAS)) {
            Err(Code::InvalidReplicationFactor) if replicas.is_none() => create(BROKERS_DEFAULT),
            outcome => outcome,
        },
        found => found.map(drop),
    };
    let cause = match outcome {
        Ok(()) | Err(Code::TopicAlreadyExists) => return Ok(()),
        Err(Code::OperationTimedOut) => admin.inner().context().explain("no broker answers"),
        Err(code @ Code::InvalidReplicationFactor) => format!(
            "dead-letter topic {topic} cannot be created: {code}. Lower \
             errors.deadletterqueue.topic.replication.factor to the number of brokers"
        ),
        Err(code) => format!("dead-letter topic {topic} can be neither found nor created: {code}"),
    };
    Err(Setback::wait(Peer::Kafka, Pace::Outage, cause))
}

/// Blocks for up to two seconds.
pub fn fetch_cluster_id(bootstrap_servers: &str) -> Option<String> {
    let client: BaseProducer = base_config(bootstrap_servers).create().ok()?;
    client.client().fetch_cluster_id(TIMEOUT)
}
