//! A task waits for a peer that is away, says so, and goes on by itself.

use std::time::{Duration, Instant};

use mqferry_sandbox::{Call, Failure, Fault, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::kafka_proxy::Api;
use mqferry_tests::process::cpu_seconds;
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;
use mqferry_tests::{peers, wait};
use serde_json::json;

const OUTPUT: &str = "DEV.QUEUE.2";

/// A source, and a sink that puts what it delivers on `OUTPUT`.
fn there_and_back(worker: &Worker, route: &Route) -> [String; 2] {
    [route.source(json!({})), route.sink(json!({"mq.queue": OUTPUT}))]
        .map(|connector| worker.rest.create(&connector))
}

fn expect_waiting(worker: &Worker, connectors: &[String], peer: &str) {
    for name in connectors {
        worker.rest.wait_for_waiting(name, &format!("Waiting for {peer}: "));
        let labels = [("connector", name.as_str()), ("peer", &peer.to_lowercase())];
        wait::until(
            "the metric",
            || worker.rest.metric("mqferry_task_waiting", &labels),
            |value| *value == Some(1.0),
        );
    }
}

fn expect_recovery(worker: &Worker, connectors: &[String], route: &Route, text: &str) {
    // At least once: an earlier message may come again.
    let is_it = |message: &mqferry_sandbox::TestMessage| message.data == text.as_bytes();
    wait::until_some(text, || route.sandbox.take(OUTPUT).filter(is_it));
    connectors.iter().for_each(|name| worker.rest.wait_for_state(name, "RUNNING"));
    wait::until(
        "the metric",
        || worker.rest.metric("mqferry_task_waiting", &[]),
        |value| *value == Some(0.0),
    );
}

fn assert_short_log(worker: &Worker) {
    let log = worker.process.log();
    assert!(log.lines().count() < 40 && !log.contains("ERROR"), "{log}");
}

#[test]
fn mq_being_down_at_the_start_or_later_is_waited_out() {
    let route = Route::shared();
    route.sandbox.set_reachable(false);
    let worker = Worker::start(&route.topic.broker);
    let connectors = there_and_back(&worker, &route);
    for text in ["at the start", "later"] {
        route.sandbox.set_reachable(false);
        expect_waiting(&worker, &connectors, "MQ");
        route.put([text]);
        route.sandbox.set_reachable(true);
        expect_recovery(&worker, &connectors, &route, text);
    }
    assert_short_log(&worker);
}

#[test]
fn kafka_being_down_at_the_start_or_later_is_waited_out() {
    let mut broker = Broker::formatted(peers::java);
    let route = Route::to(Topic::named(&broker.address(), "orders"));
    let worker = Worker::start(&broker.address());
    let connectors = there_and_back(&worker, &route);
    route.put(["at the start"]);
    expect_waiting(&worker, &connectors, "Kafka");
    broker.start();
    expect_recovery(&worker, &connectors, &route, "at the start");

    broker.stop();
    route.put(["later"]);
    expect_waiting(&worker, &connectors, "Kafka");
    broker.start();
    expect_recovery(&worker, &connectors, &route, "later");
    assert_short_log(&worker);

    // A frozen broker takes the records and never answers, so the source is caught holding a batch.
    broker.process().signal("STOP");
    route.put(0..10);
    expect_waiting(&worker, &connectors, "Kafka");
    assert!(route.status().uncommitted_gets > 0);
    for name in &connectors {
        worker.rest.send("PUT", &format!("/connectors/{name}/pause"), "").expect(202);
        worker.rest.wait_for_state(name, "PAUSED");
    }
    route.assert_released(10);
    let first = route.sandbox.take(QUEUE).unwrap();
    assert_eq!(first.backout_count, 1, "only the pause backed it out, and not the outage");
}

#[test]
fn a_sink_with_offsets_to_commit_reports_a_frozen_or_killed_broker() {
    let mut broker = Broker::started(peers::java);
    let route = Route::to(Topic::create(&broker.address(), 1, &[]));
    route.alter("MAXDEPTH(10)");
    let worker = Worker::start(&broker.address());
    let sink = [worker.rest.create(&route.sink(json!({})))];
    for frozen in [true, false] {
        // The full queue keeps records in hand, so that they are delivered during the outage.
        route.produce(0..20);
        worker.rest.wait_for_waiting(&sink[0], "MQRC_Q_FULL");
        if frozen {
            broker.process().signal("STOP")
        } else {
            broker.kill()
        }
        let since = Instant::now();
        let trace = || {
            route.drain();
            worker.rest.get(&format!("/connectors/{}/status", sink[0]))["tasks"][0]["trace"].to_string()
        };
        wait::until("the outage in the status", trace, |trace| {
            trace.contains("Waiting for Kafka: no broker")
        });
        assert!(since.elapsed() < Duration::from_secs(20), "it took {:?}", since.elapsed());
        expect_waiting(&worker, &sink, "Kafka");
        if frozen {
            broker.process().signal("CONT")
        } else {
            broker.start()
        }
        route.produce(["afterwards"]);
        wait::until_true("the next record", || route.drain().iter().any(|text| text == "afterwards"));
        worker.rest.wait_for_state(&sink[0], "RUNNING");
    }
    assert!(worker.process.log().contains("Waiting for Kafka"));
}

#[test]
fn tasks_let_go_of_a_queue_manager_that_is_quiescing() {
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    let connectors = there_and_back(&worker, &route);
    wait::until_true("both connections", || route.sandbox.connection_count() == 2);

    route.sandbox.set_quiescing(true);
    expect_waiting(&worker, &connectors, "MQ");
    assert_eq!(route.sandbox.connection_count(), 0);
    route.put(["afterwards"]);
    route.sandbox.set_quiescing(false);
    expect_recovery(&worker, &connectors, &route, "afterwards");
}

#[test]
fn flow_resumes_after_ibms_library_has_given_up_reconnecting() {
    const RECONNECT_TIMED_OUT: Failure = Failure::Reason(2556);
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.source(json!({"mq.client.reconnect.options": "ANY"})));
    route.sandbox.fail_call(Fault {
        call: Call::Get,
        skip: 0,
        when: When::Before,
        failure: RECONNECT_TIMED_OUT,
    });
    wait::until_true("the fault", || route.sandbox.pending_faults() == 0);
    route.sandbox.set_reachable(false);
    worker.rest.wait_for_waiting(&source, "Waiting for MQ");
    route.sandbox.set_reachable(true);
    route.put(["again"]);
    route.wait_until_empty();
    assert_eq!(route.topic.texts(), ["again"]);
}

#[test]
fn a_broker_that_refuses_writes_part_way_stops_the_gets_and_loses_nothing() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "2000")]));
    let texts: Vec<_> = (0..1000)
        .map(|number| format!("{number:0width$}", width = if number < 400 { 1 } else { 3000 }))
        .collect();
    route.put(&texts);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.wait_for_failure(&worker.rest.create(&route.source(json!({}))));
    route.assert_released(600);
    assert_eq!([route.topic.texts(), route.drain()].concat(), texts);
}

#[test]
fn work_that_could_not_be_backed_out_is_never_committed_by_the_next_connection() {
    const RESOURCE_PROBLEM: Failure = Failure::Reason(2102);
    let route = Route::shared();
    route.put(0..20);
    route.sandbox.fail_call(Fault {
        call: Call::Get,
        skip: 10,
        when: When::Before,
        failure: RESOURCE_PROBLEM,
    });
    for _ in 0..4 {
        route.sandbox.fail_call(Fault {
            call: Call::Backout,
            skip: 0,
            when: When::Before,
            failure: RESOURCE_PROBLEM,
        });
    }
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({})));
    route.wait_until_empty();
    assert!(route.topic.texts().ends_with(&numbers(0..20)), "{:?}", route.topic.texts());
}

#[test]
fn inhibited_queues_are_waited_for() {
    let route = Route::shared();
    route.alter("GET(DISABLED)");
    route.mqsc("ALTER QLOCAL(DEV.QUEUE.2) PUT(DISABLED)");
    route.put(["through"]);
    let worker = Worker::start(&route.topic.broker);
    let connectors = there_and_back(&worker, &route);

    worker.rest.wait_for_waiting(&connectors[0], "MQRC_GET_INHIBITED");
    route.alter("GET(ENABLED)");
    worker.rest.wait_for_waiting(&connectors[1], "MQRC_PUT_INHIBITED");
    route.mqsc("ALTER QLOCAL(DEV.QUEUE.2) PUT(ENABLED)");
    expect_recovery(&worker, &connectors, &route, "through");
}

#[test]
fn a_refused_login_is_tried_once_for_all_tasks_until_one_is_restarted() {
    let route = Route::shared();
    route.sandbox.set_password("app", "changed");
    route.put(0..3);
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.source(json!({"tasks.max": 8})));

    worker.rest.wait_for_waiting(&source, "2035 MQRC_NOT_AUTHORIZED");
    assert_eq!(route.sandbox.login_attempts(), 1);
    route.sandbox.set_password("app", "passw0rd");
    worker.rest.send("POST", &format!("/connectors/{source}/tasks/0/restart"), "").expect(204);
    worker.rest.wait_for_state(&source, "RUNNING");
    route.wait_until_empty();
    assert_eq!(route.sandbox.login_attempts(), 1 + 8, "no task tried again while the restarted one waited");
    let mut delivered = route.topic.texts();
    delivered.sort();
    assert_eq!(delivered, numbers(0..3));
}

#[test]
fn a_name_that_mq_does_not_know_fails_the_task() {
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    for (key, reason) in [("mq.queue", "2085"), ("mq.channel.name", "2540"), ("mq.queue.manager", "2058")] {
        let trace =
            worker.rest.wait_for_failure(&worker.rest.create(&route.source(json!({key: "NOT.THERE"}))));
        assert!(trace.contains(reason) && trace.contains("NOT.THERE"), "{trace}");
    }
    route.assert_released(0);
}

/// librdkafka by itself takes all the time that it can get.
#[test]
fn a_source_sleeps_while_its_records_wait_behind_an_unanswered_request() {
    const MESSAGES: usize = 200;
    let (route, proxy) = (Route::shared(), Broker::shared_proxy());
    let mut worker = Worker::start(&proxy.address());
    // A partition's first record goes alone.
    route.put(0..1);
    worker.rest.create(&route.source(json!({"producer.override.batch.size": 1000})));
    route.wait_until_empty();

    let held = proxy.hold(When::Before, Api::Produce, &[&route.topic.name]);
    let (started, used_before) = (Instant::now(), cpu_seconds(worker.process.id()));
    // So that one MQ batch takes them all, which is several requests.
    route.alter("GET(DISABLED)");
    route.put(1..MESSAGES);
    route.alter("GET(ENABLED)");
    worker.process.wait_for_log("is not acknowledging records");
    let share = (cpu_seconds(worker.process.id()) - used_before) / started.elapsed().as_secs_f64();
    assert!(share < 0.1, "the worker took {share} of a core");

    held.release();
    route.wait_until_empty();
    let texts = Vec::from_iter(route.topic.read_committed(0).iter().map(|record| record.text()));
    assert_eq!(texts, numbers(0..MESSAGES));
}
