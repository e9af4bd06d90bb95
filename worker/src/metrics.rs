//! The metrics that tasks keep.

use prometheus::{IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry};

use crate::errors::Diversion;
use crate::task::{Peer, TaskId};

const PEERS: [(Peer, &str); 3] =
    [(Peer::Mq, "mq"), (Peer::Kafka, "kafka"), (Peer::Descriptors, "descriptors")];

/// In the order of [`Diversion`].
const DIVERSIONS: [(&str, &str); 3] = [
    ("mqferry_task_filtered_total", "Messages that a transform filtered out."),
    ("mqferry_task_skipped_total", "Bad messages dropped under errors.tolerance=all, with no dead letter."),
    ("mqferry_task_dead_letters_total", "Bad messages sent to the dead-letter topic or queue."),
];

/// What became of a batch.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub messages: usize,
    pub bytes: usize,
    diverted: [u64; DIVERSIONS.len()],
}

impl Tally {
    pub fn deliver(&mut self, bytes: usize) {
        self.messages += 1;
        self.bytes += bytes;
    }

    pub fn divert(&mut self, diversion: Diversion) {
        self.diverted[diversion as usize] += 1;
    }
}

pub(crate) struct Metrics {
    messages: IntCounterVec,
    bytes: IntCounterVec,
    diverted: Vec<IntCounterVec>,
    waiting: IntGaugeVec,
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let counter = |name, help| IntCounterVec::new(Opts::new(name, help), &["connector", "task"]);
        let metrics = Self {
            messages: counter(
                "mqferry_task_messages_total",
                "Messages moved, counted at their last commit.",
            )?,
            bytes: counter("mqferry_task_bytes_total", "Bytes of MQ message data in those messages.")?,
            diverted: DIVERSIONS
                .iter()
                .map(|(name, help)| counter(*name, *help))
                .collect::<Result<_, _>>()?,
            waiting: IntGaugeVec::new(
                Opts::new(
                    "mqferry_task_waiting",
                    "1 while the task waits for this peer. Its status says why.",
                ),
                &["connector", "task", "peer"],
            )?,
        };
        metrics.counters().try_for_each(|counter| registry.register(Box::new(counter.clone())))?;
        registry.register(Box::new(metrics.waiting.clone()))?;
        Ok(metrics)
    }

    fn counters(&self) -> impl Iterator<Item = &IntCounterVec> {
        [&self.messages, &self.bytes].into_iter().chain(&self.diverted)
    }

    /// Counters go on from where the task's previous run left them.
    pub fn for_task(&self, id: &TaskId) -> TaskMetrics {
        let (connector, task) = (id.connector.as_str(), &*id.task.to_string());
        TaskMetrics {
            messages: self.messages.with_label_values(&[connector, task]),
            bytes: self.bytes.with_label_values(&[connector, task]),
            diverted: self
                .diverted
                .iter()
                .map(|counter| counter.with_label_values(&[connector, task]))
                .collect(),
            waiting: PEERS
                .map(|(peer, label)| (peer, self.waiting.with_label_values(&[connector, task, label]))),
        }
    }

    pub fn forget(&self, id: &TaskId) {
        let (connector, task) = (id.connector.as_str(), &*id.task.to_string());
        // Removal fails only for a task that never ran here.
        self.counters().for_each(|counter| drop(counter.remove_label_values(&[connector, task])));
        for (_, label) in PEERS {
            drop(self.waiting.remove_label_values(&[connector, task, label]));
        }
    }
}

pub(crate) struct TaskMetrics {
    messages: IntCounter,
    bytes: IntCounter,
    diverted: Vec<IntCounter>,
    waiting: [(Peer, IntGauge); PEERS.len()],
}

impl TaskMetrics {
    pub fn moved(&self, tally: &Tally) {
        self.messages.inc_by(tally.messages as u64);
        self.bytes.inc_by(tally.bytes as u64);
        self.diverted.iter().zip(tally.diverted).for_each(|(counter, count)| counter.inc_by(count));
    }

    pub fn set_waiting(&self, awaited: Option<Peer>) {
        for (peer, gauge) in &self.waiting {
            gauge.set((awaited == Some(*peer)).into());
        }
    }
}
