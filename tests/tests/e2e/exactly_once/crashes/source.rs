//! A source: its first start, its steady state, and its recovery from an earlier crash.

use mqferry_sandbox::When;
use mqferry_tests::worker::Worker;

use super::scene::{BATCH, Direction, Scene, assert_side};
use super::steps::{CLAIM_KEY, DIRECTORY, MARKER_KEY, PART, Step, TOKEN};

at_each_boundary! { first_start:
    founding_puts_the_directory = PutDirectory,
    founding_commits = CommitDirectory,
    founding_writes_the_claim = WriteClaim,
    enrolling_gets_the_directory = GetDirectory,
    enrolling_puts_the_token = PutToken,
    enrolling_commits = CommitToken,
    the_first_owner_fences = Fence,
    the_first_owner_writes_a_marker = WriteMarker,
    the_first_owner_commits_its_marker = EndTransaction,
}

fn first_start(step: Step, when: When) {
    let scene = Scene::new(Direction::Source);
    scene.feed(2);
    let held = scene.hold(step, when);
    let mut worker = scene.start_worker();
    scene.crash(&mut worker.process, held);
    match step {
        Step::CommitDirectory => assert_side(when, || scene.count(DIRECTORY) == 1),
        Step::WriteClaim => assert_side(when, || scene.count_notes(CLAIM_KEY) == 1),
        Step::CommitToken => assert_side(when, || scene.count(TOKEN) == 1),
        Step::EndTransaction => assert_side(when, || scene.count_notes(MARKER_KEY) == 1),
        _ => {}
    }
    assert_eq!(scene.exact.route.status().depth, 2 * BATCH);
    scene.recover(worker);
}

at_each_boundary! { mid_stream:
    staging_gets_the_token = GetToken,
    staging_gets_its_first_message = GetFirstMessage,
    staging_gets_a_later_message = GetThirdMessage,
    staging_puts_a_part = PutPart,
    staging_puts_the_token = PutToken,
    staging_commits = CommitMessages,
    sending_adds_the_topic = AddTopic,
    sending_writes_the_records = WriteRecords,
    sending_adds_the_offsets_topic = AddOffsetsTopic,
    sending_writes_the_marker = WriteMarker,
    sending_commits = EndTransaction,
    tidying_removes_a_part = RemovePart,
}

fn mid_stream(step: Step, when: When) {
    let (scene, worker) = crashed_at(step, when);
    scene.recover(worker);
}

pub fn crashed_at(step: Step, when: When) -> (Scene, Worker) {
    let (scene, mut worker) = Scene::under_way(Direction::Source);
    let held = scene.hold(step, when);
    scene.feed(3);
    scene.crash(&mut worker.process, held);
    match step {
        Step::CommitMessages => assert_side(when, || scene.count(PART) > 0),
        Step::EndTransaction => assert_side(when, || scene.delivered().len() > BATCH),
        _ => {}
    }
    (scene, worker)
}

at_each_boundary! { recovering_what_kafka_lacks:
    take_over_gets_the_token = GetToken,
    take_over_fences_an_open_transaction = Fence,
    take_over_browses_a_part = BrowsePart,
    take_over_puts_the_token = PutToken,
    take_over_commits = CommitToken,
    resending_writes_the_records = WriteRecords,
    resending_writes_the_marker = WriteMarker,
    resending_commits = EndTransaction,
}

fn recovering_what_kafka_lacks(step: Step, when: When) {
    let (scene, mut worker) = crashed_at(Step::EndTransaction, When::Before);
    let (held, token) = (scene.hold(step, when), scene.stored(TOKEN));
    worker.restart();
    scene.crash(&mut worker.process, held);
    match step {
        Step::CommitToken => assert_side(when, || scene.stored(TOKEN) != token),
        Step::EndTransaction => assert_side(when, || scene.delivered().len() > BATCH),
        _ => {}
    }
    scene.recover(worker);
}

at_each_boundary! { recovering_what_kafka_has:
    take_over_fences_after_a_commit = Fence,
    take_over_removes_a_part = RemovePart,
    take_over_commits_the_removal = CommitRemoval,
}

fn recovering_what_kafka_has(step: Step, when: When) {
    let (scene, mut worker) = crashed_at(Step::EndTransaction, When::After);
    let (held, parts) = (scene.hold(step, when), scene.count(PART));
    worker.restart();
    scene.crash(&mut worker.process, held);
    if step == Step::CommitRemoval {
        assert_side(when, || scene.count(PART) < parts);
    }
    scene.recover(worker);
}
