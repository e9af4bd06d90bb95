//! How far a sink is behind the ends of its partitions.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::time::Duration;

use rdkafka::bindings as sys;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use super::client::{Handle, Native};
use super::health::{Health, Unusable};
use super::{ConsumerSettings, Partition, Share, Subscription};

const TIMEOUT: Duration = Duration::from_secs(3);

pub(super) type Marks = BTreeMap<Partition, i64>;

/// Records still to be delivered, by partition.
pub(crate) struct Lag(Marks);

impl Lag {
    /// `None` unless each partition's end is known.
    pub(super) fn between(nexts: &Marks, ends: &Marks) -> Option<Self> {
        let lags = nexts.iter().map(|(at, next)| Some((at.clone(), (ends.get(at)? - next).max(0))));
        lags.collect::<Option<_>>().map(Self)
    }

    pub(super) fn total(&self) -> u64 {
        self.0.values().map(|lag| lag.unsigned_abs()).sum()
    }

    pub fn of(&self, share: Share) -> u64 {
        let own = self.0.iter().filter(|((topic, partition), _)| share.owns(topic, *partition));
        own.map(|(_, lag)| lag.unsigned_abs()).sum()
    }
}

/// By the group's offsets, with a consumer of its own that reads and commits nothing.
pub(crate) fn group_lag(
    settings: &ConsumerSettings,
    name: &str,
    topics: &Subscription,
) -> Result<Lag, String> {
    let mut blueprint = settings.blueprint(&format!("{name}-lag"));
    blueprint.config.set("allow.auto.create.topics", "false");
    let consumer: Native<BaseConsumer<Health>> = blueprint.create()?;
    let partitions = partitions_of(&consumer, topics)?;
    let look_up = |place| look_up(&consumer, &partitions, place, TIMEOUT).map_err(|error| error.to_string());
    let ends = look_up(Offset::End)?;
    let skips_old_records = blueprint.config.get("auto.offset.reset") == Some("latest");
    let mut nexts = if skips_old_records { ends.clone() } else { look_up(Offset::Beginning)? };
    if !partitions.is_empty() {
        let asked = list_at(&partitions, Offset::Invalid);
        let committed = asked.and_then(|asked| marks(&consumer.committed_offsets(asked, TIMEOUT)?));
        nexts.extend(committed.map_err(|error| error.to_string())?);
    }
    Lag::between(&nexts, &ends).ok_or_else(|| "a partition's end is not known".into())
}

fn partitions_of(consumer: &BaseConsumer<Health>, topics: &Subscription) -> Result<Vec<Partition>, String> {
    let (health, client) = (consumer.context(), consumer.client());
    let listing = match topics.is_pattern() {
        true => health.all_topics(client).map_err(|cause| cause.to_string())?,
        false => topics.names().iter().map(|name| (name.clone(), health.leaders(client, name))).collect(),
    };
    let mut partitions = Vec::new();
    for (name, leaders) in listing {
        match leaders {
            _ if topics.is_pattern() && !topics.covers(&name)? => {}
            Ok(leaders) => partitions.extend(leaders.into_iter().map(|(number, _)| (name.clone(), number))),
            Err(Unusable::Missing(_)) => {}
            Err(cause) => return Err(cause.to_string()),
        }
    }
    Ok(partitions)
}

/// Asks the brokers. For a consumer that reads only committed records, an open transaction is the end.
pub(super) fn look_up<'p>(
    consumer: &BaseConsumer<Health>,
    partitions: impl IntoIterator<Item = &'p Partition>,
    place: Offset,
    timeout: Duration,
) -> KafkaResult<Marks> {
    match list_at(partitions, place)? {
        asked if asked.count() == 0 => Ok(Marks::new()),
        asked => marks(&consumer.offsets_for_times(asked, timeout)?),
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

fn list_at<'p>(
    partitions: impl IntoIterator<Item = &'p Partition>,
    place: Offset,
) -> KafkaResult<TopicPartitionList> {
    list(partitions.into_iter().map(|(topic, partition)| (&**topic, *partition, place)))
}

pub(super) fn list_of(marks: &Marks) -> KafkaResult<TopicPartitionList> {
    list(marks.iter().map(|((topic, partition), next)| (&**topic, *partition, Offset::Offset(*next))))
}

/// The partitions that have an offset.
pub(super) fn marks(list: &TopicPartitionList) -> KafkaResult<Marks> {
    let elements = list.elements();
    elements.iter().try_for_each(|element| element.error())?;
    let known = elements.iter().filter_map(|element| match element.offset() {
        Offset::Offset(offset) => Some(((element.topic().to_owned(), element.partition()), offset)),
        _ => None,
    });
    Ok(known.collect())
}
