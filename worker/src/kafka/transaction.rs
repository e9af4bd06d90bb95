//! A producer's transactions. The `rdkafka` crate's own commit stalls for 100 ms.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::time::{Duration, Instant};

use mqferry_record::Text;
use rdkafka::bindings as sys;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::producer::{Delivery, Producer, Refusal};
use super::{ProducerSettings, Record};
use crate::task::{Context, Pace, Peer, Setback};

const SLICE: Duration = Duration::from_millis(500);

/// It is spent after any error.
pub(crate) struct Transactional {
    producer: Producer,
    settings: ProducerSettings,
    id: String,
    context: Context,
    /// While a transaction is open, and not yet being committed.
    began_at: Option<Instant>,
    last_topic: Text,
}

/// Why a record was not acknowledged.
pub(crate) enum Unwritten {
    Setback(Setback),
    /// Never [`Refusal::Unavailable`]. It may be about any record since the last flush.
    Refused(Refusal),
}

impl From<Refusal> for Unwritten {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unavailable(cause) => Self::Setback(wait(cause)),
            refusal => Self::Refused(refusal),
        }
    }
}

fn wait(cause: impl std::fmt::Display) -> Setback {
    Setback::wait(Peer::Kafka, Pace::Outage, cause)
}

impl Transactional {
    pub fn new(settings: &ProducerSettings, id: String, context: &Context) -> Result<Self, Setback> {
        let settings = settings.transactional(&id);
        let producer = Producer::new(&settings, &context.id.to_string());
        let producer = producer.map_err(|cause| wait(format!("the producer cannot be created: {cause}")))?;
        Ok(Self {
            producer,
            settings,
            id,
            context: context.clone(),
            began_at: None,
            last_topic: Text::default(),
        })
    }

    pub fn settings(&self) -> &ProducerSettings {
        &self.settings
    }

    pub fn fence(&mut self) -> Result<(), Setback> {
        let stop = &self.context.stop;
        self.insist("begin", sys::rd_kafka_init_transactions, || stop.is_requested())
    }

    /// Begins a transaction if none is open.
    pub fn send(&mut self, record: &Record) -> Result<(), Unwritten> {
        if !self.producer.knows(&record.topic) {
            let outcome = self.producer.prepare(Some(&record.topic), &self.settings, &self.context.stop);
            outcome.and_then(|usable| usable.map_err(wait)).map_err(Unwritten::Setback)?;
        }
        if self.began_at.is_none() {
            // SAFETY: the pointer is to a live producer, and the error is the caller's.
            let outcome = unsafe { outcome(sys::rd_kafka_begin_transaction(self.producer.pointer())) };
            outcome.map_err(|error| Unwritten::Setback(self.explain("begin", &error)))?;
            (self.began_at, self.last_topic) = (Some(Instant::now()), record.topic.clone());
        }
        Ok(self.producer.send(record).map(drop)?)
    }

    /// Waits until every record is acknowledged, or the transaction's time is up.
    pub fn flush(&mut self) -> Result<(), Unwritten> {
        loop {
            match self.producer.flush(SLICE) {
                Delivery::Acknowledged(_) => return Ok(()),
                Delivery::Refused(refusal) => return Err(refusal.into()),
                Delivery::Pending { .. }
                    if self.began_at.is_some_and(|at| at.elapsed() < self.settings.transaction_timeout()) => {
                }
                Delivery::Pending { .. } => {
                    return Err(Unwritten::Setback(wait(self.producer.explain_delay(&self.last_topic))));
                }
            }
        }
    }

    /// After an error, the outcome is unknown.
    pub fn commit(&mut self) -> Result<(), Setback> {
        self.began_at = None;
        self.insist("commit", sys::rd_kafka_commit_transaction, || false)
    }

    /// Spares consumers the wait for a spent producer's transaction to time out. Nothing depends on it.
    pub fn try_to_abort(&mut self) {
        if self.began_at.take().is_some() {
            // SAFETY: the pointer is to a live producer, and the error is the caller's.
            drop(unsafe { outcome(sys::rd_kafka_abort_transaction(self.producer.pointer(), millis())) });
        }
    }

    /// Repeats a call that has only run out of time, which librdkafka then resumes.
    fn insist(
        &self,
        what: &str,
        call: unsafe extern "C" fn(*mut sys::rd_kafka_t, i32) -> *mut sys::rd_kafka_error_t,
        gives_up: impl Fn() -> bool,
    ) -> Result<(), Setback> {
        let started = Instant::now();
        loop {
            // SAFETY: both calls take a live producer and a timeout, and the error is the caller's.
            let Err(error) = (unsafe { outcome(call(self.producer.pointer(), millis())) }) else {
                return Ok(());
            };
            if error.code != Code::OperationTimedOut
                || started.elapsed() > self.settings.transaction_timeout()
                || self.producer.is_refused()
                || gives_up()
            {
                return Err(self.explain(what, &error));
            }
        }
    }

    fn explain(&self, what: &str, Error { code, text }: &Error) -> Setback {
        let cause = match code {
            Code::OperationTimedOut => self.producer.explain("their coordinator does not answer"),
            Code::TransactionalIdAuthorizationFailed => {
                format!(
                    "{code}. The Kafka user needs an ACL that allows Write and Describe on that transactional id"
                )
            }
            _ => text.clone(),
        };
        wait(format!("the transactions of {} cannot {what}: {cause}", self.id))
    }
}

fn millis() -> i32 {
    SLICE.as_millis() as i32
}

struct Error {
    code: Code,
    text: String,
}

/// # Safety
/// `error` is null, or the caller's to destroy.
unsafe fn outcome(error: *mut sys::rd_kafka_error_t) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: it is live until it is destroyed here, and its text is a C string.
    unsafe {
        let text = CStr::from_ptr(sys::rd_kafka_error_string(error)).to_string_lossy().into_owned();
        let code = sys::rd_kafka_error_code(error).into();
        sys::rd_kafka_error_destroy(error);
        Err(Error { code, text })
    }
}
