//! Confluent's connector classes. Their software was not available: field names and formats are from its manual.

use std::process::Command;

use mqferry_tests::ibm::notation::hex;
use mqferry_tests::route::{BYTE_ARRAY_CONVERTER, QUEUE, Route};
use mqferry_tests::topic::{Record, unique};
use mqferry_tests::worker::Worker;
use mqferry_tests::{jms, peers, wait};
use serde_json::{Value, json};

use super::{record, take};

const SOURCE: &str = "io.confluent.connect.ibm.mq.IbmMQSourceConnector";
const SINK: &str = "io.confluent.connect.jms.IbmMqSinkConnector";

fn connector(route: &Route, class: &str, changes: Value) -> Value {
    let mut config = json!({
        "connector.class": class, "mq.hostname": "127.0.0.1", "mq.port": route.sandbox.port(), "mq.transport.type": "client",
        "mq.queue.manager": "QM1", "mq.channel": "DEV.APP.SVRCONN", "mq.username": "", "mq.password": "",
        "jms.destination.name": QUEUE, "jms.destination.type": "queue",
        "confluent.license": "", "confluent.topic.bootstrap.servers": "localhost:1", "confluent.topic.replication.factor": 1,
        if class == SOURCE { "kafka.topic" } else { "topics" }: route.topic.name,
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({"name": unique("confluent"), "config": config})
}

pub fn source(route: &Route, changes: Value) -> Value {
    connector(route, SOURCE, changes)
}

pub fn sink(route: &Route, changes: Value) -> Value {
    connector(route, SINK, changes)
}

#[test]
fn the_source_gives_each_jms_field_in_its_struct() {
    let route = Route::shared();
    let sent = jms::put(
        route.sandbox.port(),
        QUEUE,
        &[
            json!({
                "type": "text", "text": "hello", "correlationId": "c", "jmsType": "order", "priority": 6, "replyTo": "queue:///R",
                "properties": [["n", "short", "5"], ["none", "null", null]],
            }),
            json!({"type": "bytes", "hex": "00ff", "persistent": false}),
            json!({"type": "map", "map": [["k", "double", "1.5"]]}),
            json!({"type": "stream", "stream": [["long", "1"]]}),
        ],
    );
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&source(&route, json!({"value.converter": "JsonConverter"})));
    route.wait_until_empty();
    assert!(!worker.process.log().contains("WARN"), "{}", worker.process.log());

    let records = route.topic.read(0);
    let envelopes: Vec<Value> =
        records.iter().map(|record| serde_json::from_str(&record.text()).unwrap()).collect();
    let id = sent[0]["messageId"].as_str().unwrap();
    assert_eq!(records[0].key.as_deref(), Some(format!("Struct{{messageID={id}}}").as_bytes()));
    let (schema, mut text) = (&envelopes[0]["schema"], envelopes[0]["payload"].clone());
    let names: Vec<_> =
        schema["fields"].as_array().unwrap().iter().map(|field| field["field"].as_str().unwrap()).collect();
    let documented = "messageID messageType timestamp deliveryMode correlationID replyTo destination redelivered type \
        expiration priority properties bytes map text";
    assert_eq!((&schema["name"], &*names.join(" ")), (&json!("io.confluent.connect.jms.Value"), documented));
    let properties = text["properties"].take();
    let queue = |name: &str| json!({"destinationType": "queue", "name": format!("queue://{name}")});
    assert_eq!(
        text,
        json!({
            "messageID": id, "messageType": "text", "timestamp": sent[0]["timestamp"], "deliveryMode": 2, "correlationID": "c",
            "replyTo": queue("QM1/R"), "destination": queue("/DEV.QUEUE.1"), "redelivered": false, "type": "order", "expiration": 0,
            "priority": 6, "properties": null, "bytes": null, "map": null, "text": "hello",
        })
    );
    assert_eq!(
        properties["n"],
        json!({
            "propertyType": "short", "boolean": null, "byte": null, "short": 5, "integer": null, "long": null, "float": null,
            "double": null, "string": null, "bytes": null,
        })
    );
    assert_eq!(
        (&properties["none"]["propertyType"], &properties["JMSXDeliveryCount"]["integer"]),
        (&json!("null-value"), &json!(1))
    );
    let at = |index: usize, pointer: &str| envelopes[index]["payload"].pointer(pointer).unwrap().clone();
    assert_eq!(
        [
            at(1, "/messageType"),
            at(1, "/bytes"),
            at(1, "/deliveryMode"),
            at(2, "/map/k/double"),
            at(3, "/text")
        ],
        [json!("bytes"), json!("AP8="), json!(1), json!(1.5), json!("[1]")]
    );
}

#[test]
fn several_receivers_share_a_task_and_deliver_each_message_once() {
    let route = Route::shared();
    route.put(0..300);
    let worker = Worker::start(&route.topic.broker);
    let name = worker.rest.create(&source(&route, json!({
        "receiver.threads": 3, "batch.size": 10,
        "transforms": "t", "transforms.t.type": "org.apache.kafka.connect.transforms.ExtractField$Value", "transforms.t.field": "text",
    })));
    route.wait_until_empty();
    wait::until("three connections", || route.sandbox.connection_count(), |count| *count == 3);
    let mut numbers: Vec<usize> = route.topic.texts().iter().map(|text| text.parse().unwrap()).collect();
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(0..300));

    worker.rest.send("PUT", &format!("/connectors/{name}/pause"), "").expect(202);
    worker.rest.wait_for_state(&name, "PAUSED");
    route.assert_released(0);
}

#[test]
fn jms_reads_what_the_sink_forwards_through_a_connection_list() {
    let route = Route::shared();
    let headers =
        [("trace", "007"), ("JMSCorrelationId", "c-1"), ("JMSType", "order"), ("JMSReplyTo", "queue://R")];
    route.topic.write_records([
        record("one", &headers),
        Record { key: Some(b"k".into()), ..record("two", &headers) },
    ]);
    let worker = Worker::start(&route.topic.broker);
    let list =
        format!("127.0.0.1:{},127.0.0.1:{}", mqferry_tests::process::free_port(), route.sandbox.port());
    let mut sink = sink(
        &route,
        json!({
            "jms.forward.kafka.key": true, "jms.forward.kafka.metadata": true, "jms.forward.kafka.headers": true,
            "jms.producer.delivery.mode": "NON_PERSISTENT", "mq.connection.list": list, "character.encoding": "IBM500",
        }),
    );
    assert!(
        worker.rest.send("POST", "/connectors", &sink).expect(400).json()["message"]
            .to_string()
            .contains("mq.hostname")
    );
    sink["config"].as_object_mut().unwrap().remove("mq.hostname");
    worker.rest.create(&sink);

    let received = jms::get(route.sandbox.port(), QUEUE, 2);
    let fields =
        ["text", "correlationId", "jmsType", "replyTo", "persistent"].map(|field| received[0][field].clone());
    assert_eq!(fields, [json!("one"), json!("c-1"), json!("order"), json!("queue://QM1/R"), json!(false)]);
    assert_eq!(received[1]["correlationId"], "k");
    for property in [
        json!(["trace", "string", "007"]),
        json!(["KAFKA_TOPIC", "string", route.topic.name]),
        json!(["KAFKA_PARTITION", "integer", "0"]),
        json!(["KAFKA_OFFSET", "long", "1"]),
        json!(["JMS_IBM_Character_Set", "string", "IBM500"]),
    ] {
        assert!(
            received[1]["typedProperties"].as_array().unwrap().contains(&property),
            "{property}: {}",
            received[1]
        );
    }
}

#[test]
fn the_sink_writes_each_format_and_apache_avro_reads_its_avro() {
    let route = Route::shared();
    let fields = json!([
        {"field": "id", "type": "int64"}, {"field": "note", "type": "string", "optional": true},
        {"field": "unit", "type": "string", "optional": true, "default": "kg"},
        {"field": "tags", "type": "array", "items": {"type": "double"}},
        {"field": "by", "type": "map", "keys": {"type": "string"}, "values": {"type": "boolean"}},
        {"field": "day", "type": "int32", "name": "org.apache.kafka.connect.data.Date"},
        {"field": "sum", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}},
    ]);
    let payload = r#"{"id":-300,"note":null,"unit":"g","tags":[1.5],"by":{"a":true},"day":2,"sum":"/w=="}"#;
    let envelope =
        format!(r#"{{"schema":{},"payload":{payload}}}"#, json!({"type": "struct", "fields": fields}));
    route.produce([&envelope]);
    let worker = Worker::start(&route.topic.broker);
    let written = |format: &str, converter: &str| {
        let bare = json!({"jms.message.format": format, "value.converter": converter, "mq.destination.suppress.rfh2": true});
        worker.rest.create(&sink(&route, bare));
        let message = take(&route, QUEUE);
        (message.format, message.data)
    };
    assert_eq!(written("json", "JsonConverter"), ("MQSTR".into(), payload.into()));
    assert_eq!(written("bytes", BYTE_ARRAY_CONVERTER), (String::new(), envelope.clone().into()));
    assert!(
        written("string", "JsonConverter")
            .1
            .starts_with(br#"{"id":-300,"note":null,"unit":"g","tags":[1.5],"by":{"a":true},"#)
    );

    let schema = json!({"type": "record", "name": "R", "fields": [
        {"name": "id", "type": "long"}, {"name": "note", "type": ["null", "string"]}, {"name": "unit", "type": ["string", "null"]},
        {"name": "tags", "type": {"type": "array", "items": "double"}}, {"name": "by", "type": {"type": "map", "values": "boolean"}},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "sum", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
    ]});
    let mut reader = Command::new(peers::python());
    reader
        .arg(peers::source("avro_reader.py"))
        .args([schema.to_string(), hex(&written("avro", "JsonConverter").1)]);
    let output = reader.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap(),
        json!({"id": -300, "note": null, "unit": "g", "tags": [1.5], "by": {"a": true}, "day": "1970-01-03", "sum": "-0.01"})
    );
}
