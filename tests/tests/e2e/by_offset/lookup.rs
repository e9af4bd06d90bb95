//! The lookup transform, in a source and in a sink.

use mqferry_tests::broker::Broker;
use mqferry_tests::process::free_port;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Record, Topic};
use mqferry_tests::transaction::Transaction;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

use super::{ALLOW_ALL, example};

/// `options` are the transform's, and `others` the connector's.
pub fn with_lookup(options: Value, mut others: Value) -> Value {
    others["transforms"] = "fetch".into();
    others["transforms.fetch.type"] = "io.mqferry.transforms.Lookup".into();
    for (key, value) in options.as_object().unwrap() {
        others[format!("transforms.fetch.{key}")] = value.clone();
    }
    others
}

fn pointer(topic: &str, offset: i64) -> Record {
    let headers = [("t", topic.to_owned()), ("o", offset.to_string())];
    Record {
        headers: headers.map(|(name, text)| (name.into(), Some(text.into()))).into(),
        ..Record::of("pointer")
    }
}

fn by_headers(mut options: Value) -> Value {
    options["topic.from"] = "header.t".into();
    options["partition"] = 0.into();
    options["offset.from"] = "header.o".into();
    options
}

#[test]
fn the_manuals_example_runs() {
    let (route, orders) = (Route::shared(), Topic::create_named(&Broker::shared(), "lookup-orders", 1, &[]));
    orders.write(0, [Some("{}".into()), Some(example("at offset 1 is:"))]);
    let worker = Worker::start_with(&orders.broker, ALLOW_ALL);
    let keys = example("to each message:").replace("\"orders\"", "\"lookup-orders\"");
    worker.rest.create(&route.source(serde_json::from_str(&format!("{{{keys}}}")).unwrap()));
    route.put([example("For this message:")]);
    let written = wait::until("the record", || route.topic.texts(), |texts| !texts.is_empty());
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&written[0]), parse(&example("the source writes:")));
}

#[test]
fn each_choice_applies_when_the_offset_is_not_there() {
    let (input, store) = (Route::shared().topic, Topic::create(&Broker::shared(), 1, &[]));
    store.write(0, [Some("first")]);
    Transaction::open(&store, "aborted").end(false);
    store.write_records([Record { key: Some(b"key".into()), ..Record::of("last") }]);
    input.write_records([3, 1, 0].map(|offset| pointer(&store.name, offset)));
    let worker = Worker::start_with(&input.broker, ALLOW_ALL);
    let start = |options, others| {
        let route = Route::to(input.clone());
        (worker.rest.create(&route.sink(with_lookup(by_headers(options), others))), route)
    };
    let mut filtering = with_lookup(by_headers(json!({"missing.header": "gone"})), json!({}));
    filtering.as_object_mut().unwrap().extend(
        [
            ("transforms", "fetch,drop"),
            ("transforms.drop.type", "Filter"),
            ("transforms.drop.predicate", "gone"),
            ("predicates", "gone"),
            ("predicates.gone.type", "HasHeaderKey"),
            ("predicates.gone.name", "gone"),
        ]
        .map(|(key, value)| (key.into(), value.into())),
    );
    let filtered = Route::to(input.clone());
    worker.rest.create(&filtered.sink(filtering));
    let cases = [
        (json!({}), ["last", "pointer", "first"]),
        (json!({"if.missing": "earliest"}), ["last", "first", "first"]),
        (json!({"if.missing": "next", "select": "offset"}), ["3", "3", "0"]),
        (json!({"if.missing": "latest", "timeout.ms": 0}), ["last", "pointer", "first"]),
    ];
    for ((_, route), expected) in cases.map(|(options, expected)| (start(options, json!({})), expected)) {
        assert_eq!(route.take(3), expected);
    }
    assert_eq!(filtered.take(2), ["last", "first"]);
    let (name, route) = start(json!({"if.missing": "error", "select": "key"}), json!({}));
    assert!(worker.rest.wait_for_failure(&name).contains("is not there: it was aborted"));
    assert_eq!(route.drain(), ["key"]);
}

#[test]
fn a_bad_pointer_is_a_dead_letter_but_an_open_transaction_or_an_outage_is_waited_for() {
    let (route, [store, hidden, letters]) =
        (Route::shared(), [(); 3].map(|()| Topic::create(&Broker::shared(), 1, &[])));
    hidden.write(0, [Some("secret")]);
    let open = Transaction::open(&store, "paid");
    let worker = Worker::start_with(&store.broker, &format!("read.by.offset.topics={}", store.name));
    let tolerant = json!({"errors.tolerance": "all", "errors.deadletterqueue.topic.name": letters.name});
    let config = with_lookup(by_headers(json!({"timeout.ms": 0})), tolerant.clone());
    let name = worker.rest.create(&route.sink(config));
    route.topic.write_records([pointer(&hidden.name, 0), pointer(&store.name, -2), Record::of("none")]);
    wait::until("the dead letters", || letters.read(0), |all| all.len() == 3);
    route.topic.write_records([pointer(&store.name, 0)]);
    worker.rest.wait_for_waiting(&name, "an open transaction hides");
    open.end(true);
    assert_eq!(route.take(1), ["paid"]);

    let mut away = with_lookup(json!({"topic": store.name, "partition": 0, "offset": 0}), tolerant);
    away["consumer.override.bootstrap.servers"] = format!("127.0.0.1:{}", free_port()).into();
    let source = Route::shared();
    source.put(["kept"]);
    let name = worker.rest.create(&source.source(away));
    worker.rest.wait_for_waiting(&name, "Kafka cannot be read: no broker answers");
    let mended = json!({"consumer.override.bootstrap.servers": null});
    worker.rest.send("PATCH", &format!("/connectors/{name}/config"), mended).expect(200);
    source.wait_until_empty();
    assert_eq!((source.topic.texts(), letters.read(0).len()), (vec!["paid".into()], 3));
}

#[test]
fn pointers_in_any_order_each_get_their_own_record_through_the_lookups_converter() {
    let (route, store) = (Route::shared(), Topic::create(&Broker::shared(), 1, &[]));
    store.write(0, (0..200).map(|number| Some(json!({"text": format!("n{number}")}).to_string())));
    let mut offsets = Vec::from_iter(0..200);
    fastrand::Rng::with_seed(10).shuffle(&mut offsets);
    route.produce(&offsets);
    let options = json!({
        "topic": store.name, "partition": 0, "offset.from": "value", "select": "value.text",
        "converter": "JsonConverter", "converter.schemas.enable": false,
    });
    let worker = Worker::start_with(&store.broker, ALLOW_ALL);
    for (key, value, complaint) in [
        ("offset", "1", "Set either this or transforms.fetch.offset.from"),
        ("target", "body", "expected header.NAME"),
        ("converter.schemas.enable", "maybe", "either true or false"),
    ] {
        let mut options = options.clone();
        options[key] = value.into();
        let refusal = worker.rest.send("POST", "/connectors", route.sink(with_lookup(options, json!({}))));
        assert!(refusal.status == 400 && refusal.text.contains(complaint), "{refusal:?}");
    }
    worker.rest.create(&route.sink(with_lookup(options, json!({}))));
    assert_eq!(route.take(200), Vec::from_iter(offsets.iter().map(|offset| format!("n{offset}"))));
}
