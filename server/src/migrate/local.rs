//! The part of a migration that runs on this machine, as `mqferry check` and `mqferry state` do.

use std::path::Path;

use anyhow::Result;
use mqferry_migrate::Local;
use mqferry_mq::ClientIni;
use mqferry_worker::{Config, Drain, Heir, Invalid, Problem, Worker, WorkerDefaults};
use prometheus::Registry;

use crate::settings::Settings;
use crate::{check, library};

pub struct Machine {
    defaults: WorkerDefaults,
    /// Only with the real workers' settings.
    worker: Option<(Worker, Option<ClientIni>)>,
}

impl Machine {
    pub fn new(settings: Option<&Path>) -> Result<Self> {
        let Settings { defaults, library, .. } = check::worker_settings(settings)?;
        let mut worker = None;
        if settings.is_some() {
            let client_ini = library::configure(&defaults)?;
            worker =
                Some((Worker::new(defaults.clone(), library.on_demand(), &Registry::new())?, client_ini));
        }
        Ok(Self { defaults, worker })
    }

    fn worker(&self) -> Result<&Worker, String> {
        let cure =
            "name the settings of mqferry's workers with --worker, on a machine that reaches MQ and Kafka";
        self.worker.as_ref().map(|(worker, _)| worker).ok_or_else(|| cure.into())
    }
}

impl Local for Machine {
    fn review(&self, config: &Config) -> Result<Vec<String>, Vec<String>> {
        match mqferry_worker::validate_elsewhere(config, &self.defaults) {
            Ok(validated) => Ok(validated.warnings),
            Err(Invalid::Keys(problems)) => Err(Problem::messages(&problems)),
            Err(other) => Err(vec![other.to_string()]),
        }
    }

    fn reach_state(&self, config: &Config) -> Result<(), String> {
        // Showing the state can do without Kafka, and handing it over cannot.
        let lines = self.worker()?.show_state(config)?;
        lines.into_iter().find(|line| line.starts_with("What Kafka has is unknown")).map_or(Ok(()), Err)
    }

    fn hand_to_ibm(&self, config: &Config) -> Result<(), String> {
        self.worker()?.drain(config, Drain { heir: Some(Heir::Ibm), ..Drain::default() }).map(drop)
    }
}
