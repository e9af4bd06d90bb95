//! One connector with numbered messages to move, whose workers reach Kafka through the proxy.

use std::cell::Cell;

use mqferry_sandbox::{QueueStatus, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::process::Process;
use mqferry_tests::route::{QUEUE, numbers};
use mqferry_tests::topic::{Record, unique};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

use super::steps::{DIRECTORY, GROUP, Held, MARKER, PART, TOKEN};
use crate::exactly_once::{Exact, STATE, read_committed};

pub const BATCH: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Source,
    Sink,
}

pub struct Scene {
    pub exact: Exact,
    /// No other connector's name contains it, so it picks out this one's requests.
    pub name: String,
    pub connector: Value,
    direction: Direction,
    fed: Cell<usize>,
}

impl Scene {
    pub fn new(direction: Direction) -> Self {
        let (exact, name) = (Exact::shared(), unique("crash") + "-test");
        let mut connector = match direction {
            Direction::Source => exact.source(json!({"mq.batch.size": BATCH.to_string()})),
            Direction::Sink => exact.sink(json!({"consumer.override.max.poll.records": BATCH.to_string()})),
        };
        connector["name"] = json!(name);
        Self { exact, name, connector, direction, fed: Cell::new(0) }
    }

    /// With a worker that has delivered one batch, and is idle.
    pub fn under_way(direction: Direction) -> (Self, Worker) {
        let scene = Self::new(direction);
        scene.feed(1);
        let worker = scene.start_worker();
        scene.wait_for_delivery();
        match direction {
            Direction::Source => scene.wait_until_nothing_is_staged(),
            Direction::Sink => wait::until_true("the offset", || scene.group_offset() == Some(BATCH)),
        }
        (scene, worker)
    }

    /// Each is a cluster of its own.
    pub fn start_worker(&self) -> Worker {
        let settings =
            format!("group.id={GROUP}\ntask.shutdown.graceful.timeout.ms=120000\n{}", self.exact.settings());
        let worker = Worker::start_with(&Broker::shared_proxy().address(), &settings);
        worker.rest.create(&self.connector);
        worker
    }

    pub fn feed(&self, batches: usize) {
        let next = self.fed.get()..self.fed.get() + batches * BATCH;
        self.fed.set(next.end);
        match self.direction {
            Direction::Source => self.exact.route.put(next),
            Direction::Sink => self.exact.route.produce(next),
        }
    }

    /// Kills the process at the held step, which goes no further.
    #[track_caller]
    pub fn crash(&self, process: &mut Process, held: Held) {
        held.wait_until_reached();
        process.kill();
        wait::until_true("MQ to notice", || self.exact.route.sandbox.connection_count() == 0);
        drop(held);
    }

    /// A restart is all that it takes for every message to arrive once and in order, later ones too.
    #[track_caller]
    pub fn recover(&self, mut worker: Worker) {
        self.feed(1);
        worker.restart();
        self.wait_for_delivery();
        worker.rest.wait_for_state(&self.name, "RUNNING");
        self.finish([worker]);
    }

    /// Once the workers have ended and nothing is staged, no duplicate can still be on its way.
    #[track_caller]
    pub fn finish<const N: usize>(&self, mut workers: [Worker; N]) {
        workers.iter_mut().for_each(|worker| assert!(worker.process.terminate().success()));
        assert_eq!(self.delivered(), numbers(0..self.fed.get()));
        wait::until_true("MQ to notice", || self.exact.route.sandbox.connection_count() == 0);
        let (kind, left) =
            if self.direction == Direction::Source { (TOKEN, 0) } else { (MARKER, self.fed.get()) };
        self.exact.route.assert_released(left);
        assert_eq!((self.count(DIRECTORY), self.count(kind)), (1, 1));
        let state = self.exact.route.sandbox.queue_status(STATE);
        assert_eq!(state, Some(QueueStatus { depth: 2, ..QueueStatus::default() }));
    }

    #[track_caller]
    pub fn wait_for_delivery(&self) {
        let last = (self.fed.get() - 1).to_string();
        let delivered = wait::until("the last message", || self.delivered(), |texts| texts.contains(&last));
        assert_eq!(delivered, numbers(0..self.fed.get()));
    }

    #[track_caller]
    pub fn wait_until_nothing_is_staged(&self) {
        wait::until_true("the parts to be removed", || self.count(PART) == 0);
    }

    pub fn delivered(&self) -> Vec<String> {
        match self.direction {
            Direction::Source => self.exact.texts(),
            Direction::Sink => {
                let messages = self.exact.route.sandbox.messages(QUEUE).unwrap();
                messages.into_iter().map(|message| String::from_utf8(message.data).unwrap()).collect()
            }
        }
    }

    /// The data of the state queue's committed messages of this kind.
    pub fn stored(&self, kind: &[u8]) -> Vec<Vec<u8>> {
        let messages = self.exact.state().into_iter().filter(|message| message.correl_id.starts_with(kind));
        messages.map(|message| message.data).collect()
    }

    pub fn count(&self, kind: &[u8]) -> usize {
        self.stored(kind).len()
    }

    /// How many committed records with this in their keys the offsets topic has.
    pub fn count_notes(&self, key: &str) -> usize {
        let has_key = |record: &&Record| String::from_utf8_lossy(record.key.as_ref().unwrap()).contains(key);
        read_committed(&self.exact.offsets, 0).iter().filter(has_key).count()
    }

    pub fn group_offset(&self) -> Option<usize> {
        self.exact.route.topic.committed(&format!("connect-{}", self.name)).map(|offset| offset as usize)
    }
}

/// Shows that the crash fell on the intended side of a step. Kafka applies a commit a moment after it answers.
#[track_caller]
pub fn assert_side(when: When, mut has_happened: impl FnMut() -> bool) {
    match when {
        When::Before => assert!(!has_happened(), "the step took effect"),
        When::After => wait::until_true("the step's effect", has_happened),
    }
}
