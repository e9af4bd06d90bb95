//! A resource's status, in Strimzi's shape.

use kube::api::DynamicObject;
use mqferry_control::{ConnectorSummary, RunState};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Findings {
    pub connector: Option<ConnectorSummary>,
    pub topics: Vec<String>,
    /// Why the connector is not as the resource asks.
    pub refusal: Option<String>,
    pub warnings: Vec<String>,
}

/// Without times, which [`dated`] adds.
pub fn of(resource: &DynamicObject, findings: Findings) -> Value {
    let Findings { connector, topics, refusal, warnings } = findings;
    let tasks = connector.iter().flat_map(|connector| connector.tasks.iter().enumerate());
    let failed = tasks.filter(|(_, task)| task.state == RunState::Failed).map(|(number, task)| {
        format!("Task {number} has failed: {}", task.trace.lines().next().unwrap_or_default())
    });
    let readiness = match (refusal, failed.take(1).next()) {
        (Some(refusal), _) => condition("NotReady", "NotApplied", &refusal),
        (None, Some(failure)) => condition("NotReady", "TaskFailed", &failure),
        (None, None) => json!({"type": "Ready", "status": "True"}),
    };
    let warnings = warnings.iter().map(|warning| condition("Warning", "Ignored", warning));
    let mut status = json!({
        "conditions": Value::from_iter([readiness].into_iter().chain(warnings)),
        "observedGeneration": resource.metadata.generation.unwrap_or_default(),
        "tasksMax": resource.data["spec"]["tasksMax"].as_u64().unwrap_or(1),
    });
    if let Some(connector) = connector {
        status["connectorStatus"] = json!(mqferry_api::status(connector));
        status["topics"] = json!(topics);
    }
    status
}

/// As in Strimzi, it keeps the generation that was last acted on.
pub fn paused(resource: &DynamicObject) -> Value {
    let generation = resource.data["status"]["observedGeneration"].as_i64().unwrap_or_default();
    json!({"conditions": [{"type": "ReconciliationPaused", "status": "True"}], "observedGeneration": generation})
}

/// Each condition keeps the time that it has in `old`.
pub fn dated(mut status: Value, old: &Value, now: &str) -> Value {
    for condition in status["conditions"].as_array_mut().into_iter().flatten() {
        let same = conditions(old).find(|earlier| earlier["type"] == condition["type"]);
        let since = same.and_then(|earlier| earlier["lastTransitionTime"].as_str());
        condition["lastTransitionTime"] = since.unwrap_or(now).into();
    }
    status
}

/// Whether it says that this generation of the spec has been applied in full.
pub fn is_ready_for(status: &Value, generation: Option<i64>) -> bool {
    status["observedGeneration"].as_i64() == generation
        && conditions(status).any(|condition| condition["type"] == "Ready")
}

fn conditions(status: &Value) -> impl Iterator<Item = &Value> {
    status["conditions"].as_array().into_iter().flatten()
}

fn condition(kind: &str, reason: &str, message: &str) -> Value {
    json!({"type": kind, "status": "True", "reason": reason, "message": message})
}
