//! The results, as Markdown.

use super::cases::Kind;
use super::targets::{Metric, Side};
use super::{Outcome, peer};
use crate::measure::rounded;

pub fn print(outcomes: &[Outcome]) {
    println!(
        "\n| Case | mqferry | IBM's, at its better | Target, and the ratio found | |\n|---|---|---|---|---|"
    );
    for outcome in outcomes {
        for target in &outcome.case.targets {
            let [ours, peer] = [Side::Ours, outcome.rounds.rival(Side::Peer, target.metric)]
                .map(|side| cell(outcome, side, target.metric));
            let (words, verdict) = target.judge(&outcome.rounds);
            println!(
                "| {}: {} | {ours} | {peer} | {words} | {verdict} |",
                outcome.case.title,
                target.metric.unit()
            );
        }
    }

    let of_kind = |kind| Vec::from_iter(outcomes.iter().filter(|outcome| outcome.case.kind == kind));
    let (backlogs, latencies) = (of_kind(Kind::Backlog), of_kind(Kind::Latency));
    if !backlogs.is_empty() {
        println!(
            "\n| Case | Who | Messages/s | Own CPU, µs/message | The broker's | The sandbox's | Resident, MiB |"
        );
        println!("|---|---|---|---|---|---|---|");
    }
    for outcome in backlogs {
        print_sides(
            outcome,
            &[Metric::Rate, Metric::Cpu, Metric::BrokerCpu, Metric::SandboxCpu, Metric::Resident],
        );
    }

    if !latencies.is_empty() {
        println!("\n| Case | Who | The median message, ms | p99, ms |\n|---|---|---|---|");
    }
    for outcome in latencies {
        print_sides(outcome, &[Metric::MedianMilliseconds, Metric::Milliseconds]);
    }

    if outcomes.iter().any(|outcome| outcome.tuning.is_some()) {
        println!("\n| Case | Settings of IBM's connector | In its median trial | |\n|---|---|---|---|");
    }
    for Outcome { case, trials, tuning: used, .. } in outcomes {
        let metric = if case.kind == Kind::Latency { Metric::MedianMilliseconds } else { Metric::Rate };
        let row = |tuning, found: &str| {
            let mark = if Some(tuning) == *used { "used" } else { "" };
            println!("| {} | {} | {found} | {mark} |", case.title, peer::describe(tuning));
        };
        for (tuning, figures) in trials {
            row(*tuning, &format!("{} {}", rounded(metric.of(figures)), metric.unit()));
        }
        if let (Some(tuning), []) = (used, &trials[..]) {
            row(*tuning, "no trial");
        }
    }
    println!();
}

fn print_sides(outcome: &Outcome, metrics: &[Metric]) {
    for (side, _) in &outcome.case.sides {
        let cells = Vec::from_iter(metrics.iter().map(|metric| cell(outcome, *side, *metric))).join(" | ");
        println!("| {} | {} | {cells} |", outcome.case.title, side.name());
    }
}

fn cell(outcome: &Outcome, side: Side, metric: Metric) -> String {
    outcome.rounds.spread(side, metric).map_or("not run".into(), |spread| spread.to_string())
}
