//! The only place that chooses between IBM's client library and the sandbox's client.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use mqferry_mq::{ClientIni, LibraryError, Mqi, load_library};
use mqferry_sandbox::SandboxMqi;
use mqferry_worker::{MqiSource, WorkerDefaults};
use parking_lot::Mutex;

pub const VARIABLE: &str = "MQFERRY_MQ_CLIENT_LIBRARY";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Library {
    /// IBM's, in the usual places.
    Search,
    At(PathBuf),
    Sandbox,
}

impl Library {
    pub fn named(name: Option<&str>) -> Self {
        match name.map(str::trim) {
            None | Some("") => Self::Search,
            Some("sandbox") => Self::Sandbox,
            Some(path) => Self::At(path.into()),
        }
    }

    pub fn load(&self) -> Result<Mqi, LibraryError> {
        match self {
            Self::Search => load_library(None),
            Self::At(path) => load_library(Some(path)),
            Self::Sandbox => Ok(Arc::new(SandboxMqi::new())),
        }
    }

    /// Loads on first use, and again after a failure.
    pub fn on_demand(self) -> MqiSource {
        let loaded = Mutex::new(None::<Mqi>);
        Box::new(move || match &mut *loaded.lock() {
            Some(mqi) => Ok(mqi.clone()),
            empty => Ok(empty.insert(self.load().map_err(|error| error.to_string())?).clone()),
        })
    }
}

/// Leads IBM's library to the settings that it takes only from mqclient.ini, for as long as the result lives.
/// To be called before any task, Kafka client or listener starts.
#[allow(unsafe_code)]
pub fn configure(defaults: &WorkerDefaults) -> anyhow::Result<Option<ClientIni>> {
    let attributes = defaults.client_ini_attributes();
    if attributes.is_empty() {
        return Ok(None);
    }
    let ini = ClientIni::write(&attributes).context("cannot write a temporary mqclient.ini")?;
    // SAFETY: Rust's own readers of the environment take its lock, and no thread runs native code yet.
    unsafe { std::env::set_var(ClientIni::VARIABLE, ini.path()) };
    Ok(Some(ini))
}
