//! A worker of the fault test: this binary, alone, with a folder and a port of its own.
#![allow(unsafe_code)]

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use mqferry_client::{Client, ClientSettings, ConnectorFile, Credentials};
use mqferry_worker::Config;
use serde_json::Value;
use tempfile::TempDir;

use super::site::is_inherited;
use crate::settings;

const LOG_LINES: usize = 5;

pub struct Understudy {
    child: Child,
    rest: Client,
    /// Only its owner can read it, for it holds the logins.
    folder: TempDir,
}

impl Understudy {
    pub fn start(inherited: &Config, connectors: [Config; 2]) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("mqferry-qualify-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .context("cannot make a temporary folder")?;
        let path = |name: &str| folder.path().join(name);
        let url = format!("http://{}", TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?);
        let token = String::from_iter(std::iter::repeat_with(fastrand::alphanumeric).take(32));
        std::fs::write(path("tokens"), format!("qualify={token}\n"))?;
        let mut settings = inherited.clone();
        settings.insert("listeners".into(), url.clone());
        settings.insert("data.dir".into(), path("data").display().to_string());
        settings.insert("rest.auth.tokens.file".into(), path("tokens").display().to_string());

        let mut command = Command::new(std::env::current_exe()?);
        command.arg("worker");
        let [source, sink] = connectors;
        for (name, config) in [("worker.properties", settings), ("source.json", source), ("sink.json", sink)]
        {
            let connector = config.get("name").cloned().unwrap_or_default();
            let file = ConnectorFile { name: connector, config, initial_state: None, warnings: Vec::new() };
            let text = if name.ends_with(".json") { file.to_json() } else { file.to_properties() };
            std::fs::write(path(name), text.map_err(|why| anyhow!(why))?)?;
            command.arg(path(name));
        }
        for (variable, _) in std::env::vars_os() {
            if settings::key_of_variable(&variable.to_string_lossy()).is_some_and(|key| !is_inherited(&key)) {
                command.env_remove(variable);
            }
        }
        #[cfg(target_os = "linux")]
        // SAFETY: the hook makes one system call, which takes only numbers. It ends the worker with this process.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                Ok(())
            })
        };
        let log = File::create(path("log"))?;
        let client = ClientSettings {
            credentials: Some(Credentials::Bearer(token)),
            timeout: Duration::from_secs(2),
            ..ClientSettings::new(url)
        };
        let rest = Client::new(client)?;
        let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        Ok(Self { child: child.context("cannot start a worker")?, rest, folder })
    }

    pub fn freeze(&self) {
        self.signal(libc::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal(libc::SIGCONT);
    }

    /// Stops it cleanly.
    pub fn stop(mut self) {
        self.signal(libc::SIGTERM);
        self.child.wait().ok();
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the call takes only numbers. A child that was reaped has ended the test, so the id is still its own.
        unsafe { libc::kill(self.child.id() as libc::pid_t, signal) };
    }

    /// Fails if the worker has ended, or a task has failed. Otherwise it gives what the tasks wait for.
    pub fn hindrances(&mut self) -> Result<Vec<String>> {
        if let Some(status) = self.child.try_wait()? {
            let log = std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            let lines = Vec::from_iter(log.lines());
            bail!(
                "the worker ended ({status}): {}",
                lines[lines.len().saturating_sub(LOG_LINES)..].join(" ")
            );
        }
        let all: Value = self.rest.get("/connectors?expand=status").unwrap_or_default();
        let mut traces = Vec::new();
        for (name, connector) in all.as_object().into_iter().flatten() {
            for task in connector["status"]["tasks"].as_array().into_iter().flatten() {
                let trace = task["trace"].as_str().map(|trace| format!("{name}: {trace}"));
                if task["state"] == "FAILED" {
                    bail!("a task failed. {}", trace.unwrap_or_default());
                }
                traces.extend(trace.filter(|trace| !traces.contains(trace)));
            }
        }
        Ok(traces)
    }
}

impl Drop for Understudy {
    /// As `kill -9`.
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
