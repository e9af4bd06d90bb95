//! `mq.message.preserve`

use mqferry_sandbox::TestMessage;
use mqferry_tests::jms;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Record;
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::{confluent, take};

const OUT: &str = "DEV.QUEUE.2";

#[test]
fn a_message_comes_back_exactly_under_either_dialect() {
    let route = Route::shared();
    jms::put(
        route.sandbox.port(),
        OUT,
        &[
            json!({"type": "map", "map": {"a": 1}, "properties": {"p": "007"}, "correlationId": "longer than its twenty-four bytes"}),
            json!({"type": "object", "text": "serialized"}),
            json!({"type": "none"}),
        ],
    );
    let odd = TestMessage {
        format: "MQSTR".into(),
        ccsid: 37,
        encoding: 785,
        persistent: false,
        group_id: [9; 24],
        sequence_number: 4,
        flags: 8,
        accounting_token: [3; 32],
        user: "cics".into(),
        identity_data: "who".into(),
        reply_to_queue: "R".into(),
        reply_to_queue_manager: "QM9".into(),
        message_type: 1,
        ..TestMessage::bytes(b"\xC1\x00\xFF")
    };
    for message in [odd, TestMessage::bytes(b"PDMQ\x02\0 is not looked into"), TestMessage::bytes(b"")] {
        route.sandbox.put(OUT, message).unwrap();
    }
    let originals: Vec<_> = std::iter::from_fn(|| route.sandbox.take(OUT)).collect();
    let worker = Worker::start(&route.topic.broker);
    let on = json!({"mq.message.preserve": true, "mq.message.body.jms": true});
    let mut to_out = on.clone();
    to_out["mq.queue"] = json!(OUT);
    let ibm = [route.source(on), route.sink(to_out)];
    let other = Route::shared();
    let confluent = [
        confluent::source(&other, json!({"mq.message.preserve": true})),
        confluent::sink(&other, json!({"mq.message.preserve": true, "jms.destination.name": OUT})),
    ];
    for (route, connectors) in [(&route, ibm), (&other, confluent)] {
        originals.iter().for_each(|message| route.sandbox.put(QUEUE, message.clone()).unwrap());
        connectors.iter().for_each(|connector| drop(worker.rest.create(connector)));
        assert_eq!(Vec::from_iter(originals.iter().map(|_| take(route, OUT))), originals);
    }
}

/// The header is the MQMD of IBM's manual, version 2, with big-endian integers.
#[test]
fn the_first_stored_form_is_read_and_its_id_can_be_left_behind() {
    let number = |value: i32| value.to_be_bytes().to_vec();
    let text = |text: &str, width: usize| format!("{text:width$}").into_bytes();
    let numbers = |values: &[i32]| values.iter().copied().flat_map(number).collect::<Vec<_>>();
    let descriptor = [
        text("MD", 4),
        numbers(&[2, 0, 8, -1, 0, 273, 1208]),
        text("MQSTR", 8),
        numbers(&[5, 1]),
        vec![1; 24],
        vec![2; 24],
        number(0),
        text("", 48),
        text("QM1", 48),
        text("ann", 12),
        vec![0; 32],
        text("", 32),
        number(6),
        text("app", 28),
        text("20260102", 8),
        text("03040506", 8),
        text("", 4),
        vec![0; 24],
        numbers(&[1, 0, 0, -1]),
    ];
    let route = Route::shared();
    route.topic.write_records([Record {
        headers: vec![("__mqferry.mqmd".into(), Some(descriptor.concat()))],
        ..Record::of("x")
    }]);
    let worker = Worker::start(&route.topic.broker);
    for keeps_id in [true, false] {
        worker
            .rest
            .create(&route.sink(json!({"mq.message.preserve": true, "mq.message.preserve.id": keeps_id})));
        let message = take(&route, QUEUE);
        assert_eq!((message.msg_id == [1; 24], message.correl_id, message.priority), (keeps_id, [2; 24], 5));
        assert_eq!([message.format, message.user, message.put_time], ["MQSTR", "ann", "03040506"]);
    }
}
