//! The metrics that tasks keep. `docs/monitoring.md` lists them.
//!
//! A task adds to plain numbers once a batch, and series are made from those at each scrape.

mod figures;
mod histogram;
mod series;
mod tally;
mod task;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use figures::{Backlog, Cause};
use parking_lot::Mutex;
use prometheus::proto::MetricFamily;
pub(crate) use tally::Tally;
pub(crate) use task::{OpenConnection, TaskMetrics};

use crate::task::TaskId;

#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<TaskId, TaskMetrics>>);

impl Metrics {
    /// Counters go on from where the task's previous run left them.
    pub fn for_task(&self, id: &TaskId) -> TaskMetrics {
        self.0.lock().entry(id.clone()).or_default().clone()
    }

    pub fn forget(&self, id: &TaskId) {
        self.0.lock().remove(id);
    }

    /// This worker's tasks of one connector, by their numbers.
    pub fn of_connector(&self, name: &str) -> Vec<(u32, TaskMetrics)> {
        let id = |task| TaskId { connector: name.into(), task };
        self.0.lock().range(id(0)..=id(u32::MAX)).map(|(id, metrics)| (id.task, metrics.clone())).collect()
    }

    /// The connectors whose backlog is due to be looked up from outside their tasks, with their configs.
    pub fn unmeasured(&self, backlog: Backlog) -> BTreeMap<String, Arc<crate::Config>> {
        let tasks = self.0.lock();
        let due = tasks.iter().filter_map(|(id, task)| Some((task.config_if_due(backlog)?, &id.connector)));
        due.map(|(config, name)| (name.clone(), config)).collect()
    }

    pub fn families(&self) -> Vec<MetricFamily> {
        let tasks = self.0.lock().clone();
        series::families(&Vec::from_iter(tasks.into_iter().map(|(id, task)| (id, task.figures()))))
    }
}
