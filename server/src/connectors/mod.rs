//! `mqferry connectors`

mod apply;
mod show;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use clap::builder::NonEmptyStringValueParser;
use mqferry_client::{ConnectorStatus, Connectors, InitialState, State};
use serde_json::{Value, json};

use crate::exit::{Code, Exit};
use crate::process::say;
use crate::remote::Remote;
use crate::table::printable;

const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show each connector on a line
    List,
    /// Show the tasks, and why any has failed or waits. Exits with 3 if one has failed
    Status {
        /// Default: every connector
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: Option<String>,
        /// Exit with 3 also if a task waits, or has not started
        #[arg(long)]
        strict: bool,
    },
    /// Create connectors from files, or replace their configs. If one is invalid, none is changed
    Apply {
        /// JSON, properties or YAML, or - for standard input
        #[arg(value_name = "CONNECTOR", required_unless_present = "file")]
        files: Vec<PathBuf>,
        /// The same, as kubectl spells it
        #[arg(long, short, value_name = "CONNECTOR")]
        file: Vec<PathBuf>,
        /// Only say what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// End the tasks until the connector is resumed
    Pause(Transition),
    /// Start a paused or stopped connector's tasks
    Resume(Transition),
    /// End the tasks and remove them, as changing offsets needs
    Stop(Transition),
    /// Restart the tasks
    Restart {
        #[command(flatten)]
        names: Names,
        /// Leave alone those that have not failed
        #[arg(long)]
        only_failed: bool,
        /// Only this one
        #[arg(long, value_name = "NUMBER", conflicts_with = "only_failed")]
        task: Option<u32>,
    },
    /// Delete connectors. Their queues, topics and sinks' offsets stay
    Delete {
        #[command(flatten)]
        names: Names,
        /// Even if an exactly-once source cannot send what it has staged. `mqferry state drain` sends it later
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
struct Names {
    #[arg(value_name = "NAME", required = true, value_parser = NonEmptyStringValueParser::new())]
    all: Vec<String>,
}

#[derive(clap::Args)]
struct Transition {
    #[command(flatten)]
    names: Names,
    /// How long to wait for the tasks to follow, or else exit with 3. 0 does not wait
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
}

pub fn run(Arguments { command, json, remote }: Arguments) -> Result<()> {
    let client = remote.client()?;
    let (api, mut results) = (Connectors(&client), Results { json, all: Vec::new() });
    let outcome = match command {
        Command::List => return show::list(api, json),
        Command::Status { name, strict } => return show::status(api, name.as_deref(), strict, json),
        Command::Apply { files, file, dry_run } => {
            apply::run(api, &[files, file].concat(), dry_run, &mut results)
        }
        Command::Pause(transition) => transition.run(api, InitialState::Paused, &mut results),
        Command::Resume(transition) => transition.run(api, InitialState::Running, &mut results),
        Command::Stop(transition) => transition.run(api, InitialState::Stopped, &mut results),
        Command::Restart { names, only_failed, task } => names.each(api, &mut results, |name| {
            let route = match task {
                Some(task) => format!("/tasks/{task}/restart"),
                None => format!("/restart?includeTasks=true&onlyFailed={only_failed}"),
            };
            let reply = api.call("POST", name, &route, None)?;
            let tasks = reply["tasks"].as_array();
            let is_untouched = tasks.is_some_and(|all| all.iter().all(|task| task["state"] != "RESTARTING"));
            Ok(if is_untouched { "unchanged" } else { "restarted" })
        }),
        Command::Delete { names, force } => names.each(api, &mut results, |name| {
            api.call("DELETE", name, if force { "?force=true" } else { "" }, None)?;
            Ok("deleted")
        }),
    };
    if json {
        say(format!("{:#}", Value::from(results.all)));
    }
    outcome
}

/// What has been done, which is printed even if a later connector fails.
struct Results {
    json: bool,
    all: Vec<Value>,
}

impl Results {
    fn add(&mut self, name: &str, result: &str) {
        if !self.json {
            say(format!("{} {result}", printable(name)));
        }
        self.all.push(json!({"name": name, "result": result}));
    }
}

impl Names {
    /// A mistyped name changes none of them.
    fn each(
        &self,
        api: Connectors,
        results: &mut Results,
        change: impl Fn(&str) -> Result<&'static str>,
    ) -> Result<()> {
        let known: Vec<String> = api.get("/connectors")?;
        if let Some(unknown) = self.all.iter().find(|name| !known.contains(name)) {
            return Err(no_such_connector(unknown, &known));
        }
        for (at, name) in self.all.iter().enumerate() {
            if !self.all[..at].contains(name) {
                results.add(name, change(name).map_err(|error| error.context(name.clone()))?);
            }
        }
        Ok(())
    }
}

fn no_such_connector(name: &str, known: &[String]) -> anyhow::Error {
    let near = mqferry_worker::nearest(name, known.iter().map(String::as_str));
    let advice = near.map(|near| format!(". Did you mean {near:?}?")).unwrap_or_default();
    anyhow!(Exit(Code::NoSuchConnector, format!("there is no connector {name:?}{advice}")))
}

impl Transition {
    fn run(&self, api: Connectors, target: InitialState, results: &mut Results) -> Result<()> {
        let (state, result) = match target {
            InitialState::Running => (State::Running, "resumed"),
            InitialState::Paused => (State::Paused, "paused"),
            InitialState::Stopped => (State::Stopped, "stopped"),
        };
        let has_followed = |status: ConnectorStatus| {
            let tasks_have = match target {
                InitialState::Stopped => status.tasks.is_empty(),
                _ => status.tasks.iter().all(|task| task.state == state || task.state == State::Failed),
            };
            status.connector.state == state && tasks_have
        };
        self.names.each(api, results, |name| {
            api.set_state(name, target)?;
            let started = Instant::now();
            while self.timeout > 0 && !api.status(name)?.is_some_and(has_followed) {
                if started.elapsed() >= Duration::from_secs(self.timeout.into()) {
                    let why = format!(
                        "it is to be {result}, but its tasks have not followed in {} s",
                        self.timeout
                    );
                    bail!(Exit(Code::Finding, why));
                }
                std::thread::sleep(POLL);
            }
            Ok(result)
        })
    }
}
