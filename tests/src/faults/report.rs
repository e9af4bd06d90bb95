//! What a run did and found, as Markdown.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::checker::{Examples, Tally};
use super::growth::Growth;
use super::{Kind, Mode, Plan};

#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    pub struck: usize,
    /// Those that struck while a worker's commit, or the answer to it, was held on its way.
    pub in_commit: usize,
}

pub type Counts = BTreeMap<Kind, Count>;

#[derive(Debug)]
pub struct Report {
    pub seed: u64,
    pub mode: Mode,
    pub messages: usize,
    pub duration: Duration,
    pub faults: Counts,
    /// For each connector.
    pub tallies: Vec<(&'static str, Tally)>,
    /// Of a soak.
    pub growth: Option<Growth>,
    /// Tasks that failed, and whatever cut the run short.
    pub problems: Vec<String>,
    /// They are kept unless the run passed.
    pub logs: Option<PathBuf>,
}

impl Report {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            seed: plan.seed,
            mode: plan.mode,
            messages: 0,
            duration: Duration::ZERO,
            faults: Counts::new(),
            tallies: Vec::new(),
            growth: plan.soak.map(|_| Growth::default()),
            problems: Vec::new(),
            logs: None,
        }
    }

    /// At least once, a run passes only with duplicates, since it is there to show that the checker can find them.
    pub fn passed(&self) -> bool {
        let total =
            |count: fn(&Tally) -> usize| self.tallies.iter().map(|(_, tally)| count(tally)).sum::<usize>();
        self.problems.is_empty()
            && total(|tally| tally.lost + tally.damaged) == 0
            && match self.mode {
                Mode::ExactlyOnce => total(|tally| tally.duplicated + tally.reordered) == 0,
                Mode::AtLeastOnce => total(|tally| tally.duplicated) > 0,
            }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { seed, messages, .. } = self;
        let (mode, promise) = match self.mode {
            Mode::ExactlyOnce => ("Exactly once", "nothing lost, duplicated, reordered or damaged"),
            Mode::AtLeastOnce => ("At least once", "duplicates, and nothing lost or damaged"),
        };
        writeln!(out, "{mode}, seed {seed}: {messages} messages in {} s.\n", self.duration.as_secs())?;

        writeln!(out, "| Fault | Count | Inside a commit |\n|---|---|---|")?;
        let mut all = Count::default();
        for (kind, Count { struck, in_commit }) in &self.faults {
            writeln!(out, "| {} | {struck} | {in_commit} |", kind.description())?;
            all = Count { struck: all.struck + struck, in_commit: all.in_commit + in_commit };
        }
        writeln!(out, "| All | {} | {} |\n", all.struck, all.in_commit)?;

        writeln!(
            out,
            "| Connector | In | Out | Other reader | Expired | Lost | Duplicated | Reordered | Damaged |"
        )?;
        writeln!(out, "|---|---|---|---|---|---|---|---|---|")?;
        for (name, tally) in &self.tallies {
            let Tally { input, delivered, taken, expired, lost, duplicated, reordered, damaged, .. } = tally;
            let counts = [input, delivered, taken, expired, lost, duplicated, reordered, damaged];
            writeln!(out, "| {name} | {} |", counts.map(usize::to_string).join(" | "))?;
        }
        writeln!(out)?;

        self.growth.iter().try_for_each(|growth| writeln!(out, "{growth}"))?;
        if self.passed() {
            return writeln!(out, "PASSED: {promise}, and no task failed.");
        }
        for (name, tally) in self.tallies.iter().filter(|(_, tally)| tally.examples != Examples::default()) {
            writeln!(out, "{name}: {:?}", tally.examples)?;
        }
        self.problems.iter().try_for_each(|problem| writeln!(out, "Problem: {problem}"))?;
        self.logs.iter().try_for_each(|logs| writeln!(out, "The logs are in {}.", logs.display()))?;
        writeln!(out, "FAILED: expected {promise}, and no problem.")
    }
}
