//! A seeded fault test of real processes.
//!
//! Two sources, of four tasks and of one, move numbered messages to Kafka. A sink of four tasks moves them on to
//! one queue. Each connector is checked against its own input, so that the mistakes of two cannot cancel out.
//!
//! The seed fixes the messages, the order of the faults and the aim of each. It cannot fix the processes' timing.

pub mod checker;
pub mod growth;
mod kind;
mod message;
mod report;
mod rig;
mod strike;
mod tap;
mod traffic;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub use kind::Kind;
pub use report::{Count, Report};
use rig::{Connector, Rig};
use strike::Aim;
use tap::Moment;
use traffic::Traffic;

/// A little less than a fault and the recovery from it take. It sets the rate of messages.
const SECONDS_PER_FAULT: usize = 3;
/// In messages a second.
const LOWEST_RATE: usize = 300;
/// A slow machine can turn a short freeze into a long one, so that it has to be tried again.
const ATTEMPTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    ExactlyOnce,
    AtLeastOnce,
}

/// Whole rounds are run, until there have been enough of both messages and faults.
#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    pub mode: Mode,
    pub messages: usize,
    pub faults: usize,
    /// The faults of one round, which strike in random order.
    pub round: Vec<Kind>,
    /// A soak lasts at least this long and kills no worker, so that a leak has time to show.
    pub soak: Option<Duration>,
}

pub fn run(plan: &Plan) -> Report {
    let started = Instant::now();
    let mut rig = Rig::start(plan.mode);
    let mut report = Report::new(plan);
    let rate = (plan.messages / (plan.faults.max(1) * SECONDS_PER_FAULT)).max(LOWEST_RATE);
    let traffic = Traffic::start(rig.route.clone(), plan.seed, rate);

    let struck = attempt(|| strike_all(plan, &mut rig, &traffic, &mut report));
    report.problems.extend(struck.err());
    traffic.stop_feeding();
    if report.problems.is_empty() {
        report.problems.extend(attempt(|| rig.finish_sources(&traffic)).err());
    }
    match attempt(|| rig.read_kafka(plan.seed)) {
        Ok(records) => {
            let is_delivered = || traffic.arrivals() >= records.len();
            if report.problems.is_empty() {
                report.problems.extend(attempt(|| rig.finish_sink(is_delivered)).err());
            }
            let ledger = traffic.finish();
            report.messages = ledger.sent;
            report.tallies = checker::check_all(plan.seed, &ledger, &records).into();
        }
        Err(problem) => report.problems.push(problem),
    }
    report.problems.extend(rig.failures_in_logs());
    report.problems.extend(report.growth.iter().flat_map(growth::Growth::problems));
    report.duration = started.elapsed();
    if !report.passed() {
        report.logs = Some(rig.keep_logs());
    }
    report
}

fn strike_all(plan: &Plan, rig: &mut Rig, traffic: &Traffic, report: &mut Report) {
    let mut random = fastrand::Rng::with_seed(plan.seed);
    let mut round: Vec<Kind> = plan.round.iter().copied().filter(|kind| kind.applies_to(plan.mode)).collect();
    round.retain(|kind| plan.soak.is_none() || *kind != Kind::Kill);
    assert!(!round.is_empty(), "no kind of fault applies");
    // Each kind takes its aims in turn, from its own starting point.
    let mut turns = Kind::ALL.map(|_| random.usize(..1000));
    let mut struck = 0;
    rig.recover(traffic);
    let started = Instant::now();
    let is_soaking = || plan.soak.is_some_and(|length| started.elapsed() < length);
    while struck < plan.faults || traffic.sent() < plan.messages || is_soaking() {
        random.shuffle(&mut round);
        for kind in spaced_out(&round) {
            turns[kind as usize] += 1;
            let aims = aims(kind, plan.mode);
            let (aim, mut random) = (aims[turns[kind as usize] % aims.len()], random.fork());
            let has_struck = (0..ATTEMPTS).any(|_| {
                struck += 1;
                rig.note(&format!("Fault {struck}, after {} messages: {kind:?}, {aim:?}", traffic.sent()));
                let blow = strike::strike(rig, traffic, kind, aim, &mut random);
                let count = report.faults.entry(blow.kind).or_default();
                count.struck += 1;
                count.in_commit += usize::from(blow.in_commit);
                blow.kind == kind
            });
            assert!(has_struck, "the machine is too slow for {kind:?}");
            // The next fault sometimes falls in the recovery. Otherwise it could hide a task that this one left stuck.
            if random.usize(..4) > 0 {
                rig.recover(traffic);
                if let Some(growth) = &mut report.growth {
                    growth.add(growth::sample((0..rig::WORKERS).map(|place| rig.fleet[place].process.id())));
                }
            }
        }
    }
}

/// A worker that was away takes seconds to be let back in, which other faults can use.
fn spaced_out(round: &[Kind]) -> Vec<Kind> {
    let (needy, others): (Vec<Kind>, Vec<Kind>) = round.iter().partition(|kind| kind.needs_every_worker());
    let (mut others, mut spaced) = (others.into_iter(), Vec::new());
    for (index, kind) in needy.iter().enumerate() {
        let share = others.len().div_ceil(needy.len() - index);
        spaced.push(*kind);
        spaced.extend(others.by_ref().take(share));
    }
    spaced.extend(others);
    spaced
}

/// The instants at which a kind of fault is worth striking.
fn aims(kind: Kind, mode: Mode) -> Vec<Aim> {
    let mq = |moment| Connector::ALL.map(|connector| Aim::Mq(connector, moment)).to_vec();
    let (before, after) = (mq(Moment::BeforeCommit), mq(Moment::AfterCommit));
    let kafka = match mode {
        Mode::ExactlyOnce => vec![Aim::Kafka(Moment::BeforeCommit), Aim::Kafka(Moment::AfterCommit)],
        Mode::AtLeastOnce => Vec::new(),
    };
    let anywhere = vec![Aim::Anywhere];
    match kind {
        Kind::Kill | Kind::ShortFreeze | Kind::LongFreeze | Kind::CutFromPeers => {
            [before, anywhere.clone(), after, kafka, anywhere].concat()
        }
        Kind::TaskCount => {
            let is_changed = |aim: &Aim| !matches!(aim, Aim::Mq(Connector::OrderedSource, _));
            before.into_iter().chain(after).filter(is_changed).collect()
        }
        Kind::CutFromMq => [before, after].concat(),
        Kind::CutFromKafka | Kind::BrokerRestart | Kind::BrokerKill => [kafka, anywhere].concat(),
        Kind::LostBeforeCommit | Kind::LateCommit => before,
        Kind::LostAfterCommit => after,
        Kind::TargetQueueFull | Kind::StateQueueFull => anywhere,
    }
}

/// The helpers panic when they give up, and what was delivered until then is still worth checking.
fn attempt<T>(step: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
        text.or_else(|| panic.downcast_ref::<String>().cloned()).unwrap_or_default()
    })
}
