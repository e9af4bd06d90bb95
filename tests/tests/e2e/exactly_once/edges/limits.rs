//! The limits of queues, channels, units of work and topics.

use mqferry_sandbox::TestMessage;
use mqferry_tests::broker::Broker;
use mqferry_tests::route::{BYTE_ARRAY_CONVERTER, QUEUE, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use serde_json::json;

use super::{Exact, STATE, assert_says, read_committed, state};

#[test]
fn a_message_above_the_state_queues_limit_is_staged_in_parts_and_survives_a_crash() {
    let exact = Exact::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "9000000")]));
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) MAXMSGL(300000)"));
    let source = exact.source(
        json!({"value.converter": BYTE_ARRAY_CONVERTER, "producer.override.max.request.size": "9000000"}),
    );
    let body = Vec::from_iter((0..4 * 1024 * 1024_u32).map(|at| (at % 251) as u8));
    exact.route.sandbox.put(QUEUE, TestMessage::bytes(&body)).unwrap();
    let mut worker = exact.worker();
    exact.route.alter("GET(DISABLED)");
    worker.rest.create(&source);
    exact.die_with_staged(&mut worker, 0..0);
    assert!(exact.parts() > 14);
    assert_says(state(&worker, &source, "drain"), true, "Sent 1 staged records");
    assert!(read_committed(&exact.route.topic, 0).into_iter().map(|record| record.value).eq([Some(body)]));
}

#[test]
fn both_directions_make_room_for_their_state_in_a_small_unit_of_work() {
    let exact = Exact::shared();
    exact.route.mqsc("ALTER QMGR MAXUMSGS(12)\nDEFINE QLOCAL(SINK.STATE)");
    exact.route.put(0..100);
    let worker = exact.worker();
    worker.rest.create(&exact.source(json!({})));
    exact.assert_sent(100);
    worker
        .rest
        .create(&exact.sink(json!({"mq.queue": "DEV.QUEUE.2", "mq.exactly.once.state.queue": "SINK.STATE"})));
    let arrived = || exact.route.sandbox.messages("DEV.QUEUE.2").unwrap();
    let arrived = wait::until("100 messages", arrived, |arrived| arrived.len() >= 100);
    assert!(arrived.into_iter().map(|message| String::from_utf8(message.data).unwrap()).eq(numbers(0..100)));
}

#[test]
fn a_full_queue_slows_a_sink_and_repeats_nothing() {
    let exact = Exact::shared();
    exact.route.alter("MAXDEPTH(10)");
    exact.route.produce(0..300);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.sink(json!({})));
    worker.rest.wait_for_waiting(&name, "MQRC_Q_FULL");
    assert_eq!(exact.route.take(300), numbers(0..300));
}

#[test]
fn a_state_queue_with_room_for_one_part_still_passes_everything() {
    let exact = Exact::shared();
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) MAXDEPTH(4)"));
    exact.route.put(0..40);
    let worker = exact.worker();
    worker.rest.create(&exact.source(json!({"mq.batch.size": "5"})));
    exact.assert_sent(40);
}

#[test]
fn small_records_reach_a_topic_that_takes_no_whole_batch_of_them() {
    let exact = Exact::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "600")]));
    exact.route.put(0..500);
    let worker = exact.worker();
    worker.rest.create(&exact.source(json!({
        "topic": "unrouted", "transforms": "route", "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.route.regex": ".*", "transforms.route.replacement": exact.route.topic.name,
    })));
    exact.assert_sent(500);
}

#[test]
fn a_selector_and_a_durable_subscription_work_as_without_a_state_queue() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({
        "mq.queue": "topic://prices", "jms.subscription.durable": "true", "jms.subscription.name": "prices",
        "jms.message.selector": "JMSPriority = 5", "mq.message.body.jms": "true",
    })));
    wait::until_true("the subscription", || !exact.route.sandbox.subscriptions().is_empty());
    for (text, priority) in [("0", 5), ("unselected", 1), ("1", 5)] {
        exact.route.sandbox.publish("prices", TestMessage { priority, ..TestMessage::text(text) }).unwrap();
    }
    exact.assert_sent(2);
    let moved = || worker.rest.metric("mqferry_task_messages_total", &[("connector", &name)]);
    wait::until("the count", moved, |moved| *moved == Some(2.0));
}
