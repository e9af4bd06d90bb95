//! Each recorded source had the numbers 0 to 89, in batches of ten. So its third batch lists 20 to 29.

use std::sync::Arc;
use std::time::Duration;

use mqferry_mq::{Access, Connection, Endpoint, Transport};
use mqferry_sandbox::{Call, Hold, SandboxMqi, TestMessage, When};
use mqferry_tests::ibm::{notation, states};
use mqferry_tests::route::{QUEUE, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait::{self, PATIENCE};
use mqferry_tests::worker::Worker;
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use serde_json::{Value, json};

use super::{Dead, GROUP};
use crate::exactly_once::{Exact, STATE, read_committed};

const MESSAGES: usize = 90;
const OFFSETS_PARTITIONS: i32 = 5;

type IbmProducer = ThreadedProducer<DefaultProducerContext>;

/// Also returns the messages that were on its queue.
fn source(case: &str) -> (Dead, Vec<TestMessage>) {
    let exact = Exact::shared();
    let Topic { broker, name } = &exact.offsets;
    Topic::create_named(broker, name, OFFSETS_PARTITIONS, &[("cleanup.policy", "compact")]);
    let connector = exact.source(json!({"mq.batch.size": "10", "mq.client.reconnect.options": "QMGR"}));
    let name = connector["name"].as_str().unwrap().to_owned();
    let dead = Dead::new(exact, connector, case, &name);
    let backlog = dead.recorded["backlog"].as_u64().unwrap() as usize;
    let mut waiting: Vec<_> = (MESSAGES - backlog..MESSAGES).map(states::numbered).collect();
    if case.ends_with("one-id") {
        waiting.iter_mut().for_each(|message| message.msg_id = states::numbered(0).msg_id);
    }
    (dead, waiting)
}

fn offset_of(sequence: u64) -> Value {
    json!({"sequence-id": sequence}).to_string().into()
}

fn ids_of(messages: &[TestMessage]) -> Value {
    messages.iter().map(|message| format!("ID:{}", notation::hex(&message.msg_id))).collect()
}

/// Sends as Kafka Connect does for IBM's task, and leaves the transaction open.
fn send(dead: &Dead, texts: Vec<String>, offset: &Value) -> IbmProducer {
    let (offsets, mut config) = (&dead.exact.offsets, ClientConfig::new());
    config.set("bootstrap.servers", &offsets.broker).set("partitioner", "murmur2_random");
    config.set("transactional.id", format!("{GROUP}-{}-0", dead.name()));
    let producer: IbmProducer = config.set("transaction.timeout.ms", "600000").create().unwrap();
    producer.init_transactions(PATIENCE).and_then(|()| producer.begin_transaction()).unwrap();
    for text in texts {
        producer.send(BaseRecord::<(), _>::to(&dead.exact.route.topic.name).payload(&text)).unwrap();
    }
    if let (Some(key), Some(value)) = (dead.recorded["offset"]["key"].as_str(), offset.as_str()) {
        producer.send(BaseRecord::to(&offsets.name).key(key).payload(value)).unwrap();
    }
    producer.flush(PATIENCE).unwrap();
    producer
}

fn plant(dead: &Dead, waiting: &[TestMessage]) {
    let delivered = numbers(0..dead.recorded["delivered"].as_u64().unwrap() as usize);
    send(dead, delivered, &dead.recorded["offset"]["value"]).commit_transaction(PATIENCE).unwrap();
    waiting.iter().for_each(|message| dead.exact.route.sandbox.put(QUEUE, message.clone()).unwrap());
    dead.plant_state();
}

/// Returns all that the topic holds ahead of a message that is put now.
fn finish(dead: &Dead, worker: &Worker) -> Vec<String> {
    dead.exact.route.put(["last"]);
    let texts = || {
        dead.assert_running(worker);
        dead.exact.texts()
    };
    let mut texts = wait::until("the last message", texts, |texts| texts.iter().any(|text| text == "last"));
    assert_eq!(texts.pop().unwrap(), "last");
    assert_eq!(dead.messages(QUEUE), []);
    dead.assert_replaced();
    texts
}

fn take_over(dead: &Dead, waiting: &[TestMessage]) -> Vec<String> {
    plant(dead, waiting);
    finish(dead, &dead.successor())
}

#[test]
fn a_source_goes_on_from_each_recorded_state() {
    for case in ["empty", "first-ahead", "first-in-kafka", "ahead", "in-kafka", "delivered"] {
        let (dead, waiting) = source(&format!("source-{case}"));
        assert_eq!(take_over(&dead, &waiting), numbers(0..MESSAGES), "{case}");
    }
}

#[test]
fn a_transaction_that_ibms_source_has_open_is_aborted() {
    let (dead, waiting) = source("source-ahead");
    plant(&dead, &waiting);
    let zombie = send(&dead, numbers(20..30), &offset_of(3));
    assert_eq!(finish(&dead, &dead.successor()), numbers(0..MESSAGES));
    assert!(zombie.commit_transaction(PATIENCE).is_err());
    assert_eq!(dead.exact.texts().len(), MESSAGES + 1);
}

#[test]
fn an_id_is_removed_as_often_as_it_is_listed() {
    let (dead, waiting) = source("source-one-id");
    assert_eq!(take_over(&dead, &waiting), numbers(0..MESSAGES));

    let (mut dead, mut waiting) = source("source-in-kafka");
    for (message, number) in waiting.iter_mut().zip((0..4).cycle()) {
        message.msg_id = states::numbered(number).msg_id;
    }
    dead.change_state(|state| state["messageIds"] = ids_of(&waiting[..10]));
    assert_eq!(take_over(&dead, &waiting), numbers(0..MESSAGES));
}

#[test]
fn a_listed_message_that_has_expired_or_was_taken_costs_no_other() {
    for (case, never_sent) in [("source-in-kafka", &[][..]), ("source-ahead", &["20", "25"])] {
        let (dead, mut waiting) = source(case);
        waiting[5].expiry = 1;
        waiting.remove(0);
        plant(&dead, &waiting);
        wait::until_true("the expiry", || dead.messages(QUEUE).len() < waiting.len());

        let mut expected = numbers(0..MESSAGES);
        expected.retain(|number| !never_sent.contains(&number.as_str()));
        assert_eq!(finish(&dead, &dead.successor()), expected, "{case}");
    }
}

/// A connection that the queue manager still thinks is alive has these queues open, and has got the listed messages.
fn take_over_while_locked((dead, waiting): (Dead, Vec<TestMessage>), open: &[&str]) {
    plant(&dead, &waiting);
    let route = &dead.exact.route;
    let connection_names = format!("127.0.0.1({})", route.sandbox.port()).parse().unwrap();
    let endpoint =
        Endpoint::new("QM1", Transport::Client { connection_names, channel: "DEV.APP.SVRCONN".into() });
    let mut frozen = Connection::connect(Arc::new(SandboxMqi::new()), &endpoint).unwrap();
    let open: Vec<_> =
        open.iter().map(|name| frozen.open(&name.parse().unwrap(), Access::Get).unwrap()).collect();
    (0..10).for_each(|_| assert!(frozen.get(&open[0], Duration::ZERO).unwrap().is_some()));

    let worker = dead.successor();
    worker.rest.wait_for_tasks(dead.name(), "a task that waits, or has gone on", |task| {
        task["trace"].is_string() || route.status().depth == 0
    });
    frozen.back_out().unwrap();
    drop(frozen);
    assert_eq!(finish(&dead, &worker), numbers(0..MESSAGES));
}

#[test]
fn listed_messages_that_are_still_locked_are_not_sent_again() {
    take_over_while_locked(source("source-in-kafka"), &[QUEUE, STATE]);
}

/// The recording of `source-first-ahead` shows that IBM's source has no reader on the state queue yet.
#[test]
fn listed_messages_that_are_still_locked_in_a_first_batch_are_not_sent_again() {
    assert_eq!(states::load()["source-first-ahead"]["readers"], 0);
    take_over_while_locked(source("source-first-in-kafka"), &[QUEUE]);
}

#[test]
fn a_locked_message_is_not_mistaken_for_a_later_one_with_its_id() {
    take_over_while_locked(source("source-one-id"), &[QUEUE]);
}

#[test]
fn a_message_that_has_overtaken_the_listed_ones_is_delivered() {
    for (case, place) in [("source-delivered", 30), ("source-ahead", 20)] {
        let (dead, mut waiting) = source(case);
        waiting.push(TestMessage { priority: 9, ..TestMessage::text("urgent") });
        let mut expected = numbers(0..MESSAGES);
        expected.insert(place, "urgent".into());
        assert_eq!(take_over(&dead, &waiting), expected, "{case}");
    }
}

#[test]
fn a_sequence_that_kafka_lacks_or_has_passed_fails_the_task() {
    for (offset, finding) in [(Value::Null, "has no offset"), (offset_of(4), "has batch 4")] {
        let (mut dead, waiting) = source("source-in-kafka");
        dead.recorded["offset"]["value"] = offset;
        plant(&dead, &waiting);
        let trace = dead.assert_fails_and_touches_nothing();
        assert!(trace.contains(&format!("{} {finding}", dead.exact.offsets.name)), "{trace}");
    }
}

#[test]
fn a_source_that_is_drained_for_ibm_leaves_nothing_in_doubt_and_can_take_over_again() {
    let (mut dead, waiting) = source("source-first-in-kafka");
    plant(&dead, &waiting);
    // The first such commit removes the listed messages, and the second stages a batch.
    let sandbox = &dead.exact.route.sandbox;
    let held = sandbox.hold_call(Hold::new(When::After, Call::Commit).on(QUEUE).skip(1));
    let mut worker = dead.successor();
    assert!(held.wait_until_reached(PATIENCE));
    worker.process.kill();
    sandbox.drop_connections();
    let progress = || (dead.exact.texts(), dead.exact.route.status().depth);
    assert_eq!(progress(), (numbers(0..10), MESSAGES - 20));

    dead.drain_to_ibm(&worker);
    assert_eq!(progress(), (numbers(0..20), MESSAGES - 20));
    assert_eq!(dead.exact.state(), []);
    let offset = &dead.recorded["offset"];
    let records =
        (0..OFFSETS_PARTITIONS).flat_map(|partition| read_committed(&dead.exact.offsets, partition));
    let mut ibms = records.filter(|record| record.key == notation::bytes(&offset["key"]));
    assert_eq!(ibms.next_back().unwrap().text(), offset["value"]);

    // IBM's source sends 20 to 29 as its second batch, and dies before it commits them in MQ.
    send(&dead, numbers(20..30), &offset_of(2)).commit_transaction(PATIENCE).unwrap();
    dead.change_state(|state| {
        (state["sequenceId"], state["messageIds"]) = (json!(2), ids_of(&waiting[20..30]))
    });
    dead.plant_state();
    worker.restart();
    assert_eq!(finish(&dead, &worker), numbers(0..MESSAGES));
}
