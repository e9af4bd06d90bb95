//! The route that shows whether messages are moving, on every worker.

use axum::Json;
use axum::extract::State;
use mqferry_client as rest;
use mqferry_control::{Control, TaskActivity, Trouble, TroubleKind, WorkerAnswer};

use crate::shapes;

pub(crate) async fn gather(State(control): State<Control>) -> Json<rest::Activity> {
    let activity = control.activity().await;
    Json(rest::Activity {
        workers: activity.workers.into_iter().map(worker).collect(),
        tasks: activity.tasks.into_iter().map(task).collect(),
    })
}

fn worker(WorkerAnswer { worker_id, time_ms }: WorkerAnswer) -> rest::WorkerAnswer {
    rest::WorkerAnswer { worker_id, time_ms: time_ms.as_ref().ok().copied(), error: time_ms.err() }
}

fn task(TaskActivity { id, state, worker_id, figures, troubles }: TaskActivity) -> rest::TaskActivity {
    rest::TaskActivity {
        connector: id.connector,
        task: id.task,
        state: shapes::state(state),
        worker_id,
        messages: figures.messages,
        bytes: figures.bytes,
        dead_letters: figures.dead_letters,
        queue_depth: figures.queue_depth,
        consumer_lag: figures.consumer_lag,
        last_success_ms: figures.last_success_ms,
        waiting_for: figures.waiting_for,
        troubles: troubles.into_iter().map(trouble).collect(),
    }
}

fn trouble(Trouble { kind, error, cure }: Trouble) -> rest::Trouble {
    let kind = match kind {
        TroubleKind::Failed => "failed",
        TroubleKind::Waiting => "waiting",
        TroubleKind::Warning => "warning",
    };
    rest::Trouble { kind: kind.into(), error, cure }
}
