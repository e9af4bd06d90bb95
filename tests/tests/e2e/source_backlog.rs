//! A source with a backlog converts on a second thread, and has got further messages by the time one turns out bad.

use mqferry_sandbox::{Call, Failure, Fault, Hold, When};
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::topic::unique;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

const MESSAGES: usize = 300;
/// In a batch of 250: around where the second thread starts, where its first share ends, and where its last does.
const PLACES: [usize; 8] = [7, 8, 100, 127, 128, 239, 240, 249];
const DEAD_QUEUE: &str = "DEV.QUEUE.3";

fn worker(route: &Route, settings: &str) -> Worker {
    Worker::start_with(
        &route.topic.broker,
        &format!("offset.storage.topic={}\n{settings}", unique("offsets")),
    )
}

fn json_source(route: &Route, is_exact: bool, mut keys: Value) -> Value {
    if is_exact {
        keys["mq.exactly.once.state.queue"] = "DEV.QUEUE.2".into();
    }
    route.json_source(keys)
}

fn with_bad_ones(places: &[usize]) -> Vec<String> {
    (0..MESSAGES).map(|at| if places.contains(&at) { format!("{{{at}") } else { at.to_string() }).collect()
}

fn committed(route: &Route, count: usize) -> Vec<String> {
    let texts = || Vec::from_iter(route.topic.read_committed(0).iter().map(|record| record.text()));
    wait::until("the records", texts, |texts| texts.len() >= count)
}

#[test]
fn a_bad_message_stays_with_all_behind_it_wherever_it_is() {
    let worker = worker(&Route::shared(), "");
    for (place, is_exact) in PLACES.map(|place| (place, false)).into_iter().chain([(100, true)]) {
        let (route, messages) = (Route::shared(), with_bad_ones(&[place]));
        route.put(&messages);
        let source = worker.rest.create(&json_source(&route, is_exact, json!({"task.auto.restart": false})));
        assert!(worker.rest.wait_for_failure(&source).contains("JsonRecordBuilder failed"));
        route.assert_released(MESSAGES - place);
        assert_eq!(committed(&route, place), messages[..place]);
        assert_eq!(route.drain(), messages[place..]);
    }
}

#[test]
fn bad_messages_are_set_aside_and_the_others_keep_their_order() {
    let worker = worker(&Route::shared(), "");
    let tolerant = json!({"errors.tolerance": "all", "errors.deadletterqueue.queue.name": DEAD_QUEUE});
    for (first, is_exact) in (0..PLACES.len()).map(|first| (first, false)).chain([(2, true)]) {
        let (route, messages) = (Route::shared(), with_bad_ones(&PLACES[first..]));
        route.put(&messages);
        worker.rest.create(&json_source(&route, is_exact, tolerant.clone()));
        route.wait_until_empty();
        let (bad, good): (Vec<_>, Vec<_>) = messages.into_iter().partition(|text| text.starts_with('{'));
        assert_eq!(committed(&route, good.len()), good);
        let dead = std::iter::from_fn(|| route.sandbox.take(DEAD_QUEUE));
        assert_eq!(Vec::from_iter(dead.map(|message| String::from_utf8(message.data).unwrap())), bad);
    }
}

#[test]
fn a_refused_get_ends_the_batch_and_what_it_holds_is_sent_once() {
    const GET_INHIBITED: i32 = 2016;
    let worker = worker(&Route::shared(), "");
    for place in PLACES {
        let route = Route::shared();
        route.put(0..MESSAGES);
        let failure = Failure::Reason(GET_INHIBITED);
        route.sandbox.fail_call(Fault { call: Call::Get, skip: place as u32, when: When::Before, failure });
        worker.rest.create(&json_source(&route, false, json!({})));
        route.wait_until_empty();
        assert_eq!((route.topic.texts(), route.sandbox.pending_faults()), (numbers(0..MESSAGES), 0));
    }
}

/// Messages whose records are 8 KiB larger, but for the first `small`. A batch has room for 16 of those, or 8 if staged.
fn growing(route: &Route, small: usize, is_exact: bool) -> (Worker, Value) {
    route.put((0..MESSAGES).map(|n| json!({"n": n, "pad": if n < small { json!(null) } else { json!("") }})));
    let padding = json!({
        "value.converter": "JsonConverter", "value.converter.schemas.enable": false,
        "transforms": "pad", "transforms.pad.type": "org.apache.kafka.connect.transforms.MaskField$Value",
        "transforms.pad.fields": "pad", "transforms.pad.replacement": "x".repeat(8192),
    });
    (worker(route, "memory.budget.bytes=1048576"), json_source(route, is_exact, padding))
}

fn assert_each_once(route: &Route) {
    route.wait_until_empty();
    let number = |text: &String| serde_json::from_str::<Value>(text).unwrap()["n"].to_string();
    assert_eq!(Vec::from_iter(committed(route, MESSAGES).iter().map(number)), numbers(0..MESSAGES));
}

/// A backout would let another reader, or the task's next run, send again what Kafka has.
#[test]
fn records_that_outgrow_their_messages_end_a_batch_early_or_go_in_parts_and_are_never_backed_out() {
    for (small, batch) in [(0, 16), (20, 250)] {
        let route = Route::shared();
        let (worker, source) = growing(&route, small, false);
        let commit = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit).on(QUEUE));
        worker.rest.create(&source);
        wait::until_true("the first commit", || commit.is_reached());
        assert_eq!((route.status().uncommitted_gets, route.topic.texts().len()), (batch, batch));
        drop(commit);
        assert_each_once(&route);
    }
}

#[test]
fn a_staged_batch_whose_later_records_outgrow_it_is_cut_short() {
    const SMALL: usize = 20;
    let route = Route::shared();
    let (worker, source) = growing(&route, SMALL, true);
    let commit = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit).on(QUEUE));
    worker.rest.create(&source);
    wait::until_true("the first commit", || commit.is_reached());
    let held = route.status().uncommitted_gets;
    assert!((SMALL + 8..=SMALL + 9).contains(&held), "{held}");
    drop(commit);
    assert_each_once(&route);
}

#[test]
fn bad_messages_pass_though_the_gets_alone_would_fill_a_unit_of_work() {
    let (route, messages) = (Route::shared(), with_bad_ones(&[20, 50, 150]));
    let worker = worker(&route, "");
    route.mqsc("ALTER QMGR MAXUMSGS(100)");
    route.put(&messages);
    let tolerant = json!({"errors.tolerance": "all", "errors.deadletterqueue.queue.name": DEAD_QUEUE});
    worker.rest.create(&json_source(&route, false, tolerant));
    route.wait_until_empty();
    let good = Vec::from_iter(messages.into_iter().filter(|text| !text.starts_with('{')));
    assert_eq!((route.topic.texts(), route.sandbox.queue_status(DEAD_QUEUE).unwrap().depth), (good, 3));
}
