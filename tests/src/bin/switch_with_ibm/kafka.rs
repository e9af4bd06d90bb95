//! A topic, inside and outside its transactions.

use mqferry_tests::topic::Topic;
use mqferry_tests::wait::PATIENCE;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

/// Each key and value, as text. A partition ends at its first open transaction.
pub fn committed(topic: &Topic, partitions: i32) -> Vec<(String, String)> {
    let (consumer, mut assignment) = (consumer(topic, "read_committed"), TopicPartitionList::new());
    for partition in 0..partitions {
        assignment.add_partition_offset(&topic.name, partition, Offset::Beginning).expect("a valid offset");
    }
    consumer.assign(&assignment).expect("the partitions are assigned");
    let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
    let (mut records, mut unread): (_, Vec<_>) = (Vec::new(), (0..partitions).collect());
    while !unread.is_empty() {
        match consumer.poll(PATIENCE).expect("a record or an end comes") {
            Ok(record) => records.push((text(record.key()), text(record.payload()))),
            Err(KafkaError::PartitionEOF(ended)) => unread.retain(|partition| *partition != ended),
            Err(error) => panic!("cannot read {}: {error}", topic.name),
        }
    }
    records
}

/// Of the first partition, with its open transactions.
pub fn end(topic: &Topic) -> Option<i64> {
    consumer(topic, "read_uncommitted").fetch_watermarks(&topic.name, 0, PATIENCE).ok().map(|(_, end)| end)
}

fn consumer(topic: &Topic, isolation: &str) -> BaseConsumer {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", &topic.broker)
        .set("group.id", "checker")
        .set("isolation.level", isolation);
    config.set("enable.auto.commit", "false").set("enable.partition.eof", "true");
    config.set("fetch.wait.max.ms", "20").create().expect("a consumer")
}
