//! The command line.

use std::path::{Path, PathBuf};

use clap::{Parser, value_parser};

use crate::transfer::Tuning;

#[derive(Parser)]
pub struct Options {
    /// Parts: compare, scale, latency, failover, connectors, records, formats. Cases may follow the first two, and
    /// a wrong name lists them.
    pub names: Vec<String>,
    /// Measured rounds of each case of `compare`, and of `scale sizes`.
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// Moves this share of the usual messages, in `compare` and `scale`.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    pub percent: u32,
    /// Leaves IBM's connectors at one likely set of settings, without trying the others.
    #[arg(long)]
    pub no_trials: bool,
    /// Lets the sandbox sleep between the calls of a backlog in `compare`, where it else polls.
    #[arg(long)]
    pub no_polling: bool,
    /// The options of Kafka Connect's JVM.
    #[arg(long, default_value = "-Xms256M -Xmx2G", allow_hyphen_values = true)]
    pub java: String,
    /// Also runs mqferry with these connector keys in each round, as KEY=VALUE,KEY=VALUE.
    #[arg(long, value_parser = tuning)]
    pub trying: Option<Tuning>,
    /// Where `compare` writes its SVG chart.
    #[arg(long, value_parser = in_a_folder)]
    pub chart: Option<PathBuf>,
}

fn tuning(text: &str) -> Result<Tuning, String> {
    let pairs = text.to_owned().leak().split(',').map(|pair| pair.split_once('='));
    Ok(pairs.collect::<Option<Vec<_>>>().ok_or("expected KEY=VALUE")?.leak())
}

/// A slip should show before the long run.
fn in_a_folder(text: &str) -> Result<PathBuf, String> {
    let path = std::path::absolute(text).map_err(|error| error.to_string())?;
    if path.parent().is_some_and(Path::is_dir) { Ok(path) } else { Err("its folder does not exist".into()) }
}

impl Options {
    pub fn check(&self, parts: &[&str], cases: &[(&str, Vec<&str>)]) -> Result<(), String> {
        let is_case = |name| cases.iter().any(|(part, cases)| self.has(part) && cases.contains(&name));
        let mut names = self.names.iter().map(String::as_str);
        let Some(unknown) = names.find(|name| !parts.contains(name) && !is_case(*name)) else {
            return Ok(());
        };
        let lists = cases.iter().map(|(part, cases)| format!("\nAfter {part}: {}", cases.join(", ")));
        Err(format!(
            "{unknown} is not known here. The parts: {}{}",
            parts.join(", "),
            lists.collect::<String>()
        ))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|given| given == name)
    }

    /// With none of a part's cases named, all are chosen.
    pub fn chooses(&self, case: &str, all: &[&str]) -> bool {
        self.has(case) || !all.iter().any(|case| self.has(case))
    }

    pub fn share_of(&self, usual: usize) -> usize {
        usual * self.percent as usize / 100
    }
}
