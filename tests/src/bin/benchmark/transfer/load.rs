//! What is to be moved, and the connector that moves it.

use std::time::Duration;

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Topic;
use serde_json::{Value, json};

use super::bodies;

const LARGEST_MESSAGE: &str = "16777216";
/// A producer holds all that it is given at once.
const BYTES_PER_WRITE: usize = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Source,
    Sink,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Load {
    pub direction: Direction,
    pub messages: usize,
    pub bytes: usize,
    pub tasks: usize,
    /// Messages for each MQ commit. The usual ones are the defaults of both products.
    pub batch: usize,
    pub is_exactly_once: bool,
    /// JSON, through five transforms.
    pub is_json: bool,
    /// Of each reply from MQ.
    pub delay: Duration,
    /// Whether the sandbox may poll while a backlog is moved.
    pub may_poll: bool,
}

impl Load {
    pub const SOURCE: Self = Self {
        direction: Direction::Source,
        messages: 40_000,
        bytes: 1024,
        tasks: 1,
        batch: 250,
        is_exactly_once: false,
        is_json: false,
        delay: Duration::ZERO,
        may_poll: true,
    };
    pub const SINK: Self = Self { direction: Direction::Sink, messages: 150_000, batch: 500, ..Self::SOURCE };

    /// With small and large messages, and the name of each size.
    pub fn other_sizes(self) -> [(&'static str, Self); 3] {
        let small = if self.is_source() { self.messages } else { 2 * self.messages };
        // mqferry ends a batch at 8 MiB, so both products get a count that stays within that.
        [
            ("100 B", Self { bytes: 100, messages: small, ..self }),
            ("64 KiB", Self { bytes: 64 << 10, messages: 5_000, batch: 100, ..self }),
            ("4 MiB", Self { bytes: 4 << 20, messages: 80, batch: 2, ..self }),
        ]
    }

    /// A rate needs several commits, and several looks at the queue.
    pub fn fewest_messages(&self) -> usize {
        self.tasks * self.batch * if self.is_source() { 4 } else { 40 }
    }

    pub fn is_source(&self) -> bool {
        self.direction == Direction::Source
    }

    /// Across a network, a source's next call never comes soon enough.
    pub fn is_polled(&self) -> bool {
        self.may_poll && (self.delay.is_zero() || !self.is_source())
    }

    pub fn body(&self, number: usize) -> String {
        if self.is_json { bodies::order(number, self.bytes) } else { bodies::text(number, self.bytes) }
    }

    /// An empty queue and an empty topic.
    pub fn route(&self, broker: &str) -> Route {
        let partitions = if self.is_source() { 1 } else { self.tasks as i32 };
        self.route_to(Topic::create(broker, partitions, &[("max.message.bytes", LARGEST_MESSAGE)]))
    }

    pub fn route_to(&self, topic: Topic) -> Route {
        let route = Route::to(topic);
        route.mqsc(&format!(
            "ALTER QMGR MAXMSGL({LARGEST_MESSAGE})
             ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) MAXMSGL({LARGEST_MESSAGE})
             ALTER QLOCAL({QUEUE}) MAXMSGL({LARGEST_MESSAGE})
             DEFINE QLOCAL(STATE) DEFSOPT(EXCL)"
        ));
        route.sandbox.set_memory_limit(usize::MAX);
        route.sandbox.set_reply_delay(self.delay);
        route
    }

    /// Puts the whole backlog where the connector reads.
    pub fn fill(&self, route: &Route) {
        let mut bodies = (0..self.messages).map(|number| self.body(number)).peekable();
        while let Some(first) = bodies.peek() {
            if self.is_source() {
                route.sandbox.put(QUEUE, TestMessage::text(first)).expect("the put succeeds");
                bodies.next();
            } else {
                route.topic.spread(bodies.by_ref().take(BYTES_PER_WRITE / self.bytes));
            }
        }
    }

    /// The same for both products, but for `tuning`.
    pub fn connector(&self, route: &Route, tuning: &[(&str, &str)]) -> Value {
        let batch = self.batch.to_string();
        let mut config = json!({"tasks.max": self.tasks.to_string()});
        let mut set =
            |pairs: &[(&str, &str)]| pairs.iter().for_each(|(key, value)| config[*key] = json!(value));
        if self.is_source() {
            set(&[
                ("mq.batch.size", &batch),
                ("mq.message.body.jms", "true"),
                ("producer.override.acks", "all"),
            ]);
        } else {
            set(&[("consumer.override.max.poll.records", &batch), ("mq.persistent", "true")]);
        }
        if self.is_source() && self.bytes > 1_000_000 {
            set(&[("producer.override.max.request.size", LARGEST_MESSAGE)]);
        }
        if self.is_exactly_once {
            set(&[("mq.exactly.once.state.queue", "STATE")]);
            set(if self.is_source() {
                &[("exactly.once.support", "required"), ("mq.client.reconnect.options", "QMGR")]
            } else {
                &[("consumer.override.isolation.level", "read_committed")]
            });
        }
        if self.is_json {
            set(bodies::TRANSFORMS);
        }
        set(tuning);
        if self.is_source() { route.source(config) } else { route.sink(config) }
    }
}
