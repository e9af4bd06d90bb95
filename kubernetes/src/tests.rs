//! Resources as Strimzi's API reference describes them, applied to a cluster of one with a fake runner.
//! `scripts/check-kubernetes controller` has a real API server.

use kube::api::DynamicObject;
use mqferry_cluster::{Cluster, ClusterSettings};
use mqferry_control::fake::{FakeRunner, eventually};
use mqferry_control::{AutoRestart, Control, TargetState};
use serde_json::{Value, json};

use crate::resource::{GROUPS, MARK, Restart, Wanted};
use crate::status::{self, Findings};

fn resource(spec: Value, annotations: Value) -> DynamicObject {
    let metadata = json!({"name": "a", "generation": 7, "annotations": annotations});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

fn wanted(spec: Value) -> Wanted {
    Wanted::of(&resource(spec, json!({})), GROUPS[0], "mark")
}

#[test]
fn a_spec_becomes_a_config_of_texts() {
    let config = json!({"topic": "007", "n": 5, "on": true, "text": "é\n😀 \"q\"", "name": "b"});
    let spec = json!({"class": "C", "tasksMax": 2, "autoRestart": {"enabled": false}, "config": config});
    let Wanted { config, target, warnings, .. } = wanted(spec);
    let expected = json!({
        "name": "a", "connector.class": "C", "tasks.max": "2", "task.auto.restart": "false", MARK: "mark/a",
        "topic": "007", "n": "5", "on": "true", "text": "é\n😀 \"q\"",
    });
    assert_eq!((json!(config.unwrap()), target), (expected, Some(TargetState::Running)));
    assert_eq!(warnings, ["name in spec.config is ignored."]);
}

#[test]
fn a_bad_spec_names_its_fault() {
    for (spec, cause) in [
        (Value::Null, "spec.class"),
        (json!({"class": "C", "config": {"topics": ["a"]}}), "\"topics\""),
        (json!({"class": "C", "state": "asleep"}), "asleep"),
    ] {
        let error = wanted(spec).config.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn annotations_count_under_their_groups_prefix() {
    let read = |group: usize, key: &str, value: &str| {
        let wanted = Wanted::of(&resource(json!({"class": "C"}), json!({key: value})), GROUPS[group], "");
        (wanted.restarts.into_values().next(), wanted.warnings.len())
    };
    assert_eq!(read(0, "strimzi.io/restart", "true"), (Some(Restart::All), 0));
    assert_eq!(read(0, "strimzi.io/restart", "includeTasks, onlyFailed"), (Some(Restart::Failed), 0));
    assert_eq!(read(1, "eventstreams.ibm.com/restart-task", "3"), (Some(Restart::Task(3)), 0));
    assert_eq!(read(0, "eventstreams.ibm.com/restart", "true"), (None, 0));
    assert_eq!(read(0, "strimzi.io/restart", "false"), (None, 0));
    assert_eq!(read(0, "strimzi.io/restart", "now"), (None, 1));
    assert_eq!(read(0, "strimzi.io/connector-offsets", "reset"), (None, 1));
}

#[test]
fn a_condition_keeps_its_time_until_it_changes() {
    let of =
        |refusal| status::of(&resource(json!({}), json!({})), Findings { refusal, ..Findings::default() });
    let first = status::dated(of(None), &Value::Null, "1");
    assert!(status::is_ready_for(&first, Some(7)) && !status::is_ready_for(&first, Some(8)));
    assert_eq!(status::dated(of(None), &first, "2"), first);
    let refused = status::dated(of(Some("why".into())), &first, "3");
    assert_eq!(
        refused["conditions"],
        json!([{"type": "NotReady", "status": "True", "reason": "NotApplied", "message": "why", "lastTransitionTime": "3"}])
    );
}

#[tokio::test]
async fn an_invalid_change_can_pause_a_connector_but_never_resumes_one() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = Cluster::start(ClusterSettings::alone(folder.path(), "worker")).await.unwrap();
    let runner = FakeRunner::default();
    let control = Control::start(cluster, std::sync::Arc::new(runner.clone()), AutoRestart::OFF);
    let apply = async |state: &str, config: Value| {
        let wanted = wanted(json!({"class": "Source", "state": state, "config": config}));
        crate::apply::apply(&control, "a", &wanted, false).await
    };
    apply("running", json!({"topic": "first"})).await.unwrap();
    eventually(async || runner.events("a-0"), ["start first"]).await;

    assert!(apply("paused", json!({})).await.unwrap_err().contains("topic"));
    assert!(apply("running", json!({})).await.is_err());
    assert_eq!(control.target("a"), Some(TargetState::Paused));

    apply("running", json!({"topic": "second"})).await.unwrap();
    let starts =
        || Vec::from_iter(runner.events("a-0").into_iter().filter(|event| event.starts_with("start")));
    eventually(async || starts(), ["start first", "start second"]).await;
    assert_eq!(crate::apply::mark_of(&control, "a").as_deref(), Some("mark"));

    let mut copy = control.info("a").unwrap().config;
    copy.remove("name");
    control.create("b", copy, TargetState::Stopped).await.unwrap();
    assert_eq!(crate::apply::mark_of(&control, "b"), None);
}
