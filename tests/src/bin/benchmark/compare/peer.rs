//! Kafka Connect with IBM's connectors: kept warm from case to case, and given its best settings.

use std::cmp::Ordering;
use std::path::PathBuf;

use mqferry_tests::broker::Broker;
use mqferry_tests::connect::Connect;

use super::cases::Kind;
use super::warming::Warmth;
use crate::options::Options;
use crate::transfer::{Figures, Load, Mover, Tuning};

/// One is too noisy, and can choose settings that are worse than the defaults.
const TRIALS: usize = 3;

const LINGER: &str = "producer.override.linger.ms";
const BATCH_BYTES: &str = "producer.override.batch.size";
const SEND_BUFFER: &str = "producer.override.send.buffer.bytes";
const BLOCKED: &str = "mq.max.poll.blocked.time.ms";
const RECEIVE_BUFFER: &str = "consumer.override.receive.buffer.bytes";

// The likeliest comes first. None changes the MQ batch or the durability. A buffer of -1 is sized by Linux.
const SOURCE: &[Tuning] = &[
    &[(LINGER, "0"), (BATCH_BYTES, "131072"), (SEND_BUFFER, "-1")],
    &[(LINGER, "1"), (BATCH_BYTES, "524288"), (SEND_BUFFER, "-1")],
    &[],
];
const EXACTLY_ONCE_SOURCE: &[Tuning] = &[
    &[(BLOCKED, "1"), (LINGER, "0"), (BATCH_BYTES, "131072"), (SEND_BUFFER, "-1")],
    &[(BLOCKED, "10"), (LINGER, "0"), (BATCH_BYTES, "131072"), (SEND_BUFFER, "-1")],
    &[(BLOCKED, "1"), (LINGER, "5"), (BATCH_BYTES, "524288"), (SEND_BUFFER, "-1")],
    &[],
];
const SINK: &[Tuning] = &[
    &[("consumer.override.max.partition.fetch.bytes", "8388608"), (RECEIVE_BUFFER, "-1")],
    &[(RECEIVE_BUFFER, "-1")],
    &[],
];

pub struct Peer {
    connect: Connect,
    is_transactional: bool,
    warmth: Warmth,
}

impl Peer {
    /// Kafka Connect makes all of its sources exactly-once or none, so it takes two processes to run every case.
    pub fn prepare<'a>(
        running: &'a mut Option<Self>,
        broker: &Broker,
        jars: &[PathBuf],
        (kind, load): (Kind, &Load),
        options: &Options,
    ) -> &'a Self {
        let is_transactional = is_transactional(load);
        running.take_if(|peer| peer.is_transactional != is_transactional);
        let peer = running.get_or_insert_with(|| {
            let settings = if is_transactional { "exactly.once.source.support=enabled" } else { "" };
            let connect = Connect::for_benchmarks(&broker.address(), settings, jars, &options.java);
            eprintln!("Started Kafka Connect: {}", connect.ibm_versions());
            Self { connect, is_transactional, warmth: Warmth::default() }
        });
        let mover =
            Mover { rest: &peer.connect.rest, process: &peer.connect.process, tuning: tunings(load)[0] };
        peer.warmth.raise(broker, mover, (kind, load), options, |cause| {
            eprintln!("  IBM's connector failed while it was being warmed: {cause}");
        });
        peer
    }

    pub fn mover(&self, tuning: Tuning) -> Mover<'_> {
        Mover { rest: &self.connect.rest, process: &self.connect.process, tuning }
    }

    /// Tries each set of settings in turn, on a third of the load. Returns those that work, each with its median
    /// trial, and the best first.
    pub fn rank(
        &self,
        load: &Load,
        run: impl Fn(Mover, &Load) -> Result<Figures, String>,
    ) -> Vec<(Tuning, Figures)> {
        let mut trials = Vec::from_iter(tunings(load).iter().map(|tuning| (*tuning, Vec::new())));
        for trial in 0..TRIALS {
            trials.retain_mut(|(tuning, results)| {
                // At its defaults the exactly-once source pauses for two seconds after each batch.
                let is_far_behind = is_transactional(load) && tuning.is_empty();
                if is_far_behind && trial > 0 {
                    return true;
                }
                let most = if is_far_behind { 0 } else { load.messages / 3 };
                let load = Load { messages: most.max(4 * load.batch * load.tasks), ..*load };
                run(self.mover(tuning), &load)
                    .map(|figures| results.push(figures))
                    .inspect_err(|cause| {
                        eprintln!("  IBM's connector failed with {}: {cause}", describe(tuning))
                    })
                    .is_ok()
            });
        }
        let median = |(tuning, mut results): (Tuning, Vec<Figures>)| {
            results.sort_by(better_first);
            (tuning, results.swap_remove(results.len() / 2))
        };
        let mut tried = Vec::from_iter(trials.into_iter().map(median));
        tried.sort_by(|(_, one), (_, other)| better_first(one, other));
        tried
    }
}

/// A case has a rate or a latency, and the other is zero. A trial is too short for its p99 to say which is better.
fn better_first(one: &Figures, other: &Figures) -> Ordering {
    other.rate.total_cmp(&one.rate).then(one.median_milliseconds.total_cmp(&other.median_milliseconds))
}

pub fn tunings(load: &Load) -> &'static [Tuning] {
    match (load.is_source(), load.is_exactly_once) {
        (true, false) => SOURCE,
        (true, true) => EXACTLY_ONCE_SOURCE,
        (false, _) => SINK,
    }
}

pub fn describe(tuning: Tuning) -> String {
    let short = |key: &'static str| key.split_once(".override.").map_or(key, |(_, rest)| rest);
    let settings: Vec<_> = tuning.iter().map(|(key, value)| format!("`{}={value}`", short(key))).collect();
    if settings.is_empty() { "its defaults".into() } else { settings.join(" ") }
}

fn is_transactional(load: &Load) -> bool {
    load.is_source() && load.is_exactly_once
}
