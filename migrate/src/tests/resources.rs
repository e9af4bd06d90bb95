//! `KafkaConnect` resources.

use serde_json::json;

use crate::{KafkaConnect, helm_values};

const STRIMZI: &str = include_str!("../../../examples/kafka-connect.yaml");

#[test]
fn a_strimzi_resource_keeps_its_group_its_login_and_its_default_converter() {
    let helm = helm_values(&KafkaConnect::parse(STRIMZI).unwrap()).unwrap();
    let expected = json!({
        "replicas": 3,
        "bootstrapServers": "kafka-bootstrap:9093",
        "groupId": "payments",
        "tls": {"enabled": true, "trustedCertificates": [{"secretName": "kafka-ca", "certificate": "ca.crt"}]},
        "authentication": {
            "type": "scram-sha-512",
            "username": "payments",
            "passwordSecret": {"secretName": "payments", "password": "password"},
        },
        "config": {
            "key.converter": "org.apache.kafka.connect.json.JsonConverter",
            "value.converter": "org.apache.kafka.connect.storage.StringConverter",
            "offset.storage.topic": "payments-offsets",
            "producer.max.request.size": "4194304",
            "config.providers": "env",
            "config.providers.env.class": "org.apache.kafka.common.config.provider.EnvVarConfigProvider",
        },
        "env": [{"name": "MQ_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "mq", "key": "password"}}}],
        "tolerations": [{"key": "payments", "operator": "Exists"}],
    });
    assert_eq!(helm.values, expected);
    let fields = Vec::from_iter(helm.left_out.iter().map(|line| line.split(':').next().unwrap()));
    assert_eq!(
        fields,
        ["spec.configStorageTopic", "spec.image", "spec.jvmOptions", "spec.statusStorageTopic"]
    );
}

#[test]
fn an_event_streams_resource_has_each_field_carried_or_reported() {
    let text = json!({"apiVersion": "v1", "kind": "List", "items": [{"kind": "Secret"}, {
        "apiVersion": "eventstreams.ibm.com/v1beta2",
        "kind": "KafkaConnect",
        "metadata": {"name": "pay", "annotations": {"eventstreams.ibm.com/use-connector-resources": "true"}},
        "spec": {
            "bootstrapServers": "b:1",
            "tls": {},
            "authentication": {"type": "oauth", "accessTokenLocation": "/t", "enableMetrics": true},
            "config": {"security.protocol": "PLAINTEXT", "config.storage.topic": "c"},
            "externalConfiguration": {"env": [{"name": "CONNECT_X"}]},
            "template": {"pod": {
                "metadata": {"annotations": {"productID": "1", "cloudpakId": "2", "team": "a"}},
                "hostUsers": false,
            }},
            "fieldOfTheFuture": 1,
        },
    }]});
    let resource = KafkaConnect::parse(&text.to_string()).unwrap();
    assert!(resource.worker_settings().is_operated);
    let helm = helm_values(&resource).unwrap();
    assert_eq!(helm.values["groupId"], "connect-cluster");
    assert_eq!(helm.values["config"]["offset.storage.topic"], "connect-cluster-offsets");
    assert_eq!(helm.values["connectorResources"], json!({"enabled": true, "cluster": "pay"}));
    assert_eq!(helm.values["tls"], json!({"enabled": true}));
    assert_eq!(helm.values["podAnnotations"], json!({"team": "a"}));
    for field in [
        "enableMetrics",
        "security.protocol",
        "config.storage.topic",
        "CONNECT_X",
        "product",
        "hostUsers",
        "Future",
    ] {
        assert!(helm.left_out.iter().any(|line| line.contains(field)), "{field}: {:?}", helm.left_out);
        assert!(!helm.values.to_string().contains(field), "{field}");
    }
}

#[test]
fn a_file_without_exactly_one_usable_resource_is_refused() {
    for (text, cause) in [
        (format!("{STRIMZI}---\n{STRIMZI}"), "found 2"),
        (STRIMZI.replace("kind: KafkaConnect", "kind: KafkaConnector"), "found 0"),
        (STRIMZI.replace("bootstrapServers", "brokers"), "spec.bootstrapServers"),
        (STRIMZI.replace("config.providers: env", "config.providers: [env]"), "config.providers"),
        (STRIMZI.replace("replicas: 3", "replicas: '3'"), "spec.replicas"),
        (STRIMZI.replace("scram-sha-512", "magic"), "\"magic\" is unknown"),
    ] {
        let error = KafkaConnect::parse(&text).and_then(|resource| helm_values(&resource)).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}
