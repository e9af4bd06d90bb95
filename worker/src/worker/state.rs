//! Requests about a connector's position, from outside any task. Each blocks while MQ and Kafka answer, or fail to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Worker;
use crate::config::{Config, Validated};
use crate::exactly_once::Role;
use crate::exactly_once::operator::{Drain, Operator};
use crate::kafka::{OffsetError, OffsetRequest, SinkOffsets, offsets};
use crate::metrics::TaskMetrics;
use crate::spec::Spec;
use crate::task::{Context, Monitor, TaskId};

impl Worker {
    pub fn sink_offsets(&self, config: &Config, request: &OffsetRequest) -> Result<SinkOffsets, OffsetError> {
        let Validated { spec, secrets, .. } =
            self.validate(config).map_err(|invalid| OffsetError::Failed(invalid.to_string()))?;
        let secrets = secrets.put_in_use();
        let Spec::Sink(sink) = spec else {
            return Err(OffsetError::BadRequest("a source has no consumer group".into()));
        };
        let outcome = match sink.exactly_once {
            Some(_) => {
                self.operate(config, |it| Ok(it.sink_offsets(&sink, request))).map_err(OffsetError::Failed)?
            }
            None => offsets::serve(&sink.consumer, request),
        };
        let mut offsets = outcome.map_err(|error| match error {
            OffsetError::Failed(cause) => OffsetError::Failed(secrets.hide(&cause)),
            // It quotes only the request.
            refusal => refusal,
        })?;
        offsets.iter_mut().for_each(|((topic, _), _)| *topic = secrets.hide_in_topic(topic));
        Ok(offsets)
    }

    /// Of a source with a state queue: the JSON of each marker, by the JSON of its source partition.
    pub fn source_markers(&self, config: &Config) -> Result<BTreeMap<String, String>, String> {
        self.operate(config, |operator| operator.source_offsets())
    }

    /// In lines, for a person.
    pub fn show_state(&self, config: &Config) -> Result<Vec<String>, String> {
        self.operate(config, |operator| operator.show())
    }

    /// Says what it did.
    pub fn drain(&self, config: &Config, drain: Drain) -> Result<String, String> {
        self.operate(config, |operator| operator.drain(drain))
    }

    /// Gives how many records a source's tasks had left staged.
    pub fn drain_after_stop(&self, config: &Config) -> Result<usize, String> {
        self.operate(config, |operator| operator.drain_after_stop())
    }

    fn operate<T>(
        &self,
        config: &Config,
        work: impl FnOnce(&mut Operator) -> Result<T, String>,
    ) -> Result<T, String> {
        let Validated { spec, secrets, .. } = self.validate(config).map_err(|invalid| invalid.to_string())?;
        let settings = spec.exactly_once().ok_or("it has no state queue, and delivers at least once")?;
        let id = TaskId { connector: config.get("name").cloned().unwrap_or_default(), task: 0 };
        // No series may appear for a task that does not exist.
        let metrics = TaskMetrics::default();
        let span = tracing::error_span!("state", connector = %id.connector);
        let monitor = Arc::new(Monitor::new(Box::new(drop), metrics, span.clone()));
        monitor.keep_secret(secrets);
        let (context, mqi) = (Context::new(id, monitor, None, Arc::new(|| true)), (self.0.mqi)()?);
        let role = match &spec {
            Spec::Source(source) => Role::Source(source),
            Spec::Sink(sink) => Role::Sink(sink),
        };
        let _in_span = span.enter();
        self.with_link(&mqi, (config, &spec), None, &context, |link| {
            work(&mut Operator::new(link, role, settings))
        })
    }
}
