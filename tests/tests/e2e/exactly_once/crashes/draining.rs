//! Draining: by a task that ends, by a worker that stops a source, and by `mqferry state drain`.

use mqferry_sandbox::When;
use mqferry_tests::built;
use mqferry_tests::process::Process;
use mqferry_tests::worker::Worker;

use super::scene::{BATCH, Direction, Scene, assert_side};
use super::steps::{CLAIM_KEY, Held, PART, Step};
use super::{sink, source};

at_each_boundary! { ending:
    an_ending_task_writes_the_marker = WriteMarker,
    an_ending_task_commits_in_kafka = EndTransaction,
    an_ending_task_gets_the_token = GetToken,
    an_ending_task_removes_a_part = RemovePart,
    an_ending_task_puts_the_token = PutToken,
    an_ending_task_commits_in_mq = CommitRemoval,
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
    scene.crash(&mut worker.process, held);
    assert_side_of_drain(&scene, step, when);
    scene.recover(worker);
}

at_each_boundary! { stopping:
    a_stop_commits_what_its_task_left = EndTransaction,
    a_stop_commits_the_removal = CommitRemoval,
}

fn stopping(step: Step, when: When) {
    let (scene, mut worker) = Scene::under_way(Direction::Source);
    // Never released, so that the task ends with its batch unsent.
    let sending = scene.hold(Step::WriteRecords, When::Before);
    scene.feed(1);
    sending.wait_until_reached();
    let (held, rest, path) =
        (scene.hold(step, when), worker.rest.clone(), format!("/connectors/{}", scene.name));
    std::thread::scope(|scope| {
        let stop = scope.spawn(|| rest.try_send("PUT", &format!("{path}/stop"), ""));
        scene.crash(&mut worker.process, held);
        assert!(stop.join().unwrap().is_err(), "the stop was answered before its drain had ended");
    });
    assert_side_of_drain(&scene, step, when);

    scene.feed(1);
    worker.restart();
    worker.rest.send("PUT", &format!("{path}/resume"), "").expect(202);
    scene.wait_for_delivery();
    scene.finish([worker]);
}

at_each_boundary! { by_command:
    the_command_fences = Fence,
    the_command_writes_the_records = WriteRecords,
    the_command_commits_in_kafka = EndTransaction,
}

fn by_command(step: Step, when: When) {
    let (scene, worker) = source::crashed_at(Step::EndTransaction, When::Before);
    crash_command(&scene, &worker, &[], (step, when));
    scene.recover(worker);
}

at_each_boundary! { emptying_a_source:
    emptying_a_source_erases_the_claim = WriteClaim,
    emptying_a_source_commits = CommitDirectory,
}

fn emptying_a_source(step: Step, when: When) {
    let (scene, worker) = source::crashed_at(Step::EndTransaction, When::Before);
    crash_command(&scene, &worker, &["--to", "empty"], (step, when));
    scene.recover(worker);
}

at_each_boundary! { emptying_a_sink:
    emptying_a_sink_moves_the_group = CommitOffset,
    emptying_a_sink_erases_the_claim = WriteClaim,
    emptying_a_sink_commits = CommitDirectory,
}

fn emptying_a_sink(step: Step, when: When) {
    let (scene, worker) = sink::crashed_at(Step::CommitMessages, When::After);
    crash_command(&scene, &worker, &["--to", "empty"], (step, when));
    scene.recover(worker);
}

fn crash_command(scene: &Scene, dead: &Worker, options: &[&str], (step, when): (Step, When)) {
    std::fs::write(dead.folder().join("connector.json"), scene.connector.to_string()).unwrap();
    let (held, mut command) = (scene.hold(step, when), built::mqferry());
    command.args(["state", "drain", "connector.json", "--worker", "worker.properties"]).args(options);
    scene.crash(&mut Process::spawn(command.current_dir(dead.folder())), held);
    assert_side_of_drain(scene, step, when);
}

#[track_caller]
fn assert_side_of_drain(scene: &Scene, step: Step, when: When) {
    match step {
        Step::EndTransaction => assert_side(when, || scene.delivered().len() > BATCH),
        Step::CommitRemoval => assert_side(when, || scene.count(PART) == 0),
        Step::CommitOffset => assert_side(when, || scene.group_offset() > Some(BATCH)),
        Step::WriteClaim => assert_side(when, || scene.count_notes(CLAIM_KEY) == 2),
        Step::CommitDirectory => assert_side(when, || scene.exact.state().is_empty()),
        _ => {}
    }
}
