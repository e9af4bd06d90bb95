//! The turns of IBM's connectors.

use mqferry_sandbox::{Call, Failure, Fault, TestMessage, When};
use mqferry_tests::rest::Rest;
use mqferry_tests::route::QUEUE;
use mqferry_tests::wait;
use serde_json::{Value, json};

use crate::cases::{BATCH, Moment};
use crate::kafka;
use crate::lane::{Lane, PARTITIONS, STATE_QUEUE};

/// MQRC_SYNCPOINT_NOT_AVAILABLE, which IBM's source does not retry.
const FATAL_REASON: i32 = 2072;
const AN_HOUR: &str = "3600000";

/// IBM's source commits twice for each batch: first its state, and then its gets.
fn commits_before_state(batch: u32) -> u32 {
    (batch - 1) * 2
}

pub fn start(connect: &Rest, lane: &mut Lane) {
    let mut connector = lane.connector(1);
    lane.feed(if lane.case.is_source() { 9 * BATCH } else { PARTITIONS * BATCH });
    match lane.case.moment {
        Moment::BeforeState(batch) => {
            lane.hold_commit(When::Before, STATE_QUEUE, commits_before_state(batch))
        }
        Moment::AfterState(batch) => lane.hold_commit(When::After, STATE_QUEUE, commits_before_state(batch)),
        Moment::AfterKafka(batch) => lane.hold_commit(When::Before, QUEUE, batch - 1),
        Moment::Recovering(batch) => lane.route.sandbox.fail_call(Fault {
            call: Call::Commit,
            skip: commits_before_state(batch) + 1,
            when: When::Before,
            failure: Failure::Reason(FATAL_REASON),
        }),
        Moment::InTransaction => {
            let config = &mut connector["config"];
            config["transaction.boundary"] = json!("interval");
            config["transaction.boundary.interval.ms"] = json!(AN_HOUR);
            config["mq.max.poll.blocked.time.ms"] = json!(AN_HOUR);
            config["producer.override.transaction.timeout.ms"] = json!("900000");
        }
        Moment::BeforeCommit | Moment::AfterCommit | Moment::Running => {}
    }
    send(connect, "POST", "/connectors", &connector.to_string());
}

/// Returns once the task is held where its case says.
pub fn bring_to_its_moment(connect: &Rest, lane: &mut Lane) {
    match lane.case.moment {
        Moment::BeforeState(_) | Moment::AfterState(_) | Moment::AfterKafka(_) => {}
        Moment::Recovering(_) => {
            wait_for_failure(connect, lane);
            lane.hold_commit(When::After, STATE_QUEUE, 0);
            restart_task(connect, lane);
        }
        Moment::InTransaction => {
            let end = || kafka::end(&lane.route.topic);
            wait::until("a batch in an open transaction", end, |end| *end == Some(BATCH as i64));
        }
        moment @ (Moment::BeforeCommit | Moment::AfterCommit) => {
            lane.wait_for_the_end();
            match moment {
                Moment::BeforeCommit => lane.hold_commit(When::Before, QUEUE, 0),
                _ => lane.hold_commit(When::After, QUEUE, 2),
            }
            lane.feed(9 * BATCH);
        }
        Moment::Running => lane.wait_for_the_end(),
    }
    lane.wait_until_held();
}

/// Kafka Connect starts each connector as it was, and this one must not send with the config that held it.
pub fn before_return(lane: &Lane) {
    lane.route.sandbox.set_reachable(lane.case.moment != Moment::InTransaction);
}

pub fn after_return(connect: &Rest, lane: &Lane) {
    if lane.case.moment == Moment::InTransaction {
        wait_for_failure(connect, lane);
        lane.route.sandbox.set_reachable(true);
        let config = lane.connector(1)["config"].to_string();
        send(connect, "PUT", &format!("/connectors/{}/config", lane.case.name), &config);
    }
}

/// All that a connector could move or damage. A get that is backed out only raises the count.
pub fn everything(lane: &mut Lane) -> (Vec<TestMessage>, usize, Vec<String>) {
    let state = lane.state().into_iter();
    let state = state.map(|message| TestMessage { backout_count: 0, ..message }).collect();
    (state, lane.backlog(), lane.delivered())
}

/// Returns the innermost cause.
pub fn wait_for_failure(connect: &Rest, lane: &Lane) -> String {
    let path = format!("/connectors/{}/status", lane.case.name);
    let task = || connect.send("GET", &path, "").json()["tasks"][0].clone();
    let what = format!("IBM's {} to fail", lane.case.name);
    let task = wait::until(&what, task, |task: &Value| task["state"] == "FAILED");
    let trace = task["trace"].as_str().expect("a trace");
    trace.rsplit("Caused by: ").next().and_then(|cause| cause.lines().next()).unwrap_or_default().into()
}

pub fn restart_task(connect: &Rest, lane: &Lane) {
    send(connect, "POST", &format!("/connectors/{}/tasks/0/restart", lane.case.name), "");
}

/// Kafka Connect answers 409 during a rebalance.
fn send(connect: &Rest, method: &str, path: &str, body: &str) {
    let reply = wait::until(path, || connect.send(method, path, body), |reply| reply.status != 409);
    assert!(reply.status < 300, "{method} {path}: {reply:?}");
}
