//! Queue depth and consumer lag, which matter most when nothing moves.

use mqferry_sandbox::{Call, Failure, Fault, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::kafka_proxy::{Api, HeldRequest};
use mqferry_tests::process::free_port;
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::{DEPTH, LAG, OUTPUT, Series};

#[test]
fn a_sink_with_a_full_queue_sees_records_that_it_has_no_room_to_fetch() {
    let route = Route::shared();
    route.alter("MAXDEPTH(10)");
    let records = || std::iter::repeat_n("x".repeat(2000), 300);
    route.produce(records());
    // The records are many times what this lets it fetch ahead.
    let worker = Worker::start_with(&route.topic.broker, "memory.budget.bytes=1048576");
    let sink = Series::of_new(&worker, &route.sink(json!({})));
    sink.reaches(LAG, &[], 290);
    route.produce(records());
    sink.reaches(LAG, &[], 590);
    sink.reaches(DEPTH, &[], 10);
    sink.reaches("queue_max_depth", &[], 10);
    assert!(sink.read("errors_total", &[("code", "2053")]) >= Some(1.));
    route.alter("MAXDEPTH(5000)");
    sink.reaches(LAG, &[], 0);
    sink.reaches(DEPTH, &[], 600);
}

/// A source whose first batch, of five messages, Kafka does not acknowledge.
fn stuck_source<'a>(route: &Route, worker: &'a Worker) -> (Series<'a>, HeldRequest) {
    let held = Broker::shared_proxy().hold(When::Before, Api::Produce, &[&route.topic.name]);
    route.put(0..5);
    let source = Series::of_new(worker, &route.source(json!({"mq.batch.size": 5})));
    worker.rest.wait_for_waiting(&source.1, "Waiting for Kafka");
    (source, held)
}

fn fail_inquiry(route: &Route, reason: i32) {
    let failure = Failure::Reason(reason);
    route.sandbox.fail_call(Fault { call: Call::Inquire, skip: 0, when: When::Before, failure });
    wait::until_true("the inquiry", || route.sandbox.pending_faults() == 0);
}

#[test]
fn a_source_that_holds_a_batch_measures_its_queue_and_a_failed_inquiry_leaves_the_batch_alone() {
    const RESOURCE_PROBLEM: i32 = 2102;
    let (route, worker) = (Route::shared(), Worker::start(&Broker::shared_proxy().address()));
    let (source, held) = stuck_source(&route, &worker);
    fail_inquiry(&route, RESOURCE_PROBLEM);
    route.put(5..105);
    source.reaches(DEPTH, &[], 100);
    assert_eq!(route.status().uncommitted_gets, 5);
    held.release();
    route.wait_until_empty();
    assert_eq!((route.topic.texts(), route.sandbox.login_attempts()), (numbers(0..105), 1));
}

#[test]
fn a_backout_that_only_an_inquiry_hears_of_is_not_taken_for_a_commit() {
    const BACKED_OUT: i32 = 2003;
    let (route, worker) = (Route::shared(), Worker::start(&Broker::shared_proxy().address()));
    let (source, held) = stuck_source(&route, &worker);
    fail_inquiry(&route, BACKED_OUT);
    held.release();
    route.wait_until_empty();
    source.reaches("reconnects_total", &[("peer", "mq")], 1);
    source.reaches("messages_total", &[], 5);
    assert_eq!(route.topic.texts(), [numbers(0..5), numbers(0..5)].concat());
}

#[test]
fn a_depth_that_cannot_be_known_is_absent_and_disturbs_nothing() {
    let route = Route::shared();
    route.mqsc(&format!(
        "DEFINE QALIAS(ALIAS) TARGET({OUTPUT})
         DEFINE QLOCAL(TO.QM2) USAGE(XMITQ)
         DEFINE QREMOTE(REMOTE) RNAME(FAR) RQMNAME(QM2) XMITQ(TO.QM2)
         SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('blind') AUTHADD(CONNECT)
         SET AUTHREC PROFILE({QUEUE}) OBJTYPE(QUEUE) PRINCIPAL('blind') AUTHADD(GET)"
    ));
    route.sandbox.set_password("blind", "passw0rd");
    let mut worker = Worker::start(&route.topic.broker);
    let blind = worker.rest.create(&route.source(json!({"mq.user.name": "blind"})));
    assert!(worker.process.wait_for_log("The queue's depth is not in the metrics").contains("2035"));
    let [alias, remote] =
        ["ALIAS", "REMOTE"].map(|queue| Series::of_new(&worker, &route.sink(json!({"mq.queue": queue}))));
    route.put(0..3);
    alias.reaches(DEPTH, &[], 3);
    for series in [remote, Series(&worker, blind)] {
        series.reaches("messages_total", &[], 3);
        assert_eq!([DEPTH, "errors_total"].map(|name| series.read(name, &[])), [None; 2]);
    }
    assert_eq!(route.sandbox.login_attempts(), 3);
}

#[test]
fn paused_connectors_have_depth_and_lag_and_a_refused_login_is_tried_once() {
    let route = Route::to(Topic::create(&Broker::shared(), 2, &[]));
    let worker = Worker::start(&route.topic.broker);
    let paused = |connector: serde_json::Value| {
        let series = Series::of_new(&worker, &connector);
        worker.rest.wait_for_state(&series.1, "RUNNING");
        worker.rest.send("PUT", &format!("/connectors/{}/pause", series.1), "").expect(202);
        worker.rest.wait_for_state(&series.1, "PAUSED");
        series
    };
    let locked = Route::to(route.topic.clone());
    let refused = [3, 1].map(|tasks| paused(locked.source(json!({"tasks.max": tasks}))));
    locked.sandbox.set_password("app", "changed");
    let logins = locked.sandbox.login_attempts();
    let sink = paused(route.sink(json!({"tasks.max": 2, "mq.queue": OUTPUT})));
    // Connectors are looked at in order of name, so this one is last.
    let mut source = route.source(json!({}));
    source["name"] = "the-last".into();
    let source = paused(source);
    route.put(0..500);
    route.topic.write(0, (0..7).map(|_| Some("a")));
    route.topic.write(1, (0..4).map(|_| Some("b")));

    source.reaches(DEPTH, &[], 500);
    sink.reaches(LAG, &[], 11);
    assert!(matches!(sink.read(LAG, &[("task", "0")]), Some(4. | 7.)));
    assert_eq!(refused.map(|series| series.read(DEPTH, &[])), [None; 2]);
    assert_eq!(locked.sandbox.login_attempts(), logins + 1);
    wait::until_true("no connection", || route.sandbox.connection_count() == 0);
    route.assert_released(500);
}

#[test]
fn a_task_that_cannot_reach_its_first_peer_still_has_the_other_peers_figure() {
    let (route, away) = (Route::shared(), Route::shared());
    route.mqsc("DEFINE QLOCAL(STATE)");
    route.put(0..40);
    away.produce(0..30);
    away.sandbox.set_reachable(false);
    let worker = Worker::start(&route.topic.broker);
    let source = route.source(json!({
        "mq.exactly.once.state.queue": "STATE",
        "producer.override.bootstrap.servers": format!("127.0.0.1:{}", free_port()),
    }));
    let [source, sink] = [source, away.sink(json!({}))].map(|connector| Series::of_new(&worker, &connector));
    source.reaches(DEPTH, &[], 40);
    sink.reaches(LAG, &[], 30);
    assert_eq!([source.read("connected", &[("peer", "kafka")]), sink.read("connected", &[])], [Some(0.); 2]);
}
