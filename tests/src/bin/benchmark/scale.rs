//! mqferry alone: small and large messages, a long backlog, a stalled side, and many idle tasks.

use std::thread::sleep;
use std::time::{Duration, Instant};

use mqferry_sandbox::{Call, Hold, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::route::Route;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;

use crate::Part;
use crate::measure::{Spread, cpu_seconds, mebibytes, rounded};
use crate::options::Options;
use crate::transfer::{self, Figures, Load, Mover};

const CASES: [Part; 4] = [("sizes", sizes), ("backlog", backlog), ("stalls", stalls), ("idle", idle)];
const STALLED_TASKS: usize = 8;
const IDLE_TASKS: usize = 100;

pub fn names() -> Vec<&'static str> {
    CASES.map(|(name, _)| name).into()
}

pub fn run(broker: &Broker, options: &Options) {
    for (_, run) in CASES.iter().filter(|(name, _)| options.chooses(name, &names())) {
        run(broker, options);
        println!();
    }
}

fn sizes(broker: &Broker, options: &Options) {
    println!(
        "| Messages | Messages/s | MiB/s | CPU, µs/message | Peak resident, MiB |\n|---|---|---|---|---|"
    );
    // A size, the messages for a source and for a sink, and the fewest that give a rate.
    let sizes = [
        ("100 B", 100, [40_000, 300_000], 20_000),
        ("64 KiB", 64 << 10, [5_000; 2], 1_000),
        ("4 MiB", 4 << 20, [80; 2], 16),
    ];
    for (size, bytes, counts, least) in sizes {
        for (load, usual) in [Load::SOURCE, Load::SINK].into_iter().zip(counts) {
            let load = Load { bytes, messages: options.share_of(usual).max(least), ..load };
            let rounds: Vec<_> = (0..options.rounds).map(|_| on_a_new_worker(broker, &load)).collect();
            let cell = |of: &dyn Fn(&Figures) -> f64| Spread::of(rounds.iter().map(of)).expect("a round");
            let (rate, volume) =
                (cell(&|run| run.rate), cell(&|run| run.rate * bytes as f64 / f64::from(1 << 20)));
            let (cpu, peak) = (cell(&|run| run.cpu), cell(&|run| run.resident));
            println!("| {:?}, {size} | {rate} | {volume} | {cpu} | {peak} |", load.direction);
        }
    }
}

fn backlog(broker: &Broker, options: &Options) {
    println!("| Backlog of 1 KiB messages | Messages/s | Peak resident, MiB |\n|---|---|---|");
    for load in [Load::SOURCE, Load::SINK] {
        for times in [1, 10] {
            let messages =
                times * options.share_of(load.messages).max(if load.is_source() { 1_000 } else { 10_000 });
            let figures = on_a_new_worker(broker, &Load { messages, ..load });
            let [messages, rate, peak] = [messages as f64, figures.rate, figures.resident].map(rounded);
            println!("| {:?}, {messages} | {rate} | {peak} |", load.direction);
        }
    }
}

/// Its memory figure is the peak that Linux has kept.
fn on_a_new_worker(broker: &Broker, load: &Load) -> Figures {
    let worker = Worker::start(&broker.address());
    let figures = transfer::run(broker, (&worker).into(), load).expect("every message arrives");
    Figures { resident: mebibytes(&worker.process, "VmHWM:"), ..figures }
}

fn stalls(broker: &Broker, options: &Options) {
    println!(
        "| {STALLED_TASKS} tasks, 64 KiB messages | Backlog, MiB | Peak resident, MiB: halfway through the stall | At its end | Once all is delivered |"
    );
    println!("|---|---|---|---|---|");
    let (messages, bytes) = (options.share_of(8_192).max(2_048), 64 << 10);
    let half = Duration::from_millis(options.share_of(4_000) as u64);
    for (title, load, is_exactly_once) in [
        ("Source, Kafka stalled", Load::SOURCE, false),
        ("Exactly-once source, Kafka stalled", Load::SOURCE, true),
        ("Sink, MQ stalled", Load::SINK, false),
    ] {
        let load = Load { messages, bytes, tasks: STALLED_TASKS, is_exactly_once, ..load };
        let (worker, route) = (Worker::start(&broker.address()), load.route(&broker.address()));
        let (mover, peak) = (Mover::from(&worker), || rounded(mebibytes(&worker.process, "VmHWM:")));
        let name = mover.create(&load, &route);
        let open = || route.status().open_input + route.status().open_output;
        wait::until("every task", open, |open| *open >= STALLED_TASKS);
        let [halfway, end] = stalled(broker, &load, &route, || {
            load.fill(&route);
            [(); 2].map(|()| {
                sleep(half);
                peak()
            })
        });
        let figures = transfer::watch(broker, mover, &load, &route, &name);
        transfer::finish(mover, &load, &route, &name, figures).expect("every message arrives");
        println!("| {title} | {} | {halfway} | {end} | {} |", (messages * bytes) >> 20, peak());
    }
}

/// The side that the connector writes to keeps its connections open, and does not answer.
fn stalled<T>(broker: &Broker, load: &Load, route: &Route, meanwhile: impl FnOnce() -> T) -> T {
    if load.is_source() {
        broker.process().signal("STOP");
        let result = meanwhile();
        broker.process().signal("CONT");
        return result;
    }
    let _commits =
        [(); STALLED_TASKS].map(|()| route.sandbox.hold_call(Hold::new(When::Before, Call::Commit)));
    let result = meanwhile();
    assert_eq!(transfer::committed_depth(route), 0, "MQ was not stalled");
    result
}

fn idle(broker: &Broker, options: &Options) {
    // The sandbox in this process has a socket for each task.
    rlimit::increase_nofile_limit(u64::MAX).expect("the limit can be raised");
    let (worker, route) = (Worker::start(&broker.address()), Load::SOURCE.route(&broker.address()));
    for load in [Load::SOURCE, Load::SINK].iter().cycle().take(IDLE_TASKS) {
        Mover::from(&worker).create(load, &route);
    }
    let period = Duration::from_millis(options.share_of(20_000) as u64);
    wait::until("every task", || route.sandbox.connection_count(), |connected| *connected == IDLE_TASKS);
    sleep(period / 2);
    let waiting = || worker.rest.metric("mqferry_task_waiting", &[]).unwrap_or(0.0);
    wait::until("no task to be waiting", waiting, |waiting| *waiting == 0.0);
    let (started, before) = (Instant::now(), cpu_seconds(&worker.process));
    sleep(period);
    let percent = (cpu_seconds(&worker.process) - before) * 100.0 / started.elapsed().as_secs_f64();
    assert_eq!(route.sandbox.connection_count(), IDLE_TASKS, "a task has ended");
    let (resident, verdict) =
        (mebibytes(&worker.process, "VmRSS:"), if percent < 2.0 { "met" } else { "MISSED" });
    println!("| One worker | Resident, MiB | CPU, % of a core | Target | |\n|---|---|---|---|---|");
    let [resident, percent] = [resident, percent].map(rounded);
    println!(
        "| {IDLE_TASKS} idle connectors of one task, half of them sinks | {resident} | {percent} | < 2 | {verdict} |"
    );
}
