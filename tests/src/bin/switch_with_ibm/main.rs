//! Switches from IBM's exactly-once connectors to mqferry and back. `tests/ibm/README.md` says how.

mod cases;
mod kafka;
mod lane;
mod ours;
mod state;
mod theirs;

use std::process::ExitCode;

use mqferry_tests::broker::Broker;
use mqferry_tests::connect::Connect;
use mqferry_tests::ibm::states::{self, States};
use mqferry_tests::peers;
use mqferry_tests::topic::Topic;
use mqferry_tests::worker::Worker;

use cases::{BATCH, End, Moment};
use lane::Lane;
use state::Left;

const OFFSETS_TOPIC: &str = "payments-connect-offsets";
/// Kafka Connect's default, which puts most keys outside the first partition.
const OFFSETS_PARTITIONS: i32 = 25;

fn main() -> ExitCode {
    let mut chosen: Vec<String> = std::env::args().skip(1).collect();
    let record = chosen.extract_if(.., |argument| argument == "--record").count() > 0;
    let mut cases = cases::all();
    if let Some(unknown) = chosen.iter().find(|name| cases.iter().all(|case| case.name != *name)) {
        let names: Vec<_> = cases.iter().map(|case| case.name).collect();
        eprintln!(
            "There is no case {unknown}.\nusage: switch-with-ibm [--record] [{}]...",
            names.join(" | ")
        );
        return ExitCode::from(2);
    }
    cases.retain(|case| chosen.is_empty() || chosen.iter().any(|name| name == case.name));
    let jars = match peers::ibm_connectors() {
        Ok(jars) => jars,
        Err(problem) => {
            eprintln!("{problem}");
            return ExitCode::from(2);
        }
    };

    let broker = Broker::started(peers::java);
    let broker = &broker.address();
    let lanes = &mut cases.into_iter().map(|case| Lane::new(broker, case)).collect::<Vec<_>>();
    // The short session spares each successor 45 s of waiting for a dead sink's consumer.
    let settings = format!(
        "group.id=payments
         offset.storage.topic={OFFSETS_TOPIC}
         exactly.once.source.support=enabled
         consumer.session.timeout.ms=10000"
    );
    let own = format!("offset.storage.partitions={OFFSETS_PARTITIONS}\nscheduled.rebalance.max.delay.ms=0");
    let mut connect = Connect::with_ibm_connectors(broker, &format!("{settings}\n{own}"), &jars);
    let versions = connect.ibm_versions();
    println!("Running {} connectors on {versions}", lanes.len());

    let found = kill_ibm_in_mid_stream(&mut connect, broker, lanes);
    if record {
        let mut recorded = if chosen.is_empty() { States::new() } else { states::load() };
        recorded.extend(found);
        states::save(&versions, &recorded);
    } else {
        let recorded = states::load();
        for lane in lanes.iter_mut() {
            if let Some(state) = found.get(lane.case.name) {
                let is_recorded = recorded.get(lane.case.name) == Some(state);
                lane.require(is_recorded, format!("IBM's state is not the recorded one: {state}"));
            }
        }
    }

    println!("Switching to mqferry");
    let mut worker = Worker::start_with(broker, &settings);
    take_a_turn(&mut worker, lanes);
    println!("Switching back");
    go_back(&mut connect, &mut worker, lanes);
    report(lanes)
}

/// Returns the states of the cases that always leave the same.
fn kill_ibm_in_mid_stream(connect: &mut Connect, broker: &str, lanes: &mut [Lane]) -> States {
    lanes.iter_mut().for_each(|lane| theirs::start(&connect.rest, lane));
    each(lanes, |lane| theirs::bring_to_its_moment(&connect.rest, lane));
    each(lanes, |lane| {
        if lane.case.moment == Moment::Running {
            lane.feed(600 * BATCH);
            lane.wait_for_backlog(580 * BATCH);
        }
    });
    let readers: Vec<_> = lanes.iter().map(Lane::state_readers).collect();
    connect.process.kill();

    let offsets = kafka::committed(&Topic::named(broker, OFFSETS_TOPIC), OFFSETS_PARTITIONS);
    let mut found = States::new();
    for (lane, readers) in lanes.iter_mut().zip(readers) {
        lane.hang_up();
        let mut left = Left::by(lane, &offsets);
        left.shown["readers"] = readers.into();
        let described = left.describe(lane);
        lane.note(format!("Kafka Connect is killed, and leaves: {described}"));
        if let Some(expected) = lane.case.moment.leaves() {
            lane.require(described == expected, format!("the kill was to leave: {expected}"));
            found.insert(lane.case.name.into(), left.shown);
        }
    }
    found
}

fn take_a_turn(worker: &mut Worker, lanes: &mut [Lane]) {
    each(lanes, |lane| ours::take_over(worker, lane));
    each(lanes, |lane| match lane.case.end {
        End::Stopped => ours::stop_in_mid_stream(worker, lane),
        End::Killed | End::KilledAndNotDrained => ours::hold_in_mid_stream(lane),
    });
    worker.process.kill();
    each(lanes, |lane| {
        if lane.case.end != End::Stopped {
            ours::after_kill(lane);
        }
        lane.feed(9 * BATCH);
        if lane.case.end != End::KilledAndNotDrained {
            ours::drain_to_ibm(worker, lane);
        }
    });
}

fn go_back(connect: &mut Connect, worker: &mut Worker, lanes: &mut [Lane]) {
    let is_mistake = |lane: &&mut Lane| lane.case.end == End::KilledAndNotDrained;
    let before: Vec<_> = lanes.iter_mut().filter(is_mistake).map(theirs::everything).collect();
    lanes.iter().for_each(theirs::before_return);
    connect.restart();
    lanes.iter().for_each(|lane| theirs::after_return(&connect.rest, lane));

    for (lane, before) in lanes.iter_mut().filter(is_mistake).zip(before) {
        let cause = theirs::wait_for_failure(&connect.rest, lane);
        lane.wait_for_no_connection();
        let is_untouched = theirs::everything(lane) == before;
        lane.require(is_untouched, "IBM's connector, started on mqferry's state, changed something");
        lane.note(format!("IBM's is started with no drain, and fails: {cause}"));
    }
    // A new `data.dir`, so that the connectors which have gone back do not start.
    std::fs::remove_dir_all(worker.folder().join("data")).expect("the worker's data is removed");
    worker.restart();
    each(lanes, |lane| {
        if lane.case.end == End::KilledAndNotDrained {
            ours::take_over(worker, lane);
            ours::stop_in_mid_stream(worker, lane);
            ours::drain_to_ibm(worker, lane);
            theirs::restart_task(&connect.rest, lane);
        }
        lane.feed(9 * BATCH);
        lane.wait_for_the_end();
    });
}

fn report(lanes: &mut [Lane]) -> ExitCode {
    let messages: usize = lanes.iter_mut().map(Lane::check).sum();
    for lane in lanes.iter() {
        println!("{}", lane.case.name);
        lane.story.iter().for_each(|line| println!("{line}"));
        lane.faults.iter().for_each(|fault| println!("  FAULT: {fault}"));
    }
    let faults: usize = lanes.iter().map(|lane| lane.faults.len()).sum();
    println!("{} connectors, {messages} messages, {faults} faults", lanes.len());
    if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Side by side, since most of a step is waiting.
fn each(lanes: &mut [Lane], step: impl Fn(&mut Lane) + Sync) {
    std::thread::scope(|scope| {
        for lane in lanes {
            let thread = std::thread::Builder::new().name(lane.case.name.into());
            thread.spawn_scoped(scope, || step(lane)).expect("a thread starts");
        }
    });
}
