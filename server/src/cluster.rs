//! `mqferry cluster`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use mqferry_client::{Client, ClusterStatus, Restored};
use mqferry_cluster::Backup;

use crate::process::say;
use crate::remote::Remote;
use crate::{files, table};

const TASKS_NAMED: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the members, their roles and their tasks. Exits with 1 if there is no quorum
    Status,
    /// Save every connector, with its passwords. Works on a worker that has lost its quorum, too
    Backup {
        /// Default: standard output
        file: Option<PathBuf>,
    },
    /// Fill an empty cluster from a backup. A worker without a quorum first founds a new cluster, which the others join
    Restore {
        #[arg(required_unless_present = "empty")]
        file: Option<PathBuf>,
        /// Start again with no connectors
        #[arg(long, conflicts_with = "file")]
        empty: bool,
        /// Replace the group's cluster even if it is still working somewhere out of reach
        #[arg(long)]
        force: bool,
    },
}

pub fn run(Arguments { command, remote }: Arguments) -> Result<()> {
    let client = remote.client()?;
    match command {
        Command::Status => status(&client.get("/cluster")?),
        Command::Backup { file } => backup(&client, file.as_deref()),
        Command::Restore { file, force, .. } => {
            let backup = match file {
                Some(path) => Backup::parse(files::text(&path)?.as_bytes())
                    .map_err(|why| anyhow!("{}: {why}", path.display()))?,
                None => Backup::empty(),
            };
            let reply =
                client.send("POST", &format!("/cluster/restore?force={force}"), Some(&backup.to_json()))?;
            let Restored { cluster_id, connectors } = serde_json::from_slice(&reply)?;
            say(format!("Restored {connectors} connectors into cluster {cluster_id}"));
            Ok(())
        }
    }
}

fn status(status: &ClusterStatus) -> Result<()> {
    let known = |text: &Option<String>| text.clone().unwrap_or_else(|| "none".into());
    say(format!("Cluster {}, leader {}\n", known(&status.cluster_id), known(&status.leader)));
    let mut rows = Vec::new();
    for member in status.members.iter().cloned() {
        let named = member.tasks.iter().take(TASKS_NAMED).map(|id| format!(" {}-{}", id.connector, id.task));
        let more = if member.tasks.len() > TASKS_NAMED { " ..." } else { "" };
        let tasks = format!("{:<5}{}{more}", member.tasks.len(), named.collect::<String>());
        rows.push([member.worker_id, member.role, member.state, member.address, member.id, tasks]);
    }
    table::print(["WORKER", "ROLE", "STATE", "PEER ADDRESS", "MEMBER", "TASKS"], rows);
    match &status.waiting {
        _ if !status.quorum => bail!(
            "this worker has no quorum, so the above may be out of date{}",
            status.waiting.iter().map(|why| format!(": {why}")).collect::<String>()
        ),
        Some(why) => say(format!("\nWaiting: {why}")),
        None => {}
    }
    Ok(())
}

fn backup(client: &Client, path: Option<&Path>) -> Result<()> {
    let json = client.send("GET", "/cluster/backup", None)?;
    let connectors = Backup::parse(&json).map_err(|why| anyhow!(why))?.connectors.len();
    if !client.get::<ClusterStatus>("/cluster")?.quorum {
        eprintln!("warning: this worker has no quorum, so it may lack the latest changes");
    }
    let Some(path) = path else { return Ok(std::io::stdout().write_all(&json)?) };
    // Private from the start, and an earlier backup is replaced only by a whole one.
    let write = || -> Result<()> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(std::fs::write(path, &json)?);
        }
        let mut file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        file.write_all(&json).and_then(|()| file.as_file().sync_all())?;
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("Saved {connectors} connectors in {}", path.display());
    Ok(())
}
