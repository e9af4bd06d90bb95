//! A failover to another queue manager, and a restore.

use mqferry_sandbox::{Options, QueueStatus, Sandbox, TestMessage};
use mqferry_tests::route::{QUEUE, numbers};
use mqferry_tests::wait;
use serde_json::{Value, json};

use super::{Exact, STATE, assert_fails, assert_says, resume, state, stop};

/// It has the same queues, and a message that must stay where it is.
fn twin(name: &str) -> Sandbox {
    let twin = Sandbox::start(Options { queue_manager: name.into(), ..Options::default() }).unwrap();
    twin.mqsc(&format!("DEFINE QLOCAL({STATE}) DEFSOPT(EXCL)")).unwrap();
    twin.put(QUEUE, TestMessage::text("elsewhere")).unwrap();
    twin
}

#[track_caller]
fn assert_untouched(twin: &Sandbox) {
    assert_eq!(twin.messages(STATE).unwrap(), []);
    assert_eq!(twin.queue_status(QUEUE).unwrap(), QueueStatus { depth: 1, ..QueueStatus::default() });
    assert_eq!(twin.messages(QUEUE).unwrap()[0].backout_count, 0);
}

/// The wrong one comes first, so the library alone would never find the right one again.
fn list(exact: &Exact, twin: &Sandbox) -> Value {
    let list = format!("127.0.0.1({}),127.0.0.1({})", twin.port(), exact.route.sandbox.port());
    json!({"mq.connection.name.list": list, "mq.client.reconnect.options": "ANY", "mq.reconnect.delay.max.ms": "200"})
}

#[test]
fn a_source_waits_on_the_wrong_queue_manager_and_finds_the_right_one_again() {
    let (exact, twin) = (Exact::shared(), twin("QM1"));
    twin.set_reachable(false);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(list(&exact, &twin)));
    exact.route.put(0..3);
    exact.assert_sent(3);

    twin.set_reachable(true);
    exact.route.sandbox.set_reachable(false);
    worker.rest.wait_for_waiting(&name, &exact.route.sandbox.identifier());
    exact.route.put(3..6);
    exact.route.sandbox.set_reachable(true);
    exact.assert_sent(6);
    assert_untouched(&twin);
}

#[test]
fn the_wrong_queue_manager_need_not_have_the_state_queue_or_the_name() {
    for twin_name in ["QM1", "QM2"] {
        let exact = Exact::shared();
        let twin = Sandbox::start(Options { queue_manager: twin_name.into(), ..Options::default() }).unwrap();
        twin.set_reachable(false);
        let worker = exact.worker();
        let name = worker.rest.create(&exact.source(list(&exact, &twin)));
        exact.route.put(0..1);
        exact.assert_sent(1);
        stop(&worker, &name);
        twin.set_reachable(true);
        resume(&worker, &name);
        exact.route.put(1..2);
        exact.assert_sent(2);
    }
}

#[test]
fn a_new_worker_keeps_a_sink_off_the_wrong_queue_manager_of_a_group() {
    let (exact, twin) = (Exact::shared(), twin("QM2"));
    twin.set_reachable(false);
    let worker = exact.worker();
    let entry = |(name, sandbox): (&str, &Sandbox)| {
        json!({"name": "DEV.APP.SVRCONN", "type": "clientConnection", "clientConnection":
            {"queueManager": name, "connection": [{"host": "127.0.0.1", "port": sandbox.port()}]}})
    };
    let own = &exact.route.sandbox;
    let entries = [("ALL", &twin), ("ALL", own), ("QM2", &twin), ("QM1", own)].map(entry);
    let table = worker.folder().join("ccdt.json");
    std::fs::write(&table, json!({"channel": entries}).to_string()).unwrap();
    let sink = exact.sink(json!({
        "mq.ccdt.url": format!("file://{}", table.display()), "mq.queue.manager": "*ALL",
        "mq.connection.name.list": "", "mq.channel.name": "",
    }));
    stop_after(&exact, &worker, &sink, 3);

    twin.set_reachable(true);
    own.set_reachable(false);
    exact.route.produce(3..6);
    let successor = exact.worker();
    let name = successor.rest.create(&sink);
    successor.rest.wait_for_waiting(&name, "That is on queue manager QM1");
    own.set_reachable(true);
    assert_eq!(exact.route.take(3), numbers(3..6));
    assert_untouched(&twin);
}

fn stop_after(exact: &Exact, worker: &mqferry_tests::worker::Worker, sink: &Value, count: usize) -> String {
    let name = worker.rest.create(sink);
    exact.route.produce(0..count);
    assert_eq!(exact.route.take(count), numbers(0..count));
    stop(worker, &name);
    name
}

#[test]
fn a_queue_manager_that_is_gone_for_good_can_be_abandoned() {
    let (exact, twin) = (Exact::shared(), twin("QM1"));
    let (worker, mut sink) = (exact.worker(), exact.sink(json!({})));
    stop_after(&exact, &worker, &sink, 3);
    exact.route.produce(3..4);
    let mut mistyped = sink.clone();
    mistyped["config"]["mq.channel.name"] = json!("UNKNOWN");
    assert_says(state(&worker, &mistyped, "drain --to empty --abandon"), false, "2540");
    sink["config"]["mq.connection.name.list"] = json!(format!("127.0.0.1({})", twin.port()));
    let successor = exact.worker();
    let name = successor.rest.create(&sink);
    successor.rest.wait_for_waiting(&name, "--abandon");

    assert_says(state(&worker, &sink, "drain --to empty --abandon"), true, "abandoned");
    let texts = || Vec::from_iter(twin.messages(QUEUE).unwrap().into_iter().map(|message| message.data));
    assert_eq!(wait::until("the next record", texts, |texts| texts.len() > 1), [&b"3"[..], b"elsewhere"]);
}

#[test]
fn a_restore_stops_every_task_of_a_source_before_it_repeats_anything() {
    let exact = Exact::shared();
    let (worker, source) = (exact.worker(), exact.source(json!({"tasks.max": "3"})));
    let name = worker.rest.create(&source);
    exact.route.put(0..1);
    exact.assert_sent(1);
    stop(&worker, &name);
    exact.route.put(1..2);
    let backup = exact.route.sandbox.snapshot();
    resume(&worker, &name);
    exact.assert_sent(2);

    exact.route.sandbox.restore(&backup);
    assert_fails(&worker, &name, "restored to an earlier state");
    assert_eq!((exact.texts(), exact.route.status().depth), (numbers(0..2), 1));

    stop(&worker, &name);
    assert_says(state(&worker, &source, "drain --to empty"), true, "The state queue is empty");
    resume(&worker, &name);
    assert_eq!(exact.wait_for_texts(3), ["0", "1", "1"]);
}

#[test]
fn a_restore_stops_a_sink_whether_it_is_running_or_not() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let before_the_first_start = exact.route.sandbox.snapshot();
    let name = stop_after(&exact, &worker, &exact.sink(json!({})), 2);
    let backup = exact.route.sandbox.snapshot();
    resume(&worker, &name);
    exact.route.produce(2..4);
    assert_eq!(exact.route.take(2), numbers(2..4));
    wait::until(
        "the offset",
        || exact.route.topic.committed(&format!("connect-{name}")),
        |next| *next == Some(4),
    );

    exact.route.sandbox.restore(&backup);
    exact.route.produce(4..5);
    assert_fails(&worker, &name, "restored to an earlier state");
    for (snapshot, text) in
        [(backup, "restored to an earlier state"), (before_the_first_start, "has lost this")]
    {
        stop(&worker, &name);
        exact.route.sandbox.restore(&snapshot);
        resume(&worker, &name);
        assert_fails(&worker, &name, text);
    }
    assert_eq!(exact.route.status().depth, 0);
}
