//! Repeating a measurement, and reading a process's figures from Linux.

use std::fmt;

use mqferry_tests::process::{Process, proc_file, status_figure};

/// Prints the median and range of each figure. One more round comes first, and only warms the broker's JVM.
pub fn measure<const N: usize>(title: &str, rounds: usize, names: [&str; N], round: impl Fn() -> [f64; N]) {
    let results: Vec<[f64; N]> = (0..=rounds).map(|_| round()).collect();
    println!("{title:<52}{:>10}{:>10}{:>10}", "median", "least", "most");
    for (index, name) in names.into_iter().enumerate() {
        let mut values: Vec<f64> = results[1..].iter().map(|round| round[index]).collect();
        values.sort_by(f64::total_cmp);
        println!("  {name:<50}{:>10.1}{:>10.1}{:>10.1}", values[rounds / 2], values[0], values[rounds - 1]);
    }
}

/// A figure's median and range over the rounds.
#[derive(Clone, Copy)]
pub struct Spread {
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let (least, most) = (*values.first()?, *values.last()?);
        Some(Self {
            median: f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2]),
            least,
            most,
        })
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [median, least, most] = [self.median, self.least, self.most].map(rounded);
        write!(out, "{median} ({least} to {most})")
    }
}

/// To three digits, or to a whole number with its thousands set apart.
pub fn rounded(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|bound| value < **bound).count();
    let mut text = format!("{value:.decimals$}");
    if decimals == 0 {
        (1..text.len()).rev().skip(2).step_by(3).for_each(|place| text.insert(place, ','));
    }
    text
}

pub fn mebibytes(process: &Process, field: &str) -> f64 {
    status_figure(&proc_file(process.id(), "status"), field).expect("a memory figure") / 1024.0
}

/// How often its threads have gone to sleep, of those that it has now.
pub fn wake_ups(process: u32) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).expect("Linux's /proc").flatten();
    let count = |status: String| status_figure(&status, "voluntary_ctxt_switches:");
    threads.filter_map(|thread| count(std::fs::read_to_string(thread.path().join("status")).ok()?)).sum()
}
