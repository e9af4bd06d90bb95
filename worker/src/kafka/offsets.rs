//! Reads and changes a sink's position, which is its consumer group's offsets.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::time::{Duration, Instant};

use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};

use super::ConsumerSettings;
use super::admin::Admin;
use super::group_admin::{self, Call, Entry};
use super::health::{Unusable, refusal};
use crate::config::topic_name;

/// For a whole request, which someone is waiting for.
const TIMEOUT: Duration = Duration::from_secs(10);

/// A topic, and a partition's number.
pub type Partition = (String, i32);
/// The next offset to read.
pub type SinkOffsets = Vec<(Partition, i64)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OffsetRequest {
    Read,
    /// `None` deletes the partition's offset.
    Alter(BTreeMap<Partition, Option<i64>>),
    Reset,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OffsetError {
    /// Nothing has changed, and the same request would fail again.
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    Failed(String),
}

/// Blocks for up to ten seconds. Only `Read` gives any offsets.
pub(crate) fn serve(
    settings: &ConsumerSettings,
    request: &OffsetRequest,
) -> Result<SinkOffsets, OffsetError> {
    let group = Group::connect(settings)?;
    match request {
        OffsetRequest::Read => {
            let mut entries = group.call(Call::ListOffsets)?;
            entries.sort();
            let known = entries.into_iter().filter(|(.., offset)| *offset >= 0);
            return Ok(known.map(|(topic, partition, offset)| ((topic, partition), offset)).collect());
        }
        OffsetRequest::Alter(changes) => group.alter(changes)?,
        OffsetRequest::Reset => drop(group.call(Call::DeleteGroup)?),
    }
    Ok(SinkOffsets::new())
}

struct Group {
    name: String,
    admin: Admin,
    deadline: Instant,
}

impl Group {
    fn connect(settings: &ConsumerSettings) -> Result<Self, OffsetError> {
        let mut blueprint = settings.admin().clone();
        // A mistyped topic must not come into being.
        blueprint.config.set("allow.auto.create.topics", "false");
        let admin = Admin::new(&blueprint).map_err(OffsetError::Failed)?;
        let group = Self { name: settings.group().into(), admin, deadline: Instant::now() + TIMEOUT };
        group.admin.0.inner().fetch_cluster_id(TIMEOUT).ok_or_else(|| group.unreachable())?;
        Ok(group)
    }

    fn alter(&self, changes: &BTreeMap<Partition, Option<i64>>) -> Result<(), OffsetError> {
        self.check_partitions(changes)?;
        let (mut altered, mut deleted) = (TopicPartitionList::new(), TopicPartitionList::new());
        for ((topic, partition), offset) in changes {
            match offset {
                Some(offset) => altered
                    .add_partition_offset(topic, *partition, Offset::Offset(*offset))
                    .map_err(|_| OffsetError::BadRequest(format!("the offset {offset} is negative")))?,
                None => drop(deleted.add_partition(topic, *partition)),
            }
        }
        if altered.count() > 0 {
            self.call(Call::AlterOffsets(&altered))?;
        }
        if deleted.count() > 0 {
            self.call(Call::DeleteOffsets(&deleted))?;
        }
        Ok(())
    }

    /// Kafka would apply the rest of a request in which one partition is unknown.
    fn check_partitions(&self, changes: &BTreeMap<Partition, Option<i64>>) -> Result<(), OffsetError> {
        let mut existing = BTreeSet::new();
        for topic in changes.keys().map(|(topic, _)| topic).collect::<BTreeSet<_>>() {
            topic_name(topic).map_err(OffsetError::BadRequest)?;
            let metadata = self.admin.0.inner().fetch_metadata(Some(topic), self.time_left());
            let metadata = metadata.map_err(|_| self.unreachable())?;
            for found in metadata.topics() {
                match found.error().map(Code::from) {
                    None | Some(Code::UnknownTopicOrPartition) => {}
                    Some(code) => {
                        return Err(OffsetError::Failed(Unusable::of_topic(topic, code).to_string()));
                    }
                }
                existing.extend(found.partitions().iter().map(|partition| (topic, partition.id())));
            }
        }
        match changes.keys().find(|(topic, partition)| !existing.contains(&(topic, *partition))) {
            Some((topic, partition)) => {
                Err(OffsetError::BadRequest(format!("Kafka has no partition {partition} of topic {topic}")))
            }
            None => Ok(()),
        }
    }

    fn call(&self, call: Call) -> Result<Vec<Entry>, OffsetError> {
        let group = &self.name;
        let name =
            CString::new(group.as_str()).map_err(|error| OffsetError::BadRequest(error.to_string()))?;
        match group_admin::call(self.admin.0.inner().native_client(), &name, call, self.time_left()) {
            Ok(entries) => Ok(entries),
            Err(Code::GroupIdNotFound) if !matches!(call, Call::AlterOffsets(_)) => Ok(Vec::new()),
            Err(
                Code::UnknownMemberId
                | Code::IllegalGeneration
                | Code::RebalanceInProgress
                | Code::NonEmptyGroup
                | Code::GroupSubscribedToTopic,
            ) => Err(OffsetError::Failed(format!(
                "consumer group {group} has members: is Kafka Connect still running this sink?"
            ))),
            Err(code @ Code::GroupAuthorizationFailed)
                if matches!(call, Call::DeleteGroup | Call::DeleteOffsets(_)) =>
            {
                Err(OffsetError::Failed(format!(
                    "{code}. The Kafka user needs an ACL that allows Delete on group {group}"
                )))
            }
            Err(code) => Err(OffsetError::Failed(format!(
                "consumer group {group} is not available: {}",
                refusal(code, "Read")
            ))),
        }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn unreachable(&self) -> OffsetError {
        OffsetError::Failed(self.admin.silence("no Kafka broker answers"))
    }
}
