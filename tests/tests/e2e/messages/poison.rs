//! Bad messages on a queue that has `BOTHRESH` and `BOQNAME`.

use mqferry_sandbox::{Call, Failure, Fault, TestMessage, When};
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::take;

const BACKOUT: &str = "DEV.QUEUE.3";

#[test]
fn only_the_poison_message_moves_however_often_its_batch_was_backed_out() {
    let route = Route::shared();
    route.alter(&format!("BOTHRESH(2) BOQNAME({BACKOUT})"));
    route.mqsc(&format!("DEFINE QALIAS(ORDERS) TARGET({QUEUE})"));
    route.sandbox.put(QUEUE, TestMessage { backout_count: 9, ..TestMessage::text("0") }).unwrap();
    route.put(1..5);
    let large = format!("\"{}\"", "x".repeat(2_000_000));
    route.put(["{poison", &large]);
    route.put(5..10);
    for _ in 0..3 {
        route.sandbox.fail_call(Fault {
            call: Call::Commit,
            skip: 0,
            when: When::Before,
            failure: Failure::Reason(2003),
        });
    }
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.json_source(json!({"mq.queue": "ORDERS"})));
    route.wait_until_empty();

    let moved: Vec<_> =
        std::iter::from_fn(|| route.sandbox.take(BACKOUT)).map(|message| message.data).collect();
    assert!(moved == [&b"{poison"[..], large.as_bytes()] && route.sandbox.pending_faults() == 0);
    assert!(route.topic.texts().ends_with(&numbers(0..10)));
    worker.rest.wait_for_state(&source, "RUNNING");
}

#[test]
fn a_backout_queue_that_is_unnamed_missing_or_full_is_waited_for() {
    let route = Route::shared();
    route.alter("BOTHRESH(1)");
    route.put(["0", "{a", "{b", "1"]);
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.json_source(json!({"mq.queue": QUEUE})));
    worker.rest.wait_for_waiting(&source, "BOQNAME");
    route.alter("BOQNAME(POISON)");
    worker.rest.wait_for_waiting(&source, "MQRC_UNKNOWN_OBJECT_NAME");
    route.mqsc("DEFINE QLOCAL(POISON) MAXDEPTH(1)");
    worker.rest.wait_for_waiting(&source, "MQRC_Q_FULL");
    assert_eq!(route.topic.texts(), ["0"]);

    assert_eq!([take(&route, "POISON").data, take(&route, "POISON").data], [b"{a", b"{b"]);
    route.wait_until_empty();
    assert_eq!(route.topic.texts(), ["0", "1"]);
}

#[test]
fn nothing_behind_a_message_that_its_backout_queue_refuses_is_sent() {
    let route = Route::shared();
    route.alter(&format!("BOTHRESH(1) BOQNAME({BACKOUT})"));
    route.mqsc(&format!("ALTER QLOCAL({BACKOUT}) MAXMSGL(3)"));
    route.put(["0", "{too long", "1"]);
    let worker = Worker::start(&route.topic.broker);
    let trace =
        worker.rest.wait_for_failure(&worker.rest.create(&route.json_source(json!({"mq.queue": QUEUE}))));
    assert!(trace.contains("backout queue") && trace.contains("MQRC_MSG_TOO_BIG_FOR_Q"), "{trace}");
    route.assert_released(2);
    assert_eq!(route.topic.texts(), ["0"]);
}

#[test]
fn a_transform_that_fails_with_a_full_batch_in_flight_leaves_nothing_locked() {
    let route = Route::shared();
    route.put((0..250).map(|_| "[]"));
    let worker = Worker::start(&route.topic.broker);
    let mut source = route.json_source(json!({"mq.queue": QUEUE}));
    let failing =
        json!({"transforms": "f", "transforms.f.type": "org.apache.kafka.connect.transforms.Flatten$Value"});
    source["config"].as_object_mut().unwrap().extend(failing.as_object().unwrap().clone());
    assert!(worker.rest.wait_for_failure(&worker.rest.create(&source)).contains("transform f"));
    route.assert_released(250);
}

#[test]
fn a_backout_queue_comes_before_skipping() {
    let route = Route::shared();
    route.alter(&format!("BOTHRESH(1) BOQNAME({BACKOUT})"));
    route.put(["{a"]);
    let worker = Worker::start(&route.topic.broker);
    let mut source = route.json_source(json!({"mq.queue": QUEUE}));
    source["config"]["errors.tolerance"] = json!("all");
    worker.rest.create(&source);
    assert_eq!(take(&route, BACKOUT).data, b"{a");
}

#[test]
fn an_alias_of_the_queue_itself_is_no_place_for_a_bad_message() {
    let route = Route::shared();
    route.mqsc(&format!("DEFINE QALIAS(AGAIN) TARGET({QUEUE})"));
    route.alter("BOTHRESH(1) BOQNAME(AGAIN)");
    route.put(["{a"]);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.wait_for_waiting(
        &worker.rest.create(&route.json_source(json!({"mq.queue": QUEUE}))),
        "leads to the queue itself",
    );
    let mut source = route.json_source(json!({"mq.queue": QUEUE}));
    source["config"]["errors.tolerance"] = json!("all");
    source["config"]["errors.deadletterqueue.queue.name"] = json!("AGAIN");
    assert!(
        worker
            .rest
            .wait_for_failure(&worker.rest.create(&source))
            .contains("the queue that the source reads")
    );
}

#[test]
fn a_late_refusal_does_not_wait_for_room_that_its_own_batch_takes() {
    let route = Route::shared();
    route.alter(&format!("BOTHRESH(1) BOQNAME({BACKOUT})"));
    route.mqsc(&format!("ALTER QLOCAL({BACKOUT}) MAXDEPTH(1)"));
    route.put([&format!("\"{}\"", "x".repeat(2_000_000)), "{b"]);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.json_source(json!({"mq.queue": QUEUE})));
    assert_eq!([take(&route, BACKOUT).data.len(), take(&route, BACKOUT).data.len()], [2_000_002, 2]);
}

#[test]
fn a_bad_publication_does_not_end_a_subscription_that_is_not_durable() {
    let route = Route::shared();
    let mut worker = Worker::start(&route.topic.broker);
    let source = worker
        .rest
        .create(&route.source(json!({"mq.queue": "topic://t", "mq.record.builder": "JsonRecordBuilder"})));
    worker.process.wait_for_log("Connection to MQ established");
    for message in [
        TestMessage::text("0"),
        TestMessage { expiry: 100, ..TestMessage::text("{a") },
        TestMessage::text("1"),
    ] {
        route.sandbox.publish("t", message).unwrap();
    }
    worker.rest.wait_for_waiting(&source, "not durable");
    wait::until("what was behind the expired message", || route.topic.texts(), |texts| *texts == ["0", "1"]);
}
