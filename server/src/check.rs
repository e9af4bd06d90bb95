//! `mqferry check`

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mqferry_client::ConnectorFile;
use mqferry_worker::{Config, Direction, Probe, Validated, Verdict, WorkerDefaults};

use crate::settings::{self, Settings};
use crate::{files, library, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON, properties or YAML
    #[arg(value_name = "CONNECTOR")]
    connector: PathBuf,
    /// The worker settings that the connector would inherit. Default: those of `mqferry dev`
    #[arg(long, value_name = "WORKER.properties")]
    worker: Option<PathBuf>,
    /// Also try each connection, and MQ's authorities. No message is got or put
    #[arg(long)]
    connect: bool,
}

pub fn worker_defaults(settings: Option<&Path>) -> Result<WorkerDefaults> {
    worker_settings(settings).map(|settings| settings.defaults)
}

pub fn worker_settings(settings: Option<&Path>) -> Result<Settings> {
    let config: Config = match settings {
        Some(path) => settings::load(Some(path))?,
        None => crate::dev::worker_config("localhost:9092"),
    };
    settings::unknown_key_warnings(&config).for_each(warn);
    let settings = Settings::read(&config).context("the worker's settings are invalid")?;
    settings.defaults.warnings().iter().for_each(warn);
    Ok(settings)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Settings { defaults, library, .. } = worker_settings(arguments.worker.as_deref())?;
    let connector = files::connector_of_any_name(&arguments.connector)?;
    // To connect, every file and reference must be on this machine.
    let validate =
        if arguments.connect { mqferry_worker::validate } else { mqferry_worker::validate_elsewhere };
    let validated = validate(&connector.config, &defaults)
        .with_context(|| format!("{} is invalid", arguments.connector.display()))?;
    validated.warnings.iter().for_each(warn);
    let (queue, topics) = (mqferry_mq::describe(validated.queue()), validated.describe_topics());
    let route = match validated.direction() {
        Direction::Source => format!("source, from {queue} to {topics}"),
        Direction::Sink => format!("sink, from {topics} to {queue}"),
    };
    let say = |text: String| process::say(validated.secrets.hide(&text));
    say(format!("{} is a valid {route}, with tasks.max={}", connector.name, validated.tasks));
    say(format!("It uses {}, and Kafka at {}", validated.endpoint(), validated.brokers()));
    if let Some(queue) = validated.state_queue() {
        say(format!("It delivers exactly once, with state queue {queue}"));
    }
    if arguments.connect {
        let _client_ini = library::configure(&defaults)?;
        try_connections(&validated, &library)?;
    }
    Ok(())
}

fn try_connections(connector: &Validated, library: &library::Library) -> Result<()> {
    let say = |text: String| process::say(connector.secrets.hide(&text));
    let (mut failures, mut commands) = (0, Vec::new());
    let mqi = library.load().map_err(|error| error.to_string());
    mqferry_worker::probe(connector, mqi, &mut |Probe { verdict, text, mqsc }| {
        let label = match verdict {
            Verdict::Passed => "ok",
            Verdict::Warning => "warning",
            Verdict::Failed => "FAILED",
        };
        say(format!("{label:8}{text}"));
        failures += usize::from(verdict == Verdict::Failed);
        for command in mqsc {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
    });
    if !commands.is_empty() {
        say("\nTo grant what is missing, have MQ's administrator run this in runmqsc, and then check again:\n".into());
        commands.iter().for_each(|command| say(format!("    {command}")));
    }
    ensure!(failures == 0, "{failures} of the checks failed");
    Ok(())
}

pub fn warn(warning: impl Display) {
    eprintln!("warning: {warning}");
}

pub fn validate(path: &Path, connector: &ConnectorFile, defaults: &WorkerDefaults) -> Result<Validated> {
    mqferry_worker::validate(&connector.config, defaults)
        .with_context(|| format!("{} is invalid", path.display()))
}
