//! Converters, transforms and builders in running tasks. The `record` crate's tests compare them with Connect.

use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::{Record, Topic};
use mqferry_tests::worker::Worker;
use mqferry_tests::{jms, wait};
use rdkafka::consumer::Consumer;
use serde_json::json;

#[test]
fn a_source_gives_a_record_its_key_headers_and_topic() {
    let route = Route::shared();
    route.put([r#"{"id":"a","n":1}"#, "null", r#"{"id":"b","n":2}"#]);
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.source(json!({
        "topic": format!("unused.{}", route.topic.name),
        "mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.JsonRecordBuilder",
        "value.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable": false,
        "transforms": "drop,key,id,head,route",
        "predicates": "empty", "predicates.empty.type": "org.apache.kafka.connect.transforms.predicates.RecordIsTombstone",
        "transforms.drop.type": "org.apache.kafka.connect.transforms.Filter", "transforms.drop.predicate": "empty",
        "transforms.key.type": "org.apache.kafka.connect.transforms.ValueToKey", "transforms.key.fields": "id",
        "transforms.id.type": "org.apache.kafka.connect.transforms.ExtractField$Key", "transforms.id.field": "id",
        "transforms.head.type": "org.apache.kafka.connect.transforms.HeaderFrom$Value",
        "transforms.head.fields": "n", "transforms.head.headers": "count", "transforms.head.operation": "move",
        "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.route.regex": "unused\\.(.*)", "transforms.route.replacement": "$1",
    })));
    route.wait_until_empty();

    let seen: Vec<_> = route
        .topic
        .read(0)
        .iter()
        .map(|r| (r.key.clone().unwrap(), r.text(), r.header("count").unwrap()))
        .collect();
    assert_eq!(
        seen,
        [
            (b"a".into(), r#"{"id":"a"}"#.into(), "1".into()),
            (b"b".into(), r#"{"id":"b"}"#.into(), "2".into())
        ]
    );
    let filtered = || worker.rest.metric("mqferry_task_filtered_total", &[("connector", &source)]);
    wait::until("the count", filtered, |count| *count == Some(1.0));
    let topics = || worker.rest.get(&format!("/connectors/{source}/topics"))[&source]["topics"].clone();
    wait::until("the active topic", topics, |topics| *topics == json!([route.topic.name]));
    let unused = Topic::named(&route.topic.broker, &format!("unused.{}", route.topic.name));
    let listed = unused.consumer("reader").client().fetch_metadata(None, wait::PATIENCE).unwrap();
    assert!(listed.topics().iter().all(|topic| topic.name() != unused.name));
}

#[test]
fn a_router_that_chooses_an_illegal_topic_loses_nothing() {
    let route = Route::shared();
    route.put(["kept"]);
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.source(json!({
        "errors.tolerance": "all", "transforms": "r", "transforms.r.type": "RegexRouter",
        "transforms.r.regex": ".*", "transforms.r.replacement": "no such name",
    })));
    assert!(worker.rest.wait_for_failure(&source).contains("no such name"));
    route.assert_released(1);
}

#[test]
fn ibms_client_reads_what_each_message_builder_writes() {
    let route = Route::shared();
    let schema = json!({"type": "struct", "fields": [{"field": "a", "type": "int8"}, {"field": "b", "type": "string"}]});
    let skipped = Record { headers: vec![("skip".into(), None)], ..Record::default() };
    let envelope = Record::of(json!({"schema": schema, "payload": {"a": 1, "b": "é"}}).to_string());
    route.topic.write_records([skipped, envelope]);
    let worker = Worker::start(&route.topic.broker);
    for (builder, expected) in [
        ("DefaultMessageBuilder", "Struct{a=1,b=é,at=1}"),
        ("JsonMessageBuilder", r#"{"a":1,"b":"é","at":1}"#),
        ("ConverterMessageBuilder", "Struct{a=1,b=é,at=1}"),
    ] {
        let sink = worker.rest.create(&route.sink(json!({
            "mq.message.builder": format!("com.ibm.eventstreams.connect.mqsink.builders.{builder}"),
            "mq.message.builder.value.converter": "org.apache.kafka.connect.storage.StringConverter",
            "mq.message.body.jms": true, "value.converter": "org.apache.kafka.connect.json.JsonConverter",
            "predicates": "p", "predicates.p.type": "HasHeaderKey", "predicates.p.name": "skip",
            "transforms": "f,i", "transforms.f.type": "Filter", "transforms.f.predicate": "p",
            "transforms.i.type": "org.apache.kafka.connect.transforms.InsertField$Value", "transforms.i.offset.field": "at",
        })));
        wait::until_true("the offset", || route.topic.committed(&format!("connect-{sink}")) == Some(2));
        assert_eq!(route.status().depth, 1);
        assert_eq!(jms::get(route.sandbox.port(), QUEUE, 1)[0]["body"], expected);
    }
}

#[test]
fn a_record_nested_to_the_limit_passes_a_task_and_a_deeper_one_is_refused() {
    let route = Route::shared();
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    route.put([nested(1000), nested(100_000)]);
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&route.source(json!({
        "mq.record.builder": "JsonRecordBuilder", "value.converter": "JsonConverter", "value.converter.schemas.enable": false,
    })));
    assert!(worker.rest.wait_for_failure(&source).contains("1000"));
    assert_eq!(route.topic.texts(), [nested(1000)]);
}
