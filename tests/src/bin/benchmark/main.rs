//! `docs/performance.md` gives the method and the results. Arguments choose among the parts.

mod compare;
mod connectors;
mod failover;
mod idle;
mod latency;
mod measure;
mod options;
mod scale;
mod transfer;

use std::process::Command;

use clap::Parser;
use mqferry_tests::broker::Broker;
use mqferry_tests::peers;

use crate::options::Options;

/// A name, and what measures it.
type Part = (&'static str, fn(&Broker, &Options));

const PARTS: [Part; 5] = [
    ("compare", compare::run),
    ("scale", scale::run),
    ("latency", |broker, _| latency::run(&broker.address())),
    ("failover", |broker, _| failover::run(&broker.address())),
    ("connectors", |broker, _| connectors::run(&broker.address())),
];

/// A broker in service has gigabytes. With a small heap it stops to collect in every round, which then decides a p99.
fn roomy_java() -> Command {
    let mut java = peers::tuned_java();
    java.args(["-Xms3G", "-Xmx3G", "-Xmn2G", "-XX:+AlwaysPreTouch"]);
    java
}

fn main() {
    if let Ok(order) = std::env::var(transfer::bare::ORDER) {
        return transfer::bare::obey(&order);
    }
    let options = Options::parse();
    let cases = [("compare", compare::names()), ("scale", scale::names())];
    if let Err(advice) = options.check(&PARTS.map(|(name, _)| name), &cases) {
        eprintln!("{advice}");
        std::process::exit(2);
    }
    if peers::plugin_folder().is_some()
        && let Err(advice) = peers::ibm_connectors()
    {
        eprintln!("{advice}");
        std::process::exit(2);
    }
    #[cfg(target_env = "gnu")]
    transfer::memory::keep_own_heap();
    let broker = Broker::started(roomy_java);
    for (_, run) in PARTS.iter().filter(|(name, _)| options.names.is_empty() || options.has(name)) {
        run(&broker, &options);
    }
}
