//! A source that is sending what it has staged, because it is ending or because an operator asked.

use mqferry_sandbox::When;

use super::scene::{BATCH, Direction, Scene, assert_side};
use super::steps::{Held, PART, Step};

at_each_boundary! { ending:
    an_ending_task_writes_the_marker = WriteMarker,
    an_ending_task_commits_in_kafka = EndTransaction,
    an_ending_task_gets_the_token = GetToken,
    an_ending_task_removes_a_part = RemovePart,
    an_ending_task_puts_the_token = PutToken,
    an_ending_task_commits_in_mq = CommitToken,
}

fn ending(step: Step, when: When) {
    let (scene, mut worker) = Scene::under_way(Direction::Source);
    let sending = scene.hold(Step::WriteRecords, When::Before);
    scene.feed(1);
    sending.wait_until_reached();
    scene.exact.route.wait_until_empty();
    // A task that has gone idle backs nothing out until it ends.
    scene.hold(Step::AwaitMessages, When::Before).wait_until_reached();
    let ending = scene.hold(Step::BackOut, When::Before);
    worker.process.signal("TERM");
    ending.wait_until_reached();

    let held = scene.hold(step, when);
    sending.release();
    // An ending task waits only so long for Kafka, which a busy machine could exceed.
    match held {
        Held::Kafka(_) => held.wait_until_reached(),
        Held::Mq(_) => scene.wait_for_delivery(),
    }
    ending.release();
    scene.crash(&mut worker, held);
    match step {
        Step::EndTransaction => assert_side(when, || scene.delivered().len() > BATCH),
        Step::CommitToken => assert_side(when, || scene.count(PART) == 0),
        _ => {}
    }
    scene.recover(worker);
}
