//! IBM's connector classes, with IBM's JMS client at the other end.

use mqferry_sandbox::TestMessage;
use mqferry_tests::jms;
use mqferry_tests::route::{BYTE_ARRAY_CONVERTER, QUEUE, Route};
use mqferry_tests::topic::Record;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

use super::{id, record, take};

const COPY: &str = "mq.jms.properties.copy.to.kafka.headers";
const SINK_COPY: &str = "mq.kafka.headers.copy.to.jms.properties";

#[test]
fn every_body_and_property_type_goes_from_jms_through_kafka_to_jms() {
    let route = Route::shared();
    let properties = json!([
        ["yes", "boolean", "true"],
        ["tiny", "byte", "-8"],
        ["small", "short", "300"],
        ["site", "integer", "12"],
        ["big", "long", "9007199254740993"],
        ["ratio", "float", "1.5"],
        ["exact", "double", "0.1"],
        ["name", "string", " <é&'> "],
        ["digits", "string", "007"],
        ["nothing", "null", null],
    ]);
    let sent = jms::put(
        route.sandbox.port(),
        QUEUE,
        &[
            json!({"type": "text", "text": "é€", "properties": properties, "correlationId": "req-1", "priority": 7}),
            json!({"type": "text", "text": "Größe", "ccsid": 273}),
            json!({"type": "bytes", "hex": "616263"}),
            json!({"type": "map", "map": [["n", "integer", "1"]]}),
            json!({"type": "stream", "stream": [["string", "a"], ["boolean", "true"], ["bytes", "00ff"]]}),
            json!({"type": "none"}),
        ],
    );
    let worker = Worker::start(&route.topic.broker);
    let typed = "org.apache.kafka.connect.json.JsonConverter";
    worker.rest.create(&route.source(json!({
        "mq.message.body.jms": true, COPY: true, "mq.message.mqmd.read": true, "header.converter": typed,
        "mq.record.builder.key.header": "JMSCorrelationID",
    })));
    route.wait_until_empty();

    let records = route.topic.read(0);
    let values: Vec<_> = records.iter().map(|record| record.value.as_ref().map(|_| record.text())).collect();
    let expected =
        ["é€", "Größe", "abc", r#"{"n":1}"#, r#"["a",true,"AP8="]"#].map(|text| Some(text.to_owned()));
    assert_eq!((&values[..5], &values[5]), (&expected[..], &None));
    assert_eq!((records[0].key.as_deref(), records[1].key.as_deref()), (Some(&b"req-1"[..]), None));
    assert_eq!(records[0].timestamp, sent[0]["timestamp"].as_i64());
    let header = |name| {
        let envelope: Value = serde_json::from_str(&records[0].header(name).unwrap()).unwrap();
        (envelope["schema"]["type"].as_str().unwrap().to_owned(), envelope["payload"].clone())
    };
    assert_eq!(header("site"), ("int32".into(), json!(12)));
    assert_eq!(header("JMS_IBM_MQMD_Priority"), ("int32".into(), json!(7)));
    assert_eq!(header("JMS_IBM_MQMD_MsgId").1, sent[0]["messageId"]);

    worker.rest.create(&route.sink(json!({
        "mq.queue": "DEV.QUEUE.2", "mq.message.body.jms": true, SINK_COPY: true, "header.converter": typed,
        "mq.message.builder.key.header": "JMSCorrelationID", "mq.message.builder.offset.property": "at",
    })));
    let received = jms::get(route.sandbox.port(), "DEV.QUEUE.2", 6);
    let first = &received[0];
    assert_eq!(
        (&first["text"], &first["correlationId"], &received[1]["text"]),
        (&json!("é€"), &json!("req-1"), &json!("Größe"))
    );
    for property in properties.as_array().unwrap().iter().chain([&json!(["at", "long", "0"])]) {
        assert!(
            first["typedProperties"].as_array().unwrap().contains(property),
            "{property} is not in {first}"
        );
    }
}

#[test]
fn a_body_can_be_byte_exact_and_still_have_headers() {
    let route = Route::shared();
    jms::put(
        route.sandbox.port(),
        QUEUE,
        &[json!({"type": "bytes", "hex": "00ff10", "properties": {"a": "b"}})],
    );
    let packed =
        TestMessage { format: "MQSTR".into(), ccsid: 37, ..TestMessage::bytes(b"\xC1\xC2\xC3\x12\x34\x5C") };
    route.sandbox.put(QUEUE, packed.clone()).unwrap();
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(
        &route.source(
            json!({COPY: true, "mq.message.strip.rfh2": true, "value.converter": BYTE_ARRAY_CONVERTER}),
        ),
    );
    route.wait_until_empty();

    let records = route.topic.read(0);
    assert_eq!(
        (records[0].value.as_deref(), records[0].header("a")),
        (Some(&b"\x00\xFF\x10"[..]), Some("b".into()))
    );
    assert_eq!(records[1].value, Some(packed.data));
}

#[test]
fn headers_set_the_correlation_id_reply_queue_and_expiry_with_or_without_an_rfh2() {
    let route = Route::shared();
    let mapped = [
        ("JMSCorrelationID", "007"),
        ("JMSReplyTo", "queue://QM2/R"),
        ("JMSTimeToLive", "5000000"),
        ("JMSPriority", "8"),
    ];
    route.topic.write_records([record("mapped", &mapped), record("plain", &[])]);
    let worker = Worker::start(&route.topic.broker);
    for rfh2 in [true, false] {
        worker.rest.create(&route.sink(json!({
            "mq.kafka.headers.map.to.jms.fields": true, "mq.time.to.live": 60_000_000, "mq.message.body.jms": rfh2,
        })));
        let (mapped, plain) = (take(&route, QUEUE), take(&route, QUEUE));
        assert_eq!((mapped.correl_id, mapped.priority), (id("007"), 8));
        assert_eq!((&*mapped.reply_to_queue, &*mapped.reply_to_queue_manager), ("R", "QM2"));
        // Tenths of a second, less the time on the queue.
        assert!((40_000..=50_000).contains(&mapped.expiry) && (590_000..=600_000).contains(&plain.expiry));
        assert_eq!((plain.format == "MQSTR", plain.data == b"plain"), (!rfh2, !rfh2));
    }
}

#[test]
fn the_descriptor_survives_both_connectors_under_ibms_own_keys() {
    let route = Route::shared();
    let original = TestMessage {
        correl_id: [0xF1; 24],
        group_id: [0xD7; 24],
        flags: 8,
        accounting_token: [0xD7; 32],
        priority: 7,
        user: "payroll".into(),
        put_date: "20260102".into(),
        put_time: "00040506".into(),
        ..TestMessage::text("x")
    };
    route.sandbox.put(QUEUE, original.clone()).unwrap();
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(
        &route.source(json!({"mq.message.body.jms": true, COPY: true, "mq.message.mqmd.read": true})),
    );
    worker.rest.create(&route.sink(json!({
        "mq.queue": "DEV.QUEUE.2", SINK_COPY: true, "mq.message.mqmd.write": true, "mq.message.mqmd.context": "all",
    })));
    let essence = |m: TestMessage| {
        (m.correl_id, m.group_id, m.accounting_token, m.priority, m.user, m.put_date, m.put_time, m.data)
    };
    assert_eq!(essence(take(&route, "DEV.QUEUE.2")), essence(original));

    // This one's MQMD describes an RFH2, which the sink does not write.
    jms::put(route.sandbox.port(), QUEUE, &[json!({"type": "text", "text": "€", "priority": 2})]);
    let copy = take(&route, "DEV.QUEUE.2");
    assert_eq!((&*copy.format, copy.ccsid, copy.priority, &*copy.data), ("MQSTR", 1208, 2, "€".as_bytes()));
}

#[test]
fn text_is_written_in_the_queues_character_set_or_refused() {
    let route = Route::shared();
    route.produce(["Aä", "€"]);
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&route.sink(json!({"mq.queue": format!("queue:///{QUEUE}?CCSID=273")})));
    assert!(worker.rest.wait_for_failure(&sink).contains("273"));
    let message = take(&route, QUEUE);
    assert_eq!((message.ccsid, &message.data[..], route.status().depth), (273, &b"\xC1\xC0"[..], 0));
}

#[test]
fn a_folder_that_jms_does_not_show_is_named_and_a_header_of_bytes_becomes_text() {
    let route = Route::shared();
    let folder = b"<app><k>v</k></app> ";
    let words =
        |words: &[usize]| words.iter().flat_map(|word| (*word as i32).to_be_bytes()).collect::<Vec<_>>();
    let (start, end) = (words(&[2, 40 + folder.len(), 273, 1208]), words(&[0, 1208, folder.len()]));
    let data = [&b"RFH "[..], &start, b"MQSTR   ", &end, folder, b"body"].concat();
    route
        .sandbox
        .put(QUEUE, TestMessage { format: "MQHRF2".into(), encoding: 273, ..TestMessage::bytes(&data) })
        .unwrap();
    let mut worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({"mq.message.body.jms": true, COPY: true})));
    worker.process.wait_for_log("RFH2 folder app that JMS does not show");

    let route = Route::shared();
    let headers = vec![("text".into(), Some(b"007".into())), ("binary".into(), Some(vec![0, 0xFF]))];
    route.topic.write_records([Record { headers, ..Record::of("x") }]);
    worker.rest.create(&route.sink(
        json!({"mq.message.body.jms": true, SINK_COPY: true, "header.converter": BYTE_ARRAY_CONVERTER}),
    ));
    let written = String::from_utf8_lossy(&take(&route, QUEUE).data).into_owned();
    assert!(written.contains("<text>007</text>") && written.contains("<binary>AP8=</binary>"), "{written}");
}

#[test]
fn a_header_that_connects_guess_changes_is_named_in_the_log() {
    let route = Route::shared();
    route.topic.write_records([record("x", &[("count", "12"), ("account", "00123")])]);
    let mut worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.sink(json!({"mq.message.body.jms": true, SINK_COPY: true})));
    worker.process.wait_for_log("\"account\", that SimpleHeaderConverter changes");
    assert!(!worker.process.log().contains("\"count\""));
}

#[test]
fn json_becomes_a_map_or_a_stream_message() {
    let worker = Worker::start(&mqferry_tests::broker::Broker::shared());
    let routes = [("map", r#"{"n":1,"s":"x"}"#), ("stream", r#"[1.5,true]"#)].map(|(kind, text)| {
        let route = Route::shared();
        route.topic.write_records([Record::of(text)]);
        worker.rest.create(&route.sink(json!({"mq.message.body.jms": true, "mq.message.body.type": kind})));
        route
    });
    let [map, stream] = routes.map(|route| jms::get(route.sandbox.port(), QUEUE, 1).remove(0));
    assert_eq!((&map["map"], &stream["stream"]), (&json!({"n": 1, "s": "x"}), &json!([1.5, true])));
}

#[test]
fn a_setting_that_would_do_nothing_is_named_in_the_log() {
    let route = Route::shared();
    let mut worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.sink(json!({
        SINK_COPY: true, "value.converter": "JsonConverter", "value.converter.schema.registry.url": "http://localhost:1",
    })));
    worker.process.wait_for_log("dropped without an RFH2");
    worker.process.wait_for_log("value.converter.schema.registry.url");
}
