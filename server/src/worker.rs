//! `mqferry worker`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use mqferry_client::ConnectorFile;
use mqferry_control::{Control, ControlError};
use tracing::{info, warn};

use crate::node::Node;
use crate::settings::{self, Settings};
use crate::{check, files, library, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// Kafka Connect's worker settings. CONNECT_* variables override them, or can stand in for the file
    #[arg(value_name = "WORKER.properties")]
    settings: Option<PathBuf>,
    /// Connectors to create or update at start: JSON, properties or YAML
    #[arg(value_name = "CONNECTOR")]
    connectors: Vec<PathBuf>,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let stop = process::stop_signal()?;
    let config = settings::load(arguments.settings.as_deref())?;
    settings::log_unused(&config);
    let settings = Settings::read(&config)?;
    for warning in settings.defaults.warnings() {
        warn!("{warning}");
    }
    let _client_ini = library::configure(&settings.defaults)?;
    // All are checked before anything is stored or started.
    let mut connectors = Vec::new();
    for path in &arguments.connectors {
        let connector = files::connector(path)?;
        check::validate(path, &connector, &settings.defaults)?;
        connectors.push(connector);
    }
    let data_dir = std::path::absolute(&settings.data_dir)?;
    info!("mqferry {} keeps its connectors in {}", env!("CARGO_PKG_VERSION"), data_dir.display());
    let node = Node::start(settings, |worker| Arc::new(worker)).await?;
    let control = node.control.clone();
    let mut refusal = Ok(());
    // Meanwhile REST is served, because joining can take a while, or a restore.
    let applied = async {
        control.cluster().joined().await;
        for connector in &connectors {
            refusal =
                apply(&control, connector).await.with_context(|| format!("connector {}", connector.name));
            if refusal.is_err() {
                return;
            }
        }
        std::future::pending().await
    };
    node.serve(async {
        tokio::select! { () = stop => {}, () = applied => {} }
    })
    .await
    .and(refusal)
}

/// The file's initial state applies only to a new connector, so a restart does not undo a pause.
async fn apply(control: &Control, file: &ConnectorFile) -> Result<(), ControlError> {
    match control.create(&file.name, file.config.clone(), mqferry_api::target(file.initial_state)).await {
        Err(ControlError::AlreadyExists(_)) => {
            control.put_config(&file.name, file.config.clone()).await.map(drop)
        }
        created => created.map(drop),
    }
}
