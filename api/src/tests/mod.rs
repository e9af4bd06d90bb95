//! The routes, in process, on a real cluster of one with a fake runner. Expected answers are
//! Kafka Connect 4.2.1's, apart from the differences that `docs/compatibility.md` lists.

mod console;
mod openapi;
mod refusals;
mod stored;
mod successes;

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request};
use mqferry_cluster::{Cluster, ClusterSettings};
use mqferry_control::fake::{FakeRunner, eventually};
use mqferry_control::{ActiveTopics, Control, LogLevel, LogLevels, Loggers, TopicTracking};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower::ServiceExt;

use crate::{ApiSettings, router};

const WORKER: &str = "worker:8083";
const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Api {
    router: Router,
    runner: FakeRunner,
    cluster: Cluster,
    _dir: TempDir,
}

struct Reply {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Reply {
    /// The status and the JSON body, which is null if there is none.
    fn parsed(&self) -> (u16, Value) {
        if self.text.is_empty() {
            return (self.status, Value::Null);
        }
        assert_eq!(self.headers["content-type"], "application/json");
        (self.status, serde_json::from_str(&self.text).unwrap())
    }
}

impl Api {
    async fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let settings = ClusterSettings::alone(dir.path(), WORKER);
        let cluster = Cluster::start(settings).await.unwrap();
        let runner = FakeRunner::default();
        let settings = ApiSettings {
            commit: "abc123".into(),
            kafka_cluster_id: Arc::new(|| Some("kafka-1".into())),
            metrics: Arc::new(|| "up 1\n".into()),
            topics: ActiveTopics::start(
                cluster.clone(),
                &runner,
                TopicTracking { enable: true, allow_reset: true },
            ),
            loggers: Loggers::start(cluster.clone(), LogLevels::new(LogLevel::Info, &[]), Box::new(|_| ())),
        };
        let router = router(
            Control::start(cluster.clone(), Arc::new(runner.clone()), mqferry_control::AutoRestart::OFF),
            settings,
        );
        Self { router, runner, cluster, _dir: dir }
    }

    /// Connector `a` runs two tasks.
    async fn with_connector() -> Self {
        let api = Self::start().await;
        let config = json!({"connector.class": "Source", "topic": "t", "tasks.max": "2"});
        assert_eq!(api.send("PUT /connectors/a/config", config).await.status, 201);
        api.reaches("RUNNING", &["RUNNING"; 2]).await;
        api
    }

    async fn request(&self, line: &str, content_type: Option<&str>, body: String) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let mut request = Request::builder().method(method).uri(path).header("host", "localhost:8083");
        if let Some(content_type) = content_type {
            request = request.header("content-type", content_type);
        }
        let response = self.router.clone().oneshot(request.body(Body::from(body)).unwrap()).await.unwrap();
        let (parts, body) = response.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        Reply { status: parts.status.as_u16(), headers: parts.headers, text }
    }

    async fn call(&self, line: &str) -> (u16, Value) {
        self.request(line, None, String::new()).await.parsed()
    }

    async fn send(&self, line: &str, json: impl ToString) -> Reply {
        self.request(line, Some("application/json"), json.to_string()).await
    }

    async fn reaches(&self, connector: &str, tasks: &[&str]) {
        eventually(async || self.call("GET /connectors/a/status").await, (200, status(connector, tasks)))
            .await;
    }
}

/// The status of source connector `a`.
fn status(connector: &str, tasks: &[&str]) -> Value {
    let task = |(id, state)| json!({"id": id, "state": state, "worker_id": WORKER, "version": VERSION});
    let tasks: Vec<_> = tasks.iter().enumerate().map(task).collect();
    json!({"name": "a", "connector": {"state": connector, "worker_id": WORKER, "version": VERSION}, "tasks": tasks, "type": "source"})
}
