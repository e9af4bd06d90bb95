//! `docs/performance.md` gives the method and the results. Arguments choose among the parts.

mod connectors;
mod failover;
mod latency;
mod measure;
mod worker;

use mqferry_tests::broker::Broker;
use mqferry_tests::peers;

/// A name, and what measures it given the broker's address.
type Part = (&'static str, fn(&str));

const PARTS: [Part; 5] = [
    ("worker", worker::run),
    ("exactly-once", worker::exactly_once),
    ("latency", latency::run),
    ("failover", failover::run),
    ("connectors", connectors::run),
];

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let names = PARTS.map(|(name, _)| name);
    assert!(chosen.iter().all(|name| names.contains(&name.as_str())), "the parts are {names:?}");
    let broker = Broker::started(peers::tuned_java);
    for (_, run) in
        PARTS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name))
    {
        run(&broker.address());
    }
}
