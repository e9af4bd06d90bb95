//! Runs `mqferry migrate` between IBM's connectors on Kafka Connect and a worker, both ways and under load.

mod lane;
mod rig;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use lane::Lane;
use mqferry_tests::broker::Broker;
use mqferry_tests::connect::Connect;
use mqferry_tests::peers;
use mqferry_tests::worker::Worker;
use rig::{Rig, Side};
use serde_json::json;

const LANES: [&str; 5] =
    ["sink-at-least-once", "sink-exactly-once", "sink-paused", "source-at-least-once", "source-exactly-once"];
const PACE: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    let jars = match peers::ibm_connectors() {
        Ok(jars) => jars,
        Err(problem) => {
            eprintln!("{problem}");
            return ExitCode::from(2);
        }
    };
    let broker = Broker::started(peers::java);
    let broker = &broker.address();
    let lanes = &LANES.map(|name| Lane::new(broker, name));
    let theirs = "exactly.once.source.support=enabled\nconsumer.isolation.level=read_committed";
    // Another group and offsets topic, and settings that would change or skip messages if they applied.
    let ours = "group.id=ferry
                value.converter=org.apache.kafka.connect.json.JsonConverter
                consumer.auto.offset.reset=latest";
    let connect = Connect::with_ibm_connectors(broker, theirs, &jars);
    let rig = &Rig { connect, worker: Worker::start_with(broker, ours) };
    println!("Running {} connectors on {}", lanes.len(), rig.connect.ibm_versions());

    let (is_over, overlaps) = (&AtomicBool::new(false), &AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for lane in lanes {
            scope.spawn(move || {
                while !is_over.load(Ordering::SeqCst) {
                    lane.feed();
                    overlaps.fetch_add(rig.runs_on_both(lane).into(), Ordering::SeqCst);
                    std::thread::sleep(PACE);
                }
            });
        }
        let outcome = scope.spawn(|| go_to_and_fro(rig, lanes)).join();
        is_over.store(true, Ordering::SeqCst);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
    each(lanes, |lane| {
        rig.ask_connect("PUT", &format!("/connectors/{}/resume", lane.name), "");
        lane.catch_up();
    });

    let overlaps = overlaps.load(Ordering::SeqCst);
    let faults = lanes.iter().filter(|lane| !lane.check()).count();
    println!("{faults} faults, and a connector was seen running on both sides {overlaps} times");
    if faults + overlaps == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn go_to_and_fro(rig: &Rig, lanes: &[Lane]) {
    let started = Instant::now();
    let stage = |title: &str| println!("{:>4} s  {title}", started.elapsed().as_secs());
    let all = |word: &str| vec![word.to_owned(); lanes.len()];
    each(lanes, |lane| {
        rig.ask_connect("POST", "/connectors", &lane.connector().to_string());
        rig.wait_for_connect(lane, "RUNNING");
        lane.catch_up();
        if lane.is_paused() {
            rig.ask_connect("PUT", &format!("/connectors/{}/pause", lane.name), "");
            rig.wait_for_connect(lane, "PAUSED");
        }
    });

    stage("A report changes nothing");
    assert_eq!(rig.migrate(Side::Ferry, &[], 0, "verdict"), all("ready"));
    assert_eq!(rig.worker.rest.get("/connectors"), json!([]));

    stage("A connector that fails on mqferry is put back");
    each(lanes, |lane| {
        // It takes none of these messages, so a task fails only after it has taken over.
        let fault = "value.converter=org.apache.kafka.connect.converters.IntegerConverter";
        if !lane.is_paused() {
            let options = ["--apply", "--only", lane.name, "--set", fault];
            assert_eq!(rig.migrate(Side::Ferry, &options, 1, "result"), ["put-back"]);
        }
        rig.assert_on(Side::Connect, lane);
    });

    stage("So is a sink that mqferry would start from another group's offsets");
    let options = ["--apply", "--only", LANES[0], "--set", "consumer.override.group.id=other"];
    let error = rig.migrate(Side::Ferry, &options, 1, "error").concat();
    assert!(error.contains("is back where it was") && error.contains("none on mqferry"), "{error}");

    for (side, title) in [(Side::Ferry, "All move to mqferry"), (Side::Connect, "All go back")] {
        stage(title);
        assert_eq!(rig.migrate(side, &["--apply"], 0, "result"), all("moved"));
        each(lanes, |lane| rig.assert_on(side, lane));
    }

    let there = ["creating it", "stopping it", "comparing", "starting it"];
    let back = ["stopping it", "handing its state", "starting it"];
    for (side, steps, title) in [(Side::Ferry, &there[..], "to mqferry"), (Side::Connect, &back, "back")] {
        stage(&format!("The move {title} is killed at each step, and run again"));
        each(lanes, |lane| {
            let is_taken = |step: &&&str| match **step {
                "comparing" => lane.name.starts_with("sink"),
                "handing its state" => lane.is_exactly_once(),
                "starting it" => !lane.is_paused(),
                _ => true,
            };
            steps.iter().filter(is_taken).for_each(|step| rig.kill_at(side, lane, step));
            rig.migrate(side, &["--apply", "--only", lane.name], 0, "result");
            rig.assert_on(side, lane);
        });
    }
    stage("Counting");
}

/// Side by side, so that each meets the rebalances that the others cause.
fn each(lanes: &[Lane], step: impl Fn(&Lane) + Sync) {
    std::thread::scope(|scope| {
        for lane in lanes {
            let thread = std::thread::Builder::new().name(lane.name.into());
            thread.spawn_scoped(scope, || step(lane)).expect("a thread starts");
        }
    });
}
