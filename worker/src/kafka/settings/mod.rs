//! Each Kafka client's settings, from the layers that Kafka Connect gives them.
//!
//! Only listed keys get through: some of librdkafka's own would load code or weaken delivery.

mod keys;
mod layering;
#[cfg(test)]
mod tests;
mod translation;

use std::sync::Arc;
use std::time::Duration;

use keys::{ADMIN, CONSUMER, PRODUCER};
use layering::Client;
pub(crate) use layering::WorkerLogin;
use translation::{Translation, base_config};

use super::client::Blueprint;
use super::{TopicCreation, TopicShape, sentry};
use crate::config::{Config, Findings, WorkerDefaults, topic_creation};
use crate::task::Setback;

const DEFAULT_REQUEST_MS: usize = 30_000;

/// Checks the worker's `producer.*`, `consumer.*` and `admin.*`.
pub(crate) fn check_worker(defaults: &WorkerDefaults, findings: &mut Findings) {
    [&PRODUCER, &CONSUMER, &ADMIN]
        .into_iter()
        .for_each(|role| layering::check_worker(role, defaults, findings));
}

/// For the clients that serve the worker itself, which take its settings without a prefix.
pub(super) fn of_worker(defaults: &WorkerDefaults) -> Blueprint {
    Blueprint { config: base_config(defaults.bootstrap_servers()), security: defaults.login().0.clone() }
}

#[derive(Clone, Debug)]
pub(crate) struct ProducerSettings {
    client: Client,
    admin: Blueprint,
    creation: Option<Arc<TopicCreation>>,
    purpose: &'static str,
}

impl ProducerSettings {
    /// Also reads `admin.override.*` and `topic.creation.*`.
    pub fn read(defaults: &WorkerDefaults, connector: &Config, findings: &mut Findings) -> Self {
        let client = Client::read(&PRODUCER, defaults, connector, findings);
        let admin = client.admin(defaults, connector, findings);
        let creation = topic_creation::read(connector, defaults.creates_topics(), findings).map(Arc::new);
        Self { client, admin, creation, purpose: "producer" }
    }

    pub(super) fn of_worker(defaults: &WorkerDefaults) -> Self {
        let (admin, translation) =
            (of_worker(defaults), Translation::new(&PRODUCER, defaults.bootstrap_servers()));
        let client = Client { role: PRODUCER.name, translation, security: admin.security.clone() };
        Self { client, admin, creation: None, purpose: "producer" }
    }

    /// For a sink, under the name that Kafka Connect gives its producer.
    pub fn for_dead_letters(self) -> Self {
        Self { creation: None, purpose: "dlq-producer", ..self }
    }

    /// For a task that flushes as soon as its queue is empty, so that only a backlog lingers.
    pub fn lingering(mut self) -> Self {
        let config = &mut self.client.translation.config;
        if config.get("linger.ms").is_none() {
            config.set("linger.ms", "50");
        }
        self
    }

    pub fn max_request_size(&self) -> usize {
        self.client.translation.number("message.max.bytes")
    }

    /// How long a broker may wait for its replicas.
    pub(super) fn request_timeout(&self) -> Duration {
        let millis = Some(self.client.translation.number("request.timeout.ms")).filter(|millis| *millis > 0);
        Duration::from_millis(millis.unwrap_or(DEFAULT_REQUEST_MS) as u64)
    }

    pub fn batch_bytes(&self) -> usize {
        self.client.translation.number("batch.size")
    }

    /// The broker measures a whole batch against the topic's limit, and librdkafka never splits one.
    pub fn limit_batches(&mut self, bytes: usize) {
        let bytes = bytes.min(self.batch_bytes()).max(1);
        self.client.translation.config.set("batch.size", bytes.to_string());
    }

    pub fn compresses(&self) -> bool {
        self.client
            .translation
            .config
            .get("compression.type")
            .is_some_and(|codec| !codec.eq_ignore_ascii_case("none"))
    }

    pub fn is_idempotent(&self) -> bool {
        self.client.translation.is_idempotent()
    }

    /// With every replica's acknowledgement, and no broker may create the topic with its own retention.
    pub(super) fn for_offsets_topic(&self) -> Self {
        let mut settings = Self { creation: None, ..self.clone() };
        settings.client.translation.config.set("allow.auto.create.topics", "false");
        settings.client.translation.config.set("acks", "all");
        settings
    }

    pub(super) fn transactional(&self, id: &str) -> Self {
        let mut settings = self.clone();
        settings.client.translation.transactional_id = Some(id.into());
        settings
    }

    pub(super) fn transaction_timeout(&self) -> Duration {
        Duration::from_millis(self.client.translation.transaction_ms as u64)
    }

    /// For a consumer that logs in as the producer does.
    pub(super) fn other_client(&self, task: &str) -> Blueprint {
        let config = self.client.translation.for_client(format!("connector-offsets-{task}"));
        Blueprint { config, security: self.client.security.clone() }
    }

    pub fn bootstrap_servers(&self) -> &str {
        self.client.translation.bootstrap_servers()
    }

    /// How to create `topic` if it is missing. `None` leaves that to the brokers.
    pub(super) fn shape_of(&self, topic: &str) -> Result<Option<&TopicShape>, Setback> {
        self.creation.as_ref().map(|creation| creation.shape_of(topic)).transpose().map_err(Setback::Fail)
    }

    pub(super) fn blueprint(&self, task: &str) -> Blueprint {
        let mut config = self.client.translation.for_producer(format!("connector-{}-{task}", self.purpose));
        // Else a broker could create the topic first, with its own defaults.
        if config.get("allow.auto.create.topics").is_none() {
            config.set("allow.auto.create.topics", self.creation.is_none().to_string());
        }
        Blueprint { config, security: self.client.security.clone() }
    }

    pub(super) fn admin(&self) -> &Blueprint {
        &self.admin
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ConsumerSettings {
    client: Client,
    admin: Blueprint,
}

impl ConsumerSettings {
    pub fn read(name: &str, defaults: &WorkerDefaults, connector: &Config, findings: &mut Findings) -> Self {
        let mut client = Client::read(&CONSUMER, defaults, connector, findings);
        if client.translation.config.get("group.id").is_none() {
            client.translation.config.set("group.id", format!("connect-{name}"));
        }
        // Every connector has producer settings, and reading those reports on `admin.override.*`.
        Self { admin: client.admin(defaults, connector, &mut Findings::default()), client }
    }

    pub fn bootstrap_servers(&self) -> &str {
        self.client.translation.bootstrap_servers()
    }

    /// For exactly-once. The worker's setting is for every sink, and yields. The connector's own is a contradiction.
    pub fn read_only_committed(&mut self, connector: &Config, findings: &mut Findings) {
        const KEY: &str = "consumer.override.isolation.level";
        if let Some(level) =
            connector.get(KEY).filter(|level| level.trim().eq_ignore_ascii_case("read_uncommitted"))
        {
            findings.invalid(KEY, level, "with a state queue, a sink delivers only committed records");
        }
        self.client.translation.config.set("isolation.level", "read_committed");
    }

    /// The consumer fetches only while it holds less than `bytes`, and then no more than that from each broker.
    pub fn fetching_ahead(&self, bytes: usize) -> Self {
        let mut settings = self.clone();
        let translation = &mut settings.client.translation;
        let asked = translation.config.get("fetch.max.bytes").map(|_| translation.number("fetch.max.bytes"));
        translation.config.set("fetch.max.bytes", asked.unwrap_or(bytes).min(bytes).to_string());
        translation.config.set("queued.max.messages.kbytes", (bytes / 1024).to_string());
        settings
    }

    pub fn poll_records(&self) -> usize {
        self.client.translation.poll_records
    }

    pub(super) fn group(&self) -> &str {
        self.client.translation.config.get("group.id").unwrap_or_default()
    }

    pub(super) fn blueprint(&self, task: &str) -> Blueprint {
        let config = self.client.translation.for_client(format!("connector-consumer-{task}"));
        Blueprint { config, security: self.client.security.clone() }
    }

    /// It logs in as this consumer does and sees the same records, and needs only the first of each partition.
    pub(super) fn for_sentry(&self) -> Blueprint {
        let mut blueprint = self.blueprint("");
        let own = [
            ("client.id", "mqferry-sentry"),
            ("allow.auto.create.topics", "false"),
            ("auto.offset.reset", "error"),
            ("fetch.min.bytes", "1"),
            ("fetch.wait.max.ms", &sentry::ROUND.as_millis().to_string()),
            ("max.partition.fetch.bytes", "16384"),
            ("fetch.max.bytes", "262144"),
            ("message.max.bytes", "262144"),
            ("queued.max.messages.kbytes", "1024"),
        ];
        blueprint.config.extend(own.map(|(key, value)| (key.to_owned(), value.to_owned())));
        blueprint
    }

    pub(super) fn admin(&self) -> &Blueprint {
        &self.admin
    }
}
