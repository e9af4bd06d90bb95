//! Strikes one fault, and ends it.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;

use super::Kind;
use super::rig::{Connector, HBINT, Rig, TASKS, UNLIMITED_DEPTH, WORKERS};
use super::tap::{Held, Moment, Tap};
use super::traffic::Traffic;
use crate::wait;

const DEFAULT_MAXDEPTH: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Mq(Connector, Moment),
    /// A transaction of either source.
    Kafka(Moment),
    Anywhere,
}

/// What a fault turned out to be.
pub struct Blow {
    pub kind: Kind,
    /// A worker had asked MQ or Kafka to commit, and could not have had the answer.
    pub in_commit: bool,
}

/// A worker, and the commit in which it is held.
struct Victim {
    place: usize,
    process: u32,
    held: Option<Held>,
}

pub fn strike(rig: &mut Rig, traffic: &Traffic, mut kind: Kind, aim: Aim, random: &mut Rng) -> Blow {
    if kind.needs_every_worker() {
        rig.fleet.settle();
    }
    let victim = choose_victim(rig, aim, random);
    let in_commit = victim.held.is_some();
    if in_commit {
        rig.note(&format!("  worker {} is held in its commit", victim.place));
    }
    match kind {
        Kind::Kill => kill(rig, victim, random),
        Kind::ShortFreeze | Kind::LongFreeze => kind = freeze(rig, victim, kind, aim, random),
        Kind::CutFromPeers => cut_from_peers(rig, victim, random),
        Kind::CutFromMq => {
            let timeout = 2 * HBINT.as_millis() as u64;
            let length = if random.u8(..3) == 0 { timeout + 200..timeout + 700 } else { 500..2000 };
            cut(&rig.mq_taps, victim, length, random);
        }
        Kind::CutFromKafka => cut(std::slice::from_ref(&rig.kafka_tap), victim, 1000..3500, random),
        Kind::BrokerRestart | Kind::BrokerKill => {
            if kind == Kind::BrokerKill {
                rig.broker.kill()
            } else {
                rig.broker.stop()
            }
            victim.sever();
            rig.start_broker();
        }
        Kind::LostBeforeCommit | Kind::LostAfterCommit => victim.sever(),
        Kind::LateCommit => {
            victim.held.iter().for_each(|held| held.link.hang_up_on_worker());
            last(100..1000, random);
        }
        Kind::TargetQueueFull => {
            traffic.set_reading_target(false);
            fill(rig, Connector::Sink, Connector::Sink.queue(), random.usize(50..300), random);
            traffic.set_reading_target(true);
            last(0..300, random);
            set_depth(rig, Connector::Sink.queue(), UNLIMITED_DEPTH);
        }
        Kind::StateQueueFull => {
            let connector = Connector::ALL[random.usize(..Connector::ALL.len())];
            let queue = connector.state_queue();
            let depth = rig.route.sandbox.queue_status(&queue).expect("the queue exists").depth;
            fill(rig, connector, &queue, depth, random);
            set_depth(rig, &queue, DEFAULT_MAXDEPTH);
        }
        Kind::TaskCount => change_tasks(rig, traffic, victim, random),
    }
    Blow { kind, in_commit }
}

fn choose_victim(rig: &Rig, aim: Aim, random: &mut Rng) -> Victim {
    let victim = |place: usize, held| Victim { place, process: rig.fleet[place].process.id(), held };
    let (tap, moment) = match aim {
        Aim::Mq(connector, moment) => (&rig.mq_taps[connector as usize], moment),
        Aim::Kafka(moment) => (&rig.kafka_tap, moment),
        Aim::Anywhere => return victim(random.usize(..WORKERS), None),
    };
    loop {
        tap.set_trap(moment);
        let mut held = None;
        let is_caught = || {
            held = tap.catch();
            held.is_some()
        };
        rig.until("a commit", is_caught, |is_caught| *is_caught);
        // A commit that an earlier fault delayed may have outlived its connection.
        let is_owner = |place: &usize| {
            held.as_ref().is_some_and(|held| held.link.belongs_to(rig.fleet[*place].process.id()))
        };
        if let Some(place) = (0..WORKERS).find(is_owner) {
            return victim(place, held);
        }
    }
}

impl Victim {
    fn sever(self) {
        self.held.iter().for_each(|held| held.link.sever());
    }
}

fn kill(rig: &mut Rig, victim: Victim, random: &mut Rng) {
    let place = victim.place;
    rig.fleet.stop("KILL", [place]);
    victim.sever();
    // One that is back soon keeps its tasks.
    if random.bool() {
        wait_for_failover(rig, place);
        last(0..500, random);
    }
    rig.launch(place);
}

/// Returns which kind it was, by what MQ did.
fn freeze(rig: &Rig, mut victim: Victim, kind: Kind, aim: Aim, random: &mut Rng) -> Kind {
    let process = &rig.fleet[victim.place].process;
    process.signal("STOP");
    // An answer can wait in the frozen worker's socket. A request stays held, as if it were yet to be written.
    if matches!(aim, Aim::Mq(_, Moment::AfterCommit)) {
        victim.held = None;
    }
    let channels: Vec<_> = rig.mq_taps.iter().flat_map(|tap| tap.links_of(victim.process)).collect();
    wait_for_failover(rig, victim.place);
    if kind == Kind::LongFreeze {
        wait::until_true("MQ to end the channels", || channels.iter().all(|link| link.is_closed_by_server()));
    }
    last(200..700, random);
    let ended = channels.iter().filter(|link| link.is_closed_by_server()).count();
    rig.note(&format!(
        "  resuming worker {}, with {ended} of {} channels ended",
        victim.place,
        channels.len()
    ));
    process.signal("CONT");
    if ended > 0 { Kind::LongFreeze } else { Kind::ShortFreeze }
}

/// The worker runs on beside its successors.
fn cut_from_peers(rig: &Rig, victim: Victim, random: &mut Rng) {
    rig.fleet.cut_off(victim.place);
    wait_for_failover(rig, victim.place);
    last(0..500, random);
    drop(victim);
    last(1000..2000, random);
    rig.fleet.relays.heal();
}

fn cut(taps: &[Tap], victim: Victim, milliseconds: Range<u64>, random: &mut Rng) {
    taps.iter().for_each(|tap| tap.cut_off(Some(victim.process)));
    drop(victim);
    last(milliseconds, random);
    taps.iter().for_each(|tap| tap.cut_off(None));
}

/// Lowers the queue's MAXDEPTH from `depth`, until a task says that it is full.
fn fill(rig: &Rig, connector: Connector, queue: &str, mut depth: usize, random: &mut Rng) {
    let mut steps = random.fork();
    let is_full = || {
        set_depth(rig, queue, depth);
        depth = depth.saturating_sub(1);
        last(50..150, &mut steps);
        rig.tasks(connector).iter().any(|task| task["trace"].to_string().contains("MQRC_Q_FULL"))
    };
    rig.until(&format!("a task to find {queue} full"), is_full, |is_full| *is_full);
    last(200..1000, random);
}

fn set_depth(rig: &Rig, queue: &str, depth: usize) {
    rig.route.mqsc(&format!("ALTER QLOCAL({queue}) MAXDEPTH({depth})"));
}

fn change_tasks(rig: &Rig, traffic: &Traffic, victim: Victim, random: &mut Rng) {
    let connectors = [Connector::Source, Connector::Sink];
    let counts = connectors.map(|_| [1, 2, 3, 6][random.usize(..4)]);
    rig.note(&format!("  the source gets {} tasks, and the sink {}", counts[0], counts[1]));
    connectors.into_iter().zip(counts).for_each(|(connector, count)| rig.set_tasks(connector, count));
    last(0..500, random);
    // A task that ends in doubt leaves its work to those that remain.
    if random.bool() {
        victim.sever()
    } else {
        drop(victim)
    }
    for (connector, count) in connectors.into_iter().zip(counts) {
        let is_running = |task: &Value| task["state"] == "RUNNING";
        let has_changed = |tasks: &Vec<Value>| tasks.len() == count && tasks.iter().all(is_running);
        rig.until("the new tasks", || rig.tasks(connector), has_changed);
    }
    rig.recover(traffic);
    connectors.into_iter().for_each(|connector| rig.set_tasks(connector, TASKS));
}

/// Until the others have been given its tasks.
fn wait_for_failover(rig: &Rig, place: usize) {
    rig.fleet.settle_among(&(0..WORKERS).filter(|other| *other != place).collect::<Vec<_>>());
    rig.note(&format!("  the tasks of worker {place} have moved"));
}

/// Sets how long a fault lasts, and waits for nothing.
fn last(milliseconds: Range<u64>, random: &mut Rng) {
    std::thread::sleep(Duration::from_millis(random.u64(milliseconds)));
}
