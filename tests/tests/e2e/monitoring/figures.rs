//! What a task counts.

use std::time::UNIX_EPOCH;

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::{Record, unique};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::{LAG, OUTPUT, Series};

const LATENCY: &str = "end_to_end_latency_seconds";
const MANUAL: &str = include_str!("../../../../docs/monitoring.md");

fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

#[test]
fn every_kind_of_task_counts_its_batches_and_their_latency() {
    // 2020-01-01T00:00:00Z.
    const PUT_AT: f64 = 1_577_836_800.;
    let routes = [Route::shared(), Route::shared()];
    let worker =
        Worker::start_with(&routes[0].topic.broker, &format!("offset.storage.topic={}", unique("offsets")));
    let [plain, exact] = &routes;
    exact.mqsc("DEFINE QLOCAL(SOURCE.STATE)\nDEFINE QLOCAL(SINK.STATE)");
    let old =
        TestMessage { put_date: "20200101".into(), put_time: "00000000".into(), ..TestMessage::text("old") };
    routes.iter().for_each(|route| route.sandbox.put(QUEUE, old.clone()).unwrap());
    routes.iter().for_each(|route| route.put(0..9));
    let started = now();
    let connectors = [
        plain.source(json!({"mq.batch.size": 5, "mq.message.body.jms": true})),
        plain.sink(json!({"mq.queue": OUTPUT})),
        exact.source(json!({"mq.exactly.once.state.queue": "SOURCE.STATE", "mq.message.body.jms": true})),
        exact.sink(json!({"mq.exactly.once.state.queue": "SINK.STATE", "mq.queue": OUTPUT})),
    ];
    let all = connectors.map(|connector| Series::of_new(&worker, &connector));
    for series in &all {
        let read = |name: &str| series.read(name, &[]).unwrap();
        series.reaches("messages_total", &[], 10);
        assert_eq!([read("batch_size_sum"), read(&format!("{LATENCY}_count"))], [10.; 2]);
        assert_eq!(read("commit_duration_seconds_count"), read("batch_size_count"));
        assert!((f64::MIN_POSITIVE..now() - started).contains(&read("commit_duration_seconds_sum")));
        assert!((started - 1. ..now()).contains(&read("last_success_timestamp_seconds")));
        series.reaches("connected", &[], 2);
    }
    assert_eq!(all[0].read("batch_size_bucket", &[("le", "5")]), Some(2.));
    for source in [&all[0], &all[2]] {
        assert_eq!(source.read(&format!("{LATENCY}_bucket"), &[("le", "3600")]), Some(9.));
        let excess = source.read(&format!("{LATENCY}_sum"), &[]).unwrap() - (started - PUT_AT);
        assert!((-1. ..10. * (now() - started + 1.)).contains(&excess), "{excess}");
        assert_eq!(source.read(LAG, &[]), None);
    }
    // The end of the topic is past the transaction's marker, which is no record.
    all[3].reaches(LAG, &[], 0);

    let text = worker.rest.send("GET", "/metrics", "").text;
    let names = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
    let is_documented = |name: &&str| {
        MANUAL.contains(&format!("`{name}`")) || name.starts_with("kafka_connect_worker_connector_")
    };
    assert_eq!(Vec::from_iter(names.filter(|name| !is_documented(name))), [""; 0]);
    for series in &all {
        worker.rest.send("DELETE", &format!("/connectors/{}", series.1), "").expect(204);
    }
    let has_none = |text: &String| all.iter().all(|series| !text.contains(&series.1));
    wait::until("no series", || worker.rest.send("GET", "/metrics", "").text, has_none);
}

#[test]
fn errors_are_counted_by_their_reason_beside_reconnects_and_restarts() {
    let route = Route::shared();
    let worker = Worker::start(&route.topic.broker);
    let source = Series::of_new(&worker, &route.source(json!({})));
    source.reaches("connected", &[("peer", "mq")], 1);
    route.sandbox.set_reachable(false);
    source.reaches(
        "errors_total",
        &[("origin", "mq"), ("code", "2009"), ("reason", "MQRC_CONNECTION_BROKEN")],
        1,
    );
    source.reaches("connected", &[("peer", "mq")], 0);
    route.sandbox.set_reachable(true);
    source.reaches("reconnects_total", &[("peer", "mq")], 1);
    assert_eq!(source.read("last_success_timestamp_seconds", &[]), None);

    route.topic.write_records([Record::of("{ no JSON")]);
    let sink = Series::of_new(&worker, &route.sink(json!({"value.converter": "JsonConverter"})));
    worker.rest.wait_for_failure(&sink.1);
    worker.rest.send("POST", &format!("/connectors/{}/tasks/0/restart", sink.1), "").expect(204);
    sink.reaches("failures_total", &[], 2);
    sink.reaches("restarts_total", &[], 1);
    sink.reaches("errors_total", &[("origin", "record"), ("reason", "VALUE_CONVERTER")], 2);
    sink.reaches("connected", &[], 0);
    worker.rest.wait_for_failure(&sink.1);
    for (name, value) in [
        ("task_error_total_record_failures", 2.),
        ("worker_connector_failed_task_count", 1.),
        ("worker_connector_running_task_count", 0.),
    ] {
        assert_eq!(
            worker.rest.metric(&format!("kafka_connect_{name}"), &[("connector", &sink.1)]),
            Some(value)
        );
    }

    let mut missing = route.sink(json!({"topics": unique("missing")}));
    missing["config"]["consumer.override.allow.auto.create.topics"] = false.into();
    let missing = Series::of_new(&worker, &missing);
    missing.reaches("waiting", &[("peer", "kafka")], 1);
    // Kafka's protocol guide has 3 for UNKNOWN_TOPIC_OR_PARTITION.
    assert!(missing.read("errors_total", &[("origin", "kafka"), ("code", "3")]) >= Some(1.));
    missing.reaches("connected", &[("peer", "kafka")], 1);
}
