//! Where a sink goes on from.

use std::time::Duration;

use mqferry_tests::route::{QUEUE, numbers};
use mqferry_tests::transaction::Transaction;
use mqferry_tests::wait;
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::{Value, json};

use super::{Exact, STATE, assert_fails, assert_says, patch, resume, state, stop};

fn at(exact: &Exact, offset: Value) -> Value {
    let offset = if offset.is_null() { offset } else { json!({"kafka_offset": offset}) };
    json!({"offsets": [{"partition": {"kafka_topic": exact.route.topic.name, "kafka_partition": 0}, "offset": offset}]})
}

/// As `kafka-consumer-groups --reset-offsets` does.
fn set_group(exact: &Exact, name: &str, next: i64) {
    let mut list = TopicPartitionList::new();
    list.add_partition_offset(&exact.route.topic.name, 0, Offset::Offset(next)).unwrap();
    exact.route.topic.consumer(&format!("connect-{name}")).commit(&list, CommitMode::Sync).unwrap();
}

#[test]
fn the_offsets_routes_read_move_and_delete_the_markers() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name = worker.rest.create(&exact.sink(json!({})));
    let path = format!("/connectors/{name}/offsets");
    exact.route.produce(0..5);
    assert_eq!(exact.route.take(5), numbers(0..5));
    assert_eq!(worker.rest.get(&path), at(&exact, json!(5)));

    for (method, offset, expected) in
        [("PATCH", json!(3), 3..5), ("PATCH", Value::Null, 0..5), ("DELETE", Value::Null, 0..5)]
    {
        stop(&worker, &name);
        let reply = worker.rest.send(method, &path, at(&exact, offset.clone())).expect(200).json();
        assert!(reply["message"].as_str().unwrap().starts_with("The offsets for this connector"), "{reply}");
        assert_eq!(
            worker.rest.get(&path),
            if offset.is_null() { json!({"offsets": []}) } else { at(&exact, offset) }
        );
        assert_eq!(exact.state().is_empty(), method == "DELETE");
        resume(&worker, &name);
        assert_eq!(exact.route.take(expected.len()), numbers(expected));
    }
}

#[test]
fn another_tools_reset_stops_the_sink_until_the_position_is_set() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name = worker.rest.create(&exact.sink(json!({})));
    let path = format!("/connectors/{name}/offsets");
    exact.route.produce(0..5);
    exact.route.take(5);
    stop(&worker, &name);
    exact.route.produce(5..8);
    for next in [1, 7] {
        set_group(&exact, &name, next);
        assert_eq!(worker.rest.get(&path), at(&exact, json!(5)));
        resume(&worker, &name);
        assert_fails(
            &worker,
            &name,
            &format!("another program has set the consumer group's offset to {next}"),
        );
        stop(&worker, &name);
    }
    worker.rest.send("PATCH", &path, at(&exact, json!(99))).expect(200);
    resume(&worker, &name);
    assert_fails(&worker, &name, "at offset 99, but it was seen to end at 8");
    stop(&worker, &name);
    exact.route.produce(8..120);
    resume(&worker, &name);
    assert_fails(&worker, &name, "was seen to end at 8");
    stop(&worker, &name);
    worker.rest.send("PATCH", &path, at(&exact, json!(6))).expect(200);
    resume(&worker, &name);
    assert_eq!(exact.route.take(114), numbers(6..120));
}

#[test]
fn a_topic_that_is_created_again_is_read_once_from_its_start() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name =
        worker.rest.create(&exact.sink(json!({"consumer.override.allow.auto.create.topics": "false"})));
    exact.route.produce(0..5);
    assert_eq!(exact.route.take(5), numbers(0..5));

    exact.route.topic.recreate(1);
    exact.route.produce(10..30);
    assert_eq!(exact.route.take(20), numbers(10..30));

    stop(&worker, &name);
    exact.route.topic.recreate(1);
    exact.route.produce(40..70);
    resume(&worker, &name);
    assert_eq!(exact.route.take(30), numbers(40..70));
    assert_eq!(worker.process.log().matches("was deleted and created again").count(), 2);
}

#[test]
fn a_sink_delivers_no_aborted_record_whatever_the_worker_says() {
    let exact = Exact::shared();
    let topic = &exact.route.topic;
    Transaction::open(topic, "aborted").end(false);
    Transaction::open(topic, "committed").end(true);
    let settings = exact.settings() + "consumer.isolation.level=read_uncommitted";
    let worker = mqferry_tests::worker::Worker::start_with(&topic.broker, &settings);
    worker.rest.create(&exact.sink(json!({})));
    assert_eq!(exact.route.take(1), ["committed"]);
}

#[test]
fn confluents_sink_waits_for_its_predecessor_and_goes_on_from_the_group() {
    let exact = Exact::shared();
    exact.route.produce(0..6);
    let name = mqferry_tests::topic::unique("sink");
    let predecessor = exact.route.topic.consumer(&format!("connect-{name}"));
    predecessor.subscribe(&[&exact.route.topic.name]).unwrap();
    let read_one = || {
        let record = wait::until_some("a record", || predecessor.poll(Duration::from_millis(100))).unwrap();
        predecessor.commit_message(&record, CommitMode::Sync).unwrap();
    };
    read_one();
    let worker = exact.worker();
    worker.rest.create(&json!({"name": name, "config": {
        "connector.class": "io.confluent.connect.jms.IbmMqSinkConnector", "topics": exact.route.topic.name,
        "mq.hostname": "127.0.0.1", "mq.port": exact.route.sandbox.port().to_string(), "mq.transport.type": "client",
        "mq.queue.manager": "QM1", "mq.channel": "DEV.APP.SVRCONN", "jms.destination.name": QUEUE,
        "mq.destination.suppress.rfh2": "true", "exactly.once.enabled": "true", "mq.offsets.queue.name": STATE,
    }}));
    worker.rest.wait_for_waiting(&name, "has members");
    read_one();
    drop(predecessor);
    assert_eq!(exact.route.take(4), numbers(2..6));
    assert!(exact.state().iter().any(|message| message.correl_id.starts_with(b"mqfM")));
}

#[test]
fn switching_off_and_on_again_repeats_nothing() {
    let exact = Exact::shared();
    let (worker, sink) = (exact.worker(), exact.sink(json!({})));
    let name = worker.rest.create(&sink);
    for (round, queue) in ["", STATE, STATE].into_iter().enumerate() {
        exact.route.produce(3 * round..3 * round + 3);
        assert_eq!(exact.route.take(3), numbers(3 * round..3 * round + 3));
        stop(&worker, &name);
        patch(&worker, &name, json!({"mq.exactly.once.state.queue": queue}));
        resume(&worker, &name);
    }
    stop(&worker, &name);
    assert_says(state(&worker, &sink, "show"), true, &format!("{}-0: next offset 9", exact.route.topic.name));
}

#[test]
fn records_that_retention_deleted_undelivered_are_named_in_the_status() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name = worker.rest.create(&exact.sink(json!({})));
    exact.route.produce(0..5);
    assert_eq!(exact.route.take(5), numbers(0..5));
    stop(&worker, &name);
    exact.route.produce(5..20);
    exact.route.topic.delete_records_before(12);
    resume(&worker, &name);
    assert_eq!(exact.route.take(8), numbers(12..20));
    worker.rest.wait_for_waiting(&name, "Warning: Kafka has deleted offsets 5 to 11");
}
