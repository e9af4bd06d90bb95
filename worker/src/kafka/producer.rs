//! Sends a batch's records, and says whether Kafka has them all.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use mqferry_record::Text;
use parking_lot::Mutex;
use rdkafka::client::Client;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, DeliveryResult, Producer as _, ProducerContext, PurgeConfig};
use rdkafka::{ClientContext, Message};

use super::client::{Handle, Native};
use super::health::{Health, Unusable, refusal};
use super::lending::{self, Loan};
use super::witness::Witness;
use super::{ProducerSettings, Record, admin};
use crate::task::{Context as TaskContext, Setback, Stop};

/// How long the reporting thread may outlive its producer: a new one, which may be one of many attempts, and an old one.
const REPORT_POLL: Duration = Duration::from_secs(1);
const OLD_REPORT_POLL: Duration = Duration::from_secs(5);
/// A router can make a new topic every day, or every second.
const MOST_KNOWN_TOPICS: usize = 1000;
/// How long the brokers get to hear of a topic that was just created.
const NEW_TOPIC_LOOKS: u32 = 40;
const NEW_TOPIC_PAUSE: Duration = Duration::from_millis(50);
/// Explains why a message just under a limit is refused.
const WITH_OVERHEAD: &str = "with Kafka's record overhead of up to about 100 bytes";

/// Proof that Kafka has acknowledged every record sent so far. Only [`Producer::flush`] makes one.
pub(crate) struct Receipt(());

pub(crate) enum Delivery {
    Acknowledged(Receipt),
    Pending {
        records: usize,
    },
    /// The producer is spent. Any of the records may have arrived.
    Refused(Refusal),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// Above `max.request.size`. Nothing was sent, and the producer is still good.
    TooLargeToSend,
    /// A record, or the Kafka batch around it, is above the topic's limit.
    TooLargeForTopic,
    /// The broker will never take one of the records.
    Invalid(String),
    /// Nothing is wrong with the records.
    Unavailable(String),
}

impl Refusal {
    /// For a refusal of one record. `topic_limit` gives its topic's `max.message.bytes`.
    pub fn explain(self, settings: &ProducerSettings, topic_limit: impl FnOnce() -> Option<usize>) -> String {
        match self {
            Self::TooLargeToSend => format!(
                "{WITH_OVERHEAD}, it is too large for the producer's max.request.size of {}. Raise \
                 producer.override.max.request.size, and the topic's max.message.bytes with it",
                settings.max_request_size()
            ),
            Self::TooLargeForTopic => {
                let limit = topic_limit().map(|bytes| format!(" of {bytes}")).unwrap_or_default();
                format!("{WITH_OVERHEAD}, it is too large for the topic's max.message.bytes{limit}")
            }
            Self::Invalid(cause) | Self::Unavailable(cause) => format!("Kafka refuses it: {cause}"),
        }
    }
}

struct Context {
    health: Health,
    unanswered: AtomicUsize,
    failure: Mutex<Option<(Code, String)>>,
    /// The tickets that were acknowledged since the last receipt.
    acknowledged: Mutex<Vec<usize>>,
    closed: AtomicBool,
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.health.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.health.error(error, reason);
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = Box<Loan>;

    fn delivery(&self, result: &DeliveryResult<'_>, loan: Box<Loan>) {
        match result {
            Ok(_) => self.acknowledged.lock().push(loan.ticket),
            Err((error, record)) => {
                // After one refusal the other records are purged, so keep the error that names a cause.
                let mut failure = self.failure.lock();
                if failure.as_ref().is_none_or(|(code, _)| is_consequence(*code)) {
                    *failure =
                        Some((error.rdkafka_error_code().unwrap_or(Code::Unknown), record.topic().into()));
                }
            }
        }
        // After the failure is stored, so that whoever sees zero also sees that.
        self.unanswered.fetch_sub(1, Ordering::Release);
    }
}

fn is_consequence(code: Code) -> bool {
    matches!(code, Code::PurgeQueue | Code::PurgeInflight | Code::Fatal | Code::OutOfOrderSequenceNumber)
}

struct KnownTopic {
    partitions: i32,
    written: BTreeSet<i32>,
}

pub(crate) struct Sent {
    /// No other record of this producer has the same.
    pub ticket: usize,
    /// A broker takes any sequence number from a producer that is new to a partition. So if it refuses the
    /// first record, it cannot keep the next from overtaking.
    pub is_first_in_partition: bool,
}

pub(crate) struct Producer {
    native: Arc<Native<BaseProducer<Context>>>,
    /// `None` until a broker has answered.
    known_topics: Option<HashMap<Text, KnownTopic>>,
    has_asked: bool,
    next_ticket: usize,
    witness: Witness,
}

impl Producer {
    pub fn new(settings: &ProducerSettings, task: &str) -> Result<Self, String> {
        let context = |health| Context {
            health,
            unanswered: AtomicUsize::new(0),
            failure: Mutex::default(),
            acknowledged: Mutex::default(),
            closed: AtomicBool::new(false),
        };
        let native: Arc<Native<BaseProducer<Context>>> =
            Arc::new(settings.blueprint(task).create_with(context)?);
        let (reporter, span) = (native.clone(), tracing::Span::current());
        let report = move || {
            let started = Instant::now();
            while !reporter.context().closed.load(Ordering::Relaxed) {
                span.in_scope(|| reporter.poll(started.elapsed().clamp(REPORT_POLL, OLD_REPORT_POLL)));
            }
        };
        std::thread::Builder::new().name("kafka-reports".into()).spawn(report).map_err(|e| e.to_string())?;
        Ok(Self { native, known_topics: None, has_asked: false, next_ticket: 0, witness: Witness::default() })
    }

    /// Whether Kafka, and the topic if one is named, can be written to. Creates the topic if `settings` say how.
    pub fn prepare(
        &mut self,
        topic: Option<&Text>,
        settings: &ProducerSettings,
        stop: &Stop,
    ) -> Result<Result<(), Unusable>, Setback> {
        let mut outcome = self.check_ready(topic);
        if let Err(Unusable::Missing(name)) = &outcome
            && let Some(shape) = settings.shape_of(name)?
        {
            admin::create_topic(settings, name, shape)?;
            for _ in 0..NEW_TOPIC_LOOKS {
                outcome = self.check_ready(topic);
                if !matches!(outcome, Err(Unusable::Missing(_))) || stop.is_requested() {
                    break;
                }
                stop.sleep(NEW_TOPIC_PAUSE);
            }
        }
        Ok(outcome)
    }

    /// Asks the brokers only at first and after a connection has failed.
    fn check_ready(&mut self, topic: Option<&Text>) -> Result<(), Unusable> {
        let (health, client) = (&self.native.context().health, self.native.client());
        if health.take_disturbed()
            || self.known_topics.as_ref().is_some_and(|known| known.len() > MOST_KNOWN_TOPICS)
        {
            self.known_topics = None;
        }
        if !std::mem::replace(&mut self.has_asked, true) {
            // librdkafka asks for its producer id after 500 ms, or once a broker other than the bootstrap one answers.
            topic.map_or_else(
                || health.reach(client),
                |topic| health.partitions(client, &topic.to_str()).map(drop),
            )?;
        }
        let found = match topic {
            Some(topic) if !self.knows(topic) => {
                let partitions = health.partitions(client, &topic.to_str())?.len() as i32;
                Some((topic.clone(), KnownTopic { partitions, written: BTreeSet::new() }))
            }
            None if self.known_topics.is_none() => health.reach(client).map(|()| None)?,
            _ => return Ok(()),
        };
        self.known_topics.get_or_insert_default().extend(found);
        Ok(())
    }

    pub fn knows(&self, topic: &Text) -> bool {
        self.known_topics.as_ref().is_some_and(|known| known.contains_key(topic))
    }

    pub fn send(&mut self, record: &Record) -> Result<Sent, Refusal> {
        let context = self.native.context();
        self.next_ticket += 1;
        context.unanswered.fetch_add(1, Ordering::Relaxed);
        lending::produce(&**self.native, record, self.next_ticket).map_err(|code| {
            context.unanswered.fetch_sub(1, Ordering::Relaxed);
            match code {
                Code::MessageSizeTooLarge => Refusal::TooLargeToSend,
                code => self.refusal(code),
            }
        })?;
        let topic = self.known_topics.as_mut().and_then(|known| known.get_mut(&record.topic));
        // Records without a key are in order only where there is one partition.
        let is_first_in_partition = topic.is_some_and(|topic| {
            let of_key = || Some(lending::partition_of(record.key.as_ref()?, topic.partitions));
            topic.written.insert(record.partition.or_else(of_key).unwrap_or(0))
        });
        Ok(Sent { ticket: self.next_ticket, is_first_in_partition })
    }

    /// Gives the tickets that were acknowledged since the last receipt.
    pub fn close(self) -> Vec<usize> {
        std::mem::take(&mut self.native.context().acknowledged.lock())
    }

    /// Sends without lingering, and waits up to `timeout` for the acknowledgements.
    pub fn flush(&self, timeout: Duration) -> Delivery {
        self.wait_for_reports(timeout);
        let context = self.native.context();
        let unanswered = context.unanswered.load(Ordering::Acquire);
        let failure = context.failure.lock().as_ref().map(|(code, _)| *code);
        match (failure, unanswered) {
            (Some(code), _) => Delivery::Refused(self.refusal(code)),
            (None, 0) => {
                context.acknowledged.lock().clear();
                context.health.note_success();
                Delivery::Acknowledged(Receipt(()))
            }
            (None, _) if self.native.client().fatal_error().is_some() => {
                Delivery::Refused(self.refusal(Code::Fatal))
            }
            (None, records) => Delivery::Pending { records },
        }
    }

    /// The crate's own `flush` stalls for 100 ms whenever a record is in flight.
    #[allow(unsafe_code)]
    pub fn wait_for_reports(&self, timeout: Duration) {
        let millis = timeout.as_millis().try_into().unwrap_or(i32::MAX);
        // SAFETY: the pointer is to a live producer, and the call is thread-safe.
        unsafe { rdkafka::bindings::rd_kafka_flush(self.native.client().native_ptr(), millis) };
    }

    /// Whether a certificate or the login was refused, and no broker has answered since.
    pub fn is_refused(&self) -> bool {
        self.native.context().health.is_refused()
    }

    /// For while it gets no answer. Records in flight first get all the time that a broker may take over them.
    pub fn is_stuck(
        &mut self,
        topic: Option<&Text>,
        settings: &ProducerSettings,
        task: &TaskContext,
    ) -> bool {
        fn is_answered<C: ClientContext>(health: &Health, client: &Client<C>, topic: Option<&Text>) -> bool {
            let answer = topic.map_or_else(
                || health.reach(client),
                |topic| health.partitions(client, &topic.to_str()).map(drop),
            );
            !matches!(answer, Err(Unusable::Brokers(_)))
        }
        let context = self.native.context();
        let is_sending = context.unanswered.load(Ordering::Relaxed) > 0;
        self.witness.finds_stuck(
            if is_sending { settings.request_timeout() } else { Duration::ZERO },
            || settings.blueprint(&task.id.to_string()),
            || task.stop.is_requested() || is_answered(&context.health, self.native.client(), topic),
            |new| !task.stop.is_requested() && is_answered(new.context(), new, topic),
        )
    }

    /// Ends a spell of trouble.
    pub fn note_progress(&mut self) {
        self.witness = Witness::default();
    }

    pub fn explain_delay(&self, topic: &Text) -> String {
        self.explain(&format!("topic {topic} is not acknowledging records"))
    }

    /// `what`, and the latest connection error if there is one.
    pub fn explain(&self, what: &str) -> String {
        self.native.context().health.explain(what)
    }

    pub(super) fn pointer(&self) -> *mut rdkafka::bindings::rd_kafka_t {
        self.native.pointer()
    }

    fn refusal(&self, code: Code) -> Refusal {
        if is_consequence(code) {
            // The report that names the cause may be just behind.
            self.wait_for_reports(REPORT_POLL);
        }
        let (reported, topic) = self.native.context().failure.lock().clone().unzip();
        let taker = topic.map_or("Kafka".into(), |topic| format!("topic {topic}"));
        let fatal = self.native.client().fatal_error().map(|(cause, _)| cause);
        let cause = [Some(code), reported, fatal].into_iter().flatten().find(|code| !is_consequence(*code));
        self.native.context().health.metrics().count_error(cause.unwrap_or(code));
        match cause.unwrap_or(code) {
            Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => Refusal::TooLargeForTopic,
            code @ Code::InvalidRecord => Refusal::Invalid(format!(
                "{code}. A compacted topic (cleanup.policy=compact) refuses every record without a key"
            )),
            code @ Code::InvalidTimestamp => Refusal::Invalid(format!(
                "{code}. The record has the message's own time, which must be within the topic's \
                 message.timestamp.before.max.ms and message.timestamp.after.max.ms of the broker's clock"
            )),
            code @ (Code::InvalidTopic | Code::PolicyViolation) => Refusal::Invalid(code.to_string()),
            code => {
                Refusal::Unavailable(format!("{taker} did not take the records: {}", refusal(code, "Write")))
            }
        }
    }
}

impl Drop for Producer {
    /// The reporting thread destroys the client, so a task never waits for that.
    fn drop(&mut self) {
        self.native.purge(PurgeConfig::default().queue().inflight().non_blocking());
        self.native.context().closed.store(true, Ordering::Relaxed);
    }
}
