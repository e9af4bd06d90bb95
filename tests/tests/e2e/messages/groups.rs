//! Grouped, segmented and protected messages.

use mqferry_sandbox::TestMessage;
use mqferry_tests::broker::Broker;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;
use mqferry_tests::{peers, wait};
use serde_json::json;

const SEGMENT: i32 = 2;
const LAST_SEGMENT: i32 = 4;
const IN_GROUP: i32 = 8;

#[test]
fn each_group_stays_in_one_partition_and_in_order_through_a_broker_restart() {
    let mut broker = Broker::started(peers::java);
    let route = Route::to(Topic::create(&broker.address(), 4, &[]));
    let put = |numbers: std::ops::Range<i32>| {
        for (number, group) in numbers.flat_map(|number| [(number, 1), (number, 2)]) {
            let text = TestMessage::text(&format!("{group} {number}"));
            route
                .sandbox
                .put(
                    QUEUE,
                    TestMessage { group_id: [group; 24], sequence_number: number, flags: IN_GROUP, ..text },
                )
                .unwrap();
        }
    };
    put(1..500);
    let worker = Worker::start(&broker.address());
    worker.rest.create(
        &route.source(json!({"mq.record.builder.key.header": "JMSXGroupID", "mq.message.body.jms": true})),
    );
    wait::until_true("a first batch", || route.status().depth < 998);
    broker.kill();
    put(500..1000);
    broker.start();
    route.wait_until_empty();

    let partitions: Vec<Vec<String>> =
        (0..4).map(|id| route.topic.read(id).iter().map(|record| record.text()).collect()).collect();
    for group in ["1 ", "2 "] {
        let mut seen = std::collections::HashSet::new();
        let holders = partitions.iter().filter(|texts| texts.iter().any(|text| text.starts_with(group)));
        let [texts] = &holders.collect::<Vec<_>>()[..] else {
            panic!("group {group}is not in one partition")
        };
        let firsts = texts.iter().filter(|text| text.starts_with(group) && seen.insert(*text));
        assert!(firsts.cloned().eq((1..1000).map(|number| format!("{group}{number}"))));
    }
}

#[test]
fn segments_are_joined_and_an_incomplete_message_waits() {
    let route = Route::shared();
    let segment = |group, offset, flags, text| {
        let message = TestMessage { group_id: [group; 24], offset, flags, ..TestMessage::text(text) };
        route.sandbox.put(QUEUE, message).unwrap();
    };
    route.put(["before"]);
    segment(1, 0, SEGMENT, "hel");
    segment(2, 0, SEGMENT, "late");
    segment(1, 3, SEGMENT | LAST_SEGMENT, "lo");
    route.put(["after"]);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({})));
    wait::until("all but a segment", || route.status(), |status| status.depth + status.uncommitted_gets == 1);
    assert_eq!(route.topic.texts(), ["before", "hello", "after"]);

    segment(2, 4, SEGMENT | LAST_SEGMENT, "r");
    route.wait_until_empty();
    assert_eq!(route.topic.texts()[3..], ["later"]);
}

#[test]
fn a_message_that_is_still_protected_is_not_passed_on() {
    let route = Route::shared();
    route
        .sandbox
        .put(QUEUE, TestMessage::bytes(&[&b"PDMQ\x02\0\0\0\x70\0\0\0"[..], &[0; 200]].concat()))
        .unwrap();
    let worker = Worker::start(&route.topic.broker);
    let trace = worker.rest.wait_for_failure(&worker.rest.create(&route.source(json!({}))));
    assert!(trace.contains("Advanced Message Security"), "{trace}");
    route.assert_released(1);
}
