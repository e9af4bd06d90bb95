//! What a connector does, whichever dialect its configuration was written in.

use std::time::Duration;

use mqferry_mq::{Destination, Endpoint, jms};
use mqferry_record::plain::Converter;

use crate::kafka::{ConsumerSettings, ProducerSettings};
use crate::task::Backoff;

/// A batch ends once it holds this much, so that a task's memory does not grow with the message size.
pub(crate) const BATCH_BYTES: usize = 8 * 1024 * 1024;

#[derive(Clone, Debug)]
pub(crate) enum Spec {
    Source(SourceSpec),
    Sink(SinkSpec),
}

#[derive(Clone, Debug)]
pub(crate) struct SourceSpec {
    pub endpoint: Endpoint,
    pub queue: Destination,
    pub topic: String,
    /// Read the body as a JMS consumer would. Otherwise the value is all the message's data.
    pub jms_body: bool,
    pub value_converter: Converter,
    pub batch_size: usize,
    /// How long a started batch waits for each further message.
    pub next_message_wait: Duration,
    pub batch_time_limit: Option<Duration>,
    pub backoff: Backoff,
    pub producer: ProducerSettings,
}

#[derive(Clone, Debug)]
pub(crate) struct SinkSpec {
    pub endpoint: Endpoint,
    pub sender: jms::Sender,
    pub topics: Vec<String>,
    pub value_converter: Converter,
    pub consumer: ConsumerSettings,
}
