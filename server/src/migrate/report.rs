//! What a migration would do, for people.

use mqferry_migrate::{Entry, Verdict};
use serde_json::json;

use crate::process::say;
use crate::table::{self, printable};

pub fn print(connect_version: &str, plan: &[Entry]) {
    say(format!("Kafka Connect {}\n", printable(connect_version)));
    let row = |entry: &Entry| {
        let verdict = match entry.verdict {
            Verdict::Ready => "ready",
            Verdict::Unconfirmed => "needs --confirm",
            Verdict::Blocked => "BLOCKED",
            Verdict::Done => "moved already",
            Verdict::NotMq => "stays: not an MQ connector",
        };
        let delivery = match entry.verdict {
            Verdict::NotMq => "-",
            _ if entry.exactly_once => "exactly once",
            _ => "at least once",
        };
        let (class, state) = (entry.class.rsplit('.').next().unwrap_or_default(), json!(entry.state));
        [&*entry.name, class, delivery, state.as_str().unwrap_or("-"), verdict].map(String::from)
    };
    table::print(["NAME", "CLASS", "DELIVERY", "STATE", "VERDICT"], plan.iter().map(row));
    for entry in plan {
        let findings = [("blocked", &entry.blockers), ("risk", &entry.risks), ("note", &entry.notes)];
        if findings.iter().any(|(_, lines)| !lines.is_empty()) {
            say(format!("\n{}", printable(&entry.name)));
        }
        for (label, lines) in findings {
            lines.iter().for_each(|line| say(format!("  {label}: {}", printable(line))));
        }
    }
}
