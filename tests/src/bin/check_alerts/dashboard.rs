//! The queries of a Grafana dashboard.

use serde_json::Value;

use crate::prometheus::{Prometheus, list, shortened};

/// As Grafana would fill them in, for our dashboard and for Strimzi's.
const VARIABLES: [(&str, &str); 6] = [
    ("$__rate_interval", "60m"),
    ("$namespace", ".*"),
    ("$job", ".*"),
    ("$connector", ".*"),
    ("$kubernetes_namespace", "payments"),
    ("$strimzi_connect_cluster_name", "ferry"),
];

/// Each with its panel's title.
fn queries(panel: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let own =
        list(&panel["targets"]).into_iter().map(|target| (text(&panel["title"]), text(&target["expr"])));
    let own = own.filter(|(_, query)| !query.trim().is_empty());
    own.chain(list(&panel["panels"]).iter().flat_map(queries)).collect()
}

/// The series from which each variable takes its choices.
fn variable_queries(dashboard: &Value) -> Vec<(String, String)> {
    let query = |variable: Value| {
        let (selector, label) =
            variable["query"].as_str()?.strip_prefix("label_values(")?.rsplit_once(", ")?;
        let label = label.trim_end_matches(')');
        Some((format!("Variable {label}"), format!(r#"{selector} and on ({label}) {{{label}!=""}}"#)))
    };
    list(&dashboard["templating"]["list"]).into_iter().filter_map(query).collect()
}

/// How many queries it has, and those that return nothing.
pub fn survey(prometheus: &Prometheus, dashboard: &str) -> (usize, Vec<String>) {
    let dashboard = serde_json::from_str(dashboard).expect("the dashboard is JSON");
    let all = [queries(&dashboard), variable_queries(&dashboard)].concat();
    assert!(!all.is_empty(), "the dashboard has no queries");
    let empty = all.iter().filter(|(_, query)| {
        let filled = VARIABLES.iter().fold(query.clone(), |query, (name, value)| query.replace(name, value));
        prometheus.query(&shortened(&filled)).is_empty()
    });
    (all.len(), empty.map(|(title, query)| format!("{title}: {query}")).collect())
}
