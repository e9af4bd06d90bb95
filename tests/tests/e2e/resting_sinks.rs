//! Idle sinks leave their fetches to one consumer, and still deliver each record once and in order.

use mqferry_sandbox::When;
use mqferry_tests::broker::Broker;
use mqferry_tests::kafka_proxy::Api;
use mqferry_tests::route::{Route, numbers};
use mqferry_tests::topic::Topic;
use mqferry_tests::transaction::Transaction;
use mqferry_tests::worker::Worker;
use mqferry_tests::{peers, wait};
use serde_json::json;

const EAGER: &str = "sink.rest.min.tasks=1";
/// What is logged when a sink has to find a record for itself.
const MISSED: &str = "has missed a record";

#[track_caller]
fn await_resting(worker: &Worker, tasks: u32) {
    let resting = || worker.rest.metric("mqferry_task_resting", &[]);
    wait::until("the sinks to rest", resting, |resting| *resting == Some(tasks.into()));
}

#[test]
fn each_goes_on_where_it_stopped_whichever_partition_wakes_it() {
    let topic = Topic::create(&Broker::shared(), 8, &[]);
    // As for exactly-once, so that all can share.
    let worker = Worker::start_with(&topic.broker, "consumer.isolation.level=read_committed");
    // Eight tasks in all, which is the default's least. Every partition has three readers.
    let routes = [
        json!({"tasks.max": 5}),
        json!({"tasks.max": 2, "mq.exactly.once.state.queue": "DEV.QUEUE.2"}),
        json!({"consumer.override.auto.offset.reset": "latest", "consumer.override.client.id": "own"}),
    ]
    .map(|keys| {
        let route = Route::to(Topic::named(&topic.broker, &topic.name));
        worker.rest.create(&route.sink(keys));
        route
    });
    for (round, partition) in [0, 7, 0].into_iter().enumerate() {
        await_resting(&worker, 8);
        let records = round * 3000..(round + 1) * 3000;
        topic.write(partition, numbers(records.clone()).into_iter().map(Some));
        routes.iter().for_each(|route| assert_eq!(route.take(3000), numbers(records.clone())));
    }
    await_resting(&worker, 8);
    assert_eq!(routes.map(|route| route.drain().len()), [0; 3]);
    assert!(!worker.process.log().contains(MISSED));
}

#[test]
fn one_rests_behind_a_transactions_marker_with_no_lag() {
    let route = Route::shared();
    let worker = Worker::start_with(&route.topic.broker, EAGER);
    let name =
        worker.rest.create(&route.sink(json!({"consumer.override.isolation.level": "read_committed"})));
    Transaction::open(&route.topic, "aborted").end(false);
    for text in ["first", "second"] {
        await_resting(&worker, 1);
        Transaction::open(&route.topic, text).end(true);
        assert_eq!(route.take(1), [text]);
    }
    await_resting(&worker, 1);
    let lag = || worker.rest.metric("mqferry_task_consumer_lag", &[]);
    wait::until("no lag", lag, |lag| *lag == Some(0.0));
    // Three records and two markers, as the last marker is not delivered.
    assert_eq!((route.topic.committed(&format!("connect-{name}")), route.drain()), (Some(5), vec![]));

    // The end moves with no record, which is no fault of the shared consumer's.
    Transaction::open(&route.topic, "aborted").end(false);
    await_resting(&worker, 0);
    await_resting(&worker, 1);
    assert_eq!(route.drain(), [""; 0]);
    assert!(!worker.process.log().contains(MISSED));
}

#[test]
fn one_finds_a_new_partition_and_a_recreated_topic() {
    let route = Route::shared();
    let worker = Worker::start_with(&route.topic.broker, EAGER);
    worker.rest.create(&route.sink(json!({"consumer.override.allow.auto.create.topics": false})));
    route.produce(0..2);
    assert_eq!(route.take(2), numbers(0..2));

    await_resting(&worker, 1);
    route.topic.grow(2);
    route.topic.write(1, [Some("2")]);
    assert_eq!(route.take(1), ["2"]);

    // Each partition ends where it did, so no fetch from there has a record.
    await_resting(&worker, 1);
    worker.process.signal("STOP");
    route.topic.recreate(2);
    route.produce(3..5);
    route.topic.write(1, [Some("5")]);
    worker.process.signal("CONT");
    let mut texts = route.take(3);
    texts.sort();
    assert_eq!(texts, numbers(3..6));
}

#[test]
fn a_record_that_the_shared_consumer_misses_is_only_late() {
    let (route, proxy) = (Route::shared(), Broker::shared_proxy());
    let mut worker = Worker::start_with(&proxy.address(), EAGER);
    worker.rest.create(&route.sink(json!({})));
    await_resting(&worker, 1);
    let fetch = proxy.hold(When::Before, Api::Fetch, &["mqferry-sentry"]);
    wait::until_true("its fetch", || fetch.is_reached());
    route.produce(["late"]);
    assert_eq!(route.take(1), ["late"]);
    worker.process.wait_for_log(MISSED);

    await_resting(&worker, 1);
    route.produce(["prompt"]);
    assert_eq!(route.take(1), ["prompt"]);
    assert_eq!(worker.process.log().matches(MISSED).count(), 1);
}

#[test]
fn one_reports_an_outage_and_notices_that_the_log_is_shorter_after_it() {
    let mut broker = Broker::started(peers::java);
    let route = Route::to(Topic::create(&broker.address(), 1, &[]));
    let worker = Worker::start_with(&broker.address(), EAGER);
    let name = worker.rest.create(&route.sink(json!({})));
    route.produce(0..2);
    let segment = broker.segment(&route.topic.name);
    let shorter = std::fs::read(&segment).unwrap();
    route.produce(2..4);
    assert_eq!(route.take(4), numbers(0..4));
    await_resting(&worker, 1);
    broker.stop();
    worker.rest.wait_for_waiting(&name, "Kafka");
    await_resting(&worker, 0);

    // As after an unclean election. Other records then take the offsets of the last two.
    worker.process.signal("STOP");
    std::fs::write(&segment, shorter).unwrap();
    broker.start();
    route.produce(4..7);
    worker.process.signal("CONT");
    await_resting(&worker, 1);
    assert_eq!(route.drain(), numbers(4..7));
}
