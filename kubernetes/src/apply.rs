//! Brings a connector in line with its resource.

use mqferry_control::{Control, ControlError, RestartOptions, TargetState, TaskId};

use crate::resource::{MARK, Restart, Wanted};

/// A copy of a connector's config under another name has none.
pub fn mark_of(control: &Control, name: &str) -> Option<String> {
    Some(control.info(name)?.config.get(MARK)?.strip_suffix(&format!("/{name}"))?.into())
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
    let with_stop = |cause: String| match &steered {
        Err(error) => format!("{cause}\n{error}"),
        Ok(()) => cause,
    };
    let config = wanted.config.clone().map_err(with_stop)?;
    if config != existing.config {
        // Unlike a put, this never creates a running connector in place of one that was deleted meanwhile.
        let removed = existing.config.into_keys().map(|key| (key, None));
        let patch = removed.chain(config.into_iter().map(|(key, value)| (key, Some(value)))).collect();
        control.patch_config(name, &patch).await.map_err(text).map_err(with_stop)?;
    }
    if wanted.target == Some(TargetState::Running) {
        steered = steer(control, name, TargetState::Running).await;
    }
    steered.map_err(text)
}

async fn steer(control: &Control, name: &str, target: TargetState) -> Result<(), ControlError> {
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
