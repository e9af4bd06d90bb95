//! Wires one running worker together: REST, Raft, and the tasks.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use futures_util::future::OptionFuture;
use mqferry_api::ApiSettings;
use mqferry_cluster::{Cluster, ClusterSettings};
use mqferry_control::{ActiveTopics, Control, Loggers, Runner};
use mqferry_kubernetes::Controller;
use mqferry_worker::Worker;
use prometheus::{Registry, TextEncoder};
use tracing::{info, warn};

use crate::listeners::Listeners;
use crate::logging;
use crate::peers::Peering;
use crate::settings::Settings;

const CLUSTER_ID_RETRY: Duration = Duration::from_secs(10);

pub struct Node {
    pub control: Control,
    /// The first listener's.
    pub address: SocketAddr,
    cluster: Cluster,
    shutdown_grace: Duration,
    listeners: Listeners,
    api: ApiSettings,
    controller: Option<Controller>,
}

impl Node {
    /// Starts the stored connectors. Requests wait in the listeners' backlog until [`Self::serve`].
    pub async fn start(settings: Settings, runner: impl FnOnce(Worker) -> Arc<dyn Runner>) -> Result<Self> {
        let controller =
            OptionFuture::from(settings.kubernetes.clone().map(Controller::new)).await.transpose();
        let controller = controller
            .map_err(|why| anyhow!("kubernetes.cluster is set, but there is no way to Kubernetes: {why}"))?;
        let listeners = Listeners::bind(&settings.rest).await?;
        let address = listeners.address;
        let worker_id = worker_id(&settings, address);
        let peers = OptionFuture::from(settings.peering.map(Peering::listen)).await.transpose()?;
        let cluster =
            Cluster::start(ClusterSettings { data_dir: settings.data_dir, worker_id, peers }).await?;

        let registry = Registry::new();
        #[cfg(target_os = "linux")]
        registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        let kafka_cluster_id = find_cluster_id(settings.defaults.clone())?;
        let worker = Worker::new(settings.defaults, settings.library.on_demand(), &registry)?;
        let runner = runner(worker);
        let topics = ActiveTopics::start(cluster.clone(), &*runner, settings.topic_tracking);
        let loggers = Loggers::start(cluster.clone(), logging::starting_levels()?, Box::new(logging::apply));
        let control = Control::start(cluster.clone(), runner, settings.auto_restart);
        control.share_activity(registry.clone());
        let scraped = control.clone();
        let api = ApiSettings {
            commit: option_env!("MQFERRY_COMMIT").unwrap_or(concat!("v", env!("CARGO_PKG_VERSION"))).into(),
            kafka_cluster_id: Arc::new(move || kafka_cluster_id.get().cloned()),
            metrics: Arc::new(move || render_metrics(&registry, &scraped)),
            topics,
            loggers,
        };
        Ok(Self {
            control,
            address,
            cluster,
            shutdown_grace: settings.shutdown_grace,
            listeners,
            api,
            controller,
        })
    }

    /// Serves until `stop` resolves, or Raft fails.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> Result<()> {
        let router = mqferry_api::router(self.control.clone(), self.api.clone());
        let serving = self.listeners.serve(router)?;
        let controlling = self
            .controller
            .map(|controller| tokio::spawn(controller.run(self.control.clone(), self.api.topics)));
        let failure = tokio::select! {
            () = stop => None,
            error = self.cluster.failed() => Some(error),
        };
        if let Some(task) = controlling {
            task.abort();
        }
        self.control.shutdown(self.shutdown_grace).await;
        // A worker is still sent requests while it stops, so it answers them for as long as it can.
        self.cluster.leave().await;
        serving.stop().await;
        self.cluster.shutdown().await;
        if let Some(error) = failure {
            bail!(error);
        }
        info!("Stopped");
        Ok(())
    }
}

fn worker_id(settings: &Settings, address: SocketAddr) -> String {
    let port = settings.advertised_port.unwrap_or(address.port());
    match &settings.advertised_host {
        Some(host) => format!("{host}:{port}"),
        None if address.ip().is_unspecified() => {
            format!("{}:{port}", gethostname::gethostname().to_string_lossy())
        }
        None => SocketAddr::new(address.ip(), port).to_string(),
    }
}

/// In the background, because a worker starts whether or not Kafka is up.
fn find_cluster_id(defaults: mqferry_worker::WorkerDefaults) -> std::io::Result<Arc<OnceLock<String>>> {
    let found = Arc::new(OnceLock::new());
    let slot = found.clone();
    std::thread::Builder::new().name("kafka-id".into()).spawn(move || {
        loop {
            if let Some(id) = mqferry_worker::kafka::fetch_cluster_id(&defaults) {
                return slot.set(id);
            }
            std::thread::sleep(CLUSTER_ID_RETRY);
        }
    })?;
    Ok(found)
}

fn render_metrics(registry: &Registry, control: &Control) -> String {
    let text = control
        .metrics()
        .and_then(|states| TextEncoder::new().encode_to_string(&[registry.gather(), states].concat()));
    text.unwrap_or_else(|error| {
        warn!("The metrics could not be rendered: {error}");
        String::new()
    })
}
