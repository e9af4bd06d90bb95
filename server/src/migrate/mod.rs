//! `mqferry migrate`

mod local;
mod report;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mqferry_client::{Connectors, to_yaml};
use mqferry_migrate::{
    Entry, Failure, KafkaConnect, Migration, Options, Verdict, Way, WorkerSettings, helm_values, is_resource,
};
use serde_json::json;

use crate::exit::{Code, Exit};
use crate::files;
use crate::process::say;
use crate::remote::{ConnectLogin, Login};
use crate::table::printable;

#[derive(clap::Args)]
pub struct Arguments {
    /// Kafka Connect's REST API
    #[arg(long, value_name = "CONNECT_URL", required_unless_present = "from_resource")]
    from: Option<String>,
    /// mqferry's REST API, which then validates each connector
    #[arg(long, value_name = "URL")]
    to: Option<String>,
    /// Move the connectors that are ready. Without it, nothing is changed
    #[arg(long, requires = "to")]
    apply: bool,
    /// The other way: from mqferry to Kafka Connect
    #[arg(long, requires = "to")]
    back: bool,
    /// Kafka Connect's worker properties, or its KafkaConnect resource. Each connector gets what it inherits there
    #[arg(long, value_name = "FILE")]
    from_worker: Option<PathBuf>,
    /// In place of that: mqferry's workers have the converters, client settings and offsets topic of Kafka Connect's
    #[arg(long, conflicts_with = "from_worker")]
    same_settings: bool,
    /// The settings of mqferry's workers, with which this machine hands back exactly-once state
    #[arg(long, value_name = "WORKER.properties")]
    worker: Option<PathBuf>,
    /// Only this connector. Can be given more than once
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    only: Vec<String>,
    /// Change a key in each config that is written. Can be given more than once
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Remove one likewise
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Accept the risks that the report names for this connector. Can be given more than once
    #[arg(long, value_name = "NAME")]
    confirm: Vec<String>,
    /// Accept those of every connector
    #[arg(long)]
    confirm_all: bool,
    /// How long to wait for tasks to end, or to work
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u32,
    /// How long the tasks must keep working before a move counts as done. Four times as long if no message moves
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    settle: u32,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
    /// Instead, print Helm values for this KafkaConnect resource. - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to", "from_worker", "worker", "only", "set", "unset"])]
    from_resource: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Reaching Kafka Connect")]
    connect_login: ConnectLogin,
    #[command(flatten, next_help_heading = "Reaching mqferry")]
    login: Login,
}

pub fn run(arguments: Arguments) -> Result<()> {
    if let Some(path) = &arguments.from_resource {
        return print_helm_values(path, arguments.json);
    }
    let options = arguments.options()?;
    let local = local::Machine::new(arguments.worker.as_deref())?;
    let connect =
        arguments.connect_login.client(arguments.from.as_deref().unwrap_or_default()).context("--from")?;
    let ferry = arguments.to.as_deref().map(|url| arguments.login.client(url)).transpose().context("--to")?;
    let migration =
        Migration::new(Connectors(&connect), ferry.as_ref().map(|it| Connectors(it)), &local, options)
            .map_err(|why| anyhow!(why))?;
    let plan = migration.plan(&arguments.only).map_err(|why| anyhow!(why))?;
    if let Some(unknown) = arguments.confirm.iter().find(|name| plan.iter().all(|entry| entry.name != **name))
    {
        bail!("--confirm names {unknown:?}, which is not among the connectors");
    }
    if !arguments.json {
        report::print(migration.connect_version(), &plan);
    }

    let mut entries = Vec::from_iter(plan.iter().map(|entry| json!(entry)));
    let mut outcome = Ok(());
    let ready = plan.iter().zip(&mut entries).filter(|(entry, _)| entry.verdict == Verdict::Ready);
    for (Entry { name, .. }, entry) in ready.filter(|_| arguments.apply) {
        let shown = printable(name);
        let tell = |step: &str| {
            let line = format!("{shown}: {}", printable(step));
            if arguments.json { eprintln!("{line}") } else { say(line) }
        };
        let (result, failure) = match migration.carry(name, &tell) {
            Ok(()) => ("moved", None),
            Err(Failure::NotStarted(why)) => ("not-started", Some(format!("was not moved: {why}"))),
            Err(Failure::PutBack(why)) => ("put-back", Some(format!("is back where it was, because {why}"))),
            Err(Failure::Unfinished(why)) => (
                "unfinished",
                Some(format!(
                    "MAY RUN NOWHERE: {why}\nRun the command again, with or without --back, to go on"
                )),
            ),
        };
        entry["result"] = result.into();
        if let Some(failure) = failure {
            outcome = Err(anyhow!("{shown} {failure}"));
            entry["error"] = failure.into();
            // The same cause would most likely interrupt the others too.
            break;
        }
        tell(result);
    }
    if arguments.json {
        say(format!("{:#}", json!({"connect_version": migration.connect_version(), "connectors": entries})));
    } else if !arguments.apply {
        say(format!("\nNothing was changed. {}", arguments.next_step()));
    }
    outcome?;
    match plan.iter().filter(|entry| matches!(entry.verdict, Verdict::Blocked | Verdict::Unconfirmed)).count()
    {
        0 => Ok(()),
        count => bail!(Exit(Code::Finding, format!("{count} of the MQ connectors cannot be moved yet"))),
    }
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        ensure!(
            !self.apply || self.knows_settings(),
            "Kafka Connect's REST API does not show the converters and client settings that connectors inherit, and \
             other ones would change their messages. Name its workers' settings with --from-worker, or add \
             --same-settings if mqferry's workers have the same"
        );
        let mut changes = Vec::from_iter(self.unset.iter().map(|key| (key.trim().to_owned(), None)));
        for change in &self.set {
            // Not quoted, since it may be a password.
            let (key, value) = change.split_once('=').context("--set takes KEY=VALUE")?;
            changes.push((key.trim().to_owned(), Some(value.to_owned())));
        }
        if let Some((key, _)) =
            changes.iter().find(|(key, _)| ["", "name", "connector.class"].contains(&&**key))
        {
            bail!(
                "the key {key:?} cannot be changed: a connector's offsets and state go by its name and class"
            );
        }
        Ok(Options {
            way: if self.back { Way::Back } else { Way::ToMqferry },
            settings: self.from_worker.as_deref().map(connect_settings).transpose()?,
            has_same_settings: self.same_settings,
            changes: changes.into_iter().collect(),
            confirmed: self.confirm.clone(),
            confirms_all: self.confirm_all,
            timeout: Duration::from_secs(self.timeout.into()),
            settle: Duration::from_secs(self.settle.into()),
            poll: Duration::from_millis(200),
        })
    }

    fn knows_settings(&self) -> bool {
        self.back || self.same_settings || self.from_worker.is_some()
    }

    fn next_step(&self) -> String {
        let to = if self.to.is_some() { "" } else { "--to URL " };
        let settings = if self.knows_settings() { "" } else { "--from-worker FILE " };
        format!("To move those that are ready, add {to}{settings}--apply")
    }
}

fn connect_settings(path: &Path) -> Result<WorkerSettings> {
    let text = files::text(path)?;
    let settings = if is_resource(&text) {
        KafkaConnect::parse(&text).map(|resource| resource.worker_settings())
    } else {
        WorkerSettings::of_properties(files::worker_settings(path)?)
    };
    settings.map_err(|why| anyhow!("{}: {why}", path.display()))
}

fn print_helm_values(path: &Path, as_json: bool) -> Result<()> {
    let text = mqferry_client::decode_text(&files::bytes_or_input(path)?);
    let helm = KafkaConnect::parse(&text).and_then(|resource| helm_values(&resource));
    let helm = helm.map_err(|why| anyhow!("{}: {why}", path.display()))?;
    let text = if as_json { Ok(format!("{:#}\n", helm.values)) } else { to_yaml(&helm.values) };
    std::io::Write::write_all(&mut std::io::stdout(), text.map_err(|why| anyhow!(why))?.as_bytes())
        .context("cannot write the output")?;
    helm.left_out.iter().for_each(|line| eprintln!("left out: {}", printable(line)));
    helm.notes.iter().for_each(|line| eprintln!("note: {}", printable(line)));
    Ok(())
}
