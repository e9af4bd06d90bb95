//! What changing offsets and log levels does to a running worker.

use std::time::Duration;

use mqferry_tests::broker::Broker;
use mqferry_tests::process::free_port;
use mqferry_tests::rest::Rest;
use mqferry_tests::route::{Route, numbers};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use rdkafka::consumer::{CommitMode, Consumer};
use serde_json::{Value, json};

fn create_stopped(rest: &Rest, mut connector: Value) -> String {
    connector["initial_state"] = json!("STOPPED");
    rest.create(&connector)
}

fn stop(rest: &Rest, name: &str) {
    rest.send("PUT", &format!("/connectors/{name}/stop"), "").expect(204);
    let status = || rest.get(&format!("/connectors/{name}/status"));
    wait::until("STOPPED", status, |status| status["connector"]["state"] == "STOPPED");
}

fn offsets(entries: &[(&str, i32, Option<i64>)]) -> Value {
    let entry = |(topic, partition, offset): &(&str, i32, Option<i64>)| {
        let offset = offset.map(|offset| json!({"kafka_offset": offset}));
        json!({"partition": {"kafka_topic": topic, "kafka_partition": partition}, "offset": offset})
    };
    json!({"offsets": entries.iter().map(entry).collect::<Vec<_>>()})
}

#[test]
fn a_sink_starts_from_the_offset_that_was_set_and_from_the_beginning_after_a_reset() {
    let route = Route::shared();
    route.produce(0..10);
    let Worker { rest, .. } = &Worker::start(&route.topic.broker);
    let sink = create_stopped(rest, route.sink(json!({})));
    let (path, resume) = (format!("/connectors/{sink}/offsets"), format!("/connectors/{sink}/resume"));

    rest.send("PATCH", &path, offsets(&[(&route.topic.name, 0, Some(7))])).expect(200);
    assert_eq!(route.topic.committed(&format!("connect-{sink}")), Some(7));
    rest.send("PUT", &resume, "").expect(202);
    assert_eq!(route.take(3), numbers(7..10));

    stop(rest, &sink);
    rest.send("DELETE", &path, "").expect(200);
    rest.send("PUT", &resume, "").expect(202);
    assert_eq!(route.take(10), numbers(0..10));
}

#[test]
fn a_request_with_an_unknown_partition_changes_no_offset() {
    let route = Route::shared();
    let Worker { rest, .. } = &Worker::start(&route.topic.broker);
    let path = format!("/connectors/{}/offsets", create_stopped(rest, route.sink(json!({}))));
    let topic = &*route.topic.name;
    for (other, partition, naming) in [
        (topic, 1, "no partition 1"),
        (topic, -1, "no partition -1"),
        ("never-created", 0, "never-created"),
        ("a\0b", 0, "a Kafka topic's name"),
    ] {
        let reply = rest.send("PATCH", &path, offsets(&[(topic, 0, Some(5)), (other, partition, Some(5))]));
        assert!(reply.status == 400 && reply.text.contains(naming), "{reply:?}");
    }
    assert_eq!(rest.get(&path), offsets(&[]));
}

#[test]
fn the_offsets_of_a_group_with_members_can_be_read_but_not_changed() {
    let route = Route::shared();
    route.produce(0..3);
    let Worker { rest, .. } = &Worker::start(&route.topic.broker);
    let sink = create_stopped(rest, route.sink(json!({"consumer.override.group.id": route.topic.name})));
    let member = route.topic.consumer(&route.topic.name);
    member.subscribe(&[&route.topic.name]).unwrap();
    let record = wait::until_some("a record", || member.poll(Duration::from_millis(100))).unwrap();
    member.commit_message(&record, CommitMode::Sync).unwrap();

    let (path, at) =
        (format!("/connectors/{sink}/offsets"), |offset| offsets(&[(&route.topic.name, 0, offset)]));
    for (method, body) in [("PATCH", at(Some(2))), ("PATCH", at(None)), ("DELETE", json!({}))] {
        let reply = rest.send(method, &path, body).expect(500);
        assert!(
            reply.text.contains(&format!("consumer group {} has members", route.topic.name)),
            "{reply:?}"
        );
    }
    assert_eq!(rest.get(&path), at(Some(1)));
}

#[test]
fn offsets_say_that_kafka_is_down_and_hold_up_no_other_request() {
    let route = Route::shared();
    let Worker { rest, .. } = &Worker::start(&format!("127.0.0.1:{}", free_port()));
    let path = format!("/connectors/{}/offsets", create_stopped(rest, route.sink(json!({}))));
    std::thread::scope(|scope| {
        // More than the runtime has threads.
        let waiting =
            ["GET", "DELETE", "GET", "DELETE"].map(|method| scope.spawn(|| rest.send(method, &path, "")));
        for _ in 0..20 {
            rest.get("/connectors");
        }
        assert!(waiting.iter().all(|request| !request.is_finished()));
        for request in waiting {
            let reply = request.join().unwrap().expect(500);
            assert!(reply.text.contains("no Kafka broker answers"), "{reply:?}");
        }
    });
}

#[test]
fn a_sources_offsets_and_topics_outlast_a_restart_and_do_not_move_it() {
    let route = Route::shared();
    let mut worker = Worker::start(&route.topic.broker);
    let source = create_stopped(&worker.rest, route.source(json!({})));
    let path = |rest| format!("/connectors/{source}/{rest}");
    let set = json!({"offsets": [{"partition": {"source": "QM1"}, "offset": {"sequence-id": 2}}]});
    worker.rest.send("PATCH", &path("offsets"), &set).expect(200);
    route.put(0..3);
    worker.rest.send("PUT", &path("resume"), "").expect(202);
    let topics = json!({&source: {"topics": [route.topic.name]}});
    wait::until("the topic", || worker.rest.get(&path("topics")), |seen| *seen == topics);
    route.wait_until_empty();

    worker.restart();
    assert_eq!((worker.rest.get(&path("offsets")), worker.rest.get(&path("topics"))), (set, topics));
    assert_eq!(route.topic.texts(), numbers(0..3));
}

#[test]
fn levels_change_what_is_logged() {
    let route = Route::shared();
    let mut worker = Worker::start(&Broker::shared());
    let rest = worker.rest.clone();
    let set = |logger, level| rest.send("PUT", &format!("/admin/loggers/{logger}"), json!({"level": level}));
    let logs_a_create = |worker: &Worker| {
        let name = create_stopped(&rest, route.sink(json!({})));
        worker.process.log().contains(&format!("Created connector {name}"))
    };
    assert!(logs_a_create(&worker));
    set("mqferry.control", "WARN").expect(200);
    assert!(!logs_a_create(&worker));
    set("root?scope=cluster", "INFO").expect(204);
    assert!(logs_a_create(&worker));
    set("root", "OFF").expect(200);
    assert!(!logs_a_create(&worker));

    // A task that started in silence is still named in its lines.
    let source = rest.create(&route.source(json!({})));
    rest.wait_for_state(&source, "RUNNING");
    set("mqferry.worker.task", "DEBUG").expect(200);
    route.put(["hello"]);
    worker.process.wait_for_log("Moved 1 messages");
    let log = worker.process.log();
    assert!(log.lines().any(|line| line.contains("Moved 1 messages") && line.contains(&source)), "{log}");

    set("root", "ALL").expect(200);
    set("openraft", "ALL").expect(200);
    assert!(logs_a_create(&worker) && !worker.process.log().contains("passw0rd"));
}

#[test]
fn validation_topics_and_offsets_show_references_and_never_their_values() {
    let route = Route::shared();
    let providers = "config.providers=file\nconfig.providers.file.class=FileConfigProvider";
    let worker = Worker::start_with(&route.topic.broker, providers);
    let file = worker.folder().join("secrets.properties");
    std::fs::write(&file, format!("topic={}\nword=hush hush", route.topic.name)).unwrap();
    let [topic, word] = ["topic", "word"].map(|key| format!("${{file:{}:{key}}}", file.display()));

    let faulty =
        json!({"name": "v", "topics": topic, "mq.user.name": word, "mq.queue": word, "tasks.max": word});
    let reply =
        worker.rest.send("PUT", "/connector-plugins/MQSink/config/validate", &route.sink(faulty)["config"]);
    assert!(!reply.text.contains("hush") && !reply.text.contains(&route.topic.name), "{reply:?}");
    let validation = reply.expect(200).json();
    let values = || validation["configs"].as_array().unwrap().iter().map(|entry| &entry["value"]);
    let errors = values()
        .filter(|value| value["value"] == word)
        .map(|value| (value["name"].as_str().unwrap(), value["errors"].as_array().unwrap().len()));
    let expected = [("mq.queue", 1), ("mq.user.name", 0), ("tasks.max", 1)];
    assert_eq!(std::collections::BTreeMap::from_iter(errors), expected.into(), "{validation}");

    route.produce(0..2);
    let sink = worker.rest.create(&route.sink(json!({"topics": topic})));
    let get = |part| worker.rest.get(&format!("/connectors/{sink}/{part}"));
    wait::until("the topic", || get("topics"), |seen| seen[&sink]["topics"] == json!([topic]));
    wait::until("the offset", || get("offsets"), |seen| *seen == offsets(&[(&topic, 0, Some(2))]));
}
