//! `mqferry state`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use mqferry_worker::{Drain, Heir, InDoubt, Worker};
use prometheus::Registry;

use crate::settings::Settings;
use crate::{check, files, library, process};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a connector's state queue holds. It changes nothing
    Show(Connector),
    /// Send what a source has staged, or hand over either kind's state. It needs no worker
    Drain {
        #[command(flatten)]
        connector: Connector,
        /// Then remove the state, of a source or a sink that is stopped
        #[arg(long)]
        to: Option<To>,
        /// What to do with staged batches that Kafka may or may not have
        #[arg(long)]
        in_doubt: Option<Verdict>,
        /// Send the staged records to this topic, if Kafka will never take them in their own
        #[arg(long, value_name = "TOPIC", value_parser = mqferry_worker::topic_name)]
        redirect: Option<String>,
        /// Forget the state if another queue manager answers in place of its own. Whatever is staged there is lost
        #[arg(long, requires = "to")]
        abandon: bool,
    },
}

#[derive(clap::Args)]
pub struct Connector {
    /// JSON, properties or YAML, with the connector's name
    #[arg(value_name = "CONNECTOR")]
    file: PathBuf,
    /// The settings of the workers that run it. CONNECT_* variables apply too
    #[arg(long, value_name = "WORKER.properties")]
    worker: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum To {
    /// Leave the state queue empty. A sink's position goes to its consumer group
    Empty,
    /// Leave the state that IBM's connector expects
    Ibm,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Verdict {
    /// Send them, which may repeat them
    Resend,
    /// Drop them, which may lose them
    Discard,
}

pub fn run(command: Command) -> Result<()> {
    let (Command::Show(connector) | Command::Drain { connector, .. }) = &command;
    let Settings { defaults, library, .. } = check::worker_settings(Some(&connector.worker))?;
    let file = files::connector(&connector.file)?;
    check::validate(&connector.file, &file, &defaults)?;
    let _client_ini = library::configure(&defaults)?;
    let worker = Worker::new(defaults, library.on_demand(), &Registry::new())?;
    let lines = match command {
        Command::Show(_) => worker.show_state(&file.config),
        Command::Drain { to, in_doubt, redirect, abandon, .. } => {
            let heir = to.map(|to| match to {
                To::Empty => Heir::Nobody,
                To::Ibm => Heir::Ibm,
            });
            let in_doubt = in_doubt.map(|verdict| match verdict {
                Verdict::Resend => InDoubt::Resend,
                Verdict::Discard => InDoubt::Discard,
            });
            worker
                .drain(
                    &file.config,
                    Drain { heir, in_doubt, redirect: redirect.as_deref(), abandons: abandon },
                )
                .map(|line| vec![line])
        }
    };
    lines.map_err(|cause| anyhow!("{}: {cause}", file.name))?.into_iter().for_each(process::say);
    Ok(())
}
