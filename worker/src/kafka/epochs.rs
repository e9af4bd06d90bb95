//! The leader epoch of each partition's last record, by which librdkafka notices that a new leader's log is shorter.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use rdkafka::TopicPartitionList;
use rdkafka::bindings as sys;

use super::Partition;

#[derive(Default)]
pub(super) struct Epochs(BTreeMap<Partition, i32>);

impl Epochs {
    /// A partition from which nothing has been read since keeps its old one.
    pub fn note(&mut self, positions: &TopicPartitionList) {
        for (at, element) in elements(positions) {
            // SAFETY: the element lives as long as the list.
            let epoch = unsafe { sys::rd_kafka_topic_partition_get_leader_epoch(element) };
            if epoch >= 0 {
                self.0.insert(at, epoch);
            }
        }
    }

    pub fn add_to(&self, list: &mut TopicPartitionList) {
        for (epoch, element) in elements(list).filter_map(|(at, element)| Some((self.0.get(&at)?, element))) {
            // SAFETY: the same, and nothing else has the list.
            unsafe { sys::rd_kafka_topic_partition_set_leader_epoch(element, *epoch) };
        }
    }
}

fn elements(
    list: &TopicPartitionList,
) -> impl Iterator<Item = (Partition, *mut sys::rd_kafka_topic_partition_t)> {
    list.elements().into_iter().enumerate().map(|(index, element)| {
        // SAFETY: the crate lists the elements in the order of this array, which is as long.
        ((element.topic().to_owned(), element.partition()), unsafe { (*list.ptr()).elems.add(index) })
    })
}
