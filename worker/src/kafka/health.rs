//! What a Kafka client knows about its brokers, put into words for a task's status.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::client::Client;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::metadata::{Metadata, MetadataTopic};
use rdkafka::util::Timeout;
use tracing::Span;

use super::security::Security;
use crate::metrics::TaskMetrics;
use crate::providers::hide_all;

/// Short, because a task cannot be stopped during the call.
const METADATA_TIMEOUT: Duration = Duration::from_secs(2);
/// How OpenSSL words a broker's objection to the client's certificate.
const CERTIFICATE_ALERTS: [&str; 5] = [
    "alert bad certificate",
    "alert certificate required",
    "alert certificate unknown",
    "alert certificate expired",
    "alert unknown ca",
];

/// librdkafka reports every failed connection attempt. This keeps the latest instead of logging them all.
#[derive(Clone)]
pub(super) struct Health(Arc<Facts>);

struct Facts {
    /// Of the task that made the client, whichever thread polls or closes it.
    span: Span,
    metrics: TaskMetrics,
    security: Arc<Security>,
    metadata_timeout: Duration,
    disturbed: AtomicBool,
    last_error: Mutex<Option<Failure>>,
    token_error: Mutex<Option<String>>,
}

#[derive(Clone)]
struct Failure {
    reason: String,
    /// Of a certificate or a login, by either side.
    is_refusal: bool,
}

impl Health {
    /// A consumer's question can queue behind a fetch, for up to `fetch_wait`.
    pub fn new(security: Arc<Security>, fetch_wait: Duration) -> Self {
        Self(Arc::new(Facts {
            span: Span::current(),
            metrics: TaskMetrics::of_thread(),
            security,
            metadata_timeout: METADATA_TIMEOUT + fetch_wait,
            disturbed: AtomicBool::default(),
            last_error: Mutex::default(),
            token_error: Mutex::default(),
        }))
    }

    /// For any question that a broker answers at once.
    pub fn metadata_timeout(&self) -> Duration {
        self.0.metadata_timeout
    }

    pub fn metrics(&self) -> &TaskMetrics {
        &self.0.metrics
    }

    /// Whether a connection has failed since the last call.
    pub fn take_disturbed(&self) -> bool {
        self.0.disturbed.swap(false, Ordering::Relaxed)
    }

    /// If so, only a new client can do better, because it reads the stores again.
    pub fn is_refused(&self) -> bool {
        self.0.last_error.lock().as_ref().is_some_and(|failure| failure.is_refusal)
    }

    pub fn note_success(&self) {
        *self.0.last_error.lock() = None;
        self.0.metrics.kafka_answered();
    }

    pub fn note_token(&self, error: Option<String>) {
        *self.0.token_error.lock() = error;
    }

    /// For a request that got no answer: `what`, and the latest connection error if there is one.
    pub fn explain(&self, what: &str) -> String {
        self.0.metrics.kafka_did_not_answer();
        if let Some(why) = &*self.0.token_error.lock() {
            return format!("there is no OAuth token for Kafka: {why}");
        }
        let failure = self.0.last_error.lock().clone();
        match failure {
            None => what.into(),
            Some(Failure { reason, is_refusal: false }) if reason.contains("Disconnected") => {
                format!("{what}: {reason}. If the broker is up, check security.protocol")
            }
            Some(Failure { reason, is_refusal: false }) => format!("{what}: {reason}"),
            Some(Failure { reason, is_refusal: true }) => self.explain_refusal(&reason),
        }
    }

    /// librdkafka's own advice names keys that do not exist here.
    fn explain_refusal(&self, reason: &str) -> String {
        let (origin, detail) = reason.split_once(": SSL handshake failed: ").unwrap_or(("", reason));
        if detail.contains("certificate verify failed") || detail.contains("error:0A000086") {
            let address = origin.rsplit("://").next().unwrap_or(origin).split('/').next().unwrap_or(origin);
            let address = address.rsplit(' ').next().unwrap_or(address);
            let objection = self.0.security.tls.as_ref().and_then(|tls| tls.objection(address));
            let usual =
                "cannot be verified. It must name that host, and lead to a root in ssl.truststore.location";
            format!("the certificate of broker {address} {}", objection.as_deref().unwrap_or(usual))
        } else if let Some(alert) = CERTIFICATE_ALERTS.iter().find(|alert| detail.contains(*alert)) {
            format!(
                "the broker wants a client certificate that it trusts ({alert}). Check ssl.keystore.location"
            )
        } else if detail.contains("SASL") {
            format!("the broker refuses the login: {reason}. Check sasl.mechanism and sasl.jaas.config")
        } else {
            format!("the connection cannot be secured: {reason}")
        }
    }

    fn note_failure(&self, reason: &str, is_refusal: bool) {
        // The timings that follow differ at each attempt, and would make one outage look like many.
        let reason = reason.split(" (after ").next().unwrap_or(reason);
        let is_refusal = is_refusal || CERTIFICATE_ALERTS.iter().any(|alert| reason.contains(alert));
        let mut last = self.0.last_error.lock();
        // Another address of the same broker may simply be closed.
        if is_refusal || last.as_ref().is_none_or(|last| !last.is_refusal) {
            *last = Some(Failure { reason: reason.into(), is_refusal });
        }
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
        if let Some(error) = metadata.topics().first().and_then(MetadataTopic::error) {
            self.0.metrics.count_error(RDKafkaErrorCode::from(error));
        }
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
        let metadata = client.fetch_metadata(topic, self.0.metadata_timeout);
        if let Some(code) = metadata.as_ref().err().and_then(KafkaError::rdkafka_error_code) {
            self.0.metrics.count_error(code);
        }
        let metadata = metadata.map_err(|_| Unusable::Brokers(self.explain("no broker answers")))?;
        self.note_success();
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
            code => Self::Topic(format!("topic {topic} is not available: {}", refusal(code, "Describe"))),
        }
    }
}

impl ClientContext for Health {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        match (facility, level) {
            // A reset offset means that records were deleted before they were read.
            ("OFFSET", RDKafkaLogLevel::Warning | RDKafkaLogLevel::Error) => {
                return tracing::warn!(parent: &self.0.span, "{}", hide_all(message));
            }
            // No error follows these.
            ("FAIL", RDKafkaLogLevel::Info | RDKafkaLogLevel::Warning) => {
                self.note_failure(message.split_once("]: ").map_or(message, |(_thread, rest)| rest), false);
            }
            _ => {}
        }
        tracing::debug!(parent: &self.0.span, facility, "{}", hide_all(message));
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.0.disturbed.store(true, Ordering::Relaxed);
        let code = error.rdkafka_error_code().filter(|code| *code != RDKafkaErrorCode::PartitionEOF);
        code.into_iter().for_each(|code| self.0.metrics.count_error(code));
        match error.rdkafka_error_code() {
            Some(RDKafkaErrorCode::AllBrokersDown) => {}
            Some(RDKafkaErrorCode::Authentication) => {
                self.0.security.tokens.iter().for_each(|tokens| tokens.doubt());
                self.note_failure(reason, true);
            }
            code => self.note_failure(reason, code == Some(RDKafkaErrorCode::SSL)),
        }
    }
}

/// `code` in words. `operations` are those that the request needs on a topic.
pub(super) fn refusal(code: RDKafkaErrorCode, operations: &str) -> String {
    let needed = match code {
        RDKafkaErrorCode::TopicAuthorizationFailed => format!("{operations} on the topic"),
        RDKafkaErrorCode::GroupAuthorizationFailed => "Read on the consumer group".into(),
        RDKafkaErrorCode::ClusterAuthorizationFailed => {
            format!("{operations} on the topic, or before Kafka 2.8 IdempotentWrite on the cluster")
        }
        _ => return code.to_string(),
    };
    format!("{code}. The Kafka user needs an ACL that allows {needed}")
}

impl ConsumerContext for Health {
    /// The main queue is forwarded to the one that is polled, so it needs no turns of its own.
    fn main_queue_min_poll_interval(&self) -> Timeout {
        Timeout::Never
    }
}
