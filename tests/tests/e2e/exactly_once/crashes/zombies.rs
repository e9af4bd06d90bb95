//! A step that is held until a successor has taken over, and then goes on.
//!
//! The two workers know nothing of each other, so only MQ and Kafka can stop the old one.

use mqferry_sandbox::When;

use super::scene::{Direction, Scene};
use super::steps::Step;

/// The old worker lives on, and competes for the later messages.
fn outlived(direction: Direction, step: Step, when: When) {
    let (scene, zombie) = Scene::under_way(direction);
    let held = scene.hold(step, when);
    scene.feed(1);
    held.wait_until_reached();
    let successor = scene.start_worker();
    scene.feed(1);
    scene.wait_for_delivery();
    held.release();
    scene.feed(2);
    scene.wait_for_delivery();
    for worker in [&zombie, &successor] {
        worker.rest.wait_for_tasks(&scene.name, "a task that runs", |task| task["state"] == "RUNNING");
    }
    scene.wait_until_nothing_is_staged();
    scene.finish([zombie, successor]);
}

/// The old worker is dead, and the network delivers its request late.
fn delayed(direction: Direction, step: Step) {
    let (scene, mut worker) = Scene::under_way(direction);
    let held = scene.hold(step, When::Before);
    scene.feed(1);
    held.wait_until_reached();
    worker.restart();
    scene.feed(1);
    scene.wait_for_delivery();
    held.release();
    // The next start must not be misled by what the request left behind.
    scene.recover(worker);
}

#[test]
fn a_source_that_was_about_to_get_its_token_stages_nothing_twice() {
    outlived(Direction::Source, Step::GetToken, When::Before);
}

#[test]
fn a_source_that_had_staged_a_batch_cannot_send_it() {
    outlived(Direction::Source, Step::CommitMessages, When::After);
}

#[test]
fn a_source_that_was_writing_records_is_fenced() {
    outlived(Direction::Source, Step::WriteRecords, When::Before);
}

#[test]
fn a_source_that_was_committing_in_kafka_is_fenced() {
    outlived(Direction::Source, Step::EndTransaction, When::Before);
}

#[test]
fn a_source_that_learns_late_of_its_commit_removes_nothing_twice() {
    outlived(Direction::Source, Step::EndTransaction, When::After);
}

#[test]
fn a_sink_that_had_put_its_messages_backs_them_out() {
    outlived(Direction::Sink, Step::GetMarker, When::Before);
}

#[test]
fn a_sink_that_learns_late_of_its_commit_follows_the_marker() {
    outlived(Direction::Sink, Step::CommitMessages, When::After);
}

#[test]
fn a_dead_sources_late_records_are_refused() {
    delayed(Direction::Source, Step::WriteRecords);
}

#[test]
fn a_dead_sources_late_marker_is_refused() {
    delayed(Direction::Source, Step::WriteMarker);
}

#[test]
fn a_dead_sources_late_commit_is_refused() {
    delayed(Direction::Source, Step::EndTransaction);
}

#[test]
fn a_dead_sinks_late_offset_does_not_move_it_back() {
    delayed(Direction::Sink, Step::CommitOffset);
}
