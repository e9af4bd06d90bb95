//! A connector's offsets. A source without a state queue has none, and those that someone sets are only kept.

use std::collections::BTreeMap;

use mqferry_cluster::Outcome;
use mqferry_proto::command::Change;
use mqferry_proto::{AlterOffsets, Connector};
use tokio::sync::Semaphore;
use tracing::info;

use crate::{
    Config, ConnectorInfo, ConnectorKind, Control, ControlError, OffsetError, OffsetRequest, Partition,
    Runner, SinkOffsets, SourceRequest, TargetState,
};

/// They are held by every worker, and written with every snapshot.
const MAX_SOURCE_OFFSET_BYTES: usize = 64 * 1024;

/// Each request to Kafka takes a client and several threads, for ten seconds if Kafka is down.
static KAFKA_REQUESTS: Semaphore = Semaphore::const_new(16);

/// The JSON of each offset, by the JSON of its partition.
pub type SourceOffsets = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Offsets {
    Source(SourceOffsets),
    Sink(SinkOffsets),
}

impl Control {
    pub async fn offsets(&self, name: &str) -> Result<Offsets, ControlError> {
        let connector = self.stored(name)?;
        Ok(match ConnectorInfo::of(name, &connector).kind {
            ConnectorKind::Source if self.stages(name) => {
                Offsets::Source(self.ask_source(name, "read", SourceRequest::Markers).await?)
            }
            ConnectorKind::Source => Offsets::Source(connector.source_offsets),
            ConnectorKind::Sink => Offsets::Sink(self.ask_kafka(name, "read", OffsetRequest::Read).await?),
        })
    }

    /// Fails unless the connector is stopped and all its tasks have ended.
    pub fn kind_if_stopped(&self, name: &str) -> Result<ConnectorKind, ControlError> {
        let connector = self.stored(name)?;
        if connector.target() != TargetState::Stopped || !connector.tasks.is_empty() {
            return Err(ControlError::NotStopped(name.to_owned()));
        }
        Ok(ConnectorInfo::of(name, &connector).kind)
    }

    pub fn has_state_queue(&self, name: &str) -> bool {
        let config = self.stored(name).map(|connector| ConnectorInfo::of(name, &connector).config);
        config.is_ok_and(|config| mqferry_worker::has_state_queue(&config))
    }

    /// `None` deletes the partition's offset.
    pub async fn alter_sink_offsets(
        &self,
        name: &str,
        changes: BTreeMap<Partition, Option<i64>>,
    ) -> Result<(), ControlError> {
        self.change_in_kafka(name, "alter", OffsetRequest::Alter(changes)).await?;
        info!(connector = %name, "Altered the offsets of connector {name}");
        Ok(())
    }

    /// `None` deletes the partition's offset.
    pub async fn alter_source_offsets(
        &self,
        name: &str,
        changes: BTreeMap<String, Option<String>>,
    ) -> Result<(), ControlError> {
        if self.stages(name) {
            let cause = "its queue is its position, and changing a marker would lose or repeat messages";
            return Err(failure("alter", name, OffsetError::BadRequest(cause.into())));
        }
        let offsets: SourceOffsets =
            changes.into_iter().map(|(partition, offset)| (partition, offset.unwrap_or_default())).collect();
        let mut after = self.stored(name)?.source_offsets;
        after.extend(offsets.clone());
        let kept = after.iter().filter(|(_, offset)| !offset.is_empty());
        if kept.map(|(partition, offset)| partition.len() + offset.len()).sum::<usize>()
            > MAX_SOURCE_OFFSET_BYTES
        {
            let cause = format!("a source's offsets may take no more than {MAX_SOURCE_OFFSET_BYTES} bytes");
            return Err(failure("alter", name, OffsetError::BadRequest(cause)));
        }
        self.change_in_state(AlterOffsets { name: name.to_owned(), reset: false, offsets }).await?;
        info!(connector = %name, "Altered the offsets of connector {name}. A source reads its queue, whatever they are");
        Ok(())
    }

    pub async fn reset_offsets(&self, name: &str) -> Result<(), ControlError> {
        match self.kind_if_stopped(name)? {
            ConnectorKind::Sink => self.change_in_kafka(name, "reset", OffsetRequest::Reset).await?,
            ConnectorKind::Source => {
                if self.stages(name) {
                    self.ask_source(name, "reset", SourceRequest::Reset).await?;
                }
                let offsets = SourceOffsets::new();
                self.change_in_state(AlterOffsets { name: name.to_owned(), reset: true, offsets }).await?;
            }
        }
        info!(connector = %name, "Reset the offsets of connector {name}");
        Ok(())
    }

    fn stored(&self, name: &str) -> Result<Connector, ControlError> {
        let connector = self.cluster.read(|state| state.connectors().get(name).cloned());
        connector.ok_or_else(|| ControlError::NoSuchConnector(name.to_owned()))
    }

    async fn change_in_state(&self, alter: AlterOffsets) -> Result<(), ControlError> {
        let name = alter.name.clone();
        match self.commit_to(&name, Change::AlterOffsets(alter)).await? {
            Outcome::NotStopped => Err(ControlError::NotStopped(name)),
            _ => Ok(()),
        }
    }

    /// Tasks never join their group, so Kafka would not refuse a change that they then overwrite.
    async fn change_in_kafka(
        &self,
        name: &str,
        action: &'static str,
        request: OffsetRequest,
    ) -> Result<(), ControlError> {
        self.kind_if_stopped(name)?;
        self.ask_kafka(name, action, request).await?;
        if let Err(ControlError::NotStopped(_)) = self.kind_if_stopped(name) {
            let cause = "it was resumed meanwhile, and may not have seen the change";
            return Err(failure(action, name, OffsetError::Failed(cause.into())));
        }
        Ok(())
    }

    async fn ask_kafka(
        &self,
        name: &str,
        action: &'static str,
        request: OffsetRequest,
    ) -> Result<SinkOffsets, ControlError> {
        let answer =
            self.ask_runner(name, move |runner, config| runner.sink_offsets(config, &request)).await?;
        answer.map_err(|cause| failure(action, name, cause))
    }

    async fn ask_source(
        &self,
        name: &str,
        action: &'static str,
        request: SourceRequest,
    ) -> Result<SourceOffsets, ControlError> {
        let answer =
            self.ask_runner(name, move |runner, config| runner.source_state(config, request)).await?;
        answer.map_err(|cause| failure(action, name, OffsetError::Failed(cause)))
    }

    pub(crate) async fn ask_runner<T: Send + 'static>(
        &self,
        name: &str,
        ask: impl FnOnce(&dyn Runner, &Config) -> T + Send + 'static,
    ) -> Result<T, ControlError> {
        let turn = KAFKA_REQUESTS.acquire().await;
        let (config, runner) = (ConnectorInfo::of(name, &self.stored(name)?).config, self.runner.clone());
        let answer = tokio::task::spawn_blocking(move || {
            let _until_kafka_has_answered = turn;
            ask(&*runner, &config)
        });
        answer.await.map_err(|_| ControlError::Bug)
    }
}

fn failure(action: &'static str, name: &str, cause: OffsetError) -> ControlError {
    ControlError::Offsets { action, name: name.to_owned(), cause }
}
