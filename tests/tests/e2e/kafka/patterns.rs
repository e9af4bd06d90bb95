//! Sinks with `topics.regex`.

use std::collections::BTreeSet;

use mqferry_tests::broker::Broker;
use mqferry_tests::route::{Route, numbers};
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

#[test]
fn a_pattern_follows_topics_as_they_come_and_go() {
    let (broker, stem) = (Broker::shared(), unique("pattern"));
    let create = |end, partitions| Topic::create_named(&broker, &format!("{stem}.{end}"), partitions, &[]);
    let (route, unmatched) = (Route::to(create("a", 1)), create("ab", 1));
    route.produce(["past"]);
    let mut worker = Worker::start(&broker);
    let sink = worker.rest.create(&route.sink(json!({
        "topics": "",
        "topics.regex": format!(r"\Q{stem}.\E\p{{Lower}}|__consumer.*"),
        "tasks.max": "2",
        "consumer.override.auto.offset.reset": "latest",
    })));
    let group = format!("connect-{sink}");
    wait::until_some("the starting offset", || route.topic.committed(&group));
    let first_looks = || worker.process.log().matches(&format!("Topic {stem}.a matches")).count();
    wait::until("both tasks' first look", first_looks, |count| *count == 2);

    // A topic that is newer than the task is read from its start, even under `latest`.
    let later = create("b", 3);
    later.spread(numbers(0..30));
    unmatched.write(0, [Some("unmatched")]);
    route.produce([30]);
    assert_eq!(BTreeSet::from_iter(route.take(31)), BTreeSet::from_iter(numbers(0..31)));
    let active = || worker.rest.get(&format!("/connectors/{sink}/topics"))[&sink]["topics"].clone();
    wait::until("the active topics", active, |topics| *topics == json!([route.topic.name, later.name]));
    let offsets = || worker.rest.get(&format!("/connectors/{sink}/offsets"))["offsets"].clone();
    wait::until("the offsets", offsets, |offsets| {
        let next = offsets.as_array().unwrap().iter().map(|entry| entry["offset"]["kafka_offset"].as_i64());
        next.eq([2, 10, 10, 10].map(Some))
    });

    later.delete();
    worker.process.wait_for_log(&format!("Topic {} was deleted, and is read no more", later.name));
    route.produce([31]);
    assert_eq!(route.take(1), ["31"]);
    wait::until("the offset", || route.topic.committed(&group), |offset| *offset == Some(3));
    worker.rest.wait_for_state(&sink, "RUNNING");
    assert_eq!(later.partitions(), None);

    create("b", 2).spread(numbers(100..104));
    assert_eq!(BTreeSet::from_iter(route.take(4)), BTreeSet::from_iter(numbers(100..104)));
}
