//! Brings a connector in line with its resource.

use mqferry_control::{Control, ControlError, RestartOptions, TargetState, TaskId};

use crate::resource::{MARK, Restart, Wanted};

pub fn mark_of(control: &Control, name: &str) -> Option<String> {
    control.info(name)?.config.remove(MARK)
}

/// A stop is repeated unless `is_settled`, because the last one may have left messages staged.
pub async fn apply(control: &Control, name: &str, wanted: &Wanted, is_settled: bool) -> Result<(), String> {
    let Some(existing) = control.info(name) else {
        let (config, target) = (wanted.config.clone()?, wanted.target.unwrap_or(TargetState::Stopped));
        return control.create(name, config, target).await.map(drop).map_err(text);
    };
    // A config that is to be paused never runs, and nor does one that is replaced as it is resumed.
    let mut steered = Ok(());
    match wanted.target {
        Some(TargetState::Stopped) if !is_settled => steered = control.stop(name).await,
        Some(target) if target != TargetState::Running => steered = steer(control, name, target).await,
        _ => {}
    }
    let config = wanted.config.clone()?;
    if config != existing.config {
        control.put_config(name, config).await.map_err(text)?;
    }
    if wanted.target == Some(TargetState::Running) {
        steered = steer(control, name, TargetState::Running).await;
    }
    steered.map_err(text)
}

pub async fn steer(control: &Control, name: &str, target: TargetState) -> Result<(), ControlError> {
    match target {
        _ if control.target(name) == Some(target) => Ok(()),
        TargetState::Stopped => control.stop(name).await,
        _ => control.set_target(name, target).await,
    }
}

/// Why the restart cannot be done now.
pub fn obstacle(control: &Control, name: &str, restart: Restart) -> Option<String> {
    match (control.info(name), restart) {
        (None, _) => Some("the connector does not exist".into()),
        (Some(info), Restart::Task(task)) if task >= info.tasks => Some(format!("there is no task {task}")),
        _ => None,
    }
}

pub async fn restart(control: &Control, name: &str, restart: Restart) -> Result<(), ControlError> {
    let options = RestartOptions { include_tasks: true, only_failed: restart == Restart::Failed };
    match restart {
        Restart::Task(task) => control.restart_task(TaskId { connector: name.into(), task }).await,
        Restart::All | Restart::Failed => control.restart(name, options).await.map(drop),
    }
}

fn text(error: ControlError) -> String {
    error.to_string()
}
