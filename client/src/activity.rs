//! The body of `GET /cluster/activity`.

use serde::{Deserialize, Serialize};

use crate::State;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub workers: Vec<WorkerAnswer>,
    pub tasks: Vec<TaskActivity>,
}

/// It has either a time or an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerAnswer {
    pub worker_id: String,
    /// When it read its figures: milliseconds since 1970, by its own clock.
    pub time_ms: Option<u64>,
    pub error: Option<String>,
}

/// A figure is null while it is unknown. Counts start afresh on another worker, or in a new process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskActivity {
    pub connector: String,
    pub task: u32,
    pub state: State,
    pub worker_id: String,
    pub messages: Option<u64>,
    pub bytes: Option<u64>,
    pub dead_letters: Option<u64>,
    pub queue_depth: Option<u64>,
    pub consumer_lag: Option<u64>,
    pub last_success_ms: Option<u64>,
    /// `mq`, `kafka` or `descriptors`.
    pub waiting_for: Option<String>,
    pub troubles: Vec<Trouble>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trouble {
    /// `failed`, `waiting` or `warning`.
    pub kind: String,
    pub error: String,
    pub cure: Option<String>,
}
