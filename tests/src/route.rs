//! A queue and a topic, with the connectors that join them.

use mqferry_sandbox::{Options, QueueStatus, Sandbox, TestMessage};
use serde_json::{Value, json};

use crate::broker::Broker;
use crate::topic::{Topic, unique};
use crate::wait;

pub const QUEUE: &str = "DEV.QUEUE.1";
pub const BYTE_ARRAY_CONVERTER: &str = "org.apache.kafka.connect.converters.ByteArrayConverter";

pub struct Route {
    pub sandbox: Sandbox,
    pub topic: Topic,
}

impl Route {
    /// To a new topic of one partition on the shared broker.
    pub fn shared() -> Self {
        Self::to(Topic::create(&Broker::shared(), 1, &[]))
    }

    pub fn to(topic: Topic) -> Self {
        let route = Self { sandbox: Sandbox::start(Options::default()).expect("the sandbox starts"), topic };
        route.alter("MAXDEPTH(999999999)");
        route
    }

    pub fn alter(&self, attributes: &str) {
        self.mqsc(&format!("ALTER QLOCAL({QUEUE}) {attributes}"));
    }

    pub fn mqsc(&self, script: &str) {
        self.sandbox.mqsc(script).expect("the script runs");
    }

    /// The body of a POST to `/connectors`. `changes` override the usual keys.
    pub fn source(&self, changes: Value) -> Value {
        let own = json!({
            "connector.class": "com.ibm.eventstreams.connect.mqsource.MQSourceConnector",
            "mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder",
            "topic": self.topic.name,
        });
        self.connector("source", [own, changes])
    }

    /// The same, for text messages that hold JSON.
    pub fn json_source(&self, mut changes: Value) -> Value {
        changes["mq.record.builder"] = "JsonRecordBuilder".into();
        changes["mq.message.body.jms"] = true.into();
        self.source(changes)
    }

    pub fn sink(&self, changes: Value) -> Value {
        let own = json!({
            "connector.class": "com.ibm.eventstreams.connect.mqsink.MQSinkConnector",
            "mq.message.builder": "com.ibm.eventstreams.connect.mqsink.builders.DefaultMessageBuilder",
            "topics": self.topic.name,
        });
        self.connector("sink", [own, changes])
    }

    fn connector(&self, kind: &str, layers: [Value; 2]) -> Value {
        let mut config = json!({
            "mq.queue.manager": "QM1",
            "mq.connection.name.list": format!("127.0.0.1({})", self.sandbox.port()),
            "mq.channel.name": "DEV.APP.SVRCONN",
            "mq.queue": QUEUE,
            "mq.user.name": "app",
            "mq.password": "passw0rd",
        });
        for (key, value) in layers.iter().flat_map(|layer| layer.as_object().expect("an object")) {
            config[key] = value.clone();
        }
        json!({"name": unique(kind), "config": config})
    }

    pub fn put(&self, texts: impl IntoIterator<Item = impl ToString>) {
        for text in texts {
            self.sandbox.put(QUEUE, TestMessage::text(&text.to_string())).expect("the put succeeds");
        }
    }

    /// Writes to the topic's first partition.
    pub fn produce(&self, texts: impl IntoIterator<Item = impl ToString>) {
        self.topic.write(0, texts.into_iter().map(|text| Some(text.to_string())));
    }

    pub fn status(&self) -> QueueStatus {
        self.sandbox.queue_status(QUEUE).expect("the queue exists")
    }

    /// Takes the committed messages that are on the queue now.
    pub fn drain(&self) -> Vec<String> {
        let messages = std::iter::from_fn(|| self.sandbox.take(QUEUE));
        messages.map(|message| String::from_utf8(message.data).expect("the body is UTF-8")).collect()
    }

    /// Takes messages until it has at least `count`.
    #[track_caller]
    pub fn take(&self, count: usize) -> Vec<String> {
        let mut texts = Vec::new();
        let taken = || {
            texts.extend(self.drain());
            texts.len()
        };
        wait::until(&format!("{count} messages"), taken, |taken| *taken >= count);
        texts
    }

    /// Waits until a source has committed everything on the queue.
    #[track_caller]
    pub fn wait_until_empty(&self) {
        wait::until("an empty queue", || self.status(), |status| status.depth + status.uncommitted_gets == 0);
    }

    /// Nothing is connected, open or uncommitted, and the queue holds `depth` messages.
    #[track_caller]
    pub fn assert_released(&self, depth: usize) {
        assert_eq!(self.status(), QueueStatus { depth, ..QueueStatus::default() });
        assert_eq!(self.sandbox.connection_count(), 0);
    }
}

pub fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}
