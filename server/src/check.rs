//! `mqferry check`

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mqferry_client::ConnectorFile;
use mqferry_worker::{Config, Direction, Validated, WorkerDefaults};

use crate::settings::{self, Settings};
use crate::{files, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON, properties or YAML
    #[arg(value_name = "CONNECTOR")]
    connector: PathBuf,
    /// The worker settings that the connector would inherit. Default: those of `mqferry dev`
    #[arg(long, value_name = "WORKER.properties")]
    worker: Option<PathBuf>,
}

pub fn worker_defaults(settings: Option<&Path>) -> Result<WorkerDefaults> {
    let config: Config = match settings {
        Some(path) => settings::load(Some(path))?,
        None => crate::dev::worker_config("localhost:9092"),
    };
    settings::unknown_key_warnings(&config).for_each(warn);
    let defaults = Settings::read(&config).context("the worker's settings are invalid")?.defaults;
    defaults.warnings().iter().for_each(warn);
    Ok(defaults)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let defaults = worker_defaults(arguments.worker.as_deref())?;
    let connector = files::connector(&arguments.connector)?;
    let validated = mqferry_worker::validate_elsewhere(&connector.config, &defaults)
        .with_context(|| format!("{} is invalid", arguments.connector.display()))?;
    validated.warnings.iter().for_each(warn);
    let (queue, topics) = (validated.queue(), validated.describe_topics());
    let route = match validated.direction() {
        Direction::Source => format!("source, from queue {queue} to {topics}"),
        Direction::Sink => format!("sink, from {topics} to queue {queue}"),
    };
    let say = |text: String| process::say(validated.secrets.hide(&text));
    say(format!("{} is a valid {route}, with tasks.max={}", connector.name, validated.tasks));
    say(format!("It uses {}, and Kafka at {}", validated.endpoint(), validated.brokers()));
    Ok(())
}

pub fn warn(warning: impl Display) {
    eprintln!("warning: {warning}");
}

pub fn validate(path: &Path, connector: &ConnectorFile, defaults: &WorkerDefaults) -> Result<Validated> {
    mqferry_worker::validate(&connector.config, defaults)
        .with_context(|| format!("{} is invalid", path.display()))
}
