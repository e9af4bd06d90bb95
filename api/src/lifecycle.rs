//! Routes that show and steer what is running.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use mqferry_client::{ConnectorStatus, TaskStatus};
use mqferry_control::{Control, RestartOptions, TargetState, TaskId};

use crate::error::{ApiError, ApiResult};
use crate::extract::{InPath, Options};
use crate::shapes;

pub(crate) async fn status(
    State(control): State<Control>,
    InPath(name): InPath<String>,
) -> ApiResult<Json<ConnectorStatus>> {
    let status = control.status(&name).map(shapes::status);
    status.map(Json).ok_or_else(|| ApiError::not_found(format!("No status found for connector {name}")))
}

pub(crate) async fn task_status(
    State(control): State<Control>,
    InPath((name, task)): InPath<(String, i32)>,
) -> ApiResult<Json<TaskStatus>> {
    let status = control
        .status(&name)
        .and_then(|summary| shapes::status(summary).tasks.into_iter().nth(task.try_into().ok()?));
    status.map(Json).ok_or_else(|| ApiError::not_found(format!("No status found for task {name}-{task}")))
}

pub(crate) async fn pause(
    State(control): State<Control>,
    InPath(name): InPath<String>,
) -> ApiResult<StatusCode> {
    set_target(&control, &name, TargetState::Paused).await.and(Ok(StatusCode::ACCEPTED))
}

pub(crate) async fn resume(
    State(control): State<Control>,
    InPath(name): InPath<String>,
) -> ApiResult<StatusCode> {
    set_target(&control, &name, TargetState::Running).await.and(Ok(StatusCode::ACCEPTED))
}

pub(crate) async fn stop(
    State(control): State<Control>,
    InPath(name): InPath<String>,
) -> ApiResult<StatusCode> {
    control
        .stop(&name)
        .await
        .map_err(ApiError::missing_as("Unknown connector"))
        .and(Ok(StatusCode::NO_CONTENT))
}

async fn set_target(control: &Control, name: &str, target: TargetState) -> ApiResult<()> {
    control.set_target(name, target).await.map_err(ApiError::missing_as("Unknown connector"))
}

pub(crate) async fn restart(
    State(control): State<Control>,
    InPath(name): InPath<String>,
    query: Options,
) -> ApiResult<Response> {
    let options =
        RestartOptions { include_tasks: query.flag("includeTasks"), only_failed: query.flag("onlyFailed") };
    let status = control.restart(&name, options).await.map_err(ApiError::missing_as("Unknown connector:"))?;
    Ok(if options.include_tasks || options.only_failed {
        (StatusCode::ACCEPTED, Json(shapes::status(status))).into_response()
    } else {
        StatusCode::NO_CONTENT.into_response()
    })
}

pub(crate) async fn restart_task(
    State(control): State<Control>,
    InPath((connector, task)): InPath<(String, i32)>,
) -> ApiResult<StatusCode> {
    let Ok(task) = u32::try_from(task) else {
        return Err(ApiError::not_found(match control.info(&connector) {
            Some(_) => format!("Unknown task: {connector}-{task}"),
            None => format!("Unknown connector: {connector}"),
        }));
    };
    control
        .restart_task(TaskId { connector, task })
        .await
        .map_err(ApiError::missing_as("Unknown connector:"))?;
    Ok(StatusCode::NO_CONTENT)
}
