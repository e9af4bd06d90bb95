//! Ranges, and what the command says when it cannot finish.

use mqferry_sandbox::{Call, Failure, Fault, Hold, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::process::Process;
use mqferry_tests::route::{Route, numbers};
use mqferry_tests::topic::{Topic, unique};
use mqferry_tests::transaction::Transaction;
use mqferry_tests::wait::{self, PATIENCE};
use mqferry_tests::worker::Worker;
use serde_json::json;

use super::{ALLOW_ALL, command, create_stopped, run};

fn start(route: &Route) -> (Worker, String) {
    let worker = Worker::start_with(&route.topic.broker, ALLOW_ALL);
    let changes = json!({"value.converter": "JsonConverter", "value.converter.schemas.enable": false});
    let name = create_stopped(&worker, route.sink(changes));
    (worker, name)
}

#[test]
fn a_running_exactly_once_sink_keeps_its_position_markers_and_state_queue() {
    let route = Route::shared();
    route.mqsc("DEFINE QLOCAL(DEV.STATE) DEFSOPT(EXCL)");
    let offsets = Topic::named(&route.topic.broker, &unique("offsets"));
    let worker =
        Worker::start_with(&offsets.broker, &format!("{ALLOW_ALL}offset.storage.topic={}", offsets.name));
    let name = worker.rest.create(&route.sink(json!({"mq.exactly.once.state.queue": "DEV.STATE"})));
    route.produce(0..5);
    assert_eq!(route.take(5), numbers(0..5));
    let position = || route.topic.committed(&format!("connect-{name}"));
    wait::until("the position", position, |position| *position == Some(5));
    let state = || {
        let markers = worker.rest.get(&format!("/connectors/{name}/offsets"));
        (position(), markers, route.sandbox.messages("DEV.STATE").unwrap(), offsets.read_committed(0))
    };
    let before = state();
    assert!(!before.2.is_empty());

    run(&worker, &format!("replay {name} --from 1 --to 3 --dry-run")).expect(0, "nothing was put: 3 ready");
    assert!(route.drain().is_empty());
    run(&worker, &format!("replay {name} --from 1 --to 3 --batch 2")).expect(0, "2 of 3 offsets done");
    run(&worker, &format!("replay {name} --offset 0")).expect(0, "In all: 1 committed");
    assert_eq!(route.drain(), ["1", "2", "3", "0"]);
    assert_eq!(state(), before);
    route.produce([5]);
    assert_eq!(route.take(1), ["5"]);
}

#[test]
fn what_is_not_there_or_fails_again_is_named_and_no_neighbour_is_sent() {
    let route = Route::shared();
    let (worker, name) = start(&route);
    let (topic, replay) = (&route.topic.name, |rest: &str| run(&worker, &format!("replay {name} {rest}")));
    route.produce(["0", "1", "{", "3"]);
    Transaction::open(&route.topic, "4").end(false);
    Transaction::open(&route.topic, "6").end(true);
    let open = Transaction::open(&route.topic, "8");
    route.topic.delete_records_before(1);

    replay("--offset 4").expect(3, &format!("absent: offset 4 of {topic}-0"));
    replay("--offset 8").expect(1, "An open transaction hides");
    replay("--from 1 --to 9").expect(1, "has not been written");
    replay("--from 3 --to 1").expect(1, "cannot run from offset 3 to 1");
    replay("--topic other --offset 1").expect(1, "and not other");
    replay("--dead-letters").expect(1, "has no dead-letter topic");
    run(&worker, "replay nobody --offset 1").expect(4, "not found");
    let removed =
        replay("--from 0").expect(3, &format!("removed: offset 0 of {topic}-0: it has been deleted"));
    assert!(removed.out.contains("from offset 8 on, so that part is left out") && route.drain().is_empty());

    let failed =
        run(&worker, removed.rest()).expect(3, &format!("failed: offset 2 of {topic}-0: value.converter"));
    assert_eq!(route.drain(), ["1"]);
    run(&worker, failed.rest()).expect(0, "In all: 2 committed, 3 absent");
    assert_eq!(route.drain(), ["3", "6"]);
    open.end(true);
    replay("--from 0 --keep-going").expect(3, "In all: 4 committed, 1 failed, 1 removed, 4 absent");
    assert_eq!(route.drain(), ["1", "3", "6", "8"]);
    assert_eq!(route.topic.committed(&format!("connect-{name}")), None);
}

#[test]
fn of_several_partitions_only_the_one_named_is_replayed() {
    let route = Route::to(Topic::create(&Broker::shared(), 2, &[]));
    let (worker, name) = start(&route);
    route.topic.spread(numbers(0..4));
    run(&worker, &format!("replay {name} --offset 0")).expect(1, "has 2 partitions. Say which one");
    run(&worker, &format!("replay {name} --partition 1 --from 0")).expect(0, "In all: 2 committed");
    assert_eq!(route.drain(), ["1", "3"]);
}

#[test]
fn the_report_matches_the_queue_whatever_mq_does() {
    let route = Route::shared();
    let (worker, name) = start(&route);
    route.produce(0..6);
    let replay = || run(&worker, &format!("replay {name} --from 0 --batch 3"));
    let fail = |call, skip, when, failure| route.sandbox.fail_call(Fault { call, skip, when, failure });

    route.alter("MAXDEPTH(4)");
    let full = replay().expect(1, "MQRC_Q_FULL").expect(1, "In all: 4 committed");
    assert_eq!(route.drain(), numbers(0..4));
    run(&worker, full.rest()).expect(0, "In all: 2 committed");
    assert_eq!(route.drain(), numbers(4..6));
    route.alter("MAXDEPTH(100)");

    fail(Call::Put, 4, When::Before, Failure::DropConnection);
    replay().expect(1, "In all: 3 committed\n").expect(1, "--from 3 --to 5");
    assert_eq!(route.drain(), numbers(0..3));

    fail(Call::Commit, 0, When::After, Failure::DropConnection);
    replay().expect(1, "in doubt: offsets 0 to 2").expect(1, "In all: 0 committed, 3 in doubt");
    assert_eq!(route.drain(), numbers(0..3));

    // MQRC_MSG_TOO_BIG_FOR_Q
    fail(Call::Put, 1, When::Before, Failure::Reason(2030));
    replay().expect(3, "In all: 1 committed, 1 failed").expect(3, "--from 2 --to 5");
    assert_eq!(route.drain(), ["0"]);
}

#[test]
fn an_interrupted_replay_finishes_its_batch_and_a_lost_reply_is_in_doubt() {
    let route = Route::shared();
    let (mut worker, name) = start(&route);
    route.produce(0..6);
    let start_held = |worker: &Worker| {
        let held = route.sandbox.hold_call(Hold::new(When::Before, Call::Commit));
        let replay = Process::spawn(&mut command(worker, &format!("replay {name} --from 0 --batch 2")));
        assert!(held.wait_until_reached(PATIENCE));
        (held, replay)
    };
    let (held, mut replay) = start_held(&worker);
    replay.signal("INT");
    replay.wait_for_log("Stopping");
    held.release();
    assert_eq!(replay.wait().code(), Some(1));
    assert!(replay.log().contains("In all: 2 committed\n") && replay.log().contains("--from 2 --to 5"));
    assert_eq!(route.drain(), numbers(0..2));
    worker.process.wait_for_log("from offset 0 to before 2: 2 committed");

    let (held, mut replay) = start_held(&worker);
    replay.signal("INT");
    replay.wait_for_log("Stopping");
    replay.signal("INT");
    assert_eq!(replay.wait().code(), Some(1));
    assert!(replay.log().contains("in doubt: up to 2 records at the start of offsets 0 to 5"));
    held.release();
    assert_eq!(route.take(2), numbers(0..2));

    let full = std::fs::File::create("/dev/full").unwrap();
    let output =
        command(&worker, &format!("replay {name} --from 0 --batch 2")).stdout(full).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("stops before offset 2"), "{output:?}");
    assert_eq!((output.status.code(), route.drain()), (Some(1), numbers(0..2)));

    let (_held, mut replay) = start_held(&worker);
    worker.process.kill();
    assert_eq!(replay.wait().code(), Some(1));
    assert!(replay.log().contains("in doubt: up to 2 records at the start of offsets 0 to 5"));
}
