//! What is compared, and the targets.

use std::time::Duration;

use mqferry_tests::broker::Broker;

use super::latency;
use super::targets::{Bound, Metric, Side, Target};
use crate::transfer::{self, Figures, Load, Mover};

/// On loopback, a few pauses of the machine decide one round's p99.
pub const NOISY: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Backlog,
    /// A steady 1,000 messages a second, or 250 across a network.
    Latency,
    Start,
}

impl Kind {
    /// How a running worker is measured.
    pub fn method(self) -> fn(&Broker, Mover, &Load) -> Result<Figures, String> {
        if self == Self::Latency { latency::run } else { transfer::run }
    }
}

pub struct Case {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    /// Who runs in each round, and with what.
    pub sides: Vec<(Side, Load)>,
    pub targets: Vec<Target>,
}

impl Case {
    pub fn load(&self, side: Side) -> Option<Load> {
        self.sides.iter().find(|(known, _)| *known == side).map(|(_, load)| *load)
    }

    /// It has this many times the usual rounds.
    pub fn round_factor(&self) -> usize {
        let is_on_loopback = self.sides.iter().all(|(_, load)| load.delay.is_zero());
        if self.kind == Kind::Latency && is_on_loopback { NOISY } else { 1 }
    }

    pub fn has_usual_size(&self) -> bool {
        self.sides.iter().all(|(_, load)| load.bytes == Load::SOURCE.bytes)
    }

    fn with(mut self, side: Side, load: Load) -> Self {
        self.sides.retain(|(known, _)| *known != side);
        self.sides.push((side, load));
        self
    }
}

/// Those that need Kafka Connect's exactly-once mode are together, so that it starts only once for them.
pub fn all() -> Vec<Case> {
    use Bound::{Above, AtLeast, AtMost, Below, Under};
    use Kind::{Backlog, Latency, Start};
    use Metric::{Cpu, Milliseconds, Rate, Resident};
    use Side::{Baseline, Defaults, Kafka, Limit, OneConnection, OneRoundTrip, Peer, Relay, Socket};

    let exact = |load| Load { is_exactly_once: true, ..load };
    let (source, sink) = (Load::SOURCE, Load::SINK);
    let json = Load { is_json: true, ..source };
    let far_source = far(Load { messages: 3_000, ..source });
    let eight = Load { tasks: 8, messages: 32_000, ..far_source };

    let near_limit = Target::any(Rate, &[AtLeast(2.0, Peer), AtLeast(0.85, Limit)]);
    let thrice = Target::all(Rate, &[AtLeast(3.0, Peer)]);
    let exactly_once = [Target::all(Rate, &[AtLeast(2.0, Peer), AtLeast(0.7, Baseline)])];
    let memory = Target::all(Resident, &[AtMost(0.1, Peer)]);
    let p99 = [Target::all(Milliseconds, &[Under(10.0), Below(Peer)])];
    let source_targets = [near_limit, Target::all(Cpu, &[AtMost(1.0 / 3.0, Peer)]), memory];
    let sink_targets = [thrice, Target::all(Cpu, &[AtMost(0.5, Peer)]), memory];
    let far_targets = [Target::all(Rate, &[Above(Peer), AtLeast(0.95, Limit)])];
    let eight_targets = [Target::all(Rate, &[Above(Peer), AtLeast(7.0, Baseline)])];
    let exact_eight_targets = [Target::all(Rate, &[AtLeast(6.0, Peer)])];
    let start_targets = [Target::all(Milliseconds, &[AtMost(0.05, Peer)]), memory];
    let ahead = [Target::all(Rate, &[Above(Peer)])];
    let sooner = [Target::all(Milliseconds, &[Below(Peer)])];
    let far_json = Load { is_json: true, ..far_source };
    let trickle = |load| Load { messages: 4_000, ..load };
    let far_trickle = |load| far(Load { messages: 1_000, ..load });
    let plain = [
        case("source", "Source", Backlog, source, &source_targets)
            .with(Defaults, source)
            .with(Limit, source)
            .with(Relay, source)
            .with(OneConnection, source),
        case("source-json", "Source, JSON and five transforms", Backlog, json, &[near_limit])
            .with(Limit, json)
            .with(OneConnection, json),
        case("source-1ms", "Source, 1 ms", Backlog, far_source, &far_targets).with(Limit, far_source),
        case("source-json-1ms", "Source, JSON and five transforms, 1 ms", Backlog, far_json, &ahead),
        case("source-1ms-8", "Source, 1 ms, eight tasks", Backlog, eight, &eight_targets)
            .with(Baseline, far_source),
        case("sink", "Sink", Backlog, sink, &sink_targets)
            .with(Defaults, sink)
            .with(Limit, sink)
            .with(Socket, sink),
        case("sink-1ms", "Sink, 1 ms", Backlog, far(sink), &[thrice])
            .with(Limit, far(sink))
            .with(OneRoundTrip, far(sink))
            .with(Socket, far(sink)),
        case("p99-source", "Source, p99 at 1,000 a second", Latency, trickle(source), &p99),
        case("p99-sink", "Sink, p99 at 1,000 a second", Latency, trickle(sink), &p99)
            .with(Kafka, trickle(sink)),
        case("p99-source-1ms", "Source, 1 ms, p99 at 250 a second", Latency, far_trickle(source), &sooner),
        case("p99-sink-1ms", "Sink, 1 ms, p99 at 250 a second", Latency, far_trickle(sink), &sooner),
        case("exact-sink-1ms", "Exactly-once sink, 1 ms", Backlog, exact(far(sink)), &ahead),
        case("exact-sink", "Exactly-once sink", Backlog, exact(sink), &exactly_once).with(Baseline, sink),
    ];
    let transactional = [
        case("exact-source", "Exactly-once source", Backlog, exact(source), &exactly_once)
            .with(Baseline, source)
            .with(Limit, source)
            .with(Relay, source),
        case("exact-source-1ms", "Exactly-once source, 1 ms", Backlog, exact(far_source), &ahead),
        case(
            "exact-source-1ms-8",
            "Exactly-once source, 1 ms, eight tasks to one",
            Backlog,
            exact(eight),
            &exact_eight_targets,
        )
        .with(Peer, exact(far_source)),
        case("start", "Start to first message, then idle", Start, source, &start_targets),
    ];
    // Large messages grow the JVM's heap, so they come after the cases that judge its memory.
    plain.into_iter().chain(other_sizes(&ahead)).chain(transactional).collect()
}

fn other_sizes(targets: &[Target]) -> Vec<Case> {
    let mut cases = Vec::new();
    for usual in [Load::SOURCE, Load::SINK] {
        for (size, near) in usual.other_sizes() {
            let messages = if near.is_source() { near.messages.min(2_000) } else { near.messages };
            for (distance, load) in [("", near), (", 1 ms", far(Load { messages, ..near }))] {
                let title = format!("{:?}, {size}{distance}", load.direction);
                let name = title.to_lowercase().replace(' ', "").replace(',', "-");
                cases.push(case(name.leak(), title.leak(), Kind::Backlog, load, targets));
            }
        }
    }
    cases
}

fn case(name: &'static str, title: &'static str, kind: Kind, load: Load, targets: &[Target]) -> Case {
    Case { name, title, kind, sides: vec![(Side::Ours, load), (Side::Peer, load)], targets: targets.to_vec() }
}

fn far(load: Load) -> Load {
    Load { delay: Duration::from_millis(1), ..load }
}
