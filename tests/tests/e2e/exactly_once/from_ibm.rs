//! Taking over from what IBM's connectors left in `ibm/states.txt`, and going back to them.

mod sink;
mod source;

use mqferry_sandbox::TestMessage;
use mqferry_tests::built;
use mqferry_tests::ibm::{message, states};
use mqferry_tests::process::Process;
use mqferry_tests::route::QUEUE;
use mqferry_tests::worker::Worker;
use serde_json::Value;

use super::{Exact, STATE};

/// The `group.id` of the Kafka Connect that has died, and of the worker that replaces it.
const GROUP: &str = "payments";

/// One of IBM's connectors, as it died. A test may change its state before it plants it.
struct Dead {
    exact: Exact,
    connector: Value,
    recorded: Value,
}

impl Dead {
    /// `case` named the recorded connector and its topic, and `name` takes its place.
    fn new(exact: Exact, connector: Value, case: &str, name: &str) -> Self {
        let recorded = states::load()[case].to_string().replace(case, name).parse().unwrap();
        Self { exact, connector, recorded }
    }

    fn name(&self) -> &str {
        self.connector["name"].as_str().unwrap()
    }

    fn state(&self) -> Value {
        self.recorded["state"][0]["body"].as_str().unwrap().parse().unwrap()
    }

    fn change_state(&mut self, change: impl FnOnce(&mut Value)) {
        let mut state = self.state();
        change(&mut state);
        self.recorded["state"][0]["body"] = state.to_string().into();
    }

    fn plant_state(&self) {
        for state in self.recorded["state"].as_array().unwrap() {
            let state = TestMessage { msg_id: [0; 24], ..message::build(state) };
            self.exact.route.sandbox.put(STATE, state).unwrap();
        }
    }

    /// A worker that has been given the connector.
    fn successor(&self) -> Worker {
        let settings = format!("{}group.id={GROUP}", self.exact.settings());
        let worker = Worker::start_with(&self.exact.offsets.broker, &settings);
        worker.rest.create(&self.connector);
        worker
    }

    /// A get that is backed out only raises the count.
    fn messages(&self, queue: &str) -> Vec<TestMessage> {
        let messages = self.exact.route.sandbox.messages(queue).unwrap().into_iter();
        messages.map(|message| TestMessage { backout_count: 0, ..message }).collect()
    }

    #[track_caller]
    fn assert_running(&self, worker: &Worker) {
        let status = worker.rest.get(&format!("/connectors/{}/status", self.name()));
        assert!(status["tasks"].as_array().unwrap().iter().all(|task| task["state"] != "FAILED"), "{status}");
    }

    #[track_caller]
    fn assert_replaced(&self) {
        let state = self.exact.state();
        assert!(!state.is_empty() && state.iter().all(|own| own.correl_id.starts_with(b"mqf")), "{state:?}");
    }

    /// Returns the task's trace.
    #[track_caller]
    fn assert_fails_and_touches_nothing(&self) -> String {
        let everything = || (self.messages(STATE), self.messages(QUEUE), self.exact.texts());
        let before = everything();
        let trace = self.successor().rest.wait_for_failure(self.name());
        assert_eq!(everything(), before);
        trace
    }

    fn drain_to_ibm(&self, worker: &Worker) {
        std::fs::write(worker.folder().join("orders.json"), self.connector.to_string()).unwrap();
        let mut command = built::mqferry();
        command.args(["state", "drain", "orders.json", "--worker", "worker.properties", "--to", "ibm"]);
        let mut drain = Process::spawn(command.current_dir(worker.folder()));
        assert!(drain.wait().success());
    }
}
