//! At least once, a message that is alone in its batch is spared a round trip to MQ.
//!
//! A sink puts it without a unit of work, and a source sends it before looking for another.

use mqferry_sandbox::{Call, Failure, Fault, Hold, When};
use mqferry_tests::route::Route;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

#[test]
fn only_a_persistent_one_with_no_marker_needs_no_commit() {
    let worker = Worker::start(&Route::shared().topic.broker);
    for (keys, needs_commit) in [
        (json!({}), false),
        (json!({"mq.persistent": false}), true),
        (json!({"mq.exactly.once.state.queue": "DEV.QUEUE.2"}), true),
    ] {
        let route = Route::shared();
        worker.rest.create(&route.sink(keys));
        route.produce(["first"]);
        assert_eq!(route.take(1), ["first"]);
        let commit = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit));
        route.produce(["alone"]);
        if needs_commit {
            wait::until_true("the commit", || commit.is_reached());
            assert_eq!(route.drain(), [""; 0]);
            drop(commit);
        }
        assert_eq!(route.take(1), ["alone"]);
    }
}

#[test]
fn one_whose_put_is_refused_or_in_doubt_is_put_again() {
    const Q_FULL: i32 = 2053;
    const CALL_INTERRUPTED: i32 = 2549;
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&route.sink(json!({})));
    let faults = [
        (When::Before, Failure::DropConnection, 1),
        (When::After, Failure::DropConnection, 2),
        (When::Before, Failure::Reason(CALL_INTERRUPTED), 1),
        (When::Before, Failure::Reason(Q_FULL), 1),
    ];
    for (number, (when, failure, copies)) in (0..).zip(faults) {
        route.sandbox.fail_call(Fault { call: Call::Put, skip: 0, when, failure });
        route.produce([number]);
        wait::until_true("the offset", || {
            route.topic.committed(&format!("connect-{sink}")) == Some(number + 1)
        });
        assert_eq!((route.drain(), route.sandbox.pending_faults()), (vec![number.to_string(); copies], 0));
    }
}

#[test]
fn a_trickling_source_sends_before_its_next_get_and_still_commits_whole_batches() {
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    // Longer than a test waits, so that only the task can send a record.
    worker.rest.create(&route.source(json!({"producer.override.linger.ms": 200_000})));
    route.put(["first"]);
    route.wait_until_empty();

    let first_get = route.sandbox.hold_call(Hold::new(When::Before, Call::Get));
    wait::until_true("a wait to end with no message", || first_get.is_reached());
    route.put(["early", "late"]);
    let next_get = route.sandbox.hold_call(Hold::new(When::Before, Call::Get));
    drop(first_get);
    wait::until_true("the next get", || next_get.is_reached());
    wait::until("the record", || route.topic.texts(), |texts| *texts == ["first", "early"]);

    let commit = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit));
    drop(next_get);
    wait::until_true("the commit", || commit.is_reached());
    assert_eq!(route.status().uncommitted_gets, 2);
    assert_eq!(route.topic.texts(), ["first", "early", "late"]);
}
