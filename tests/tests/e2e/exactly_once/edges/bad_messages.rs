//! Dead letters, poison messages, and records that Kafka refuses.

use mqferry_sandbox::TestMessage;
use mqferry_tests::broker::Broker;
use mqferry_tests::route::QUEUE;
use mqferry_tests::topic::{Record, Topic};
use mqferry_tests::wait;
use serde_json::{Value, json};

use super::{Exact, assert_fails, patch, read_committed};

const JSON_BUILDER: &str = "com.ibm.eventstreams.connect.mqsource.builders.JsonRecordBuilder";

fn tolerating(dead_letters: &Topic, mut changes: Value) -> Value {
    changes["errors.tolerance"] = json!("all");
    changes["errors.deadletterqueue.topic.name"] = json!(dead_letters.name);
    changes
}

fn texts(topic: &Topic) -> Vec<String> {
    read_committed(topic, 0).iter().map(Record::text).collect()
}

fn small_topic() -> Exact {
    Exact::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "2000")]))
}

#[test]
fn a_dead_letter_is_staged_with_its_batch_and_arrives_once() {
    let (exact, dead_letters) = (Exact::shared(), Topic::create(&Broker::shared(), 1, &[]));
    exact.route.alter("GET(DISABLED)");
    exact.route.put(["0", "{not JSON", "1"]);
    let mut worker = exact.worker();
    worker.rest.create(&exact.source(tolerating(&dead_letters, json!({"mq.record.builder": JSON_BUILDER}))));
    exact.die_with_staged(&mut worker, 2..3);
    assert_eq!(texts(&dead_letters), [""; 0]);
    worker.restart();
    exact.assert_sent(3);
    assert_eq!(texts(&dead_letters), ["{not JSON"]);
}

#[test]
fn a_poison_message_stays_on_its_queue_and_those_ahead_of_it_arrive_once() {
    let exact = Exact::shared();
    exact.route.put(["0", "1", "{not JSON", "2"]);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({"mq.record.builder": JSON_BUILDER})));
    assert_fails(&worker, &name, "stays on queue");
    assert_eq!((exact.texts(), exact.parts()), (vec!["0".into(), "1".into()], 0));
    assert_eq!(exact.route.drain(), ["{not JSON", "2"]);
}

#[test]
fn a_record_that_is_too_large_is_caught_while_its_message_can_go_to_the_backout_queue() {
    let (exact, large) = (small_topic(), "x".repeat(3000));
    exact.route.alter("BOTHRESH(1) BOQNAME(DEV.QUEUE.2)");
    exact.route.put(["0", &large, "1"]);
    let worker = exact.worker();
    worker.rest.create(&exact.source(json!({})));
    exact.assert_sent(2);
    let set_aside = exact.route.sandbox.messages("DEV.QUEUE.2").unwrap();
    assert!(set_aside.into_iter().map(|message| message.data).eq([large.into_bytes()]));
}

#[test]
fn a_record_that_kafka_refuses_after_staging_stays_staged_until_it_has_somewhere_to_go() {
    let limit = [("message.timestamp.before.max.ms", "86400000")];
    let exact = Exact::to(Topic::create(&Broker::shared(), 1, &limit));
    exact.route.put(0..2);
    let old =
        TestMessage { put_date: "20010101".into(), put_time: "00000000".into(), ..TestMessage::text("old") };
    exact.route.sandbox.put(QUEUE, old).unwrap();
    exact.route.put(2..4);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({"mq.message.body.jms": "true"})));
    assert_fails(&worker, &name, "It stays staged on state queue");
    assert_eq!((exact.texts().len(), exact.parts()), (0, 1));

    let dead_letters = Topic::create(&Broker::shared(), 1, &[]);
    patch(&worker, &name, tolerating(&dead_letters, json!({})));
    exact.assert_sent(4);
    assert_eq!(texts(&dead_letters), ["old"]);
    let count = || worker.rest.metric("mqferry_task_dead_letters_total", &[("connector", &name)]);
    wait::until("the count", count, |count| *count == Some(1.0));
}

#[test]
fn a_sinks_marker_passes_a_dead_letter() {
    let (exact, dead_letters) = (Exact::shared(), Topic::create(&Broker::shared(), 1, &[]));
    exact.route.alter("MAXMSGL(10)");
    exact.route.produce(["0", "far too long for the queue", "1", "and so is this one"]);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.sink(tolerating(&dead_letters, json!({}))));
    assert_eq!(exact.route.take(2), ["0", "1"]);
    let marker = || {
        worker.rest.get(&format!("/connectors/{name}/offsets"))["offsets"][0]["offset"]["kafka_offset"].take()
    };
    wait::until("the marker", marker, |next| *next == 4);
    assert_eq!(texts(&dead_letters), ["far too long for the queue", "and so is this one"]);
}
