//! One connector, and the numbered messages that flow through it without a break.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use mqferry_tests::route::Route;
use mqferry_tests::topic::{Record, Topic};
use mqferry_tests::wait;
use serde_json::{Value, json};

/// Of a sink's topic. Each holds every third number.
const PARTITIONS: usize = 3;
const PORTION: usize = 10 * PARTITIONS;
const STATE_QUEUE: &str = "ORDERS.STATE";

pub struct Lane {
    pub name: &'static str,
    route: Route,
    fed: AtomicUsize,
    /// From a sink's queue, in order.
    taken: Mutex<Vec<String>>,
}

impl Lane {
    pub fn new(broker: &str, name: &'static str) -> Self {
        let partitions = if name.starts_with("source") { 1 } else { PARTITIONS as i32 };
        let route = Route::to(Topic::create_named(broker, name, partitions, &[]));
        route.mqsc(&format!("DEFINE QLOCAL({STATE_QUEUE}) DEFSOPT(EXCL)"));
        Self { name, route, fed: AtomicUsize::new(0), taken: Mutex::default() }
    }

    fn is_source(&self) -> bool {
        self.name.starts_with("source")
    }

    pub fn is_exactly_once(&self) -> bool {
        self.name.ends_with("exactly-once")
    }

    pub fn is_paused(&self) -> bool {
        self.name.ends_with("paused")
    }

    /// It names no converter, so its bytes depend on the worker's.
    pub fn connector(&self) -> Value {
        let mut connector = if self.is_source() {
            self.route.source(json!({
                "mq.message.body.jms": "true",
                "mq.client.reconnect.options": "QMGR",
                // With the default, IBM's source pauses for two seconds after each batch.
                "mq.max.poll.blocked.time.ms": "400",
            }))
        } else {
            self.route.sink(json!({}))
        };
        connector["name"] = self.name.into();
        if self.is_exactly_once() {
            connector["config"]["mq.exactly.once.state.queue"] = STATE_QUEUE.into();
        }
        connector
    }

    pub fn feed(&self) {
        let first = self.fed.load(Ordering::SeqCst);
        let texts = (first..first + PORTION).map(|number| format!("{number:07}"));
        if self.is_source() {
            self.route.put(texts)
        } else {
            self.route.topic.spread(texts)
        }
        self.fed.store(first + PORTION, Ordering::SeqCst);
    }

    /// A body that a converter has changed is no number.
    pub fn delivered(&self) -> Vec<usize> {
        let texts = if self.is_source() {
            self.route.topic.read_committed(0).iter().map(Record::text).collect()
        } else {
            let mut taken = self.taken.lock().expect("no panic");
            taken.extend(self.route.drain());
            taken.clone()
        };
        let number =
            |text: &String| text.parse().unwrap_or_else(|_| panic!("{} delivered {text:?}", self.name));
        texts.iter().map(number).collect()
    }

    /// Until the latest message of each partition has arrived. Not for a count, so that a loss is reported as one.
    pub fn catch_up(&self) {
        let fed = wait::until("messages", || self.fed.load(Ordering::SeqCst), |fed| *fed > 0);
        wait::until_true(&format!("{} to deliver number {fed}", self.name), || {
            let delivered = BTreeSet::from_iter(self.delivered());
            (fed - PARTITIONS..fed).all(|number| delivered.contains(&number))
        });
    }

    /// Prints what arrived, and tells whether that keeps the connector's promise.
    pub fn check(&self) -> bool {
        let (fed, delivered, mut seen) = (self.fed.load(Ordering::SeqCst), self.delivered(), BTreeSet::new());
        let firsts = Vec::from_iter(delivered.iter().filter(|number| seen.insert(**number)));
        let lost = (0..fed).filter(|number| !seen.contains(number)).count();
        let repeated = delivered.len() - firsts.len();
        let streams = if self.is_source() { 1 } else { PARTITIONS };
        let is_in_order = (0..streams)
            .all(|stream| firsts.iter().filter(|number| **number % streams == stream).is_sorted());
        let is_good = lost == 0 && is_in_order && (repeated == 0 || !self.is_exactly_once());
        let (order, verdict) =
            (if is_in_order { "in order" } else { "OUT OF ORDER" }, if is_good { "" } else { "  FAULT" });
        println!("{:22}{fed:>7} messages, {lost} lost, {repeated} repeated, {order}{verdict}", self.name);
        is_good
    }
}
