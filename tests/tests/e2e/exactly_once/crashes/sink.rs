//! A sink: its first start, its steady state, and its recovery from an earlier crash.

use mqferry_sandbox::When;
use mqferry_tests::worker::Worker;

use super::scene::{BATCH, Direction, Scene, assert_side};
use super::steps::{CLAIM_KEY, DIRECTORY, MARKER, Step};

at_each_boundary! { first_start:
    founding_puts_the_directory = PutDirectory,
    founding_commits = CommitDirectory,
    founding_writes_the_claim = WriteClaim,
    enrolling_gets_the_directory = GetDirectory,
    enrolling_puts_the_marker = PutMarker,
    enrolling_commits = CommitMarker,
}

fn first_start(step: Step, when: When) {
    let scene = Scene::new(Direction::Sink);
    scene.feed(2);
    let held = scene.hold(step, when);
    let mut worker = scene.start_worker();
    scene.crash(&mut worker.process, held);
    match step {
        Step::CommitDirectory => assert_side(when, || scene.count(DIRECTORY) == 1),
        Step::WriteClaim => assert_side(when, || scene.count_notes(CLAIM_KEY) == 1),
        Step::CommitMarker => assert_side(when, || scene.count(MARKER) == 1),
        _ => {}
    }
    assert_eq!(scene.exact.route.status().depth, 0);
    scene.recover(worker);
}

at_each_boundary! { mid_stream:
    delivering_puts_its_first_message = PutFirstMessage,
    delivering_puts_a_later_message = PutThirdMessage,
    delivering_gets_the_marker = GetMarker,
    delivering_puts_the_marker = PutMarker,
    delivering_commits = CommitMessages,
    the_group_offset_is_committed = CommitOffset,
}

fn mid_stream(step: Step, when: When) {
    let (scene, worker) = crashed_at(step, when);
    scene.recover(worker);
}

pub fn crashed_at(step: Step, when: When) -> (Scene, Worker) {
    let (scene, mut worker) = Scene::under_way(Direction::Sink);
    let held = scene.hold(step, when);
    scene.feed(3);
    scene.crash(&mut worker.process, held);
    match step {
        Step::CommitMessages => assert_side(when, || scene.delivered().len() > BATCH),
        Step::CommitOffset => assert_side(when, || scene.group_offset() > Some(BATCH)),
        _ => {}
    }
    (scene, worker)
}

at_each_boundary! { recovering_with_the_group_behind:
    locating_gets_the_marker = GetMarker,
    locating_puts_the_marker = PutMarker,
    locating_commits = CommitMarker,
}

fn recovering_with_the_group_behind(step: Step, when: When) {
    let (scene, mut worker) = crashed_at(Step::CommitMessages, When::After);
    let (held, delivered) = (scene.hold(step, when), scene.delivered());
    worker.restart();
    scene.crash(&mut worker.process, held);
    assert_eq!(scene.delivered(), delivered);
    scene.recover(worker);
}
