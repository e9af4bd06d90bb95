//! The series of Kafka Connect that Strimzi's dashboard and alerts query.
//!
//! Those queries add up the workers, so each connector and each task is reported by one worker only.

use mqferry_cluster::NOBODY;
use prometheus::Result;

use super::{Gauges, type_label};
use crate::{ConnectorSummary, Control, PLUGIN_VERSION, RunState, TaskSummary};

/// No task here is ever `destroyed`.
const TASK_COUNTS: [&str; 7] =
    ["total", "running", "paused", "failed", "unassigned", "restarting", "destroyed"];

/// What this worker reports of one connector.
struct Part {
    summary: ConnectorSummary,
    has_connector: bool,
    /// By task number.
    has_task: Vec<bool>,
}

impl Part {
    fn tasks(&self) -> impl Iterator<Item = (usize, &TaskSummary)> {
        self.summary.tasks.iter().enumerate().filter(|(number, _)| self.has_task[*number])
    }
}

impl Control {
    /// A connector goes with its first task. What has no worker goes to the member with the lowest id.
    fn parts(&self) -> Vec<Part> {
        let me = self.cluster.member();
        self.cluster.read(|state| {
            let lowest = state.workers().keys().next().copied();
            let parts = state.connectors().iter().map(|(name, connector)| {
                let members = || connector.tasks.iter().map(|task| task.member);
                let has_connector = members().find(|member| *member != NOBODY).or(lowest) == Some(me);
                let has_task = members().map(|member| member == me || (member == NOBODY && has_connector));
                let summary = ConnectorSummary::of(name, connector, state, me);
                Part { summary, has_connector, has_task: has_task.collect() }
            });
            parts.collect()
        })
    }

    pub(super) fn add_connect_series(&self, gauges: &mut Gauges) -> Result<()> {
        let parts = self.parts();
        let connectors = || parts.iter().filter(|part| part.has_connector).map(|part| &part.summary);
        let tasks = || parts.iter().flat_map(Part::tasks);
        for name in ["kafka_connect_worker_connector_count", "kafka_connect_coordinator_assigned_connectors"]
        {
            gauges.set(name, "Connectors that this worker reports.", connectors().count())?;
        }
        for name in ["kafka_connect_worker_task_count", "kafka_connect_coordinator_assigned_tasks"] {
            gauges.set(name, "Tasks on this worker.", tasks().count())?;
        }
        gauges.set(
            "kafka_connect_worker_rebalance_rebalancing",
            "1 while a task is on its way to this worker.",
            tasks().any(|(_, task)| task.state == RunState::Unassigned),
        )?;

        type Fact = fn(&ConnectorSummary) -> &str;
        let facts: [(&str, Fact); 4] = [
            ("status", |connector| connector.state.label()),
            ("connector_class", |connector| &connector.class),
            ("connector_type", |connector| type_label(connector.kind)),
            ("connector_version", |_| PLUGIN_VERSION),
        ];
        for (label, fact) in facts {
            let gauge = gauges.add(
                &format!("kafka_connect_connector_{label}"),
                "Always 1.",
                &["connector", label],
            )?;
            connectors().for_each(|it| gauge.with_label_values(&[&it.name, fact(it)]).set(1));
        }

        let statuses = gauges.add(
            "kafka_connect_connector_task_status",
            "Always 1.",
            &["connector", "task", "status"],
        )?;
        for part in &parts {
            for (number, task) in part.tasks() {
                statuses
                    .with_label_values(&[&part.summary.name, &number.to_string(), task.state.label()])
                    .set(1);
            }
        }
        for state in TASK_COUNTS {
            let name = format!("kafka_connect_worker_connector_{state}_task_count");
            let gauge = gauges.add(&name, "Such tasks of the connector on this worker.", &["connector"])?;
            for part in parts.iter().filter(|part| part.has_connector || part.has_task.contains(&true)) {
                let such = part.tasks().filter(|(_, task)| state == "total" || task.state.label() == state);
                gauge.with_label_values(&[&part.summary.name]).set(such.count() as i64);
            }
        }
        Ok(())
    }
}
