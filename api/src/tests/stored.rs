//! Active topics, offsets and log levels, where they meet the replicated state.

use super::*;

async fn topics_reach(api: &Api, topics: &[&str]) {
    eventually(async || api.call("GET /connectors/a/topics").await, (200, json!({"a": {"topics": topics}})))
        .await;
}

#[tokio::test]
async fn a_topic_is_committed_once_however_many_batches_use_it() {
    let api = Api::with_connector().await;
    let before = api.cluster.applied().index();
    for _ in 0..500 {
        api.runner.use_topic("a", "t");
        tokio::task::yield_now().await;
    }
    topics_reach(&api, &["t"]).await;
    api.runner.use_topic("a", "t");
    api.runner.use_topic("a", "s");
    topics_reach(&api, &["s", "t"]).await;
    assert_eq!(api.cluster.applied().index() - before, 2);

    assert_eq!(api.call("PUT /connectors/a/topics/reset").await, (202, Value::Null));
    topics_reach(&api, &[]).await;
    api.runner.use_topic("a", "t");
    topics_reach(&api, &["t"]).await;
}

#[tokio::test]
async fn offsets_cannot_change_until_the_last_task_has_ended() {
    let api = Api::with_connector().await;
    api.runner.hang("a-1");
    api.call("PUT /connectors/a/stop").await;
    assert_eq!(api.call("DELETE /connectors/a/offsets").await.0, 400);
    api.runner.release("a-1");
    api.reaches("STOPPED", &[]).await;
    assert_eq!(api.call("DELETE /connectors/a/offsets").await.0, 200);
}

#[tokio::test]
async fn a_sources_offsets_are_bounded_in_total() {
    let api = Api::with_connector().await;
    api.call("PUT /connectors/a/stop").await;
    api.reaches("STOPPED", &[]).await;
    let large = json!({"text": "x".repeat(40_000)});
    for (partition, offset, status) in
        [(1, &large, 200), (2, &large, 400), (1, &Value::Null, 200), (2, &large, 200)]
    {
        let body = json!({"offsets": [{"partition": {"n": partition}, "offset": offset}]});
        assert_eq!(api.send("PATCH /connectors/a/offsets", body).await.status, status);
    }
}

#[tokio::test]
async fn a_level_for_the_cluster_reaches_a_worker_that_was_not_asked_and_counts_once() {
    let api = Api::start().await;
    let (output, followed) = tokio::sync::watch::channel(LogLevel::Info);
    let output = Box::new(move |levels: &LogLevels| _ = output.send_replace(levels.level_of("a.b")));
    let other = Loggers::start(api.cluster.clone(), LogLevels::new(LogLevel::Info, &[]), output);

    assert_eq!(api.send("PUT /admin/loggers/a?scope=cluster", json!({"level": "DEBUG"})).await.status, 204);
    eventually(async || *followed.borrow(), LogLevel::Debug).await;
    assert_eq!(api.send("PUT /admin/loggers/a", json!({"level": "WARN"})).await.status, 200);
    assert_eq!(api.send("PUT /admin/loggers/z?scope=cluster", json!({"level": "OFF"})).await.status, 204);
    assert_eq!(api.call("GET /admin/loggers/a").await.1["level"], "WARN");
    assert_eq!(other.get("a").unwrap().level, LogLevel::Debug);
}
