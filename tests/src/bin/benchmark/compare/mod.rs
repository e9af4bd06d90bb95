//! mqferry, IBM's connectors on Kafka Connect, and the limit, side by side.
//!
//! Progress goes to the standard error, and the report to the standard output.

mod cases;
mod chart;
mod latency;
mod peer;
mod report;
mod start;
mod targets;
mod warming;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mqferry_tests::broker::Broker;
use mqferry_tests::peers;
use mqferry_tests::process::Process;
use mqferry_tests::worker::Worker;

use crate::measure::rounded;
use crate::options::Options;
use crate::transfer::{Figures, Load, Mover, Tuning, bare, round_trip, socket};
use cases::{Case, Kind};
use peer::Peer;
use start::Stopped;
use targets::{Rounds, Side};
use warming::Warmth;

struct Outcome {
    case: Case,
    rounds: Rounds,
    trials: Vec<(Tuning, Figures)>,
    /// What IBM's connector had in the rounds.
    tuning: Option<Tuning>,
}

pub fn names() -> Vec<&'static str> {
    cases::all().iter().map(|case| case.name).collect()
}

pub fn run(broker: &Broker, options: &Options) {
    let jars = peers::ibm_connectors();
    let jars = jars.inspect_err(|advice| println!("Only mqferry and the limit are measured: {advice}.")).ok();
    let (delay, round_trips) = round_trip::calibrate(Duration::from_millis(1));
    let (mut running, mut outcomes, started) = (None, Vec::new(), Instant::now());
    let worker = Worker::start(&broker.address());
    warming::warm_broker(broker, options);
    let mut warmth = Warmth::default();
    for mut case in cases::all().into_iter().filter(|case| options.chooses(case.name, &names())) {
        eprintln!("{}, {} s in", case.name, started.elapsed().as_secs());
        case.sides.retain(|(side, _)| jars.is_some() || !matches!(side, Side::Peer | Side::Defaults));
        if options.trying.is_some() && case.kind != Kind::Start {
            case.sides.extend(case.load(Side::Ours).map(|load| (Side::Trying, load)));
        }
        for (_, load) in &mut case.sides {
            let least = if case.kind == Kind::Latency { 4 * load.batch } else { load.fewest_messages() };
            load.messages = options.share_of(load.messages).max(least);
            load.delay = if load.delay.is_zero() { load.delay } else { delay };
            load.may_poll = !options.no_polling;
        }
        outcomes.push(if case.kind == Kind::Start {
            running = None;
            starts(broker, jars.as_deref(), case, options)
        } else {
            let load = case.load(Side::Ours).expect("mqferry is in every case");
            let fail = |cause| panic!("mqferry failed: {cause}");
            warmth.raise(broker, (&worker).into(), (case.kind, &load), options, fail);
            let peer = jars.as_ref().zip(case.load(Side::Peer));
            let peer = peer
                .map(|(jars, load)| Peer::prepare(&mut running, broker, jars, (case.kind, &load), options));
            transfers(broker, &worker, peer, case, options)
        });
    }
    report::print(&outcomes);
    println!(
        "Figures are medians and ranges. Rounds: {}, or {} for a p99 on loopback. Messages: {}% of the usual.",
        options.rounds,
        options.rounds as usize * cases::NOISY,
        options.percent
    );
    if options.percent < 100 {
        println!("The JVMs were warmed with fewer messages too, so these ratios can flatter mqferry.");
    }
    let pace = if options.no_polling { "slept between calls" } else { "polled during backlogs" };
    println!("{round_trips} The queue manager was the sandbox, which {pace}.");
    println!("mqferry and the limit used the sandbox's client, so their figures leave out IBM's C library.");
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&outcomes)).expect("the chart is written");
    }
}

fn transfers(
    broker: &Broker,
    worker: &Worker,
    peer: Option<&Peer>,
    case: Case,
    options: &Options,
) -> Outcome {
    let method = case.kind.method();
    let run = |mover: Mover, load: &Load| method(broker, mover, load);
    let ours_with = |tuning, load: &Load| {
        run(Mover { tuning, ..worker.into() }, load).unwrap_or_else(|cause| panic!("mqferry failed: {cause}"))
    };
    let ours = |load: &Load| ours_with(&[], load);
    let limit =
        |load: &Load| bare::run(broker, load).unwrap_or_else(|cause| panic!("the loop failed: {cause}"));
    let jvms = Vec::from_iter(peer.map(|peer| peer.mover(&[]).process).into_iter().chain([broker.process()]));

    let (mut trials, mut tunings) = (Vec::new(), VecDeque::new());
    if let Some((peer, load)) = peer.zip(case.load(Side::Peer)) {
        if options.no_trials {
            tunings.extend(peer::tunings(&load));
        } else {
            trials = peer.rank(&load, run);
            tunings.extend(trials.iter().map(|(tuning, _)| *tuning));
        }
    }
    let theirs = |tuning, load: &Load| {
        let figures = run(peer?.mover(tuning), load);
        figures
            .inspect_err(|cause| {
                eprintln!("  IBM's connector failed with {}: {cause}", peer::describe(tuning))
            })
            .ok()
    };
    let rounds = loop {
        let tuning = tunings.front().copied();
        let rounds = rounds(&case, options, &jvms, |side, load| match side {
            Side::Ours | Side::Baseline => Some(ours(load)),
            Side::Limit => Some(limit(load)),
            Side::OneRoundTrip => Some(ours(&Load { delay: load.delay / 2, ..*load })),
            Side::Kafka => Some(
                latency::of_kafka_alone(broker, load)
                    .unwrap_or_else(|cause| panic!("Kafka alone failed: {cause}")),
            ),
            Side::Trying => Some(ours_with(options.trying.unwrap_or_default(), load)),
            Side::OneConnection => Some(ours_with(&[("mq.receive.ahead", "false")], load)),
            Side::Relay => {
                Some(bare::relay(broker, load).unwrap_or_else(|cause| panic!("the relay failed: {cause}")))
            }
            Side::Socket => {
                Some(socket::run(broker, load).unwrap_or_else(|cause| panic!("the socket failed: {cause}")))
            }
            Side::Peer => theirs(tuning.expect("IBM's connector works with some of its settings"), load),
            Side::Defaults => Some(theirs(&[], load).expect("IBM's connector works at its defaults")),
        });
        // Settings that fail are not its best, so the rounds begin again with the next.
        match rounds {
            Some(rounds) => break rounds,
            None => tunings.pop_front(),
        };
    };
    Outcome { case, rounds, trials, tuning: tunings.pop_front() }
}

fn starts(broker: &Broker, jars: Option<&[PathBuf]>, case: Case, options: &Options) -> Outcome {
    let mut ours = Stopped::ours(&broker.address());
    let mut peer = jars.map(|jars| Stopped::peer(&broker.address(), jars, &options.java));
    let run =
        |side, _: &Load| if side == Side::Ours { Some(ours.run()) } else { peer.as_mut().map(Stopped::run) };
    let rounds = rounds(&case, options, &[broker.process()], run).expect("each side has a worker");
    Outcome { case, rounds, trials: Vec::new(), tuning: None }
}

/// The sides take turns, and another goes first in each round.
fn rounds(
    case: &Case,
    options: &Options,
    jvms: &[&Process],
    mut run: impl FnMut(Side, &Load) -> Option<Figures>,
) -> Option<Rounds> {
    let (metric, mut rounds) = (case.targets[0].metric, Vec::new());
    for first in 0..options.rounds as usize * case.round_factor() {
        let mut round = BTreeMap::new();
        for (side, load) in case.sides.iter().cycle().skip(first).take(case.sides.len()) {
            warming::await_rest(jvms);
            let figures = run(*side, load)?;
            eprintln!("  {}: {} {}", side.name(), rounded(metric.of(&figures)), metric.unit());
            round.insert(*side, figures);
        }
        rounds.push(round);
    }
    Some(Rounds(rounds))
}
