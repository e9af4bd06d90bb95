//! Converts between `control`'s types and Kafka Connect's.

use mqferry_client as rest;
use mqferry_control::{
    Config, ConfigPatch, ConnectorInfo, ConnectorKind, ConnectorSummary, ControlError, PLUGIN_VERSION,
    RunState, TargetState,
};

pub(crate) fn patch(body: rest::ConfigBody) -> ConfigPatch {
    body.into_iter().map(|(key, value)| (key, value.map(|value| value.0))).collect()
}

pub(crate) fn config(body: rest::ConfigBody) -> Result<Config, ControlError> {
    let (mut config, mut faults) = (Config::new(), Vec::new());
    for (key, value) in body {
        match value {
            Some(value) => drop(config.insert(key, value.0)),
            None => faults
                .push(format!("Null value can not be supplied as the configuration value of \"{key}\".")),
        }
    }
    if faults.is_empty() { Ok(config) } else { Err(ControlError::InvalidConfig(faults)) }
}

pub fn target(initial: Option<rest::InitialState>) -> TargetState {
    match initial {
        None | Some(rest::InitialState::Running) => TargetState::Running,
        Some(rest::InitialState::Paused) => TargetState::Paused,
        Some(rest::InitialState::Stopped) => TargetState::Stopped,
    }
}

pub(crate) fn info(ConnectorInfo { name, kind, config, tasks }: ConnectorInfo) -> rest::ConnectorInfo {
    let tasks = (0..tasks).map(|task| rest::TaskId { connector: name.clone(), task }).collect();
    rest::ConnectorInfo { name, config, tasks, kind: connector_type(kind) }
}

pub fn status(summary: ConnectorSummary) -> rest::ConnectorStatus {
    let tasks = (0..).zip(summary.tasks).map(|(id, task)| rest::TaskStatus {
        id,
        state: state(task.state),
        worker_id: task.worker_id,
        trace: task.trace,
        version: Some(PLUGIN_VERSION.to_owned()),
        restart_count: task.restarts,
        last_error: task.last_error,
    });
    rest::ConnectorStatus {
        name: summary.name,
        connector: rest::ConnectorState {
            state: state(summary.state),
            worker_id: summary.worker_id,
            version: Some(PLUGIN_VERSION.to_owned()),
        },
        tasks: tasks.collect(),
        kind: connector_type(summary.kind),
    }
}

fn connector_type(kind: ConnectorKind) -> rest::ConnectorType {
    match kind {
        ConnectorKind::Source => rest::ConnectorType::Source,
        ConnectorKind::Sink => rest::ConnectorType::Sink,
    }
}

pub(crate) fn state(state: RunState) -> rest::State {
    match state {
        RunState::Unassigned => rest::State::Unassigned,
        RunState::Restarting => rest::State::Restarting,
        RunState::Running => rest::State::Running,
        RunState::Paused => rest::State::Paused,
        RunState::Stopped => rest::State::Stopped,
        RunState::Failed => rest::State::Failed,
    }
}
