//! Asks Connect and this crate the same cases, and reports where they part.

use std::collections::BTreeMap;

use super::case::{Answer, Case, Stage};
use super::damage::Difference;
use super::ours::ask_mqferry;
use super::{java, seed};

/// One JVM answers them all, so ask once for each test.
pub fn ask_connect(cases: &[Case]) -> Vec<Answer> {
    let questions: Vec<_> = cases.iter().map(|case| case.to_json().to_string()).collect();
    let answers = java::ask("ConnectPeer", &questions);
    answers.iter().map(|line| Answer::from_json(&serde_json::from_str(line).unwrap()).unwrap()).collect()
}

/// Each case must give the same bytes, or be refused by both at the same stage, or show one of `allowed`.
/// Returns how many cases ended in each way, by which a test can see that its inputs are not all refused.
#[track_caller]
pub fn assert_same_as_connect(cases: &[Case], allowed: &[Difference]) -> BTreeMap<&'static str, usize> {
    let (mut tally, mut failures) = (BTreeMap::new(), Vec::new());
    for (case, connect) in cases.iter().zip(ask_connect(cases)) {
        let ours = ask_mqferry(case);
        let outcome = match &ours {
            Answer::Panicked => None,
            _ if !ours.agrees_with(&connect) => {
                allowed.iter().find(|known| (known.explains)(case, &connect, &ours)).map(|known| known.name)
            }
            Answer::Record(_) => Some("same bytes"),
            Answer::Dropped => Some("both dropped"),
            Answer::Refused(Stage::Config, _) => Some("both refused the config"),
            Answer::Refused(Stage::Data, _) => Some("both refused the record"),
        };
        match outcome {
            Some(outcome) => *tally.entry(outcome).or_default() += 1,
            None => failures.push(format!("{case}\n  Connect: {connect}\n  mqferry: {ours}")),
        }
    }
    println!("{tally:?}");
    assert_no_failures(failures, cases.len());
    tally
}

/// Fails with the seed and the shortest of `failures`, which are the easiest to read.
#[track_caller]
pub fn assert_no_failures(mut failures: Vec<String>, cases: usize) {
    const SHOWN: usize = 8;
    assert!(cases > 0, "there are no cases");
    let count = failures.len();
    failures.sort_by_key(String::len);
    failures.truncate(SHOWN);
    let smallest = failures.join("\n\n");
    assert!(
        count == 0,
        "{count} of {cases} differ with MQFERRY_SEED={}. The smallest:\n\n{smallest}\n",
        seed()
    );
}
