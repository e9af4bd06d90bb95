//! Single requests to a Kafka cluster.

use std::collections::HashMap;
use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::error::RDKafkaErrorCode as Code;

use super::client::{Blueprint, Native};
use super::health::{Health, refusal};
use super::{ProducerSettings, TopicShape, requests, settings};
use crate::WorkerDefaults;
use crate::providers::hide_all;
use crate::task::{Pace, Peer, Setback};

const TIMEOUT: Duration = Duration::from_secs(2);
const CREATION_TIMEOUT: Duration = Duration::from_secs(5);
/// Kafka Connect's default for a dead-letter topic, and for the offsets topic.
pub(super) const USUAL_REPLICAS: i32 = 3;
const BROKERS_DEFAULT: i32 = -1;

pub(super) struct Admin(pub Native<AdminClient<Health>>);

impl Admin {
    pub fn new(blueprint: &Blueprint) -> Result<Self, String> {
        blueprint.create().map(Self)
    }

    /// A topic that exists already is no error.
    pub fn create_topic(&self, topic: &str, shape: &TopicShape) -> Result<(), Code> {
        let mut new = NewTopic::new(topic, shape.partitions, TopicReplication::Fixed(shape.replicas));
        new.config = shape.configs.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        let patience = Some(CREATION_TIMEOUT);
        let options = AdminOptions::new().request_timeout(patience).operation_timeout(patience);
        let answers = futures_executor::block_on(self.0.create_topics([&new], &options));
        match answers.map_err(|error| error.rdkafka_error_code().unwrap_or(Code::Unknown))?.pop() {
            Some(Err((_, code))) if code != Code::TopicAlreadyExists => Err(code),
            _ => Ok(()),
        }
    }

    /// If `yields`, and there are too few brokers for its replicas, their default applies.
    pub fn create_topic_yielding(&self, topic: &str, shape: &TopicShape, yields: bool) -> Result<(), Code> {
        match self.create_topic(topic, shape) {
            Err(Code::InvalidReplicationFactor) if yields => {
                self.create_topic(topic, &TopicShape { replicas: BROKERS_DEFAULT, ..shape.clone() })
            }
            outcome => outcome,
        }
    }

    /// `what`, and why no broker answers as far as that is known.
    pub fn silence(&self, what: &str) -> String {
        requests::collect_errors(self.0.inner());
        self.0.inner().context().explain(what)
    }

    /// Why `subject` cannot be created. `replicas_key` is the key that says how many replicas it gets.
    pub fn explain(&self, subject: &str, code: Code, shape: &TopicShape, replicas_key: &str) -> String {
        let advice = match code {
            Code::OperationTimedOut => return self.silence("no broker answers"),
            Code::InvalidReplicationFactor => format!(". Lower {replicas_key} to the number of brokers"),
            Code::InvalidConfig | Code::PolicyViolation if !shape.prefix.is_empty() => {
                format!(". Check {}*", shape.prefix)
            }
            _ => String::new(),
        };
        format!("{subject} cannot be created: {}{advice}", refusal(code, "Describe and Create"))
    }
}

fn wait(cause: String) -> Setback {
    Setback::wait(Peer::Kafka, Pace::Outage, cause)
}

/// There are none without the ACL to ask.
pub(super) fn topic_settings(
    settings: &ProducerSettings,
    topic: &str,
) -> Result<HashMap<String, String>, String> {
    let (admin, options) =
        (Admin::new(settings.admin())?, AdminOptions::new().request_timeout(Some(TIMEOUT)));
    let answer =
        futures_executor::block_on(admin.0.describe_configs([&ResourceSpecifier::Topic(topic)], &options));
    let answer = answer.map_err(|_| admin.silence("no broker answers"))?;
    let entries = answer.into_iter().flatten().flat_map(|resource| resource.entries);
    Ok(entries.filter_map(|entry| Some((entry.name, entry.value?))).collect())
}

pub(crate) fn topic_size_limit(settings: &ProducerSettings, topic: &str) -> Option<usize> {
    topic_settings(settings, topic).ok()?.get("max.message.bytes")?.parse().ok()
}

/// For a topic that a source finds missing.
pub(super) fn create_topic(
    settings: &ProducerSettings,
    topic: &str,
    shape: &TopicShape,
) -> Result<(), Setback> {
    let admin = Admin::new(settings.admin()).map_err(wait)?;
    let replicas_key = format!("{}replication.factor", shape.prefix);
    let explain = |code| wait(admin.explain(&format!("topic {topic}"), code, shape, &replicas_key));
    admin.create_topic(topic, shape).map_err(explain)?;
    tracing::info!("Topic {} was missing, and is created as {}* says", hide_all(topic), shape.prefix);
    Ok(())
}

/// Creates it unless it exists: as `topic.creation.*` says, or else with one partition and, if the cluster
/// can, three replicas. `replicas` overrides either.
pub(crate) fn ensure_dead_letter_topic(
    settings: &ProducerSettings,
    topic: &str,
    replicas: Option<i32>,
) -> Result<(), Setback> {
    let usual =
        TopicShape { prefix: String::new(), partitions: 1, replicas: USUAL_REPLICAS, configs: Vec::new() };
    let configured = settings.shape_of(topic)?;
    let mut shape = configured.cloned().unwrap_or(usual);
    let replicas_key = match (configured, replicas) {
        (Some(_), None) => format!("{}replication.factor", shape.prefix),
        _ => "errors.deadletterqueue.topic.replication.factor".into(),
    };
    shape.replicas = replicas.unwrap_or(shape.replicas);
    let admin = Admin::new(settings.admin()).map_err(wait)?;
    // Asking by name could create it with the brokers' settings, and the embedded Kafka has no controller to ask.
    let listed = admin.0.inner().fetch_metadata(None, CREATION_TIMEOUT);
    let listed = listed.map_err(|_| Code::OperationTimedOut);
    let outcome = match listed.map(|all| all.topics().iter().any(|known| known.name() == topic)) {
        Ok(false) => admin.create_topic_yielding(topic, &shape, replicas.is_none() && configured.is_none()),
        found => found.map(drop),
    };
    outcome.map_err(|code| {
        wait(admin.explain(&format!("dead-letter topic {topic}"), code, &shape, &replicas_key))
    })
}

/// Blocks for up to two seconds.
pub fn fetch_cluster_id(defaults: &WorkerDefaults) -> Option<String> {
    Admin::new(&settings::of_worker(defaults)).ok()?.0.inner().fetch_cluster_id(TIMEOUT)
}
