//! Gives the broker's compilers their work before the rounds, as a broker in service has long done it.
//!
//! A backlog takes few requests, and a compilation holds a core for milliseconds, which decides a p99.

use std::thread;

use mqferry_tests::broker::Broker;
use mqferry_tests::topic::Topic;
use mqferry_tests::wait::PATIENCE;
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};

use super::latency;
use crate::options::Options;
use crate::transfer::{Load, kafka};

/// Of each kind. The JVM compiles a method for the last time after about 15,000 calls.
const REQUESTS: usize = 30_000;

pub fn warm(broker: &Broker, options: &Options) {
    let requests = options.share_of(REQUESTS);
    thread::scope(|scope| {
        scope.spawn(|| commit_offsets(broker, requests));
        latency::of_kafka_alone(broker, &Load { messages: requests, ..Load::SINK })
            .unwrap_or_else(|cause| panic!("Kafka alone failed: {cause}"));
    });
}

/// As a sink does: it asks after the topic before each commit.
fn commit_offsets(broker: &Broker, count: usize) {
    let topic = Topic::create(&broker.address(), 1, &[]);
    let consumer = kafka::unassigned(&topic);
    for next in 0..count {
        consumer.fetch_metadata(Some(&topic.name), PATIENCE).expect("the broker knows the topic");
        let mut offsets = TopicPartitionList::new();
        offsets.add_partition_offset(&topic.name, 0, Offset::Offset(next as i64)).expect("a valid offset");
        consumer.commit(&offsets, CommitMode::Sync).expect("the offset is committed");
    }
    topic.delete();
}
