//! The `KafkaConnect` resource of Strimzi and of IBM Event Streams.

use mqferry_client::{Config, yaml_documents};
use serde_json::Value;

use crate::WorkerSettings;

const JSON_CONVERTER: &str = "org.apache.kafka.connect.json.JsonConverter";

/// The operator drops the keys of `spec.config` that start so, apart from the exceptions.
const IGNORED: &[&str] = &[
    "bootstrap.servers",
    "consumer.interceptor.classes",
    "listeners",
    "plugin.path",
    "producer.interceptor.classes",
    "prometheus.metrics.reporter.",
    "rest.",
    "sasl.",
    "security.",
    "ssl.",
];
const EXCEPTIONS: &[&str] =
    &["ssl.cipher.suites", "ssl.enabled.protocols", "ssl.endpoint.identification.algorithm", "ssl.protocol"];

pub struct KafkaConnect {
    pub(crate) name: Value,
    pub(crate) spec: Value,
    /// Whether it runs `KafkaConnector` resources.
    pub(crate) is_operated: bool,
}

/// As opposed to a properties file.
pub fn is_resource(text: &str) -> bool {
    text.trim_start().starts_with('{')
        || text.split(['\n', '\r']).any(|line| line.trim_start().starts_with("apiVersion:"))
}

impl KafkaConnect {
    /// YAML or JSON. Other resources may stand beside it, as documents or in the list that kubectl prints.
    pub fn parse(text: &str) -> Result<Self, String> {
        let documents: Vec<Value> = yaml_documents(text)?;
        let all = documents
            .iter()
            .flat_map(|it| it["items"].as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let found = Vec::from_iter(all.clone().filter(|resource| resource["kind"] == "KafkaConnect"));
        let [resource] = found[..] else {
            let kinds = Value::from_iter(all.map(|resource| resource["kind"].clone()));
            return Err(format!(
                "expected one resource of kind KafkaConnect, but found {} among {kinds}",
                found.len()
            ));
        };
        let spec = resource["spec"].clone();
        if spec["bootstrapServers"].as_str().is_none_or(|brokers| brokers.trim().is_empty()) {
            return Err("the resource has no spec.bootstrapServers".into());
        }
        if !spec["replicas"].is_null() && !spec["replicas"].is_u64() {
            return Err(format!(
                "spec.replicas is {}, where a number without quotes belongs",
                spec["replicas"]
            ));
        }
        if !spec["config"].is_null() && !spec["config"].is_object() {
            return Err("spec.config is not a map of keys and values".into());
        }
        let mut settings = spec["config"].as_object().into_iter().flatten();
        if let Some((key, _)) = settings.find(|(_, value)| value.is_array() || value.is_object()) {
            return Err(format!("the value of {key} in spec.config is not a string, number or boolean"));
        }
        let mut annotations = resource["metadata"]["annotations"].as_object().into_iter().flatten();
        let is_operated = annotations.any(|(key, value)| {
            key.ends_with("/use-connector-resources")
                && text_of(value).is_some_and(|it| it.eq_ignore_ascii_case("true"))
        });
        Ok(Self { name: resource["metadata"]["name"].clone(), spec, is_operated })
    }

    /// What the operator gives its workers, defaults included.
    pub fn worker_settings(&self) -> WorkerSettings {
        let defaults = [
            ("group.id", "connect-cluster"),
            ("offset.storage.topic", "connect-cluster-offsets"),
            ("key.converter", JSON_CONVERTER),
            ("value.converter", JSON_CONVERTER),
        ];
        let mut config: Config = defaults.map(|(key, value)| (key.into(), value.into())).into();
        let given = self.spec["config"].as_object().into_iter().flatten().filter(|(key, _)| !is_ignored(key));
        config.extend(given.filter_map(|(key, value)| Some((key.clone(), text_of(value)?))));
        for (key, field) in [("group.id", "groupId"), ("offset.storage.topic", "offsetStorageTopic")] {
            config.extend(text_of(&self.spec[field]).map(|value| (key.into(), value)));
        }
        WorkerSettings { config, is_operated: self.is_operated }
    }
}

pub(crate) fn is_ignored(key: &str) -> bool {
    IGNORED.iter().any(|start| key.starts_with(start)) && !EXCEPTIONS.contains(&key)
}

fn text_of(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), Into::into))
}
