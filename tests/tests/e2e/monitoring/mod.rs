//! Metrics, probes and the log. `scripts/check-alerts` has a real Prometheus read the same series.

mod backlog;
mod figures;
mod process;

use mqferry_tests::wait;
use mqferry_tests::worker::Worker;

const OUTPUT: &str = "DEV.QUEUE.2";
const DEPTH: &str = "queue_depth";
const LAG: &str = "consumer_lag";

/// One connector's `mqferry_task_*` series.
struct Series<'a>(&'a Worker, String);

impl<'a> Series<'a> {
    fn of_new(worker: &'a Worker, connector: &serde_json::Value) -> Self {
        Self(worker, worker.rest.create(connector))
    }

    fn read(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        self.0.rest.metric(&format!("mqferry_task_{name}"), &[&[("connector", &*self.1)], labels].concat())
    }

    #[track_caller]
    fn reaches(&self, name: &str, labels: &[(&str, &str)], value: u32) {
        let what = format!("{name} {labels:?} of {} to be {value}", self.1);
        wait::until(&what, || self.read(name, labels), |seen| *seen == Some(value.into()));
    }
}
