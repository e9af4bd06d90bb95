//! The console's files, and the route that it watches.

use mqferry_control::TaskReport;
use mqferry_proto::{Activity, TaskFigures};

use super::*;

#[tokio::test]
async fn every_file_of_the_console_is_served_under_the_policy() {
    let api = Api::start().await;
    let get = async |path: &str| api.request(&format!("GET {path}"), None, String::new()).await;
    for file in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/console")).unwrap().map(Result::unwrap)
    {
        let name = file.file_name().into_string().unwrap();
        let media_type = match name.split_once('.').unwrap().1 {
            "html" => "text/html",
            "css" => "text/css",
            "js" => "text/javascript",
            "svg" => "image/svg+xml",
            _ => continue,
        };
        let reply = get(&format!("/console/{name}")).await;
        assert!(reply.text == std::fs::read_to_string(file.path()).unwrap(), "console.rs must list {name}");
        assert!(reply.headers["content-type"].to_str().unwrap().starts_with(media_type));
        let policy = reply.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{policy}");
    }
    assert!(get("/console/").await.text.starts_with("<!doctype html>"));
    let without_slash = get("/console").await;
    assert_eq!(
        (without_slash.status, without_slash.headers["location"].to_str().unwrap()),
        (307, "console/")
    );
    assert_eq!(api.call("GET /console/..%2FCargo.toml").await.0, 404);
}

#[tokio::test]
async fn activity_joins_the_figures_to_the_status_and_names_a_worker_that_gives_none() {
    let api = Api::with_connector().await;
    let without = api.call("GET /cluster/activity").await.1;
    assert_eq!(
        without["workers"],
        json!([{"worker_id": WORKER, "time_ms": null, "error": "it is still starting"}])
    );
    assert_eq!(without["tasks"][0]["messages"], Value::Null);

    let figures = |connector: &str| TaskFigures {
        connector: connector.into(),
        messages: Some(7),
        queue_depth: Some(3),
        ..TaskFigures::default()
    };
    let activity = Activity { time_ms: 1000, tasks: vec![figures("a"), figures("deleted")] };
    api.cluster.share_activity(Arc::new(move || activity.clone()));
    api.runner.report("a-1", TaskReport::Failed("It broke. Check the fuse".into()));
    let task = |number, state, messages: Value, depth: Value, troubles| {
        json!({
            "connector": "a", "task": number, "state": state, "worker_id": WORKER, "messages": messages,
            "bytes": null, "dead_letters": null, "queue_depth": depth, "consumer_lag": null,
            "last_success_ms": null, "waiting_for": null, "troubles": troubles,
        })
    };
    let failure = json!([{"kind": "failed", "error": "It broke", "cure": "Check the fuse."}]);
    let expected = json!({
        "workers": [{"worker_id": WORKER, "time_ms": 1000, "error": null}],
        "tasks": [task(0, "RUNNING", json!(7), json!(3), json!([])), task(1, "FAILED", Value::Null, Value::Null, failure)],
    });
    eventually(async || api.call("GET /cluster/activity").await, (200, expected)).await;
}
