//! Bad messages under `errors.tolerance`. Header names and stages are those of Kafka Connect's manual.

use std::io::Write;
use std::process::Stdio;

use mqferry_sandbox::{Call, Failure, Fault, TestMessage, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::process::free_port;
use mqferry_tests::route::{QUEUE, Route, numbers};
use mqferry_tests::topic::{Record, Topic, unique};
use mqferry_tests::worker::{Worker, serve};
use mqferry_tests::{built, wait};
use serde_json::{Value, json};

const BAD: &str = r#"{"card": "4111-secret" oops"#;
const DEAD_QUEUE: &str = "DEV.QUEUE.3";

fn merged(mut config: Value, more: Value) -> Value {
    config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    config
}

fn json_source(route: &Route, more: Value) -> Value {
    route.json_source(merged(json!({"errors.tolerance": "all"}), more))
}

fn json_sink(route: &Route, more: Value) -> Value {
    let json = json!({"value.converter": "JsonConverter", "value.converter.schemas.enable": false, "errors.tolerance": "all"});
    route.sink(merged(json, more))
}

fn to_topic(topic: &Topic) -> Value {
    json!({"errors.deadletterqueue.topic.name": topic.name, "errors.deadletterqueue.context.headers.enable": true})
}

fn around(bad: &str) -> Vec<String> {
    [numbers(0..50), vec![bad.into()], numbers(50..100)].concat()
}

fn context(letter: &Record, name: &str) -> String {
    letter.header(&format!("__connect.errors.{name}")).unwrap_or_else(|| panic!("no {name} in {letter:?}"))
}

fn wait_for_count(worker: &Worker, connector: &str, metric: &str, count: f64) {
    let read = || worker.rest.metric(&format!("mqferry_task_{metric}_total"), &[("connector", connector)]);
    wait::until(metric, read, |seen| *seen == Some(count));
}

#[test]
fn six_tasks_give_a_hundred_records_and_one_dead_letter() {
    let route = Route::shared();
    let dead = Topic::named(&route.topic.broker, &unique("dead"));
    route.put(around(BAD));
    let worker = Worker::start(&route.topic.broker);
    let source = worker.rest.create(&json_source(&route, merged(to_topic(&dead), json!({"tasks.max": 6}))));
    route.wait_until_empty();

    let mut delivered: Vec<usize> = route.topic.texts().iter().map(|text| text.parse().unwrap()).collect();
    delivered.sort_unstable();
    assert!(delivered.into_iter().eq(0..100));
    let [letter] = &dead.read(0)[..] else { panic!("not one dead letter") };
    assert_eq!(letter.text(), BAD);
    let said = ["topic", "connector.name", "stage", "mq.queue"].map(|name| context(letter, name));
    assert_eq!(said, [&*route.topic.name, &source, "TASK_POLL", QUEUE]);
    assert!(context(letter, "jms.message.id").starts_with("ID:"));
    assert!(letter.headers.iter().all(|(name, _)| !letter.header(name).unwrap().contains("secret")));
    let log = worker.process.log();
    assert!(log.contains("is due for dead-letter topic") && !log.contains("secret"), "{log}");
}

#[test]
fn a_sinks_dead_letter_is_the_original_with_connects_headers() {
    let route = Route::shared();
    let dead = Topic::named(&route.topic.broker, &unique("dead"));
    let bad = Record {
        key: Some(b"\xFFk".into()),
        timestamp: Some(1_700_000_000_000),
        headers: vec![("a".into(), Some(b"\xFF".into())), ("a".into(), None), ("empty".into(), Some(vec![]))],
        ..Record::of(b"\xFF\0secret")
    };
    route.topic.write_records([Record::of("1"), bad.clone(), Record::of("2")]);
    let worker = Worker::start(&route.topic.broker);
    let sink = worker.rest.create(&json_sink(&route, to_topic(&dead)));

    assert_eq!(route.take(2), ["1", "2"]);
    let [letter] = &dead.read(0)[..] else { panic!("not one dead letter") };
    assert_eq!(Record { headers: letter.headers[..3].to_vec(), ..letter.clone() }, bad);
    let names: Vec<_> =
        letter.headers[3..].iter().map(|(name, _)| &name["__connect.errors.".len()..]).collect();
    let connects = "topic partition offset connector.name task.id stage class.name exception.class.name \
        exception.message exception.stacktrace";
    assert_eq!(names.join(" "), connects);
    let said: Vec<_> = names[..7].iter().map(|name| context(letter, name)).collect();
    let class = "org.apache.kafka.connect.json.JsonConverter";
    assert_eq!(said, [&*route.topic.name, "0", "1", &sink, "0", "VALUE_CONVERTER", class]);
    wait_for_count(&worker, &sink, "dead_letters", 1.0);
    wait::until_true("the offset", || route.topic.committed(&format!("connect-{sink}")) == Some(3));
}

#[test]
fn a_dead_letter_that_kafka_refuses_stays_where_it_was() {
    let (route, broker) = (Route::shared(), Broker::shared());
    let dead = Topic::create(&broker, 1, &[("max.message.bytes", "2000")]);
    let messages = around(&BAD.repeat(200));
    let worker = Worker::start(&broker);

    route.put(&messages);
    let trace = worker.rest.wait_for_failure(&worker.rest.create(&json_source(&route, to_topic(&dead))));
    assert!(
        trace.contains("JsonRecordBuilder failed") && trace.contains("max.message.bytes of 2000"),
        "{trace}"
    );
    route.assert_released(51);
    assert_eq!(route.drain(), messages[50..]);

    let route = Route::shared();
    route.produce(&messages);
    let sink = worker.rest.create(&json_sink(&route, to_topic(&dead)));
    let trace = worker.rest.wait_for_failure(&sink);
    assert!(trace.contains("offset 50") && trace.contains("max.message.bytes of 2000"), "{trace}");
    assert_eq!(route.drain(), messages[..50]);
    wait::until_true("the offset", || route.topic.committed(&format!("connect-{sink}")) == Some(50));
    assert_eq!(dead.read(0), []);
}

#[test]
fn a_failed_send_is_never_skipped() {
    let route = Route::shared();
    let large = format!("\"{}\"", "x".repeat(2_000_000));
    route.put(["0", &large, "1"]);
    let worker = Worker::start(&route.topic.broker);
    let trace = worker.rest.wait_for_failure(&worker.rest.create(&json_source(&route, json!({}))));
    assert!(trace.contains("max.request.size"), "{trace}");
    route.assert_released(2);

    let route = Route::shared();
    route.alter("MAXMSGL(100)");
    route.produce(["0", &"1".repeat(200), "2"]);
    let sink = worker.rest.create(&route.sink(json!({"errors.tolerance": "all"})));
    assert!(worker.rest.wait_for_failure(&sink).contains("MAXMSGL"));
    assert_eq!(route.drain(), ["0"]);
}

#[test]
fn a_record_that_the_queue_refuses_becomes_a_dead_letter() {
    let route = Route::shared();
    let dead = Topic::named(&route.topic.broker, &unique("dead"));
    route.alter("MAXMSGL(100)");
    route.produce(around(&"x".repeat(200)));
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.sink(merged(to_topic(&dead), json!({"errors.tolerance": "all"}))));

    assert_eq!(route.take(100), numbers(0..100));
    let [letter] = &dead.read(0)[..] else { panic!("not one dead letter") };
    assert_eq!((letter.text(), context(letter, "stage")), ("x".repeat(200), "TASK_PUT".into()));
}

#[test]
fn dead_letters_go_to_a_queue_whole_and_once_even_when_a_commit_fails() {
    let route = Route::to(Topic::create(&Broker::shared(), 1, &[("max.message.bytes", "50000")]));
    let large = format!("\"{}\"", "x".repeat(60_000));
    route.put(0..5);
    for text in [BAD, &large] {
        route.sandbox.put(QUEUE, TestMessage { msg_id: [7; 24], ..TestMessage::text(text) }).unwrap();
    }
    route.put(5..10);
    route.sandbox.fail_call(Fault {
        call: Call::Commit,
        skip: 0,
        when: When::Before,
        failure: Failure::DropConnection,
    });
    let worker = Worker::start(&route.topic.broker);
    let source =
        worker.rest.create(&json_source(&route, json!({"errors.deadletterqueue.queue.name": DEAD_QUEUE})));
    wait_for_count(&worker, &source, "dead_letters", 2.0);
    route.wait_until_empty();

    let letters: Vec<_> = std::iter::from_fn(|| route.sandbox.take(DEAD_QUEUE)).collect();
    assert!(letters.iter().map(|letter| &letter.data).eq([BAD.as_bytes(), large.as_bytes()]));
    assert!(letters.iter().all(|letter| letter.msg_id == [7; 24] && letter.format == "MQSTR"));
    assert_eq!(route.topic.texts(), [numbers(0..10), numbers(0..10)].concat());
}

#[test]
fn a_full_dead_letter_queue_holds_the_source_back() {
    let route = Route::shared();
    route.mqsc(&format!("ALTER QLOCAL({DEAD_QUEUE}) MAXDEPTH(0)"));
    route.put(around(BAD));
    let worker = Worker::start(&route.topic.broker);
    let source =
        worker.rest.create(&json_source(&route, json!({"errors.deadletterqueue.queue.name": DEAD_QUEUE})));
    worker.rest.wait_for_waiting(&source, "MQRC_Q_FULL");

    route.mqsc(&format!("ALTER QLOCAL({DEAD_QUEUE}) MAXDEPTH(9)"));
    route.wait_until_empty();
    assert_eq!(route.sandbox.take(DEAD_QUEUE).unwrap().data, BAD.as_bytes());
    assert_eq!(route.topic.texts(), numbers(0..100));
}

#[test]
fn a_dead_letter_queue_smaller_than_the_batch_can_be_drained() {
    let route = Route::shared();
    route.mqsc(&format!("ALTER QLOCAL({DEAD_QUEUE}) MAXDEPTH(2)"));
    route.put([BAD, BAD, BAD, "0"]);
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&json_source(&route, json!({"errors.deadletterqueue.queue.name": DEAD_QUEUE})));
    for _ in 0..3 {
        wait::until_some("a dead letter", || route.sandbox.take(DEAD_QUEUE));
    }
    route.wait_until_empty();
    assert_eq!(route.topic.texts(), ["0"]);
}

#[test]
fn dead_letters_work_on_the_embedded_kafka() {
    let (port, mq_port) = (free_port().to_string(), free_port());
    let mut dev = built::mqferry();
    let (mut process, rest) =
        serve(dev.args(["dev", "--quiet", "--port", &port, "--mq-port", &mq_port.to_string()]));
    process.wait_for_log("mqferry dev is running");
    let source = rest.create(&json!({"name": "s", "config": {
        "connector.class": "MQSource", "mq.queue.manager": "QM1", "mq.channel.name": "DEV.APP.SVRCONN", "mq.queue": QUEUE,
        "mq.connection.name.list": format!("127.0.0.1({mq_port})"), "mq.record.builder": "JsonRecordBuilder", "topic": "t",
        "errors.tolerance": "all", "errors.deadletterqueue.topic.name": "dead",
    }}));
    let mut put = built::mqferry();
    put.args(["mq", "put", QUEUE, "--library", "sandbox", "--connection", &format!("127.0.0.1({mq_port})")]);
    let mut put = put.stdin(Stdio::piped()).spawn().unwrap();
    put.stdin.take().unwrap().write_all(BAD.as_bytes()).unwrap();
    assert!(put.wait().unwrap().success());
    let count = || rest.metric("mqferry_task_dead_letters_total", &[("connector", &source)]);
    wait::until("a dead letter", count, |count| *count == Some(1.0));
}

#[test]
fn dead_letters_fit_a_small_unit_of_work() {
    let route = Route::shared();
    route.mqsc("ALTER QMGR MAXUMSGS(3)");
    route.put([BAD, BAD, "0", BAD, "1", "2", BAD]);
    let worker = Worker::start(&route.topic.broker);
    let source =
        worker.rest.create(&json_source(&route, json!({"errors.deadletterqueue.queue.name": DEAD_QUEUE})));
    wait_for_count(&worker, &source, "dead_letters", 4.0);
    assert_eq!(route.sandbox.queue_status(DEAD_QUEUE).unwrap().depth, 4);
    let mut delivered = route.topic.texts();
    delivered.dedup();
    assert!(numbers(0..3).iter().all(|number| delivered.contains(number)), "{delivered:?}");
}

#[test]
fn without_dead_letters_a_bad_message_is_skipped_counted_and_quoted_only_on_request() {
    let worker = Worker::start(&Broker::shared());
    for quotes in [false, true] {
        let route = Route::shared();
        route.put(around(BAD));
        let logging = json!({"errors.log.enable": true, "errors.log.include.messages": quotes});
        let source = worker.rest.create(&json_source(&route, logging));
        wait_for_count(&worker, &source, "messages", 100.0);
        wait_for_count(&worker, &source, "skipped", 1.0);
        assert_eq!(route.topic.texts(), numbers(0..100));
        let log = worker.process.log();
        assert!(log.contains("is skipped") && log.contains("4111-secret") == quotes, "{log}");
    }
}

#[test]
fn without_tolerance_all_ahead_of_a_bad_message_arrive_once() {
    let (route, strict) = (Route::shared(), json!({"errors.tolerance": "none"}));
    let worker = Worker::start(&route.topic.broker);
    route.put(around(BAD));
    let trace = worker.rest.wait_for_failure(&worker.rest.create(&json_source(&route, strict.clone())));
    assert!(trace.contains("JsonRecordBuilder failed") && !trace.contains("secret"), "{trace}");
    route.assert_released(51);
    assert_eq!(route.topic.texts(), numbers(0..50));

    let route = Route::shared();
    route.produce(around(BAD));
    let trace = worker.rest.wait_for_failure(&worker.rest.create(&json_sink(&route, strict)));
    assert!(
        trace.contains("offset 50") && trace.contains("value.converter") && !trace.contains("secret"),
        "{trace}"
    );
    assert_eq!(route.drain(), numbers(0..50));
}

#[test]
fn a_bad_record_deep_in_a_backlog_is_met_in_its_place() {
    // Large enough for the sink to read each batch of 500 ahead.
    let good = Vec::from_iter((0..3000).map(|number| format!("[{number},\"{}\"]", "x".repeat(200))));
    let worker = Worker::start(&Broker::shared());
    for (tolerance, state_queue, arrivals) in
        [("none", "", 1700), ("all", "", 3000), ("none", DEAD_QUEUE, 1700), ("all", DEAD_QUEUE, 3000)]
    {
        let route = Route::shared();
        route.produce([&good[..1700], &[BAD.into()], &good[1700..]].concat());
        let own = json!({
            "errors.tolerance": tolerance,
            "mq.exactly.once.state.queue": state_queue,
            "mq.message.builder": "JsonMessageBuilder",
        });
        let sink = worker.rest.create(&json_sink(&route, own));
        if tolerance == "none" {
            let trace = worker.rest.wait_for_failure(&sink);
            assert!(trace.contains("offset 1700"), "{trace}");
        }
        assert!(route.take(arrivals) == good[..arrivals], "{tolerance} {state_queue}");
    }
}

#[test]
fn a_dead_letter_topic_that_cannot_be_created_is_named() {
    let route = Route::shared();
    let dead = Topic::named(&route.topic.broker, &unique("dead"));
    let worker = Worker::start(&route.topic.broker);
    let replicas = json!({"errors.deadletterqueue.topic.replication.factor": 3});
    let sink = worker.rest.create(&json_sink(&route, merged(to_topic(&dead), replicas)));
    worker.rest.wait_for_waiting(&sink, "errors.deadletterqueue.topic.replication.factor");
}
