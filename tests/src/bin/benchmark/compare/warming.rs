//! Gives the JVMs' compilers their work before the rounds, as those of servers in service have long done it.
//!
//! A backlog takes few requests, and a compilation holds one of the two cores for milliseconds.

use std::thread;
use std::time::{Duration, Instant};

use mqferry_tests::broker::Broker;
use mqferry_tests::process::{Process, cpu_seconds};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait::PATIENCE;
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};

use super::cases::Kind;
use super::latency;
use crate::options::Options;
use crate::transfer::{Load, Mover, kafka};

/// Of each kind. The JVM compiles a method for the last time after about 15,000 calls.
const REQUESTS: usize = 30_000;
/// On two cores the compilers get little time beside a backlog.
const RUNS: usize = 5;
/// For the code that runs once for each batch or transaction, which a usual backlog seldom runs.
const SMALL_BATCHES: usize = 3_000;
const SMALL_BATCH: usize = 5;
const TRICKLE: usize = 6_000;
const REST: Duration = Duration::from_millis(200);
/// An idle JVM still has its timers.
const MOST_SECONDS_AT_REST: f64 = 0.015;
const MOST_RESTS: usize = 25;

/// What one product has been warmed for, and the broker for that product's client.
#[derive(Default)]
pub struct Warmth(Vec<(Kind, Load)>);

impl Warmth {
    pub fn raise(
        &mut self,
        broker: &Broker,
        mover: Mover,
        (kind, load): (Kind, &Load),
        options: &Options,
        on_failure: impl Fn(String),
    ) {
        let usual = if load.is_source() {
            Load { messages: Load::SOURCE.messages * 2, ..Load::SOURCE }
        } else {
            Load::SINK
        };
        // The compilers need many messages, which a slow case would never give them.
        let many = |messages| Load {
            messages: options.share_of(messages).max(2_000),
            is_exactly_once: load.is_exactly_once,
            is_json: load.is_json,
            ..usual
        };
        let small = Load { batch: SMALL_BATCH, is_json: false, ..many(SMALL_BATCHES * SMALL_BATCH) };
        let backlog = many(usual.messages);
        let trickle = (kind == Kind::Latency).then(|| (kind, many(TRICKLE)));
        for (kind, load) in [(Kind::Backlog, small), (Kind::Backlog, backlog)].into_iter().chain(trickle) {
            if !self.0.contains(&(kind, load)) {
                let began_at = Instant::now();
                (0..RUNS).filter_map(|_| kind.method()(broker, mover, &load).err()).for_each(&on_failure);
                eprintln!("  Warmed with batches of {} for {} s", load.batch, began_at.elapsed().as_secs());
                self.0.push((kind, load));
            }
        }
    }
}

/// So that no run pays for what the one before it has left the JVMs to compile, collect or delete.
pub fn await_rest(jvms: &[&Process]) {
    let spent = || jvms.iter().map(|jvm| cpu_seconds(jvm.id())).sum::<f64>();
    for _ in 0..MOST_RESTS {
        let before = spent();
        thread::sleep(REST);
        if spent() - before <= MOST_SECONDS_AT_REST {
            return;
        }
    }
    eprintln!("  The JVMs are still busy, so the next figure may be disturbed.");
}

pub fn warm_broker(broker: &Broker, options: &Options) {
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
