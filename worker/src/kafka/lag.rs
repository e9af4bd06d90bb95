//! How far a sink is behind the ends of its partitions.

use std::time::Duration;

use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, Consumer};

use super::client::Native;
use super::health::{Health, Unusable};
use super::marks::{self, Marks};
use super::{ConsumerSettings, Partition, Share, Subscription};

const TIMEOUT: Duration = Duration::from_secs(3);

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
    let look_up =
        |place| marks::look_up(&consumer, &partitions, place, TIMEOUT).map_err(|error| error.to_string());
    let ends = look_up(Offset::End)?;
    let skips_old_records = blueprint.config.get("auto.offset.reset") == Some("latest");
    let mut nexts = if skips_old_records { ends.clone() } else { look_up(Offset::Beginning)? };
    if !partitions.is_empty() {
        let asked = marks::list_at(&partitions, Offset::Invalid);
        let committed = asked.and_then(|asked| marks::read(&consumer.committed_offsets(asked, TIMEOUT)?));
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
