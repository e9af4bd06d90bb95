//! One connector's queue manager and topic, and the numbered messages that pass between them.

use mqferry_sandbox::{Call, HeldCall, Hold, TestMessage, When};
use mqferry_tests::ibm::states;
use mqferry_tests::route::{BYTE_ARRAY_CONVERTER, QUEUE, Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use serde_json::{Value, json};

use crate::cases::{BATCH, Case};
use crate::kafka;

pub const STATE_QUEUE: &str = "ORDERS.STATE";
/// Of a sink's topic. Each holds every third number.
pub const PARTITIONS: usize = 3;

pub struct Lane {
    pub case: Case,
    pub route: Route,
    held: Option<HeldCall>,
    fed: usize,
    /// From a sink's queue, in order.
    taken: Vec<String>,
    /// What happened, for the report.
    pub story: Vec<String>,
    pub faults: Vec<String>,
}

impl Lane {
    pub fn new(broker: &str, case: Case) -> Self {
        let partitions = if case.is_source() { 1 } else { PARTITIONS as i32 };
        let route = Route::to(Topic::create_named(broker, case.name, partitions, &[]));
        route.mqsc(&format!("DEFINE QLOCAL({STATE_QUEUE}) DEFSOPT(EXCL)"));
        Self { case, route, held: None, fed: 0, taken: Vec::new(), story: Vec::new(), faults: Vec::new() }
    }

    /// The same for IBM's connector and for mqferry, but for `tasks`.
    pub fn connector(&self, tasks: usize) -> Value {
        let mut connector = if self.case.is_source() {
            self.route.source(json!({
                "value.converter": BYTE_ARRAY_CONVERTER,
                "mq.batch.size": BATCH.to_string(),
                "mq.client.reconnect.options": "QMGR",
                "exactly.once.support": "required",
                // With the default, IBM's source pauses for two seconds after each batch.
                "mq.max.poll.blocked.time.ms": "10",
            }))
        } else {
            self.route.sink(json!({
                "consumer.override.max.poll.records": BATCH.to_string(),
                "consumer.override.isolation.level": "read_committed",
            }))
        };
        connector["name"] = self.case.name.into();
        connector["config"]["mq.exactly.once.state.queue"] = STATE_QUEUE.into();
        connector["config"]["tasks.max"] = tasks.to_string().into();
        connector
    }

    pub fn feed(&mut self, count: usize) {
        assert_eq!(count % PARTITIONS, 0);
        let range = self.fed..self.fed + count;
        self.fed = range.end;
        if !self.case.is_source() {
            return self.route.topic.spread(numbers(range));
        }
        for mut message in range.map(states::numbered) {
            if self.case.has_one_id() {
                message.msg_id = states::numbered(0).msg_id;
            }
            self.route.sandbox.put(QUEUE, message).expect("the put succeeds");
        }
    }

    /// Holds the commit of a unit of work that has got from `queue`, or put to it.
    pub fn hold_commit(&mut self, when: When, queue: &str, skip: u32) {
        self.held = Some(self.route.sandbox.hold_call(Hold::new(when, Call::Commit).on(queue).skip(skip)));
    }

    pub fn wait_until_held(&self) {
        let is_held = self.held.as_ref().is_none_or(|held| held.wait_until_reached(wait::PATIENCE));
        assert!(is_held, "{} never reached its commit", self.case.name);
    }

    /// After a kill, as the queue manager does once it notices.
    pub fn hang_up(&mut self) {
        self.route.sandbox.drop_connections();
        self.held = None;
    }

    pub fn state(&self) -> Vec<TestMessage> {
        self.route.sandbox.messages(STATE_QUEUE).expect("the queue exists")
    }

    /// The handles that have the state queue open for input.
    pub fn state_readers(&self) -> usize {
        self.route.sandbox.queue_status(STATE_QUEUE).expect("the queue exists").open_input
    }

    pub fn wait_for_no_connection(&self) {
        let what = format!("{} to disconnect", self.case.name);
        wait::until(&what, || self.route.sandbox.connection_count(), |count| *count == 0);
    }

    /// The messages that have yet to leave a source's queue, or to reach a sink's, as MQ has committed.
    pub fn backlog(&mut self) -> usize {
        if self.case.is_source() {
            let status = self.route.status();
            return status.depth + status.uncommitted_gets;
        }
        self.fed.saturating_sub(self.delivered().len())
    }

    pub fn wait_for_backlog(&mut self, most: usize) {
        let what = format!("the backlog of {} to fall to {most}", self.case.name);
        wait::until(&what, || self.backlog(), |backlog| *backlog <= most);
    }

    /// Waits for the last messages, and not for a count, so that a loss is reported as one.
    pub fn wait_for_the_end(&mut self) {
        if self.case.is_source() {
            return self.wait_for_backlog(0);
        }
        let last = numbers(self.fed - PARTITIONS..self.fed);
        wait::until_true(&format!("the last records of {}", self.case.name), || {
            let delivered = self.delivered();
            last.iter().all(|number| delivered.contains(number))
        });
    }

    /// All that has been committed at the far end.
    pub fn delivered(&mut self) -> Vec<String> {
        if self.case.is_source() {
            return kafka::committed(&self.route.topic, 1).into_iter().map(|(_, value)| value).collect();
        }
        self.taken.extend(self.route.drain());
        self.taken.clone()
    }

    /// Messages that have left a source's queue, and that Kafka has not committed.
    pub fn staged(&mut self) -> usize {
        self.fed.saturating_sub(self.backlog() + self.delivered().len())
    }

    pub fn note(&mut self, event: impl AsRef<str>) {
        let count = self.delivered().len();
        self.story.push(format!("{count:>6} of {:>5}  {}", self.fed, event.as_ref()));
    }

    pub fn require(&mut self, holds: bool, otherwise: impl Into<String>) {
        self.faults.extend((!holds).then(|| otherwise.into()));
    }

    /// Returns how many messages there were.
    pub fn check(&mut self) -> usize {
        let delivered: Vec<usize> = self
            .delivered()
            .iter()
            .map(|text| text.parse().unwrap_or_else(|_| panic!("{text:?} was never sent")))
            .collect();
        let mut copies = vec![0; self.fed];
        delivered.iter().for_each(|number| copies[*number] += 1);
        let lost = copies.iter().filter(|copies| **copies == 0).count();
        let repeated = delivered.len() + lost - self.fed;
        let streams = if self.case.is_source() { 1 } else { PARTITIONS };
        let in_order = (0..streams)
            .all(|stream| delivered.iter().filter(|number| *number % streams == stream).is_sorted());
        let keeps_order = !self.case.is_source() || self.case.tasks == 1;
        self.require(lost + repeated == 0, format!("{lost} lost, {repeated} repeated"));
        self.require(in_order || !keeps_order, "the order has changed");
        let order = if in_order { "in order" } else { "not in order" };
        self.note(format!("IBM's has finished: {lost} lost, {repeated} repeated, {order}"));
        self.fed
    }
}
