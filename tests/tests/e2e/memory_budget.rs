//! `memory.budget.bytes`. The benchmark measures the memory itself.

use mqferry_sandbox::{Call, Hold, When};
use mqferry_tests::route::{Route, numbers};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::json;

/// The manual gives a lone task an eighth of this for a batch, which is 16 of the messages below.
const SMALL_BUDGET: &str = "memory.budget.bytes=1048576";

fn of_8_kib(numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("{number:08192}")).collect()
}

#[test]
fn a_small_budget_ends_a_sources_batch_early_and_a_staged_one_at_half_of_that() {
    for (own, size) in [(json!({}), 16), (json!({"mq.exactly.once.state.queue": "DEV.QUEUE.2"}), 8)] {
        let (route, texts) = (Route::shared(), of_8_kib(0..100));
        route.put(&texts);
        let worker = Worker::start_with(&route.topic.broker, SMALL_BUDGET);
        let mut source = route.source(own);
        source["config"]["mq.message.body.jms"] = "true".into();
        let commit = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit).on("DEV.QUEUE.1"));
        worker.rest.create(&source);
        wait::until_true("the first commit", || commit.is_reached());
        assert_eq!(route.status().uncommitted_gets, size);
        drop(commit);
        let committed =
            || route.topic.read_committed(0).iter().map(|record| record.text()).collect::<Vec<_>>();
        wait::until("every record", || committed().len(), |count| *count >= texts.len());
        assert!(committed() == texts);
    }
}

#[test]
fn a_message_above_the_whole_budget_still_passes_both_ways() {
    let route = Route::shared();
    route.topic.alter("max.message.bytes", "5000000");
    let large = "x".repeat(3_000_000);
    route.put([&large]);
    let worker = Worker::start_with(&route.topic.broker, SMALL_BUDGET);
    worker.rest.create(&route.source(json!({"producer.override.max.request.size": 5_000_000})));
    worker.rest.create(&route.sink(json!({"mq.queue": "DEV.QUEUE.2"})));
    assert!(wait::until_some("the message", || route.sandbox.take("DEV.QUEUE.2")).data == large.as_bytes());
}

#[test]
fn a_sink_repeats_and_skips_nothing_while_new_tasks_shrink_its_share() {
    for own in [json!({}), json!({"mq.exactly.once.state.queue": "DEV.QUEUE.2"})] {
        let (route, others) = (Route::shared(), Route::shared());
        let worker = Worker::start_with(&route.topic.broker, SMALL_BUDGET);
        worker.rest.create(&route.sink(own));
        let mut arrived = Vec::new();
        for round in 0..4 {
            route.produce(of_8_kib(round * 200..(round + 1) * 200));
            worker.rest.create(&others.source(json!({})));
            arrived.extend(route.take((round + 1) * 200 - arrived.len()));
        }
        assert!(arrived == of_8_kib(0..800));
    }
}

#[test]
fn a_sink_keeps_its_consumer_while_its_offsets_cannot_be_committed() {
    let (route, others) = (Route::shared(), Route::shared());
    let worker = Worker::start_with(&route.topic.broker, SMALL_BUDGET);
    // A commit queues behind the fetch, for longer than a closing consumer would wait.
    worker.rest.create(&route.sink(json!({"consumer.override.fetch.max.wait.ms": 6000})));
    route.produce(0..10);
    let mut arrived = route.take(10);
    worker.rest.create(&others.source(json!({})));
    others.put(["so that the source has started"]);
    others.wait_until_empty();
    for number in 10..13 {
        route.produce([number]);
        arrived.extend(route.take(1));
    }
    assert_eq!(arrived, numbers(0..13));
}
