//! An offset for each of some partitions: looked up, and passed to and from librdkafka.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::time::Duration;

use rdkafka::bindings as sys;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use super::Partition;
use super::client::Handle;
use super::health::Health;

pub(super) type Marks = BTreeMap<Partition, i64>;

/// Asks the brokers. For a consumer that reads only committed records, an open transaction is the end.
pub(super) fn look_up<'p>(
    consumer: &BaseConsumer<Health>,
    partitions: impl IntoIterator<Item = &'p Partition>,
    place: Offset,
    timeout: Duration,
) -> KafkaResult<Marks> {
    match list_at(partitions, place)? {
        asked if asked.count() == 0 => Ok(Marks::new()),
        asked => read(&consumer.offsets_for_times(asked, timeout)?),
    }
}

/// The high watermark in the partition's last fetch. It asks nobody.
#[allow(unsafe_code)]
pub(super) fn fetched_end(consumer: &BaseConsumer<Health>, (topic, partition): &Partition) -> Option<i64> {
    let (topic, mut start, mut end) = (CString::new(topic.as_str()).ok()?, -1, -1);
    // SAFETY: the client is live, and the call only writes the two numbers. If it fails, they stay negative.
    unsafe {
        sys::rd_kafka_get_watermark_offsets(
            consumer.pointer(),
            topic.as_ptr(),
            *partition,
            &mut start,
            &mut end,
        )
    };
    (end >= 0).then_some(end)
}

pub(super) fn list<'p>(
    entries: impl IntoIterator<Item = (&'p str, i32, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (topic, partition, offset) in entries {
        list.add_partition_offset(topic, partition, offset)?;
    }
    Ok(list)
}

pub(super) fn list_at<'p>(
    partitions: impl IntoIterator<Item = &'p Partition>,
    place: Offset,
) -> KafkaResult<TopicPartitionList> {
    list(partitions.into_iter().map(|(topic, partition)| (&**topic, *partition, place)))
}

pub(super) fn list_of(marks: &Marks) -> KafkaResult<TopicPartitionList> {
    list(marks.iter().map(|((topic, partition), next)| (&**topic, *partition, Offset::Offset(*next))))
}

/// The partitions that have an offset.
pub(super) fn read(list: &TopicPartitionList) -> KafkaResult<Marks> {
    let elements = list.elements();
    elements.iter().try_for_each(|element| element.error())?;
    let known = elements.iter().filter_map(|element| match element.offset() {
        Offset::Offset(offset) => Some(((element.topic().to_owned(), element.partition()), offset)),
        _ => None,
    });
    Ok(known.collect())
}
