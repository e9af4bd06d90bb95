//! Whether the workers' memory, threads or descriptors grow during a soak.

use std::fmt;

use crate::process::{proc_file, status_figure};

/// Each with how far its last third may be above its second.
/// Linux can drop pages of the program's code at any time, which could hide a leak in the first. The second has none.
const FIGURES: [(&str, f64); 4] =
    [("Resident MiB", 1.05), ("Anonymous MiB", 1.05), ("Threads", 1.05), ("Descriptors", 1.05)];
const PARTS_SHOWN: usize = 6;
/// A leak adds to every sample, while clients that are closing after a fault add to many. So this one is judged.
const LOWER_QUARTILE: usize = 1;
const MEDIAN: usize = 2;

pub type Sample = [f64; FIGURES.len()];

/// The sum over `processes`, since tasks move among them.
pub fn sample(processes: impl Iterator<Item = u32>) -> Sample {
    processes.map(of_process).fold(Sample::default(), |sum, one| std::array::from_fn(|at| sum[at] + one[at]))
}

fn of_process(id: u32) -> Sample {
    let status = proc_file(id, "status");
    let field = |name| status_figure(&status, name).expect("a figure");
    let descriptors = std::fs::read_dir(format!("/proc/{id}/fd")).expect("Linux's /proc").count();
    [field("VmRSS:") / 1024.0, field("RssAnon:") / 1024.0, field("Threads:"), descriptors as f64]
}

#[derive(Debug, Default)]
pub struct Growth(Vec<Sample>);

impl Growth {
    pub fn add(&mut self, sample: Sample) {
        self.0.push(sample);
    }

    /// The first third is left out: in it, each worker meets each kind of task and fault for the first time.
    pub fn problems(&self) -> Vec<String> {
        if self.0.len() < PARTS_SHOWN {
            return vec!["the soak is too short to show growth".into()];
        }
        let grown = FIGURES.iter().enumerate().filter_map(|(figure, (name, margin))| {
            let [_, second, last] = self.quartiles(figure, LOWER_QUARTILE)?;
            (last > second * margin).then(|| format!("{name} grew from {second:.0} to {last:.0}"))
        });
        grown.collect()
    }

    /// Of equal parts of the samples.
    fn quartiles<const PARTS: usize>(&self, figure: usize, quartile: usize) -> Option<[f64; PARTS]> {
        let edge = |part| part * self.0.len() / PARTS;
        (self.0.len() >= PARTS).then(|| {
            std::array::from_fn(|part| {
                let mut values =
                    Vec::from_iter(self.0[edge(part)..edge(part + 1)].iter().map(|it| it[figure]));
                values.sort_by(f64::total_cmp);
                values[values.len() * quartile / 4]
            })
        })
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts = Vec::from_iter((1..=PARTS_SHOWN).map(|part| part.to_string())).join(" | ");
        writeln!(out, "| All workers, in each sixth | {parts} |\n|{}", "---|".repeat(PARTS_SHOWN + 1))?;
        for (figure, (name, _)) in FIGURES.iter().enumerate() {
            for (word, quartile) in [("lower quartile", LOWER_QUARTILE), ("median", MEDIAN)] {
                let Some(values) = self.quartiles::<PARTS_SHOWN>(figure, quartile) else { continue };
                writeln!(
                    out,
                    "| {name}, {word} | {} |",
                    values.map(|value| format!("{value:.0}")).join(" | ")
                )?;
            }
        }
        Ok(())
    }
}
