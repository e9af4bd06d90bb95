//! mqferry's turns.

use mqferry_sandbox::When;
use mqferry_tests::built;
use mqferry_tests::process::Process;
use mqferry_tests::route::QUEUE;
use mqferry_tests::worker::Worker;

use crate::cases::BATCH;
use crate::lane::Lane;

/// Takes over, and delivers the backlog.
pub fn take_over(worker: &Worker, lane: &mut Lane) {
    lane.feed(30 * BATCH);
    worker.rest.create(&lane.connector(lane.case.tasks));
    lane.wait_for_the_end();
    worker.rest.wait_for_state(lane.case.name, "RUNNING");
    lane.note(format!("mqferry has taken over, with tasks.max={}", lane.case.tasks));
}

pub fn stop_in_mid_stream(worker: &Worker, lane: &mut Lane) {
    lane.feed(300 * BATCH);
    lane.wait_for_backlog(290 * BATCH);
    worker.rest.send("PUT", &format!("/connectors/{}/stop", lane.case.name), "").expect(204);
    lane.wait_for_no_connection();
    lane.note("mqferry's connector is stopped");
}

/// Holds a task just after an MQ commit. Any others go on.
pub fn hold_in_mid_stream(lane: &mut Lane) {
    // A sink's batch may be any size, so only its first is sure to come.
    lane.hold_commit(When::After, QUEUE, if lane.case.is_source() { 5 } else { 0 });
    lane.feed(30 * BATCH);
    lane.wait_until_held();
}

pub fn after_kill(lane: &mut Lane) {
    lane.hang_up();
    if !lane.case.is_source() {
        return lane.note("mqferry is killed");
    }
    let staged = lane.staged();
    lane.require(staged > 0, "nothing was staged when mqferry was killed");
    lane.note(format!("mqferry is killed, with {staged} messages staged"));
}

pub fn drain_to_ibm(worker: &Worker, lane: &mut Lane) {
    let file = format!("{}.json", lane.case.name);
    std::fs::write(worker.folder().join(&file), lane.connector(lane.case.tasks).to_string())
        .expect("the config is written");
    let mut command = built::mqferry();
    command.args(["state", "drain", &file, "--worker", "worker.properties", "--to", "ibm"]);
    let mut drain = Process::spawn(command.current_dir(worker.folder()));
    assert!(drain.wait().success(), "the drain of {file} failed");
    lane.note("drained");
}
