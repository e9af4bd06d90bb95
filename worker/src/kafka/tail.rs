//! Follows topics without leaving a trace in any consumer group, so that a demo can show their records.

use std::collections::BTreeSet;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Message, Offset, TopicPartitionList};

use super::client::Native;
use super::health::Health;
use super::settings;
use crate::WorkerDefaults;

pub struct Tail {
    native: Native<BaseConsumer<Health>>,
    followed: BTreeSet<String>,
}

impl Tail {
    pub fn new(defaults: &WorkerDefaults) -> Result<Self, String> {
        let mut blueprint = settings::of_worker(defaults);
        blueprint
            .config
            .set("group.id", "mqferry-tail")
            .set("enable.auto.commit", "false")
            .set("fetch.wait.max.ms", "100");
        let native = blueprint.create()?;
        Ok(Self { native, followed: BTreeSet::new() })
    }

    /// Does nothing if `topic` is followed already, or is not there yet: call it again later.
    pub fn follow(&mut self, topic: &str, from_beginning: bool) {
        if self.followed.contains(topic) {
            return;
        }
        let Ok(partitions) = self.native.context().partitions(self.native.client(), topic) else { return };
        let mut list = TopicPartitionList::new();
        for partition in partitions {
            list.add_partition(topic, partition);
        }
        let start = if from_beginning { Offset::Beginning } else { Offset::End };
        if list.set_all_offsets(start).and_then(|()| self.native.incremental_assign(&list)).is_ok() {
            self.followed.insert(topic.into());
        }
    }

    /// The next record's topic and value.
    pub fn next(&self, timeout: Duration) -> Option<(String, Vec<u8>)> {
        let record = self.native.poll(timeout)?.ok()?;
        Some((record.topic().into(), record.payload().unwrap_or_default().into()))
    }
}
