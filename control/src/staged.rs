//! Stopping and deleting. A source with a state queue must leave nothing staged behind, or say so.

use std::time::Duration;

use mqferry_proto::DeleteConnector;
use mqferry_proto::command::Change;
use tracing::{info, warn};

use crate::{Config, ConnectorKind, Control, ControlError, SourceRequest, TargetState};

/// A task that has not ended by then has its token taken from it.
const TASK_PATIENCE: Duration = Duration::from_secs(8);

impl Control {
    pub async fn stop(&self, name: &str) -> Result<(), ControlError> {
        self.set_target(name, TargetState::Stopped).await?;
        if !self.stages(name) {
            return Ok(());
        }
        let has_ended = self.cluster.applied().until(|| self.info(name).is_none_or(|info| info.tasks == 0));
        tokio::time::timeout(TASK_PATIENCE, has_ended).await.ok();
        let outcome =
            self.ask_runner(name, |runner, config| runner.source_state(config, SourceRequest::Drain));
        let Err(cause) = outcome.await? else { return Ok(()) };
        let error = ControlError::NotDrained { name: name.to_owned(), cause };
        warn!(connector = %name, "{error}");
        Err(error)
    }

    /// With `force`, whatever is staged stays on the state queue.
    pub async fn delete(&self, name: &str, force: bool) -> Result<(), ControlError> {
        match self.stages(name) {
            true if force => {
                warn!(connector = %name, "Connector {name} may leave messages staged. `mqferry state drain` sends them")
            }
            true => self.stop(name).await?,
            false => {}
        }
        self.commit_to(name, Change::DeleteConnector(DeleteConnector { name: name.to_owned() })).await?;
        info!(connector = %name, "Deleted connector {name}");
        Ok(())
    }

    /// Stops a source whose new config would not know of what it has staged, and gives the target that it had.
    pub(crate) async fn drain_before(
        &self,
        name: &str,
        new: &Config,
    ) -> Result<Option<TargetState>, ControlError> {
        if !self.stages(name)
            || !self.info(name).is_some_and(|old| mqferry_worker::forgets_state(&old.config, new))
        {
            return Ok(None);
        }
        let target = self.target(name);
        self.stop(name).await.map(|()| target)
    }

    /// Whether it is a source with a state queue.
    pub(crate) fn stages(&self, name: &str) -> bool {
        self.info(name).is_some_and(|info| {
            info.kind == ConnectorKind::Source && mqferry_worker::has_state_queue(&info.config)
        })
    }
}
