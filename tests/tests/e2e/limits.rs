//! Full queues, messages that cannot pass, and a shortage of file descriptors.

use std::process::Command;

use mqferry_sandbox::TestMessage;
use mqferry_tests::broker::Broker;
use mqferry_tests::process::Process;
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::{Worker, serve};
use mqferry_tests::{built, wait};
use serde_json::json;

/// A source meets `bad` in the middle of a batch. Returns the failed task's trace.
fn fail_on(route: &Route, bad: TestMessage) -> String {
    route.put(0..5);
    route.sandbox.put(QUEUE, bad.clone()).unwrap();
    route.put(5..10);
    let worker = Worker::start(&route.topic.broker);
    let trace = worker
        .rest
        .wait_for_failure(&worker.rest.create(&route.source(json!({"mq.message.body.jms": true}))));

    route.assert_released(6);
    assert!(route.sandbox.take(QUEUE).unwrap().data == bad.data, "the bad message is first on the queue");
    assert_eq!(route.drain(), numbers(5..10));
    assert_eq!(route.topic.texts(), numbers(0..5), "all before it are delivered, and none overtakes it");
    trace
}

#[test]
fn a_record_above_the_producers_limit_fails_the_task_and_stays_on_the_queue() {
    let trace = fail_on(&Route::shared(), TestMessage::text(&"x".repeat(2_000_000)));
    assert!(trace.contains("max.request.size of 1048576") && trace.contains("2000000 bytes"), "{trace}");
}

#[test]
fn a_record_above_the_topics_limit_fails_the_task_and_stays_on_the_queue() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "50000")]));
    let trace = fail_on(&route, TestMessage::text(&"x".repeat(60_000)));
    assert!(trace.contains("max.message.bytes of 50000"), "{trace}");
}

#[test]
fn a_message_just_under_the_limit_is_refused_with_a_word_on_overhead() {
    let trace = fail_on(&Route::shared(), TestMessage::text(&"x".repeat(1_048_570)));
    assert!(trace.contains("record overhead"), "{trace}");
}

#[test]
fn a_refusal_names_the_topic_setting_behind_it() {
    let worker = Worker::start(&Broker::shared());
    for (key, value, named) in [
        ("cleanup.policy", "compact", "(cleanup.policy=compact) refuses every record without a key"),
        ("message.timestamp.before.max.ms", "0", "message.timestamp.before.max.ms"),
    ] {
        let route = Route::to(Topic::create(&Broker::shared(), 1, &[(key, value)]));
        route.put(["refused"]);
        let source = worker.rest.create(&route.source(json!({"mq.message.body.jms": true})));
        let trace = worker.rest.wait_for_failure(&source);
        assert!(trace.contains(named), "{trace}");
        route.assert_released(1);
    }
}

#[test]
fn an_unreadable_message_fails_the_task_and_is_not_quoted() {
    let damaged = TestMessage { format: "MQHRF2".into(), ..TestMessage::bytes(b"RFH secret") };
    let trace = fail_on(&Route::shared(), damaged);
    assert!(trace.contains("RFH2 header is damaged") && !trace.contains("secret"), "{trace}");
}

#[test]
fn a_message_above_the_channels_limit_fails_the_task_and_stays_on_the_queue() {
    let route = Route::shared();
    route.mqsc("ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) MAXMSGL(50000)");
    let trace = fail_on(&route, TestMessage::text(&"x".repeat(60_000)));
    assert!(trace.contains("channel's MAXMSGL"), "{trace}");
}

#[test]
fn records_that_fit_the_topic_only_one_by_one_are_all_delivered() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "50000")]));
    let texts: Vec<String> = (0..1500).map(|number| format!("{number:010000}")).collect();
    route.put(&texts);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({})));
    route.wait_until_empty();

    let mut seen = std::collections::HashSet::new();
    assert!(route.topic.texts().into_iter().filter(|text| seen.insert(text.clone())).eq(texts));
}

#[test]
fn nothing_overtakes_a_new_producers_first_record() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "50000")]));
    route.put(["x".repeat(60_000)]);
    route.put(0..100);
    let worker = Worker::start(&route.topic.broker);
    // Each record is a request of its own, and several would be on their way at once.
    let eager = json!({"producer.override.batch.size": 0, "producer.override.linger.ms": 0});
    worker.rest.wait_for_failure(&worker.rest.create(&route.source(eager)));
    assert_eq!(route.topic.read(0), []);
}

#[test]
fn raising_both_limits_lets_a_large_message_through() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "5000000")]));
    let large = "x".repeat(4_000_000);
    route.put([&large]);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({"producer.override.max.request.size": 5_000_000})));
    worker.rest.create(&route.sink(json!({"mq.queue": "DEV.QUEUE.2"})));

    assert!(wait::until_some("the message", || route.sandbox.take("DEV.QUEUE.2")).data == large.as_bytes());
}

#[test]
fn a_full_queue_holds_the_sink_back_with_no_loss_repeat_or_reordering() {
    let route = Route::shared();
    route.alter("MAXDEPTH(10)");
    route.produce(0..1000);
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&route.sink(json!({})));

    worker.rest.wait_for_waiting(&sink, "MQRC_Q_FULL");
    assert_eq!((route.status().depth, route.status().uncommitted_puts), (10, 0));
    assert_eq!(route.take(1000), numbers(0..1000));
    worker.rest.wait_for_state(&sink, "RUNNING");
}

#[test]
fn a_sink_that_waits_for_room_can_be_paused() {
    let route = Route::shared();
    route.alter("MAXDEPTH(10)");
    route.produce(0..30);
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&route.sink(json!({})));
    worker.rest.wait_for_waiting(&sink, "MQRC_Q_FULL");

    worker.rest.send("PUT", &format!("/connectors/{sink}/pause"), "").expect(202);
    worker.rest.wait_for_state(&sink, "PAUSED");
    route.assert_released(10);
    assert_eq!(route.topic.committed(&format!("connect-{sink}")), Some(10));
}

#[test]
fn a_record_above_maxmsgl_fails_the_sink_and_is_put_once_the_limit_is_raised() {
    let route = Route::shared();
    route.alter("MAXMSGL(1000)");
    let texts = ["before".to_owned(), "x".repeat(1001), "after".to_owned()];
    route.produce(&texts);
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&route.sink(json!({})));

    let trace = worker.rest.wait_for_failure(&sink);
    assert!(trace.contains("offset 1 of") && trace.contains("queue's MAXMSGL"), "{trace}");
    route.assert_released(1);
    route.alter("MAXMSGL(2000)");
    worker.rest.send("POST", &format!("/connectors/{sink}/tasks/0/restart"), "").expect(204);
    assert_eq!(route.take(3), texts);
}

#[test]
fn batches_shrink_to_the_queue_managers_maxumsgs() {
    let route = Route::shared();
    route.mqsc("ALTER QMGR MAXUMSGS(7)");
    route.put(0..1000);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({})));
    worker.rest.create(&route.sink(json!({"mq.queue": "DEV.QUEUE.2"})));

    for number in numbers(0..1000) {
        assert_eq!(
            wait::until_some("a message", || route.sandbox.take("DEV.QUEUE.2")).data,
            number.as_bytes()
        );
    }
}

/// `mqferry`, started by a shell after `ulimit OPTIONS`.
fn under_ulimit(options: &str, arguments: &[&str]) -> Command {
    let (mqferry, mut shell) = (built::mqferry(), Command::new("sh"));
    shell.args(["-c", &format!(r#"ulimit {options} && exec "$0" "$@""#)]);
    shell.arg(mqferry.get_program()).args(arguments).env_clear();
    shell
}

#[cfg(target_os = "linux")]
#[test]
fn every_server_raises_its_soft_limit_on_open_files_to_the_hard_one() {
    let folder = Worker::prepare(&Broker::shared(), "");
    for arguments in [
        &["worker", "worker.properties"][..],
        &["sandbox", "--port", "0"],
        &["dev", "--quiet", "--port", "0", "--mq-port", "0"],
    ] {
        let mut process = Process::spawn(under_ulimit("-Sn 200", arguments).current_dir(folder.path()));
        process.wait_for_log("listening on");
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", process.id())).unwrap();
        let line = limits.split_once("Max open files").unwrap().1;
        let soft_and_hard: Vec<&str> = line.split_whitespace().take(2).collect();
        assert_eq!(soft_and_hard[0], soft_and_hard[1], "{arguments:?}");
    }
}

#[test]
fn tasks_wait_for_file_descriptors_and_leave_enough_for_rest() {
    let route = Route::shared();
    let folder = Worker::prepare(&route.topic.broker, "");
    let (_process, rest) =
        serve(under_ulimit("-n 200", &["worker", "worker.properties"]).current_dir(folder.path()));
    let crowd = rest.create(&route.sink(json!({"tasks.max": 40, "mq.queue": "DEV.QUEUE.2"})));
    // Of 200, 96 are kept back, and a task is given 16.
    let waiting = || rest.metric("mqferry_task_waiting", &[("peer", "descriptors")]);
    wait::until_true("six connections", || route.sandbox.connection_count() == 6);
    wait::until("the others to wait", waiting, |tasks| *tasks == Some(34.0));

    route.produce(["late"]);
    let late = rest.create(&route.sink(json!({})));
    rest.wait_for_waiting(&late, "Waiting for file descriptors: the worker's limit of 200 open files");
    rest.send("DELETE", &format!("/connectors/{crowd}"), "").expect(204);
    assert_eq!(route.take(1), ["late"]);
    rest.wait_for_state(&late, "RUNNING");
}
