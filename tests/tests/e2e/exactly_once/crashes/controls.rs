//! Without a state queue the same crashes repeat messages, which shows that the other tests could fail.

use mqferry_sandbox::When;
use mqferry_tests::wait;

use super::scene::{BATCH, Direction, Scene};
use super::steps::Step;

fn repeats_a_message(direction: Direction, when: When) {
    let mut scene = Scene::new(direction);
    scene.connector["config"].as_object_mut().unwrap().remove("mq.exactly.once.state.queue");
    scene.feed(1);
    let held = scene.hold(Step::CommitMessages, when);
    let mut worker = scene.start_worker();
    scene.crash(&mut worker.process, held);
    worker.restart();
    let delivered = wait::until("a duplicate", || scene.delivered(), |texts| texts.len() > BATCH);
    assert_eq!(delivered.iter().filter(|text| *text == "0").count(), 2);
}

#[test]
fn an_at_least_once_source_repeats_what_it_had_not_committed_in_mq() {
    repeats_a_message(Direction::Source, When::Before);
}

#[test]
fn an_at_least_once_sink_repeats_what_it_had_not_committed_in_kafka() {
    repeats_a_message(Direction::Sink, When::After);
}
