//! Short runs of `scripts/fault-test`, and its checker by itself.

use mqferry_tests::faults::checker::{Examples, Input, Tally, check};
use mqferry_tests::faults::growth::Growth;
use mqferry_tests::faults::{self, Kind, Mode, Plan};

/// Three of a kind strike the three connectors in turn.
fn commits_in_doubt() -> Vec<Kind> {
    [Kind::LostBeforeCommit, Kind::LostAfterCommit].repeat(3)
}

fn one_round(mode: Mode, round: Vec<Kind>) -> faults::Report {
    let report = faults::run(&Plan { seed: 7, mode, messages: 0, faults: round.len(), round, soak: None });
    assert!(report.passed(), "{report}");
    report
}

#[test]
fn every_kind_of_fault_leaves_each_message_delivered_once() {
    let report = one_round(Mode::ExactlyOnce, [Kind::ALL.to_vec(), commits_in_doubt()].concat());
    assert!(report.faults.keys().eq(&Kind::ALL), "{report}");
    assert!(report.tallies.iter().all(|(_, tally)| tally.delivered > 0), "{report}");
}

#[test]
fn at_least_once_the_checker_finds_each_connectors_duplicates() {
    // Several each, as a batch may expire before it can be repeated.
    let report = one_round(Mode::AtLeastOnce, commits_in_doubt().repeat(3));
    assert!(report.tallies.iter().all(|(_, tally)| tally.duplicated > 0), "{report}");
}

fn plain(number: usize) -> Input {
    Input { number, stream: Some(0), priority: 0, may_expire: false }
}

#[test]
fn the_checker_counts_each_kind_of_mistake() {
    let output = [Some(0), Some(3), Some(2), Some(0), Some(0), None, Some(9), Some(5)];
    let examples = Examples { lost: vec![1], duplicated: vec![0, 5], reordered: vec![2] };
    let (lost, duplicated, reordered, damaged) = (1, 3, 1, 2);
    assert_eq!(
        check((0..6).map(plain), &[4, 5], &output),
        Tally {
            input: 6,
            delivered: 8,
            taken: 2,
            expired: 0,
            lost,
            duplicated,
            reordered,
            damaged,
            examples
        }
    );
}

#[test]
fn the_checker_excuses_only_what_mq_and_kafka_allow() {
    let reordered = |first: Input, second: Input| check([first, second], &[], &[Some(1), Some(0)]).reordered;
    let urgent = |number| Input { priority: 9, ..plain(number) };
    let unordered = |number| Input { stream: None, ..plain(number) };
    assert_eq!(reordered(plain(0), urgent(1)), 0);
    assert_eq!(reordered(urgent(0), plain(1)), 1);
    assert_eq!(reordered(plain(0), Input { stream: Some(1), ..plain(1) }), 0);
    assert_eq!(reordered(unordered(0), unordered(1)), 0);

    let fleeting =
        check([0, 1].map(|number| Input { may_expire: true, ..plain(number) }), &[], &[Some(1); 2]);
    assert_eq!((fleeting.expired, fleeting.lost, fleeting.duplicated), (1, 0, 1));
    // A sink owes each record, even one that a source has repeated.
    let repeated = check([0, 0, 1, 1].map(plain), &[], &[Some(0), Some(1), Some(1)]);
    assert_eq!((repeated.lost, repeated.duplicated), (1, 0));
}

#[test]
fn a_soak_fails_on_a_steady_leak_and_not_on_warming_up_or_a_spike() {
    let problems = |threads: fn(usize) -> usize| {
        let mut growth = Growth::default();
        (0..90).for_each(|fault| growth.add([100.0, 50.0, threads(fault) as f64, 200.0]));
        growth.problems()
    };
    assert_eq!(problems(|fault| 100 + fault / 3), ["Threads grew from 112 to 122"]);
    assert_eq!(problems(|fault| 100 + fault.min(30)), [""; 0]);
    assert_eq!(problems(|fault| if fault == 89 { 200 } else { 100 }), [""; 0]);
    assert_eq!(Growth::default().problems(), ["the soak is too short to show growth"]);
}
