//! `mqferry connectors`.

use mqferry_tests::broker::Broker;
use mqferry_tests::built;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

/// Gives what it printed, on both streams if it was to fail.
#[track_caller]
fn run(worker: &Worker, code: i32, arguments: &[&str]) -> String {
    let mut command = built::mqferry();
    command.arg("connectors").args(arguments).args(["--url", &worker.rest.url]);
    let output = command.current_dir(worker.folder()).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    String::from_utf8([output.stdout, if code == 0 { Vec::new() } else { output.stderr }].concat()).unwrap()
}

#[track_caller]
fn json_of(worker: &Worker, arguments: &[&str]) -> Value {
    serde_json::from_str(&run(worker, 0, &[arguments, &["--json"]].concat())).unwrap()
}

fn save(worker: &Worker, file: &str, name: &str, mut connector: Value) {
    connector["name"] = name.into();
    std::fs::write(worker.folder().join(file), connector.to_string()).unwrap();
}

#[test]
fn connectors_command_takes_a_connector_through_its_life() {
    const NAME: &str = "orders/é 100%?";
    let (route, worker) = (Route::shared(), Worker::start(&Broker::shared()));
    let said = |result: &str| format!("{NAME} {result}\n");
    save(&worker, "a.json", NAME, route.source(json!({})));
    assert_eq!(run(&worker, 0, &["apply", "a.json", "--dry-run"]), said("would be created"));
    assert_eq!(json_of(&worker, &["list"]), json!([]));
    assert_eq!(run(&worker, 0, &["apply", "a.json"]), said("created"));
    assert_eq!(run(&worker, 0, &["apply", "-f", "a.json"]), said("unchanged"));
    save(&worker, "a.json", NAME, route.source(json!({"tasks.max": 2})));
    assert_eq!(json_of(&worker, &["apply", "a.json"]), json!([{"name": NAME, "result": "updated"}]));

    assert_eq!(run(&worker, 0, &["pause", NAME]), said("paused"));
    assert_eq!(route.status().open_input, 0);
    assert_eq!(json_of(&worker, &["status", NAME])["connector"]["state"], "PAUSED");
    route.put(["one"]);
    assert_eq!(run(&worker, 0, &["resume", NAME]), said("resumed"));
    route.wait_until_empty();
    let listed = json_of(&worker, &["list"]);
    assert_eq!(listed[0]["tasks"]["total"], 2);
    let table = run(&worker, 0, &["list"]);
    let row = table.lines().nth(1).unwrap();
    assert!(
        [NAME, "source", "RUNNING", QUEUE, &route.topic.name].iter().all(|cell| row.contains(cell)),
        "{table}"
    );

    assert_eq!(run(&worker, 0, &["restart", NAME, "--only-failed"]), said("unchanged"));
    assert_eq!(run(&worker, 0, &["restart", NAME]), said("restarted"));
    assert!(run(&worker, 1, &["restart", NAME, "--task", "7"]).contains("Unknown task"));
    assert_eq!(run(&worker, 0, &["stop", NAME]), said("stopped"));
    assert_eq!(json_of(&worker, &["status"])[0]["tasks"], json!([]));
    assert!(run(&worker, 4, &["delete", NAME, "other"]).contains("no connector \"other\""));
    assert_eq!(run(&worker, 0, &["delete", NAME]), said("deleted"));
    run(&worker, 4, &["status", NAME]);
}

#[test]
fn connectors_command_exits_with_3_and_gives_the_cause_when_a_task_is_unwell() {
    let (route, worker) = (Route::shared(), Worker::start(&Broker::shared()));
    let name = worker.rest.create(&route.source(json!({"mq.queue": "LATER"})));
    worker.rest.wait_for_failure(&name);
    assert!(run(&worker, 3, &["status"]).contains("MQRC_UNKNOWN_OBJECT_NAME"));
    assert!(run(&worker, 0, &["list"]).contains("0/1, 1 failed"));

    route.mqsc("DEFINE QLOCAL(LATER) GET(DISABLED)");
    run(&worker, 0, &["restart", &name, "--only-failed"]);
    worker.rest.wait_for_waiting(&name, "Waiting for MQ");
    assert!(run(&worker, 0, &["status", &name]).contains("WAITING"));
    run(&worker, 3, &["status", &name, "--strict"]);

    route.mqsc("ALTER QLOCAL(LATER) GET(ENABLED)");
    worker.rest.wait_for_state(&name, "RUNNING");
    run(&worker, 0, &["status", &name, "--strict"]);
}

#[test]
fn connectors_command_applies_nothing_if_one_file_is_at_fault() {
    let (route, worker) = (Route::shared(), Worker::start(&Broker::shared()));
    save(&worker, "good.json", "good", route.source(json!({})));
    for (name, changes, cause) in [
        ("bad", json!({"mq.batch.size": "many"}), "bad.json: Invalid value many"),
        ("bad", json!({"connector.class": "a.Jdbc"}), "bad.json: Failed to find any class"),
        ("bad", json!({"mq.password": "[hidden]"}), "mq.password is masked"),
        ("good", json!({}), "both name"),
    ] {
        save(&worker, "bad.json", name, route.source(changes));
        let said = run(&worker, 1, &["apply", "good.json", "bad.json"]);
        assert!(said.contains(cause), "{said}");
        assert_eq!(worker.rest.get("/connectors"), json!([]));
    }
}

#[test]
fn connectors_command_logs_in() {
    let users = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(users.path(), "ann=s3cret\n").unwrap();
    let worker =
        Worker::start_with(&Broker::shared(), &format!("rest.auth.basic.file={}", users.path().display()));
    assert!(run(&worker, 1, &["list"]).contains("401"));
    assert_eq!(json_of(&worker, &["list", "--user", "ann:s3cret"]), json!([]));
}
