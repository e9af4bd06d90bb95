//! A topic's first partition, as a `read_committed` consumer sees it.

use mqferry_tests::topic::Topic;
use mqferry_tests::wait::PATIENCE;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

fn config(topic: &Topic) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", &topic.broker).set("group.id", "checker");
    config.set("enable.auto.commit", "false").set("isolation.level", "read_committed");
    config.set("fetch.queue.backoff.ms", "10").set("socket.nagle.disable", "true");
    config
}

fn reader(topic: &Topic, config: &ClientConfig) -> BaseConsumer {
    let (consumer, mut assignment): (BaseConsumer, _) =
        (config.create().expect("a consumer"), TopicPartitionList::new());
    assignment.add_partition_offset(&topic.name, 0, Offset::Beginning).expect("a valid offset");
    consumer.assign(&assignment).expect("the partition is assigned");
    consumer
}

/// Gets each record as soon as it is committed.
pub fn follower(topic: &Topic) -> BaseConsumer {
    reader(topic, &config(topic))
}

/// It fetches nothing, so no request waits behind a fetch.
pub fn unassigned(topic: &Topic) -> BaseConsumer {
    config(topic).create().expect("a consumer")
}

/// Asks for the last stable offset, which costs the two cores far less than reading the records would.
pub fn stable_offset(topic: &Topic) -> impl Fn() -> usize {
    let consumer = unassigned(topic);
    move || consumer.fetch_watermarks(&topic.name, 0, PATIENCE).map_or(0, |(_, end)| end as usize)
}

/// Shows each value that is there now, and keeps none.
pub fn read_committed(
    topic: &Topic,
    mut check: impl FnMut(&[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let consumer =
        reader(topic, config(topic).set("enable.partition.eof", "true").set("fetch.wait.max.ms", "20"));
    loop {
        match consumer.poll(PATIENCE).expect("a record or the end comes") {
            Err(KafkaError::PartitionEOF(_)) => return Ok(()),
            record => check(record.expect("it is readable").payload().unwrap_or_default())?,
        }
    }
}
