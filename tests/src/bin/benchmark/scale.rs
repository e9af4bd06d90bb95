//! mqferry alone: small and large messages, a long backlog, a stalled side, and many idle tasks.

use std::thread::sleep;
use std::time::Duration;

use mqferry_sandbox::{Call, Hold, When};
use mqferry_tests::broker::Broker;
use mqferry_tests::process::cpu_seconds;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;

use crate::measure::{Spread, mebibytes, rounded};
use crate::options::Options;
use crate::transfer::{self, Figures, Load, Mover, round_trip};
use crate::{Part, idle};

const CASES: [Part; 4] = [("sizes", sizes), ("backlog", backlog), ("stalls", stalls), ("idle", idle::run)];
const STALLED_TASKS: usize = 8;
/// Until new tasks have their shares of the memory budget, and count as idle.
pub const SETTLING: Duration = Duration::from_secs(12);
/// Far less than the backlog, in MiB.
const STALLED_BUDGET: usize = 64;
/// In percent of a core. A thread that polls without pause takes all of one.
const STALLED_CPU: f64 = 10.0;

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
    for usual in [Load::SOURCE, Load::SINK] {
        for (size, load) in usual.other_sizes() {
            let load = Load { messages: options.share_of(load.messages).max(load.fewest_messages()), ..load };
            let rounds: Vec<_> = (0..options.rounds).map(|_| on_a_new_worker(broker, &load)).collect();
            let cell = |of: &dyn Fn(&Figures) -> f64| Spread::of(rounds.iter().map(of)).expect("a round");
            let (rate, volume) =
                (cell(&|run| run.rate), cell(&|run| run.rate * load.bytes as f64 / f64::from(1 << 20)));
            let (cpu, peak) = (cell(&|run| run.cpu), cell(&|run| run.resident));
            println!("| {:?}, {size} | {rate} | {volume} | {cpu} | {peak} |", load.direction);
        }
    }
}

fn backlog(broker: &Broker, options: &Options) {
    println!("| 1 KiB messages | Backlog | Messages/s | Peak resident, MiB | Within 10% of the shorter's |");
    println!("|---|---|---|---|---|");
    let (delay, _) = round_trip::calibrate(Duration::from_millis(1));
    for (title, load) in [
        ("Source", Load::SOURCE),
        ("Source, 1 ms", Load { delay, messages: 3_000, ..Load::SOURCE }),
        ("Sink", Load::SINK),
        ("Sink, 1 ms", Load { delay, ..Load::SINK }),
    ] {
        let usual = options.share_of(load.messages).max(load.fewest_messages());
        let mut shorter = None;
        for messages in [usual, 10 * usual] {
            let Figures { rate, resident, .. } = on_a_new_worker(broker, &Load { messages, ..load });
            let is_flat = shorter.replace(resident).map(|shorter| resident <= 1.1 * shorter);
            let figures = [messages as f64, rate, resident].map(rounded).join(" | ");
            println!("| {title} | {figures} | {} |", is_flat.map_or("", verdict));
        }
    }
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

/// Its memory figure is the peak that Linux has kept.
fn on_a_new_worker(broker: &Broker, load: &Load) -> Figures {
    let worker = Worker::start(&broker.address());
    let figures = transfer::run(broker, (&worker).into(), load).expect("every message arrives");
    Figures { resident: mebibytes(&worker.process, "VmHWM:"), ..figures }
}

fn stalls(broker: &Broker, options: &Options) {
    let (messages, bytes) = (options.share_of(8_192).max(2_048), 64 << 10);
    println!(
        "{STALLED_TASKS} tasks, {} MiB of 64 KiB messages, and a budget of {STALLED_BUDGET} MiB.\n",
        (messages * bytes) >> 20
    );
    println!(
        "| Peak resident, MiB | Before | Halfway through | At its end | Once all is delivered | CPU in its second half, % of a core | Flat, within the budget, and at rest |"
    );
    println!("|---|---|---|---|---|---|---|");
    let budget = format!("memory.budget.bytes={}", STALLED_BUDGET << 20);
    let half = Duration::from_millis(options.share_of(4_000) as u64);
    for (title, load, is_exactly_once) in [
        ("Source, Kafka stalled", Load::SOURCE, false),
        ("Exactly-once source, Kafka stalled", Load::SOURCE, true),
        ("Sink, MQ stalled", Load::SINK, false),
        ("Exactly-once sink, MQ stalled", Load::SINK, true),
    ] {
        let load = Load { messages, bytes, tasks: STALLED_TASKS, is_exactly_once, ..load };
        let (worker, route) = (Worker::start_with(&broker.address(), &budget), load.route(&broker.address()));
        let (mover, peak) = (Mover::from(&worker), || mebibytes(&worker.process, "VmHWM:"));
        let name = mover.create(&load, &route);
        let open = || route.status().open_input + route.status().open_output;
        wait::until("every task", open, |open| *open >= STALLED_TASKS);
        sleep(SETTLING);
        let before = peak();
        let [halfway, end, cpu] = stalled(broker, &load, &route, || {
            // So that each task meets a backlog, and fills its batch.
            route.alter("GET(DISABLED)");
            load.fill(&route);
            route.alter("GET(ENABLED)");
            let [(halfway, delivered, cpu), (end, delivered_at_end, cpu_at_end)] = [(); 2].map(|()| {
                sleep(half);
                (peak(), transfer::committed_by_mq(&load, &route), cpu_seconds(worker.process.id()))
            });
            assert_eq!(delivered, delivered_at_end, "messages moved during the stall");
            let status = route.status();
            let held = if load.is_source() { messages - status.depth } else { status.uncommitted_puts };
            assert!(held >= STALLED_TASKS, "the tasks took nothing during the stall: {status:?}");
            [halfway, end, (cpu_at_end - cpu) * 100.0 / half.as_secs_f64()]
        });
        let figures = transfer::watch(broker, mover, &load, &route, &name);
        let last = peak();
        transfer::finish(mover, &load, &route, &name, figures).expect("every message arrives");
        let verdict =
            verdict(end <= halfway + 1.0 && last <= before + STALLED_BUDGET as f64 && cpu < STALLED_CPU);
        println!("| {title} | {} | {verdict} |", [before, halfway, end, last, cpu].map(rounded).join(" | "));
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
    let _commits = [(); STALLED_TASKS]
        .map(|()| route.sandbox.hold_call(Hold::new(When::Before, Call::Commit).on(QUEUE)));
    let result = meanwhile();
    // A record that arrives alone needs no commit.
    assert!(transfer::committed_by_mq(load, route) < load.messages / 100, "MQ was not stalled");
    result
}
