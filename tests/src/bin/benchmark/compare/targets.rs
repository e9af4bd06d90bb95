//! Holds the rounds of a case to its targets.

use std::collections::BTreeMap;

use crate::measure::{Spread, rounded};
use crate::transfer::Figures;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Ours,
    /// IBM's connector, with the best of its settings.
    Peer,
    Defaults,
    Limit,
    /// mqferry's sink, as if MQSTAT took no time: its two round trips together take as long as one.
    OneRoundTrip,
    /// The limit's loop, which also sends to Kafka and waits for nothing.
    Relay,
    /// A sink's bodies, written to a socket whose reader discards them.
    Socket,
    /// mqferry with `mq.receive.ahead=false`.
    OneConnection,
    /// A producer and a consumer, with no MQ.
    Kafka,
    /// mqferry with the keys of `--trying`.
    Trying,
    /// mqferry with one task, at least once.
    Baseline,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "mqferry",
            Self::Peer => "IBM's, tuned",
            Self::Defaults => "IBM's, defaults",
            Self::Limit => "the limit",
            Self::OneRoundTrip => "mqferry, at half the delay",
            Self::Relay => "a bare relay",
            Self::Socket => "a bare socket",
            Self::OneConnection => "mqferry on one connection",
            Self::Kafka => "Kafka alone",
            Self::Trying => "mqferry, trying",
            Self::Baseline => "mqferry's one plain task",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Rate,
    Cpu,
    BrokerCpu,
    SandboxCpu,
    Resident,
    Milliseconds,
    MedianMilliseconds,
}

impl Metric {
    pub fn of(self, figures: &Figures) -> f64 {
        match self {
            Self::Rate => figures.rate,
            Self::Cpu => figures.cpu,
            Self::BrokerCpu => figures.broker_cpu,
            Self::SandboxCpu => figures.sandbox_cpu,
            Self::Resident => figures.resident,
            Self::Milliseconds => figures.milliseconds,
            Self::MedianMilliseconds => figures.median_milliseconds,
        }
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Rate => "messages/s",
            Self::Cpu | Self::BrokerCpu | Self::SandboxCpu => "CPU, µs/message",
            Self::Resident => "resident MiB",
            Self::Milliseconds | Self::MedianMilliseconds => "ms",
        }
    }
}

pub struct Rounds(pub Vec<BTreeMap<Side, Figures>>);

impl Rounds {
    pub fn spread(&self, side: Side, metric: Metric) -> Option<Spread> {
        Spread::of(self.0.iter().filter_map(|round| Some(metric.of(round.get(&side)?))))
    }

    /// IBM's side is its defaults wherever those turn out better than the tuned settings.
    pub fn rival(&self, side: Side, metric: Metric) -> Side {
        let [tuned, defaults] =
            [side, Side::Defaults].map(|side| self.spread(side, metric).map(|it| it.median));
        match tuned.zip(defaults) {
            Some((tuned, defaults))
                if side == Side::Peer && (defaults > tuned) == (metric == Metric::Rate) =>
            {
                Side::Defaults
            }
            _ => side,
        }
    }

    /// Ours to the other's, taken within each round, so that it is of one moment's machine.
    fn ratio(&self, other: Side, metric: Metric) -> Option<Spread> {
        let ratio =
            |round: &BTreeMap<_, _>| Some(metric.of(round.get(&Side::Ours)?) / metric.of(round.get(&other)?));
        Spread::of(self.0.iter().filter_map(ratio))
    }
}

/// On our figure: as a multiple of another side's, or by itself.
#[derive(Clone, Copy)]
pub enum Bound {
    AtLeast(f64, Side),
    AtMost(f64, Side),
    Above(Side),
    Below(Side),
    Under(f64),
}

impl Bound {
    /// The bound and the result in words, and whether the median keeps it. That is unknown if a side did not run.
    fn judge(self, rounds: &Rounds, metric: Metric) -> (String, Option<bool>) {
        let against = |side: Side, words: String, keeps: &dyn Fn(f64) -> bool| {
            let side = rounds.rival(side, metric);
            let ratio = rounds.ratio(side, metric);
            let found = ratio.map_or("not run".into(), |ratio| ratio.to_string());
            (format!("{words} {}: {found}", side.name()), ratio.map(|ratio| keeps(ratio.median)))
        };
        match self {
            Self::AtLeast(times, side) => against(side, format!("≥ {times} ×"), &|ratio| ratio >= times),
            Self::AtMost(times, side) => {
                against(side, format!("≤ {} ×", rounded(times)), &|ratio| ratio <= times)
            }
            Self::Above(side) => against(side, "> 1 ×".into(), &|ratio| ratio > 1.0),
            Self::Below(side) => against(side, "< 1 ×".into(), &|ratio| ratio < 1.0),
            Self::Under(most) => {
                let ours = rounds.spread(Side::Ours, metric);
                (format!("< {most} {}", metric.unit()), ours.map(|ours| ours.median < most))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Target {
    pub metric: Metric,
    bounds: &'static [Bound],
    needs_all: bool,
}

impl Target {
    pub fn all(metric: Metric, bounds: &'static [Bound]) -> Self {
        Self { metric, bounds, needs_all: true }
    }

    pub fn any(metric: Metric, bounds: &'static [Bound]) -> Self {
        Self { metric, bounds, needs_all: false }
    }

    /// The bounds with their results, and the verdict.
    pub fn judge(&self, rounds: &Rounds) -> (String, &'static str) {
        let (words, kept): (Vec<_>, Vec<_>) =
            self.bounds.iter().map(|bound| bound.judge(rounds, self.metric)).unzip();
        let decisive = !self.needs_all;
        let is_met = if kept.contains(&Some(decisive)) {
            Some(decisive)
        } else {
            kept.iter().all(Option::is_some).then_some(!decisive)
        };
        let verdict = is_met.map_or("not measured", |is_met| if is_met { "met" } else { "MISSED" });
        (words.join(if self.needs_all { "; and " } else { "; or " }), verdict)
    }
}
