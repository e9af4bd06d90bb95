//! The recorded sink had delivered offsets 0 to 9 of three partitions. Here each has twenty records.

use mqferry_tests::broker::Broker;
use mqferry_tests::route::numbers;
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;
use mqferry_tests::{jms, wait};
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::{Value, json};

use super::Dead;
use crate::exactly_once::{Exact, STATE};

/// Also returns the key of each partition in its state.
fn sink(changes: Value) -> (Dead, [String; 3]) {
    let topic = Topic::create(&Broker::shared(), 3, &[]);
    topic.spread(numbers(0..60));
    let exact = Exact::to(topic.clone());
    let connector = exact.sink(changes);
    let keys = [0, 1, 2].map(|partition| format!("{}-{partition}", topic.name));
    (Dead::new(exact, connector, "sink-before-commit", &topic.name), keys)
}

/// Waits for the last record of each partition. Exactly those from `starts` on must have come, in order.
#[track_caller]
fn assert_delivered_from(dead: &Dead, worker: &Worker, starts: [usize; 3]) {
    let mut all: Vec<usize> = Vec::new();
    wait::until_true("the last records", || {
        dead.assert_running(worker);
        all.extend(dead.exact.route.drain().iter().map(|text| text.parse::<usize>().unwrap()));
        (57..60).all(|last| all.contains(&last))
    });
    for (partition, start) in starts.into_iter().enumerate() {
        let offsets = all.iter().filter(|number| *number % 3 == partition).map(|number| number / 3);
        assert_eq!(offsets.collect::<Vec<_>>(), (start..20).collect::<Vec<_>>(), "partition {partition}");
    }
    dead.assert_replaced();
}

#[test]
fn a_group_offset_counts_only_for_a_partition_that_the_state_lacks() {
    let (mut dead, keys) = sink(json!({}));
    dead.change_state(|state| drop(state.as_object_mut().unwrap().remove(&keys[2])));
    dead.plant_state();
    let (topic, mut offsets) = (&dead.exact.route.topic, TopicPartitionList::new());
    (0..3).for_each(|id| offsets.add_partition_offset(&topic.name, id, Offset::Offset(4)).unwrap());
    let group = topic.consumer(&format!("connect-{}", dead.name()));
    wait::until_true("the group's offsets", || group.commit(&offsets, CommitMode::Sync).is_ok());
    drop(group);
    assert_delivered_from(&dead, &dead.successor(), [10, 10, 4]);
}

#[test]
fn of_two_state_messages_the_higher_offset_counts_for_each_partition() {
    let (mut dead, keys) = sink(json!({}));
    dead.plant_state();
    dead.change_state(|state| *state = json!({&keys[0]: "14", &keys[1]: "2"}));
    dead.plant_state();
    assert_delivered_from(&dead, &dead.successor(), [15, 10, 10]);
}

#[test]
fn an_offset_past_the_partitions_end_fails_the_task() {
    let (mut dead, keys) = sink(json!({}));
    dead.change_state(|state| state[&keys[1]] = json!("20"));
    dead.plant_state();
    let trace = dead.successor().rest.wait_for_failure(dead.name());
    assert!(trace.contains(&dead.exact.route.topic.name) && trace.contains("end"), "{trace}");
    let sent = dead.exact.route.drain();
    assert!(sent.iter().all(|text| text.parse::<usize>().unwrap() % 3 != 1), "{sent:?}");
}

#[test]
fn a_state_that_names_topics_as_a_transform_left_them_fails_the_task() {
    let (mut dead, _) = sink(json!({
        "transforms": "rename",
        "transforms.rename.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.rename.regex": ".*",
        "transforms.rename.replacement": "renamed",
    }));
    dead.change_state(|state| *state = json!({"renamed-0": "9", "renamed-1": "9", "renamed-2": "9"}));
    dead.plant_state();
    let trace = dead.assert_fails_and_touches_nothing();
    assert!(trace.contains("transform"), "{trace}");
}

#[test]
fn a_sink_goes_on_from_the_recorded_state_and_is_drained_to_one_like_it() {
    let (dead, keys) = sink(json!({"tasks.max": "3"}));
    dead.plant_state();
    let (worker, route) = (dead.successor(), &dead.exact.route);
    assert_delivered_from(&dead, &worker, [10, 10, 10]);

    worker.rest.send("PUT", &format!("/connectors/{}/stop", dead.name()), "").expect(204);
    wait::until_true("the tasks to end", || route.sandbox.connection_count() == 0);
    dead.drain_to_ibm(&worker);
    let lifetimes: Vec<_> = dead.exact.state().iter().map(|state| (state.persistent, state.expiry)).collect();
    assert_eq!(lifetimes, [(true, -1)]);
    let read = jms::get(route.sandbox.port(), STATE, 1).remove(0);
    assert_eq!(read["type"], "text");
    let mut expected = dead.state();
    keys.iter().for_each(|key| expected[key] = json!("19"));
    assert_eq!(read["text"].as_str().unwrap().parse::<Value>().unwrap(), expected);
    assert_eq!(route.topic.committed(&format!("connect-{}", dead.name())), Some(20));
}
