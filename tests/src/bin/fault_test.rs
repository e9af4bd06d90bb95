//! Runs the fault test on the `mqferry` that is in this program's folder.

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use mqferry_tests::faults::{self, Kind, Mode, Plan};

/// Strikes three workers with rounds of faults, and counts lost, duplicated and reordered messages.
///
/// The faults go to standard error as they strike, and the result to standard output. It exits with 1 if the run fails.
#[derive(Parser)]
#[command(name = "fault-test")]
struct Arguments {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// At least this many are sent.
    #[arg(long, default_value_t = 1_000_000)]
    messages: usize,
    /// At least this many strike, in whole rounds.
    #[arg(long, default_value_t = 210)]
    faults: usize,
    /// At least once, a run passes only if it finds duplicates.
    #[arg(long, value_enum, default_value_t = Mode::ExactlyOnce)]
    mode: Mode,
    /// The faults of a round, separated by commas. By default, one of each kind.
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Kind::ALL, hide_default_value = true)]
    kinds: Vec<Kind>,
    /// Goes on for this many minutes, kills no worker, and fails if their memory, threads or descriptors grow.
    #[arg(long, value_name = "MINUTES")]
    soak: Option<u32>,
}

fn main() -> ExitCode {
    let Arguments { seed, messages, faults, mode, kinds, soak } = Arguments::parse();
    let soak = soak.map(|minutes| Duration::from_mins(minutes.into()));
    let report = faults::run(&Plan { seed, mode, messages, faults, round: kinds, soak });
    print!("{report}");
    if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
