//! The Kafka clients that the cases share, since a client for each record would take most of the time.

use std::time::Duration;

use futures_executor::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use serde_json::{Value, json};

use super::notation;
use crate::topic::{Record, Topic};
use crate::wait::{self, PATIENCE};

pub struct Kafka {
    admin: AdminClient<DefaultClientContext>,
    producer: ThreadedProducer<DefaultProducerContext>,
}

impl Kafka {
    pub fn new(broker: &str) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", broker);
        let admin = config.create().expect("an admin client");
        Self { admin, producer: config.set("enable.idempotence", "true").create().expect("a producer") }
    }

    pub fn create(&self, topic: &Topic) {
        // The cases' timestamps are older than any retention.
        let new = NewTopic::new(&topic.name, 1, TopicReplication::Fixed(1)).set("retention.ms", "-1");
        let created = block_on(self.admin.create_topics([&new], &AdminOptions::new()));
        created.expect("the broker answers").remove(0).expect("the topic is created");
        let has_leader = || {
            let metadata = self.producer.client().fetch_metadata(Some(&topic.name), PATIENCE).ok()?;
            (metadata.topics().first()?.partitions().first()?.leader() >= 0).then_some(())
        };
        wait::until_some("the topic's leader", has_leader);
    }

    pub fn write(&self, topic: &Topic, written: &Value) {
        let (key, value) = (notation::bytes(&written["key"]), notation::bytes(&written["value"]));
        let add = |all: OwnedHeaders, header: &Value| {
            let key = header[0].as_str().expect("a header's name");
            all.insert(Header { key, value: notation::bytes(&header[1]).as_ref() })
        };
        let headers = written["headers"].as_array().into_iter().flatten().fold(OwnedHeaders::new(), add);
        let mut record = BaseRecord::<[u8], [u8]>::to(&topic.name).partition(0).headers(headers);
        (record.key, record.payload) = (key.as_deref(), value.as_deref());
        self.producer.send(record).map_err(|(error, _)| error).expect("the record is queued");
    }

    /// Deletes every record, so that a restarted sink gets past the one that failed it.
    pub fn clear(&self, topic: &Topic) {
        let mut ends = TopicPartitionList::new();
        ends.add_partition_offset(&topic.name, 0, Offset::End).expect("a valid offset");
        block_on(self.admin.delete_records(&ends, &AdminOptions::new())).expect("the records are deleted");
    }
}

pub fn end(reader: &BaseConsumer, topic: &Topic) -> usize {
    let ends = || reader.fetch_watermarks(&topic.name, 0, Duration::from_secs(5)).ok();
    wait::until_some("the topic's end", ends).1 as usize
}

pub fn show(outcome: &str, record: &Record) -> Value {
    let show = |bytes: &Option<Vec<u8>>| notation::show(bytes.as_deref());
    let headers: Vec<Value> = record.headers.iter().map(|(name, value)| json!([name, show(value)])).collect();
    json!({
        "outcome": outcome, "key": show(&record.key), "value": show(&record.value),
        "timestamp": record.timestamp, "headers": headers,
    })
}
