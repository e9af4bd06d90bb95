//! Holds the worker to the recorded answers of IBM's connectors. `tests/ibm/README.md` says how.

use std::collections::BTreeSet;

use mqferry_tests::broker::Broker;
use mqferry_tests::ibm::recording::Recording;
use mqferry_tests::ibm::{cases, differences, run};
use mqferry_tests::worker::Worker;

const PAGE: &str = include_str!("../../../docs/ibm-observations.md");

#[test]
fn every_case_ends_as_under_ibms_connectors() {
    let (recording, mut connectors, broker) = (Recording::load(), cases::all(), Broker::shared());
    recording.fill_in(&mut connectors);
    let worker = Worker::start(&broker);
    let ours = run::all(&worker.rest, &broker, "parity", &connectors);
    let faults = differences::faults(&recording.answers, &ours, &differences::declared());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(ours.keys().eq(recording.answers.keys()), "the recording has cases that are gone");
}

#[test]
fn the_manual_lists_exactly_the_declared_differences() {
    let section = PAGE.split_once("\n## Where mqferry differs\n").unwrap().1;
    let table =
        section.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let listed: BTreeSet<_> =
        table.skip(2).map(|row| row.split('|').nth(1).unwrap().trim().to_owned()).collect();
    assert_eq!(listed, differences::declared().into_iter().map(|one| one.row).collect());
}
