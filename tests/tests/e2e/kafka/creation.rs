//! Sources with `topic.creation.*`, on a broker that would also create topics by itself.

use mqferry_tests::broker::Broker;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

fn creating(mut more: Value) -> Value {
    for (key, value) in [("partitions", "3"), ("replication.factor", "-1")] {
        more.as_object_mut().unwrap().entry(format!("topic.creation.default.{key}")).or_insert(value.into());
    }
    more
}

fn missing_topic() -> Route {
    Route::to(Topic::named(&Broker::shared(), &unique("created")))
}

#[test]
fn routed_and_dead_letter_topics_are_created_as_their_groups_say() {
    let route = missing_topic();
    let sibling = |end: &str| Topic::named(&route.topic.broker, &format!("{}.{end}", route.topic.name));
    let (routed, letters) = (sibling("routed"), sibling("letters"));
    let worker = Worker::start(&route.topic.broker);
    worker.rest.create(&route.source(creating(json!({
        "mq.record.builder": "JsonRecordBuilder",
        "transforms": "route",
        "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.route.regex": "(.+)",
        "transforms.route.replacement": "$1.routed",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": letters.name,
        "topic.creation.default.retention.ms": "7200000",
        "topic.creation.groups": "wide",
        "topic.creation.wide.include": r"other, created.*",
        "topic.creation.wide.exclude": r".*\.letters",
        "topic.creation.wide.partitions": "5",
        "topic.creation.wide.retention.ms": "3600000",
    }))));
    route.put(["{}", "{"]);
    route.wait_until_empty();

    assert_eq!([&routed, &letters, &route.topic].map(Topic::partitions), [Some(5), Some(3), None]);
    assert_eq!([&routed, &letters].map(|topic| topic.setting("retention.ms")), ["3600000", "7200000"]);
    let count = |topic: &Topic, partitions| (0..partitions).map(|id| topic.read(id).len()).sum::<usize>();
    assert_eq!((count(&routed, 5), count(&letters, 3)), (1, 1));
}

#[test]
fn an_existing_topic_is_left_alone_and_one_that_cannot_be_created_is_waited_for() {
    let (existing, missing) = (Route::shared(), missing_topic());
    let worker = Worker::start(&existing.topic.broker);
    let too_many = || creating(json!({"topic.creation.default.replication.factor": "3"}));
    let [_, waiting] = [&existing, &missing].map(|route| {
        route.put(["kept"]);
        worker.rest.create(&route.source(too_many()))
    });
    existing.wait_until_empty();
    assert_eq!(existing.topic.partitions(), Some(1));
    worker.rest.wait_for_waiting(&waiting, "Lower topic.creation.default.replication.factor");
    assert_eq!((missing.topic.partitions(), missing.status().depth), (None, 1));
}

#[test]
fn a_worker_can_leave_creation_to_the_brokers() {
    let route = missing_topic();
    let worker = Worker::start_with(&route.topic.broker, "topic.creation.enable=false");
    worker.rest.create(&route.source(creating(json!({}))));
    assert_eq!(wait::until_some("the topic", || route.topic.partitions()), 1);
}
