//! With a long backlog, a lone task gets each batch on one connection while Kafka takes that of another.

use std::collections::HashSet;
use std::time::Duration;

use mqferry_sandbox::{Call, Failure, Fault, HeldCall, Hold, When};
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

const BATCH: usize = 100;
/// Those that show a long backlog, and so are moved on one connection.
const PLAIN_BATCHES: usize = 10;
const BEFORE_TURNS: usize = PLAIN_BATCHES * BATCH;
const MESSAGES: usize = BEFORE_TURNS + 550;
const BACKED_OUT: i32 = 2003;
const GET_INHIBITED: i32 = 2016;
const TOO_MANY_CHANNELS: i32 = 2537;

fn backlog() -> Route {
    let route = Route::shared();
    route.put(0..MESSAGES);
    route
}

/// By default, the machine's speed would decide whether it takes turns.
fn source(route: &Route, mut keys: Value) -> Value {
    keys["mq.batch.size"] = BATCH.into();
    keys.as_object_mut().unwrap().entry("mq.receive.ahead").or_insert(true.into());
    route.json_source(keys)
}

/// Starts the connector, and returns while the commit of its first turn is held.
fn start_until_first_turn(worker: &Worker, route: &Route, connector: &Value) -> (String, HeldCall) {
    let hold = Hold::new(When::Before, Call::Commit).on(QUEUE).skip(PLAIN_BATCHES as u32);
    let commit = route.sandbox.hold_call(hold);
    let name = worker.rest.create(connector);
    wait::until_true("the commit", || commit.is_reached());
    (name, commit)
}

#[test]
fn the_next_batch_is_got_but_not_sent_before_the_commit_and_its_connection_closes_afterwards() {
    let route = backlog();
    let worker = Worker::start(&route.topic.broker);
    let (_, commit) = start_until_first_turn(&worker, &route, &source(&route, json!({})));
    assert_eq!((route.status().uncommitted_gets, route.sandbox.connection_count()), (2 * BATCH, 2));
    assert_eq!(route.topic.texts(), numbers(0..BEFORE_TURNS + BATCH));
    drop(commit);
    route.wait_until_empty();
    wait::until("one connection", || route.sandbox.connection_count(), |count| *count == 1);

    // The one that is left may be either.
    route.put(MESSAGES..2 * MESSAGES);
    route.wait_until_empty();
    assert_eq!(route.topic.texts(), numbers(0..2 * MESSAGES));
}

#[test]
fn one_connection_moves_the_backlog_where_a_second_is_unwanted_or_refused() {
    let worker = Worker::start(&Route::shared().topic.broker);
    let refusal = Fault {
        call: Call::Connect,
        skip: 1,
        when: When::Before,
        failure: Failure::Reason(TOO_MANY_CHANNELS),
    };
    for (keys, attributes, fault) in [
        (json!({"mq.receive.ahead": false}), "SHARE", None),
        (json!({}), "NOSHARE", None),
        (json!({}), "DEFSOPT(EXCL)", None),
        (json!({}), "SHARE", Some(refusal)),
    ] {
        let route = backlog();
        route.alter(attributes);
        fault.into_iter().for_each(|fault| route.sandbox.fail_call(fault));
        let (_, commit) = start_until_first_turn(&worker, &route, &source(&route, keys));
        assert_eq!((route.status().uncommitted_gets, route.status().open_input), (BATCH, 1), "{attributes}");
        let logins = route.sandbox.login_attempts();
        drop(commit);
        route.wait_until_empty();
        assert_eq!((route.topic.texts(), route.sandbox.login_attempts()), (numbers(0..MESSAGES), logins));
    }
}

#[test]
fn by_default_one_connection_is_enough_where_the_gets_take_nearly_all_the_time() {
    let route = backlog();
    route.sandbox.set_reply_delay(Duration::from_millis(10));
    let worker = Worker::start(&route.topic.broker);
    let connector = route.json_source(json!({"mq.batch.size": BATCH}));
    let (_, _commit) = start_until_first_turn(&worker, &route, &connector);
    assert_eq!((route.status().uncommitted_gets, route.sandbox.connection_count()), (BATCH, 1));
}

#[test]
fn by_default_a_second_connection_opens_where_kafka_is_slow() {
    let route = backlog();
    let worker = Worker::start(&route.topic.broker);
    // Each record takes a request of its own, and waits for the one before it.
    let slow = json!({
        "mq.batch.size": BATCH, "producer.override.batch.size": 1, "producer.override.enable.idempotence": false,
    });
    worker.rest.create(&route.json_source(slow));
    let mut put = MESSAGES;
    wait::until_true("a second connection", || {
        if route.status().depth < 3 * BATCH {
            route.put(put..put + MESSAGES);
            put += MESSAGES;
        }
        route.sandbox.connection_count() == 2
    });
    route.wait_until_empty();
    assert_eq!(route.topic.texts(), numbers(0..put));
}

#[test]
fn a_batch_that_measuring_the_depth_finds_backed_out_is_not_sent() {
    let route = backlog();
    let worker = Worker::start(&route.topic.broker);
    let (_, commit) = start_until_first_turn(&worker, &route, &source(&route, json!({})));
    let failure = Failure::Reason(BACKED_OUT);
    route.sandbox.fail_call(Fault { call: Call::Inquire, skip: 0, when: When::Before, failure });
    // By then a measurement is due, which falls to the connection that is ahead.
    wait::until_true("the warning", || worker.process.log().contains("not answering"));
    drop(commit);
    route.wait_until_empty();
    assert_eq!((route.topic.texts(), route.sandbox.pending_faults()), (numbers(0..MESSAGES), 0));
    assert!(worker.process.log().contains("MQRC_BACKED_OUT"), "{}", worker.process.log());
}

#[test]
fn a_stop_delivers_the_batch_that_was_got_ahead_and_backs_nothing_out() {
    let route = backlog();
    let worker = Worker::start(&route.topic.broker);
    let (name, commit) = start_until_first_turn(&worker, &route, &source(&route, json!({})));
    worker.rest.send("PUT", &format!("/connectors/{name}/pause"), "").expect(202);
    // That takes seconds to show, and the task is asked to stop at once.
    wait::until_true("the warning", || worker.process.log().contains("not answering"));
    drop(commit);
    worker.rest.wait_for_state(&name, "PAUSED");
    let sent = BEFORE_TURNS + 2 * BATCH;
    assert!(route.sandbox.messages(QUEUE).unwrap().iter().all(|message| message.backout_count == 0));
    assert_eq!((route.topic.texts(), route.drain()), (numbers(0..sent), numbers(sent..MESSAGES)));
}

#[test]
fn a_killed_worker_leaves_both_batches_on_the_queue() {
    let route = backlog();
    let worker = Worker::start(&route.topic.broker);
    let (_, _commit) = start_until_first_turn(&worker, &route, &source(&route, json!({})));
    drop(worker);
    wait::until("the backouts", || route.status(), |status| status.uncommitted_gets == 0);
    assert_eq!(route.drain(), numbers(BEFORE_TURNS..MESSAGES));
    assert_eq!(route.topic.texts(), numbers(0..BEFORE_TURNS + BATCH));
}

#[test]
fn a_bad_message_in_either_batch_stays_with_all_behind_it_or_is_set_aside() {
    const DEAD_QUEUE: &str = "DEV.QUEUE.3";
    let worker = Worker::start(&Route::shared().topic.broker);
    let tolerant = json!({"errors.tolerance": "all", "errors.deadletterqueue.queue.name": DEAD_QUEUE});
    for place in [0, 50, 99, 100, 150, 200].map(|place| BEFORE_TURNS + place) {
        let (route, mut messages) = (Route::shared(), numbers(0..MESSAGES));
        messages[place] = "{".into();
        route.put(&messages);
        let name = worker.rest.create(&source(&route, json!({"task.auto.restart": false})));
        assert!(worker.rest.wait_for_failure(&name).contains("JsonRecordBuilder failed"));
        assert_eq!(route.topic.texts(), messages[..place]);
        assert_eq!(route.drain(), messages[place..]);

        let route = Route::shared();
        route.put(&messages);
        worker.rest.create(&source(&route, tolerant.clone()));
        route.wait_until_empty();
        messages.remove(place);
        assert_eq!(route.topic.texts(), messages);
        assert_eq!(route.sandbox.queue_status(DEAD_QUEUE).unwrap().depth, 1);
    }
}

#[test]
fn nothing_overtakes_a_batch_that_cannot_be_backed_out() {
    const RESOURCE_PROBLEM: i32 = 2102;
    let route = backlog();
    let worker = Worker::start(&route.topic.broker);
    let fail = |call, skip, reason| {
        route.sandbox.fail_call(Fault { call, skip, when: When::Before, failure: Failure::Reason(reason) })
    };
    fail(Call::Commit, PLAIN_BATCHES as u32, BACKED_OUT);
    // The second connection is the first to be backed out, and is tried four times.
    (0..4).for_each(|skip| fail(Call::Backout, skip, RESOURCE_PROBLEM));
    worker.rest.create(&source(&route, json!({})));
    route.wait_until_empty();
    let expected = [numbers(0..BEFORE_TURNS + BATCH), numbers(BEFORE_TURNS..MESSAGES)].concat();
    assert_eq!((route.topic.texts(), route.sandbox.pending_faults()), (expected, 0));
}

#[test]
fn a_failed_call_on_either_connection_keeps_the_order_and_repeats_at_most_one_batch() {
    let worker = Worker::start(&Route::shared().topic.broker);
    let (lost, undone) = (Failure::DropConnection, Failure::Reason(BACKED_OUT));
    let commits = [(When::Before, lost), (When::After, lost), (When::Before, undone)]
        .into_iter()
        .flat_map(|failing| [0, 1].map(|turn| (Call::Commit, PLAIN_BATCHES + turn, failing)));
    let gets = [(When::After, lost), (When::Before, undone), (When::Before, Failure::Reason(GET_INHIBITED))]
        .into_iter()
        .flat_map(|failing| [50, 100, 150, 250].map(|place| (Call::Get, BEFORE_TURNS + place, failing)));
    for (call, skip, (when, failure)) in commits.chain(gets) {
        let (route, fault) = (backlog(), Fault { call, skip: skip as u32, when, failure });
        route.sandbox.fail_call(fault);
        worker.rest.create(&source(&route, json!({})));
        route.wait_until_empty();
        let (mut sent, mut seen) = (route.topic.texts(), HashSet::new());
        assert!(sent.len() <= MESSAGES + BATCH, "{fault:?}: {}", sent.len());
        sent.retain(|text| seen.insert(text.clone()));
        assert_eq!((sent, route.sandbox.pending_faults()), (numbers(0..MESSAGES), 0), "{fault:?}");
    }
}
