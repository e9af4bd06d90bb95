//! The probes, and the log's format.

use mqferry_sandbox::{Call, Hold, When};
use mqferry_tests::process::{Process, free_port};
use mqferry_tests::rest::Rest;
use mqferry_tests::route::Route;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

fn json_lines(process: &Process) -> Vec<Value> {
    let log = process.log();
    let whole_lines = log.rsplit_once('\n').unwrap_or_default().0.lines();
    whole_lines
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

#[test]
fn a_worker_that_drains_is_live_and_not_ready() {
    let route = Route::shared();
    let mut worker = Worker::start_with(&route.topic.broker, "task.shutdown.graceful.timeout.ms=120000");
    let probe = |name| worker.rest.send("GET", &format!("/health{name}"), "");
    assert_eq!(["/live", "/ready"].map(|name| probe(name).status), [200; 2]);
    let commit = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit));
    route.put(["last"]);
    worker.rest.create(&route.source(json!({})));
    wait::until_true("the commit", || commit.is_reached());
    worker.process.signal("TERM");
    let ready = wait::until("the drain", || probe("/ready"), |reply| reply.status == 503);
    assert_eq!(ready.json()["status"], "stopping");
    assert_eq!(["/live", ""].map(|name| probe(name).status), [200; 2]);
    drop(commit);
    assert!(worker.process.wait().success());
}

#[test]
fn each_line_of_a_json_log_is_an_object_and_those_of_a_task_name_it() {
    let (route, port) = (Route::shared(), free_port());
    let settings =
        format!("listeners=http://127.0.0.1:{port}\ntask.auto.restart=true\ntask.auto.restart.backoff.ms=1");
    let folder = Worker::prepare(&route.topic.broker, &settings);
    let run = |format| {
        let variables = [("MQFERRY_LOG_FORMAT", format), ("MQFERRY_LOG", "info,mqferry.worker=debug")];
        Process::spawn(Worker::command(folder.path()).envs(variables))
    };
    let mut process = run("json");
    process.wait_for_log("REST API listening");
    let rest = Rest::new(&format!("http://127.0.0.1:{port}"));
    let nowhere = format!("127.0.0.1:{}", free_port());
    let connectors = [
        ("a \"quoted\" name", route.source(json!({"producer.override.bootstrap.servers": nowhere}))),
        ("sink", route.sink(json!({"consumer.override.bootstrap.servers": nowhere}))),
        ("failing", route.source(json!({"mq.queue": "NOT.THERE"}))),
    ];
    for (name, mut connector) in connectors {
        connector["name"] = name.into();
        rest.create(&connector);
    }
    for (connector, logger, words) in [
        ("a \"quoted\" name", "mqferry.worker.kafka.health", "Connection refused"),
        ("sink", "mqferry.worker.kafka.health", "Connection refused"),
        ("sink", "mqferry.worker.task.monitor", "Waiting for Kafka"),
        ("sink", "mqferry.control.control", "Created connector"),
        ("failing", "mqferry.worker.task.monitor", "Task failed"),
        ("failing", "mqferry.control.supervisor", "Restarting task"),
    ] {
        let is_it = |line: &Value| {
            [&line["connector"], &line["logger"]] == [connector, logger]
                && line["message"].as_str().unwrap().contains(words)
        };
        wait::until(words, || json_lines(&process), |lines| lines.iter().any(is_it));
    }
    for line in json_lines(&process) {
        assert!(line["time"].as_str().unwrap().ends_with('Z') && line["level"].is_string(), "{line}");
        let is_of_a_task = line["logger"].as_str().unwrap().starts_with("mqferry.worker.");
        assert!(!is_of_a_task || (line["connector"].is_string() && line["task"] == 0), "{line}");
    }

    let mut second = run("JSON");
    assert!(!second.wait().success());
    let last = json_lines(&second).pop().unwrap();
    assert!(
        last["level"] == "ERROR" && last["message"].as_str().unwrap().contains(&port.to_string()),
        "{last}"
    );
    let mut mistyped = run("yaml");
    assert!(!mistyped.wait().success() && mistyped.log().contains("must be text or json"));
}
