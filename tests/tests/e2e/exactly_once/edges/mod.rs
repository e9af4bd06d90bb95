//! What exactly-once does besides surviving crashes.

mod bad_messages;
mod draining;
mod limits;
mod positions;
mod queue_managers;
mod strangers;

use std::ops::Range;

use mqferry_sandbox::{Call, Hold, When};
use mqferry_tests::built;
use mqferry_tests::process::Process;
use mqferry_tests::route::numbers;
use mqferry_tests::topic::Record;
use mqferry_tests::wait::{self, PATIENCE};
use mqferry_tests::worker::Worker;
use serde_json::Value;

use super::{Exact, STATE, read_committed};

const PART: &[u8] = b"mqfP";

impl Exact {
    fn parts(&self) -> usize {
        self.state().iter().filter(|message| message.correl_id.starts_with(PART)).count()
    }

    /// Waits until Kafka has `count` records and nothing is staged, and then has just those.
    #[track_caller]
    fn assert_sent(&self, count: usize) {
        self.wait_for_texts(count);
        self.route.wait_until_empty();
        wait::until("no parts", || self.parts(), |parts| *parts == 0);
        assert_eq!(self.texts(), numbers(0..count));
    }

    /// Kills the worker once it has staged these messages as one batch, and before Kafka sees them.
    fn die_with_staged(&self, worker: &mut Worker, messages: Range<usize>) {
        self.die_at(worker, Hold::new(When::After, Call::Commit), messages);
    }

    fn die_at(&self, worker: &mut Worker, hold: Hold, messages: Range<usize>) {
        let held = self.route.sandbox.hold_call(hold.on(STATE).correlated(PART));
        self.route.alter("GET(DISABLED)");
        self.route.put(messages);
        self.route.alter("GET(ENABLED)");
        assert!(held.wait_until_reached(PATIENCE));
        worker.process.kill();
        held.release();
        wait::until_true("no connections", || self.route.sandbox.connection_count() == 0);
    }

    /// As compaction leaves it after someone has deleted them.
    fn delete_markers(&self) {
        let is_marker = |key: &Vec<u8>| String::from_utf8_lossy(key).contains("mqferry.task");
        let keys =
            read_committed(&self.offsets, 0).into_iter().filter_map(|record| record.key).filter(is_marker);
        self.offsets.write_records(keys.map(|key| Record { key: Some(key), ..Record::default() }));
    }
}

/// Runs `mqferry state`, and gives whether it succeeded and all that it printed.
fn state(worker: &Worker, connector: &Value, arguments: &str) -> (bool, String) {
    std::fs::write(worker.folder().join("connector.json"), connector.to_string()).unwrap();
    let mut command = built::mqferry();
    command.arg("state").args(arguments.split(' ')).args(["connector.json", "--worker", "worker.properties"]);
    let mut process = Process::spawn(command.current_dir(worker.folder()));
    (process.wait().success(), process.log())
}

#[track_caller]
fn assert_says((succeeded, output): (bool, String), should_succeed: bool, text: &str) {
    assert!(succeeded == should_succeed && output.contains(text), "{output}");
}

#[track_caller]
fn assert_fails(worker: &Worker, name: &str, text: &str) {
    let trace = worker.rest.wait_for_failure(name);
    assert!(trace.contains(text), "{trace}");
}

#[track_caller]
fn stop(worker: &Worker, name: &str) {
    worker.rest.send("PUT", &format!("/connectors/{name}/stop"), "").expect(204);
    let tasks = || worker.rest.get(&format!("/connectors/{name}/tasks"));
    wait::until("no tasks", tasks, |tasks| tasks.as_array().unwrap().is_empty());
}

#[track_caller]
fn resume(worker: &Worker, name: &str) {
    worker.rest.send("PUT", &format!("/connectors/{name}/resume"), "").expect(202);
}

#[track_caller]
fn patch(worker: &Worker, name: &str, changes: Value) {
    worker.rest.send("PATCH", &format!("/connectors/{name}/config"), changes).expect(200);
}
