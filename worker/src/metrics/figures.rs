//! All that is known about one task, across its runs on this worker.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mqferry_mq::{Depth, MqError};
use rdkafka::error::RDKafkaErrorCode;

use super::histogram::Histogram;
use crate::config::{Config, Direction};
use crate::flow::Fault;
use crate::task::Peer;

/// Further causes of one task's errors are counted together.
pub(super) const MOST_CAUSES: usize = 24;

#[derive(Clone, Default)]
pub(super) struct Figures {
    pub phase: Phase,
    pub config: Arc<Config>,
    /// Known once the config has been read.
    pub direction: Option<Direction>,
    pub messages: u64,
    pub bytes: u64,
    pub diverted: [u64; 3],
    pub batch_sizes: Histogram,
    pub commits: Histogram,
    pub latencies: Histogram,
    pub last_success_ms: Option<i64>,
    pub errors: BTreeMap<Cause, u64>,
    pub restarts: u64,
    pub failures: u64,
    pub mq_reconnects: u64,
    pub kafka_reconnects: u64,
    pub run: Run,
    pub depth: Reading<Depth>,
    pub lag: Reading<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// Or not yet started.
    #[default]
    Paused,
    Running,
    Ended,
}

/// What each run starts afresh.
#[derive(Clone, Default)]
pub(super) struct Run {
    pub waiting: Option<Peer>,
    pub mq_connections: u32,
    /// Those that have closed, and have no successor yet.
    pub lost_mq_connections: u32,
    pub mq_is_silent: bool,
    /// `None` until a broker has answered.
    pub kafka_is_connected: Option<bool>,
    /// A request has gone unanswered since the last answer.
    pub kafka_is_silent: bool,
    pub is_resting: bool,
}

/// What is waiting to be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backlog {
    Depth,
    Lag,
}

/// A value that is left out once it is too old to be believed.
#[derive(Clone)]
pub(super) struct Reading<T> {
    value: Option<(T, Instant)>,
    /// Until then, nobody outside the task looks it up.
    pub left_until: Option<Instant>,
}

impl<T> Default for Reading<T> {
    fn default() -> Self {
        Self { value: None, left_until: None }
    }
}

impl<T: Copy> Reading<T> {
    pub fn new(value: Option<T>, good_for: Duration, left_for: Duration) -> Self {
        let now = Instant::now();
        Self { value: value.map(|value| (value, now + good_for)), left_until: Some(now + left_for) }
    }

    pub fn current(&self) -> Option<T> {
        self.value.filter(|(_, until)| Instant::now() < *until).map(|(value, _)| value)
    }
}

/// Of an error. None holds text from outside, so there are only so many.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cause {
    pub(super) origin: &'static str,
    pub(super) code: Option<i32>,
    pub(super) reason: String,
}

impl Cause {
    pub(super) const RECORD: &str = "record";

    pub(super) fn any_other(&self) -> Self {
        Self { origin: self.origin, code: None, reason: "OTHER".into() }
    }
}

impl From<&MqError> for Cause {
    fn from(error: &MqError) -> Self {
        Self { origin: "mq", code: Some(error.reason), reason: error.reason_name().into() }
    }
}

impl From<RDKafkaErrorCode> for Cause {
    fn from(code: RDKafkaErrorCode) -> Self {
        Self { origin: "kafka", code: Some(code as i32), reason: format!("{code:?}") }
    }
}

impl From<&Fault> for Cause {
    fn from(fault: &Fault) -> Self {
        Self { origin: Self::RECORD, code: None, reason: fault.stage.connect_name().into() }
    }
}
