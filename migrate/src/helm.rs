//! Turns a `KafkaConnect` resource into values for mqferry's chart.
//!
//! Each field that is carried over is taken out of the resource, so whatever is left can be reported.

use serde_json::{Map, Value, json};

use crate::KafkaConnect;
use crate::resource::is_ignored;

pub struct HelmValues {
    pub values: Value,
    /// Each field that was not carried over, and why.
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
}

/// Fields of `spec` that have the same shape in the chart, with their place there.
const SAME: &[(&str, &str)] = &[
    ("/bootstrapServers", "/bootstrapServers"),
    ("/replicas", "/replicas"),
    ("/resources", "/resources"),
    ("/tls/trustedCertificates", "/tls/trustedCertificates"),
    ("/externalConfiguration/volumes", "/externalConfiguration/volumes"),
    ("/template/apiService/metadata/annotations", "/service/annotations"),
    ("/template/apiService/metadata/labels", "/service/labels"),
    ("/template/connectContainer/securityContext", "/securityContext"),
    ("/template/connectContainer/volumeMounts", "/volumeMounts"),
    ("/template/pod/affinity", "/affinity"),
    ("/template/pod/dnsConfig", "/dnsConfig"),
    ("/template/pod/dnsPolicy", "/dnsPolicy"),
    ("/template/pod/hostAliases", "/hostAliases"),
    ("/template/pod/imagePullSecrets", "/imagePullSecrets"),
    ("/template/pod/metadata/labels", "/podLabels"),
    ("/template/pod/priorityClassName", "/priorityClassName"),
    ("/template/pod/schedulerName", "/schedulerName"),
    ("/template/pod/securityContext", "/podSecurityContext"),
    ("/template/pod/terminationGracePeriodSeconds", "/terminationGracePeriodSeconds"),
    ("/template/pod/tmpDirSizeLimit", "/tmpDirSizeLimit"),
    ("/template/pod/tolerations", "/tolerations"),
    ("/template/pod/topologySpreadConstraints", "/topologySpreadConstraints"),
    ("/template/pod/volumes", "/volumes"),
    ("/template/podDisruptionBudget/maxUnavailable", "/podDisruptionBudget/maxUnavailable"),
    ("/template/serviceAccount/metadata/annotations", "/serviceAccount/annotations"),
];

const OAUTH_FIELDS: &[&str] = &[
    "accessToken",
    "accessTokenLocation",
    "audience",
    "clientId",
    "clientSecret",
    "passwordSecret",
    "refreshToken",
    "saslExtensions",
    "scope",
    "tlsTrustedCertificates",
    "tokenEndpointUri",
    "username",
];

const NO_JAVA: &str = "mqferry has no JVM";
const NO_PLUGINS: &str = "the MQ connectors are built in, and other plug-ins do not run";
const NO_TOPIC: &str = "mqferry keeps configs and statuses in its own volumes";
const OWN_PROBES: &str = "the chart's probes follow how the cluster forms";

/// Why a field is left out.
const REASONS: &[(&str, &str)] = &[
    ("build", NO_PLUGINS),
    ("configStorageTopic", NO_TOPIC),
    ("image", "it is Kafka Connect's"),
    ("jmxOptions", NO_JAVA),
    (
        "jvmOptions",
        "mqferry has no JVM, so system properties such as a truststore's need a setting of their own",
    ),
    ("livenessProbe", OWN_PROBES),
    ("logging", "the loggers are Java's. Set logging.level"),
    ("metricsConfig", "mqferry always serves /metrics. Set serviceMonitor.enabled"),
    ("plugins", NO_PLUGINS),
    ("rack", "the chart spreads workers over zones, but sets no client.rack"),
    ("readinessProbe", OWN_PROBES),
    ("statusStorageTopic", NO_TOPIC),
    ("tracing", "mqferry sends no traces"),
    ("version", "it is Kafka Connect's"),
];

pub fn helm_values(resource: &KafkaConnect) -> Result<HelmValues, String> {
    let mut out = HelmValues { values: json!({}), left_out: Vec::new(), notes: Vec::new() };
    let spec = &mut resource.spec.clone();
    if spec["tls"].is_object() {
        out.put("/tls/enabled", true.into());
    }
    for (from, to) in SAME {
        out.put(to, take(spec, from));
    }
    if resource.is_operated {
        out.put("/connectorResources/enabled", true.into());
        out.put("/connectorResources/cluster", resource.name.clone());
    }
    out.carry_settings(resource, spec);
    out.carry_login(spec)?;
    out.carry_pod(spec);
    out.report("spec", spec);
    out.advise(resource);
    Ok(out)
}

impl HelmValues {
    fn carry_settings(&mut self, resource: &KafkaConnect, spec: &mut Value) {
        let given = take(spec, "/config");
        for key in given.as_object().into_iter().flat_map(Map::keys).filter(|key| is_ignored(key)) {
            self.left_out.push(format!("spec.config.{key}: the operator ignored it too"));
        }
        // Both lead to the exactly-once state of IBM's sources.
        take(spec, "/groupId");
        take(spec, "/offsetStorageTopic");
        let mut config = resource.worker_settings().config;
        self.put("/groupId", json!(config.remove("group.id")));
        config.retain(|key, _| {
            let is_needless =
                ["config.storage.", "status.storage."].iter().any(|start| key.starts_with(start));
            self.left_out.extend(is_needless.then(|| format!("spec.config.{key}: {NO_TOPIC}")));
            !is_needless
        });
        for (key, class) in &config {
            let is_provider = key.starts_with("config.providers.") && key.ends_with(".class");
            if is_provider && class.starts_with("io.strimzi.kafka.Kubernetes") {
                self.notes.push(format!("List what {key} may read under kubernetesProviders."));
            } else if (is_provider || key.ends_with(".converter"))
                && class.contains('.')
                && !class.starts_with("org.apache.kafka.")
            {
                self.notes.push(format!("mqferry does not have {class}, which config.{key} names."));
            }
        }
        self.put("/config", json!(config));
    }

    fn carry_login(&mut self, spec: &mut Value) -> Result<(), String> {
        let fields: &[&str] = match spec["authentication"]["type"].as_str() {
            None if is_empty(&spec["authentication"]) => return Ok(()),
            Some("tls") => &["certificateAndKey"],
            Some("plain" | "scram-sha-256" | "scram-sha-512") => &["username", "passwordSecret"],
            Some("oauth") => OAUTH_FIELDS,
            Some("custom") => &["sasl", "config"],
            other => {
                return Err(format!("spec.authentication.type {:?} is unknown", other.unwrap_or_default()));
            }
        };
        for field in fields.iter().chain(&["type"]) {
            let pointer = format!("/authentication/{field}");
            self.put(&pointer, take(spec, &pointer));
        }
        Ok(())
    }

    fn carry_pod(&mut self, spec: &mut Value) {
        let mut variables = Vec::new();
        for pointer in ["/externalConfiguration/env", "/template/connectContainer/env"] {
            for variable in take(spec, pointer).as_array().into_iter().flatten() {
                let name = variable["name"].as_str().unwrap_or_default();
                let why = match name {
                    _ if name.starts_with("CONNECT_") => "a worker would take it for a setting",
                    "KAFKA_OPTS" | "KAFKA_HEAP_OPTS" | "JAVA_OPTS" | "JAVA_TOOL_OPTIONS" | "CLASSPATH" => {
                        NO_JAVA
                    }
                    _ => {
                        variables.push(variable.clone());
                        continue;
                    }
                };
                self.left_out.push(format!("spec{}.{name}: {why}", pointer.replace('/', ".")));
            }
        }
        self.put("/env", variables.into());

        let mut annotations = take(spec, "/template/pod/metadata/annotations");
        let is_licensing =
            |key: &str| ["product", "cloudpak", "eventstreams."].iter().any(|it| key.starts_with(it));
        if let Some(all) = annotations.as_object_mut().filter(|all| all.contains_key("productID")) {
            all.retain(|key, _| !is_licensing(key));
            self.left_out.push(
                "spec.template.pod.metadata.annotations.product*, cloudpak* and eventstreams.*: they would count the \
                 pods against an IBM licence"
                    .into(),
            );
        }
        self.put("/podAnnotations", annotations);
    }

    fn report(&mut self, path: &str, rest: &Value) {
        let groups = ["spec", "spec.template", "spec.template.pod", "spec.template.connectContainer"];
        for (field, value) in rest.as_object().into_iter().flatten().filter(|(_, value)| !is_empty(value)) {
            let inner = format!("{path}.{field}");
            if value.is_object()
                && (groups.contains(&&*inner) || matches!(&**field, "authentication" | "tls"))
            {
                self.report(&inner, value);
            } else {
                let reason = REASONS.iter().find(|(known, _)| path == "spec" && known == field);
                self.left_out.push(format!(
                    "{inner}: {}",
                    reason.map_or("the chart has no such value", |(_, why)| why)
                ));
            }
        }
    }

    fn advise(&mut self, resource: &KafkaConnect) {
        let values = &self.values;
        let selectors = json!([values["affinity"], values["topologySpreadConstraints"]]).to_string();
        let advice = [
            (true, "Set image.repository to where you have pushed mqferry's image."),
            (
                values["replicas"].as_u64().is_some_and(|replicas| replicas < 3),
                "replicas is below 3, which is what it takes to survive a worker's crash.",
            ),
            (
                !values["resources"].is_null(),
                "resources were sized for a JVM, and are likely more than is needed.",
            ),
            (
                ["strimzi.io/", "eventstreams.ibm.com/"].iter().any(|label| selectors.contains(label)),
                "affinity or topologySpreadConstraints select by the operator's labels, which mqferry's pods lack.",
            ),
            (
                resource.is_operated,
                "mqferry takes over the KafkaConnector resources once this KafkaConnect is deleted. docs/kubernetes.md has the steps.",
            ),
        ];
        self.notes.extend(advice.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()));
    }

    fn put(&mut self, pointer: &str, value: Value) {
        if !is_empty(&value) {
            *pointer.split('/').skip(1).fold(&mut self.values, |place, field| &mut place[field]) = value;
        }
    }
}

fn take(spec: &mut Value, pointer: &str) -> Value {
    spec.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        _ => false,
    }
}
