//! Routes about the worker itself.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use mqferry_client::{Health, ServerInfo};
use mqferry_control::{ActiveTopics, Control, Loggers};

/// Clients enable features by its first two numbers, so they name the Kafka Connect we answer as.
const VERSION: &str = "4.2.1-mqferry";

#[derive(Clone)]
pub struct ApiSettings {
    pub commit: String,
    /// `None` until Kafka has been reached. It is called on the runtime's threads, and must not block.
    pub kafka_cluster_id: Arc<dyn Fn() -> Option<String> + Send + Sync>,
    /// Renders Prometheus's text format.
    pub metrics: Arc<dyn Fn() -> String + Send + Sync>,
    pub topics: ActiveTopics,
    pub loggers: Loggers,
}

pub(crate) async fn server_info(State(settings): State<ApiSettings>) -> Json<ServerInfo> {
    let kafka_cluster_id = (settings.kafka_cluster_id)();
    Json(ServerInfo { version: VERSION.to_owned(), commit: settings.commit, kafka_cluster_id })
}

pub(crate) async fn metrics(State(settings): State<ApiSettings>) -> impl IntoResponse {
    // A thousand tasks take a while to render, and Raft runs on the runtime's few threads.
    let text = tokio::task::spawn_blocking(move || (settings.metrics)()).await;
    text.map(|text| ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

/// No outage of MQ, Kafka or the cluster is cured by a restart, and a worker that cannot go on exits.
pub(crate) async fn live() -> Json<Health> {
    Json(Health { status: "healthy".into(), message: "Worker is running.".into() })
}

/// A worker that has joined stays ready without a quorum: it still moves messages, and answers reads.
pub(crate) async fn ready(State(control): State<Control>) -> (StatusCode, Json<Health>) {
    if control.is_shutting_down() {
        let message = "Worker is handing over its tasks.".into();
        return (StatusCode::SERVICE_UNAVAILABLE, Json(Health { status: "stopping".into(), message }));
    }
    crate::cluster::health(State(control)).await
}
