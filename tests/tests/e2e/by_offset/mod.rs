//! `mqferry read`, `mqferry replay` and the lookup transform.

mod access;
mod dead_letters;
mod lookup;
mod read;
mod replay;

use std::process::Command;

use mqferry_tests::built;
use mqferry_tests::worker::Worker;
use serde_json::Value;

const PAGE: &str = include_str!("../../../../docs/replay.md");
const ALLOW_ALL: &str = "read.by.offset.topics=*\n";

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Ran {
    /// `text` may be in either stream.
    #[track_caller]
    fn expect(self, code: i32, text: &str) -> Self {
        assert!(
            self.code == code && (self.out.contains(text) || self.err.contains(text)),
            "{code}, {text}: {self:#?}"
        );
        self
    }

    /// The arguments of the first command that it offers for going on.
    #[track_caller]
    fn rest(&self) -> &str {
        self.out
            .lines()
            .find_map(|line| line.strip_prefix("  mqferry ")?.split_once(" --url http://"))
            .unwrap()
            .0
    }
}

fn command(worker: &Worker, line: &str) -> Command {
    let mut command = built::mqferry();
    command.args(line.split(' ')).args(["--url", &worker.rest.url]);
    command
}

fn run(worker: &Worker, line: &str) -> Ran {
    let output = command(worker, line).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
    Ran { code: output.status.code().unwrap(), out, err }
}

/// So that only a replay puts anything.
fn create_stopped(worker: &Worker, mut connector: Value) -> String {
    connector["initial_state"] = "STOPPED".into();
    worker.rest.create(&connector)
}

/// The indented lines that follow `introduction` in the manual.
fn example(introduction: &str) -> String {
    let lines = PAGE.split_once(introduction).unwrap().1.lines().skip(2);
    lines.map_while(|line| line.strip_prefix("    ")).map(|line| format!("{line}\n")).collect()
}
