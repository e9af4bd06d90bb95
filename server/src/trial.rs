//! `mqferry try`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use mqferry_client::{Outcome, Part, TrialStage};
use mqferry_worker::{Sample, Tried};

use crate::check::{self, warn};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON, properties or YAML
    #[arg(value_name = "CONNECTOR")]
    connector: PathBuf,
    /// A source's message body, or a sink's record value. `-` is standard input
    #[arg(value_name = "MESSAGE")]
    message: PathBuf,
    /// Print only the bytes that would arrive: a source's record value, or a sink's message body
    #[arg(long)]
    value_only: bool,
    /// Source: make it a bytes message. Otherwise UTF-8 makes a text message
    #[arg(long)]
    bytes: bool,
    /// Sink: the record's key
    #[arg(long)]
    key: Option<String>,
    /// Sink: a header of the record. May be repeated
    #[arg(long = "header", value_name = "NAME=VALUE", value_parser = header)]
    headers: Vec<(String, String)>,
    /// Sink: the record's topic. Default: the connector's first
    #[arg(long)]
    topic: Option<String>,
    /// The message's or the record's time, in epoch milliseconds. Default: now
    #[arg(long, value_name = "MS")]
    timestamp: Option<i64>,
    /// The worker settings that the connector would inherit. Default: those of `mqferry dev`
    #[arg(long, value_name = "WORKER.properties")]
    worker: Option<PathBuf>,
}

fn header(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

pub fn run(arguments: Arguments) -> Result<()> {
    let defaults = check::worker_defaults(arguments.worker.as_deref())?;
    let connector = files::connector_of_any_name(&arguments.connector)?;
    let sample = Sample {
        value: Some(files::bytes_or_input(&arguments.message)?.into()),
        is_bytes: arguments.bytes,
        key: arguments.key.map(Into::into),
        headers: arguments.headers.into_iter().map(|(name, value)| (name, Some(value.into()))).collect(),
        topic: arguments.topic,
        timestamp: arguments.timestamp,
    };
    let Tried { trial, value } =
        mqferry_worker::try_sample(&connector.config, &defaults, &sample, !arguments.value_only)
            .with_context(|| format!("{} is invalid", arguments.connector.display()))?;
    trial.warnings.iter().for_each(warn);
    let written = if arguments.value_only {
        std::io::stdout().write_all(value.as_deref().unwrap_or_default())
    } else {
        print_stages(&trial.stages)
    };
    match written.and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    match trial.outcome {
        Outcome::Refused => bail!(trial.error.unwrap_or_default()),
        Outcome::Filtered => eprintln!("note: a transform filters the record out, so nothing arrives"),
        Outcome::Delivered if value.is_none() => eprintln!("note: the value is null, a tombstone"),
        Outcome::Delivered => {}
    }
    Ok(())
}

/// The first and the last stage are shown whole. Between them, only what has changed.
fn print_stages(stages: &[TrialStage]) -> std::io::Result<()> {
    let (mut output, mut before) = (std::io::stdout().lock(), <&[Part]>::default());
    for (number, stage) in (1..).zip(stages) {
        writeln!(output, "{number}. {}", printable(&stage.name))?;
        if let Some(note) = &stage.note {
            writeln!(output, "   {note}")?;
            continue;
        }
        let is_last = number == stages.len();
        for Part { name, kind, text } in stage.parts.iter().filter(|part| is_last || !before.contains(part)) {
            let kind = kind.as_ref().map(|kind| format!("  ({kind})")).unwrap_or_default();
            writeln!(output, "   {:<10} {}{kind}", printable(name), printable(text))?;
        }
        let is_gone = |old: &&Part| {
            old.name.starts_with("header ") && !stage.parts.iter().any(|part| part.name == old.name)
        };
        for old in before.iter().filter(is_gone).filter(|_| !is_last) {
            writeln!(output, "   {} is removed", printable(&old.name))?;
        }
        if before == stage.parts && !is_last {
            writeln!(output, "   no change")?;
        }
        before = &stage.parts;
    }
    Ok(())
}

/// A payload must not drive the terminal.
fn printable(text: &str) -> String {
    let shown =
        |c: char| if c.is_control() || c == '\u{feff}' { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}
