//! Kafka Connect, a worker, and the command between them.

use std::process::Command;

use mqferry_tests::built;
use mqferry_tests::connect::Connect;
use mqferry_tests::process::Process;
use mqferry_tests::rest::Rest;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

use crate::lane::Lane;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Connect,
    Ferry,
}

pub struct Rig {
    pub connect: Connect,
    pub worker: Worker,
}

impl Rig {
    /// `to` is where the connectors are to go.
    pub fn command(&self, to: Side, options: &[&str]) -> Command {
        let mut command = built::mqferry();
        command.args(["migrate", "--from", &self.connect.rest.url, "--to", &self.worker.rest.url]);
        command.arg("--from-worker").arg(self.connect.settings_file());
        command.args(["--worker", "worker.properties", "--settle", "4"]).args(options);
        command.args((to == Side::Connect).then_some("--back")).current_dir(self.worker.folder());
        command
    }

    /// Gives one field of the report on each connector.
    #[track_caller]
    pub fn migrate(&self, to: Side, options: &[&str], code: i32, field: &str) -> Vec<String> {
        let output = self.command(to, options).arg("--json").output().expect("the command runs");
        let [printed, complaints] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!(output.status.code(), Some(code), "{options:?}\n{printed}\n{complaints}");
        let report: Value = serde_json::from_str(&printed).expect("a report");
        let entries = report["connectors"].as_array().expect("a list").iter();
        entries.map(|entry| entry[field].as_str().unwrap_or("none").into()).collect()
    }

    pub fn kill_at(&self, to: Side, lane: &Lane, step: &str) {
        let mut process = Process::spawn(&mut self.command(to, &["--apply", "--only", lane.name]));
        process.wait_for_log(&format!("{}: {step}", lane.name));
        // So that the kill comes before the step's first request, during it or after it.
        std::thread::sleep(std::time::Duration::from_millis(fastrand::u64(..150)));
        process.kill();
    }

    /// Kafka Connect answers 409 during a rebalance.
    pub fn ask_connect(&self, method: &str, path: &str, body: &str) {
        let reply =
            wait::until(path, || self.connect.rest.send(method, path, body), |reply| reply.status != 409);
        assert!(reply.status < 300, "{method} {path}: {reply:?}");
    }

    pub fn wait_for_connect(&self, lane: &Lane, state: &str) {
        let is_so =
            |status: &Value| status["connector"]["state"] == state && status["tasks"][0]["state"] == state;
        wait::until(&format!("{} to be {state}", lane.name), || status(&self.connect.rest, lane), is_so);
    }

    /// It is there in its own state, and moves messages. The other side has it stopped, or not at all.
    #[track_caller]
    pub fn assert_on(&self, side: Side, lane: &Lane) {
        let [theirs, ours] = [&self.connect.rest, &self.worker.rest].map(|rest| status(rest, lane));
        let state = json!(if lane.is_paused() { "PAUSED" } else { "RUNNING" });
        let expected = if side == Side::Ferry { [json!("STOPPED"), state] } else { [state, Value::Null] };
        let states = [&theirs, &ours].map(|status| status["connector"]["state"].clone());
        assert_eq!(states, expected, "{theirs} {ours}");
        let mut config = lane.connector()["config"].take();
        config["name"] = lane.name.into();
        assert_eq!(self.connect.rest.get(&format!("/connectors/{}/config", lane.name)), config);
        if !lane.is_paused() {
            lane.catch_up();
        }
    }

    /// mqferry is asked before and after, since the two answers cannot be had at one moment.
    pub fn runs_on_both(&self, lane: &Lane) -> bool {
        let runs = |rest: &Rest| status(rest, lane)["tasks"][0]["state"] == "RUNNING";
        runs(&self.worker.rest) && runs(&self.connect.rest) && runs(&self.worker.rest)
    }
}

fn status(rest: &Rest, lane: &Lane) -> Value {
    rest.send("GET", &format!("/connectors/{}/status", lane.name), "").json()
}
