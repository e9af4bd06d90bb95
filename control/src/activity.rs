//! Whether messages are moving, in the whole cluster: each worker's metrics beside the replicated status.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mqferry_cluster::{MemberId, State};
use mqferry_proto::{Activity, TaskFigures};
use prometheus::Registry;
use prometheus::proto::{Metric, MetricType};

use crate::trouble::{Trouble, troubles};
use crate::{Control, RunState, TaskId};

/// A worker that has frozen must not hold up the view of the others.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct ClusterActivity {
    pub workers: Vec<WorkerAnswer>,
    pub tasks: Vec<TaskActivity>,
}

#[derive(Clone, Debug)]
pub struct WorkerAnswer {
    pub worker_id: String,
    /// When it read its figures, by its own clock, or why it gave none.
    pub time_ms: Result<u64, String>,
}

#[derive(Clone, Debug)]
pub struct TaskActivity {
    pub id: TaskId,
    pub state: RunState,
    pub worker_id: String,
    pub figures: TaskFigures,
    pub troubles: Vec<Trouble>,
}

impl Control {
    /// Lets every worker read this one's figures.
    pub fn share_activity(&self, registry: Registry) {
        self.cluster.share_activity(Arc::new(move || read(&registry)));
    }

    /// Works without a quorum too, from the status that this worker last heard.
    pub async fn activity(&self) -> ClusterActivity {
        let caught_up = tokio::time::timeout(PATIENCE, self.cluster.catch_up());
        let (_, answers) = tokio::join!(caught_up, self.cluster.gather_activity(PATIENCE));
        self.cluster.read(|state| combine(state, answers))
    }
}

fn combine(state: &State, answers: Vec<(MemberId, Result<Activity, String>)>) -> ClusterActivity {
    let worker_id = |member| state.worker_id(member).unwrap_or_default().to_owned();
    let (mut workers, mut reported) = (Vec::new(), BTreeMap::new());
    for (member, answer) in answers {
        let time_ms = answer.map(|Activity { time_ms, tasks }| {
            reported.extend(tasks.into_iter().map(|one| ((member, one.connector.clone(), one.task), one)));
            time_ms
        });
        // One that has left meanwhile has neither a name nor tasks.
        workers.extend(state.worker_id(member).map(|id| WorkerAnswer { worker_id: id.into(), time_ms }));
    }
    workers.sort_by(|one, other| one.worker_id.cmp(&other.worker_id));
    let mut tasks = Vec::new();
    for (name, connector) in state.connectors() {
        tasks.extend((0..).zip(&connector.tasks).map(|(number, task)| TaskActivity {
            id: TaskId { connector: name.clone(), task: number },
            state: task.state().into(),
            worker_id: worker_id(task.member),
            // Only the owner's count: a worker that is giving the task up may still have its series.
            figures: reported.remove(&(task.member, name.clone(), number)).unwrap_or_default(),
            troubles: troubles(task.state().into(), &task.trace),
        }));
    }
    ClusterActivity { workers, tasks }
}

fn read(registry: &Registry) -> Activity {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let mut tasks = BTreeMap::new();
    for family in registry.gather() {
        let note: fn(&mut TaskFigures, f64, &Metric) = match family.name() {
            "mqferry_task_messages_total" => |task, value, _| task.messages = whole(value),
            "mqferry_task_bytes_total" => |task, value, _| task.bytes = whole(value),
            "mqferry_task_dead_letters_total" => |task, value, _| task.dead_letters = whole(value),
            "mqferry_task_queue_depth" => |task, value, _| task.queue_depth = whole(value),
            "mqferry_task_consumer_lag" => |task, value, _| task.consumer_lag = whole(value),
            "mqferry_task_last_success_timestamp_seconds" => {
                |task, value, _| task.last_success_ms = whole(value * 1000.0)
            }
            "mqferry_task_waiting" => |task, value, series| {
                if value > 0.0 {
                    task.waiting_for = label(series, "peer").map(Into::into);
                }
            },
            _ => continue,
        };
        for series in family.get_metric() {
            let number = label(series, "task").and_then(|number| number.parse::<u32>().ok());
            let (Some(connector), Some(task)) = (label(series, "connector"), number) else { continue };
            let value = match family.get_field_type() {
                MetricType::COUNTER => series.get_counter().get_value(),
                _ => series.get_gauge().get_value(),
            };
            let blank = || TaskFigures { connector: connector.into(), task, ..TaskFigures::default() };
            note(tasks.entry((connector.to_owned(), task)).or_insert_with(blank), value, series);
        }
    }
    Activity { time_ms: now.as_millis() as u64, tasks: tasks.into_values().collect() }
}

fn label<'a>(series: &'a Metric, name: &str) -> Option<&'a str> {
    series.get_label().iter().find(|label| label.name() == name).map(|label| label.value())
}

fn whole(value: f64) -> Option<u64> {
    (value >= 0.0).then_some(value as u64)
}

#[cfg(test)]
mod tests {
    use prometheus::{GaugeVec, IntCounterVec, Opts};

    use super::*;

    #[test]
    fn figures_are_read_by_name_and_one_without_a_series_is_unknown() {
        let registry = Registry::new();
        let gauge = |name: &str, labels: &[&str]| {
            let gauge = GaugeVec::new(Opts::new(name, "help"), labels).unwrap();
            registry.register(Box::new(gauge.clone())).unwrap();
            gauge
        };
        let labels = ["connector", "task"];
        for (name, count) in [("messages", 7), ("bytes", 700), ("dead_letters", 2), ("filtered", 99)] {
            let options = Opts::new(format!("mqferry_task_{name}_total"), "help");
            let counter = IntCounterVec::new(options, &labels).unwrap();
            counter.with_label_values(&["in", "1"]).inc_by(count);
            registry.register(Box::new(counter)).unwrap();
        }
        gauge("mqferry_task_queue_depth", &labels).with_label_values(&["in", "1"]).set(40.0);
        gauge("mqferry_task_consumer_lag", &labels).with_label_values(&["out", "0"]).set(0.0);
        let last_success = gauge("mqferry_task_last_success_timestamp_seconds", &labels);
        last_success.with_label_values(&["in", "1"]).set(1_700_000_000.5);
        let waiting = gauge("mqferry_task_waiting", &["connector", "task", "peer"]);
        for (series, value) in [(["out", "0", "kafka"], 1), (["out", "0", "mq"], 0), (["in", "1", "mq"], 0)] {
            waiting.with_label_values(&series).set(value.into());
        }

        let source = TaskFigures {
            connector: "in".into(),
            task: 1,
            messages: Some(7),
            bytes: Some(700),
            dead_letters: Some(2),
            queue_depth: Some(40),
            last_success_ms: Some(1_700_000_000_500),
            ..TaskFigures::default()
        };
        let sink = TaskFigures {
            connector: "out".into(),
            consumer_lag: Some(0),
            waiting_for: Some("kafka".into()),
            ..TaskFigures::default()
        };
        assert_eq!(read(&registry).tasks, [source, sink]);
    }
}
