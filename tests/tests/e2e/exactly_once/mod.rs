//! Connectors with a state queue.

mod crashes;
mod edges;
mod from_ibm;

use mqferry_sandbox::TestMessage;
use mqferry_tests::broker::Broker;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Record, Topic, unique};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

const STATE: &str = "DEV.STATE";

/// A route with a state queue as IBM's connectors have it, and an offsets topic of its own, so that
/// no test waits on another's transaction.
struct Exact {
    route: Route,
    /// Not created.
    offsets: Topic,
}

impl Exact {
    /// To a new topic of one partition on the shared broker.
    fn shared() -> Self {
        Self::to(Topic::create(&Broker::shared(), 1, &[]))
    }

    fn to(topic: Topic) -> Self {
        let offsets = Topic::named(&topic.broker, &unique("offsets"));
        let route = Route::to(topic);
        route.mqsc(&format!("DEFINE QLOCAL({STATE}) DEFSOPT(EXCL)"));
        Self { route, offsets }
    }

    /// Lines for a worker's properties.
    fn settings(&self) -> String {
        format!("offset.storage.topic={}\n", self.offsets.name)
    }

    fn worker(&self) -> Worker {
        Worker::start_with(&self.offsets.broker, &self.settings())
    }

    fn source(&self, changes: Value) -> Value {
        self.route.source(with_state_queue(changes))
    }

    fn sink(&self, changes: Value) -> Value {
        self.route.sink(with_state_queue(changes))
    }

    /// The state queue's committed messages, which stay where they are.
    fn state(&self) -> Vec<TestMessage> {
        self.route.sandbox.messages(STATE).unwrap()
    }

    /// The committed values in the topic's first partition.
    fn texts(&self) -> Vec<String> {
        read_committed(&self.route.topic, 0).iter().map(Record::text).collect()
    }

    /// Waits until the topic's first partition has at least `count` committed values.
    #[track_caller]
    fn wait_for_texts(&self, count: usize) -> Vec<String> {
        wait::until(&format!("{count} committed records"), || self.texts(), |texts| texts.len() >= count)
    }
}

fn with_state_queue(mut changes: Value) -> Value {
    changes.as_object_mut().unwrap().entry("mq.exactly.once.state.queue").or_insert(json!(STATE));
    changes
}

fn read_committed(topic: &Topic, partition: i32) -> Vec<Record> {
    topic.read_committed(partition)
}
