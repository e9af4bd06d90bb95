//! `mqferry sandbox`

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, Result};
use mqferry_sandbox::{Options, Sandbox};
use tracing::{info, warn};

use crate::{files, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// The port to listen on. 0 picks a free one
    #[arg(long, default_value_t = 1414)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    listen: IpAddr,
    /// The queue manager's name
    #[arg(long, value_name = "NAME", default_value = "QM1")]
    queue_manager: String,
    /// A script of MQSC commands to run first. Can be given more than once
    #[arg(long, value_name = "FILE")]
    mqsc: Vec<PathBuf>,
}

pub async fn run(Arguments { port, listen, queue_manager, mqsc }: Arguments) -> Result<()> {
    let stop = process::stop_signal()?;
    let sandbox = Sandbox::start(Options {
        listen: SocketAddr::new(listen, port),
        queue_manager: queue_manager.clone(),
    })?;
    run_scripts(&sandbox, &mqsc)?;
    info!(
        "Sandbox queue manager {queue_manager} listening on {}. It keeps messages in memory only",
        sandbox.address()
    );
    stop.await;
    Ok(())
}

pub fn run_scripts(sandbox: &Sandbox, scripts: &[PathBuf]) -> Result<()> {
    for path in scripts {
        let report = sandbox.mqsc(&files::text(path)?).with_context(|| path.display().to_string())?;
        for skipped in &report.skipped {
            warn!("{}: skipped {skipped}", path.display());
        }
        report.displayed.iter().for_each(process::say);
        let plural = if report.applied == 1 { "" } else { "s" };
        info!("{}: applied {} command{plural}", path.display(), report.applied);
    }
    Ok(())
}
