//! What arrives, in each direction.

use mqferry_sandbox::TestMessage;
use mqferry_tests::broker::Broker;
use mqferry_tests::route::{BYTE_ARRAY_CONVERTER, QUEUE, Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;
use mqferry_tests::{jms, wait};
use serde_json::{Value, json};

fn values(topic: &Topic) -> Vec<Option<Vec<u8>>> {
    topic.read(0).into_iter().map(|record| record.value).collect()
}

#[test]
fn the_example_connectors_carry_a_message_to_kafka_and_back() {
    let route = Route::to(Topic::named(&Broker::shared(), "TSOURCE"));
    let mut worker = Worker::start(&route.topic.broker);
    for example in
        [include_str!("../../../examples/mq-source.json"), include_str!("../../../examples/mq-sink.json")]
    {
        let example = example.replace("(1414)", &format!("({})", route.sandbox.port()));
        worker.rest.send("POST", "/connectors", example).expect(201);
    }
    route.put(["hello"]);

    let returned = wait::until_some("the message", || route.sandbox.take("DEV.QUEUE.2"));
    assert!(returned.data.ends_with(b"hello"));
    assert_eq!(route.topic.texts(), ["hello"]);
    worker.process.wait_for_log("Created connector mq-source");
    worker.process.wait_for_log("Connection to MQ established");
    assert!(!worker.process.log().contains("passw0rd"));
}

#[test]
fn the_source_delivers_the_bodies_and_timestamps_that_jms_put() {
    let route = Route::shared();
    let sent = [
        json!({"type": "text", "text": "héllo €😀", "properties": {"colour": "r<e>d", "count": 7}}),
        json!({"type": "text", "text": "no header €", "rfh2": false}),
        json!({"type": "text", "text": "latin é", "ccsid": 819}),
        json!({"type": "text", "text": "wide €😀", "ccsid": 1200}),
        json!({"type": "text", "text": "x".repeat(500_000)}),
        json!({"type": "text", "text": ""}),
        json!({"type": "text", "text": null}),
        json!({"type": "text", "text": "", "rfh2": false}),
        json!({"type": "bytes", "hex": ""}),
        json!({"type": "bytes", "hex": "6869"}),
        json!({"type": "none"}),
    ];
    let steps = [
        json!({"do": "put", "queue": QUEUE, "messages": sent}),
        json!({"do": "commit"}),
        json!({"do": "browse", "queue": QUEUE}),
    ];
    let as_jms_reads_them = jms::run(route.sandbox.port(), &steps).remove(2);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({"mq.message.body.jms": true})));
    route.wait_until_empty();

    let records = route.topic.read(0);
    assert_eq!(records.len(), sent.len());
    for (index, record) in records.iter().enumerate() {
        let message = &as_jms_reads_them[index];
        assert!(record.value.as_deref() == message["body"].as_str().map(str::as_bytes), "value {index}");
        assert_eq!(record.timestamp, message["timestamp"].as_i64(), "timestamp {index}");
        assert_eq!(record.key, None);
    }
}

#[test]
fn the_source_passes_bytes_unchanged_and_keeps_the_rfh2_unless_asked_to_read_jms() {
    let route = Route::shared();
    let bytes = |rfh2| json!({"type": "bytes", "hex": "00ff80c3", "rfh2": rfh2});
    let put = |queue| json!({"do": "put", "queue": queue, "messages": [bytes(true), bytes(false)]});
    jms::run(route.sandbox.port(), &[put(QUEUE), put("DEV.QUEUE.2"), json!({"do": "commit"})]);
    let whole = Topic::create(&route.topic.broker, 1, &[]);
    let worker = Worker::start_with(&whole.broker, &format!("value.converter={BYTE_ARRAY_CONVERTER}"));
    worker.rest.create(&route.source(json!({"mq.message.body.jms": true})));
    worker.rest.create(&route.source(json!({"mq.queue": "DEV.QUEUE.2", "topic": whole.name})));

    let body = vec![0x00, 0xff, 0x80, 0xc3];
    route.wait_until_empty();
    assert_eq!(values(&route.topic), [Some(body.clone()), Some(body.clone())]);
    let unparsed = wait::until("both records", || values(&whole), |values| values.len() == 2);
    let with_header = unparsed[0].as_ref().unwrap();
    assert!(with_header.starts_with(b"RFH ") && with_header.ends_with(&body));
    assert_eq!(unparsed[1], Some(body));
}

#[test]
fn jms_receives_what_the_sink_puts() {
    let route = Route::shared();
    route.topic.write(0, [Some("héllo €😀"), Some(""), None]);
    let worker = Worker::start(&route.topic.broker);
    for changes in [
        json!({"mq.message.body.jms": true, "mq.reply.queue": "DEV.QUEUE.3", "mq.time.to.live": 600_000}),
        json!({"mq.message.body.jms": true, "mq.queue": "DEV.QUEUE.2", "value.converter": BYTE_ARRAY_CONVERTER}),
        json!({"mq.queue": "DEV.QUEUE.3", "mq.persistent": false}),
    ] {
        worker.rest.create(&route.sink(changes));
    }
    let gets =
        [QUEUE, "DEV.QUEUE.2", "DEV.QUEUE.3"].map(|queue| json!({"do": "get", "queue": queue, "count": 3}));
    let [text, bytes, plain]: [Value; 3] = jms::run(route.sandbox.port(), &gets).try_into().unwrap();

    assert_eq!([&text[0]["type"], &text[0]["text"]], ["text", "héllo €😀"]);
    assert_eq!([&text[1]["text"], &text[2]["type"]], ["", "none"]);
    assert_eq!(text[0]["persistent"], true);
    assert_eq!(text[0]["priority"], 4);
    assert_eq!(text[0]["destination"], "queue:///DEV.QUEUE.1?messageBody=0", "as from IBM's sink");
    assert_eq!(text[0]["replyTo"], "queue://QM1/DEV.QUEUE.3");
    assert_eq!(text[0]["expiration"].as_i64(), text[0]["timestamp"].as_i64().map(|sent| sent + 600_000));
    assert_ne!(text[0]["messageId"], text[1]["messageId"]);
    assert_eq!([&bytes[0]["type"], &bytes[0]["hex"]], ["bytes", "68c3a96c6c6f20e282acf09f9880"]);
    assert_eq!([&plain[0]["type"], &plain[0]["text"]], ["text", "héllo €😀"]);
    assert_eq!(plain[0]["persistent"], false);
    assert_eq!(plain[0]["destination"], Value::Null, "only an RFH2 carries it");
}

#[test]
fn every_byte_value_survives_the_round_trip() {
    let route = Route::shared();
    let worker = Worker::start_with(&route.topic.broker, &format!("value.converter={BYTE_ARRAY_CONVERTER}"));
    worker.rest.create(&route.source(json!({})));
    worker.rest.create(&route.sink(json!({"mq.queue": "DEV.QUEUE.2"})));
    let data: Vec<u8> = (0..=255).cycle().take(900_000).collect();
    route.sandbox.put(QUEUE, TestMessage::bytes(&data)).unwrap();

    let returned = wait::until_some("the message", || route.sandbox.take("DEV.QUEUE.2"));
    assert!(returned.data == data && returned.persistent && returned.format.is_empty());
}

#[test]
fn several_source_tasks_deliver_each_message_once() {
    let route = Route::to(Topic::create(&Broker::shared(), 3, &[]));
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(json!({"tasks.max": 4})));
    wait::until("four readers", || route.status(), |status| status.open_input == 4);
    route.put(0..10_000);
    route.wait_until_empty();

    let records = (0..3).flat_map(|partition| route.topic.read(partition));
    let mut arrived: Vec<usize> = records.map(|record| record.text().parse().unwrap()).collect();
    arrived.sort_unstable();
    assert!(arrived.into_iter().eq(0..10_000));
}

#[test]
fn several_sink_tasks_deliver_each_record_once_and_each_partition_in_order() {
    let route = Route::to(Topic::create(&Broker::shared(), 5, &[]));
    let partition = |id: usize| numbers(id * 1000..(id + 1) * 1000);
    for id in 0..5 {
        route.topic.write(id as i32, partition(id).iter().map(Some));
    }
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&route.sink(json!({"tasks.max": 3})));

    let mut arrived = route.take(5000);
    arrived.sort_by_key(|text| text.parse::<usize>().unwrap() / 1000);
    assert!(arrived == numbers(0..5000));
    for task in ["0", "1", "2"] {
        let moved =
            || worker.rest.metric("mqferry_task_messages_total", &[("connector", &sink), ("task", task)]);
        wait::until("a share of one or two partitions", moved, |moved| {
            [Some(1000.0), Some(2000.0)].contains(moved)
        });
    }
}
