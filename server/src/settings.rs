//! A worker's settings: Kafka Connect's, from a file or `CONNECT_*` variables, and a few of our own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use mqferry_control::{AutoRestart, TopicTracking};
use mqferry_worker::{Config, Resolved, WorkerDefaults, nearest};

use crate::files;
use crate::library::{self, Library};
use crate::listeners::RestSettings;
use crate::peers::{self, Peering};

const KUBERNETES_CLUSTER: &str = "kubernetes.cluster";
const KUBERNETES_NAMESPACE: &str = "kubernetes.namespace";

const KEYS: &[&str] = &[
    "data.dir",
    KUBERNETES_CLUSTER,
    KUBERNETES_NAMESPACE,
    "listeners",
    "mq.client.library",
    "rest.advertised.host.name",
    "rest.advertised.port",
    "rest.host.name",
    "rest.port",
    AutoRestart::KEY,
    "task.auto.restart.backoff.ms",
    "task.shutdown.graceful.timeout.ms",
    "topic.tracking.allow.reset",
    "topic.tracking.enable",
];

/// Prefixes of Kafka Connect's settings for things that mqferry does without.
const WITHOUT_EFFECT: &[&str] = &[
    "admin.",
    "client.id",
    "config.storage.",
    "connect.protocol",
    "heartbeat.interval.ms",
    "inter.worker.",
    "internal.",
    "listeners.https.",
    "log4j.",
    "metric",
    "offset.",
    "plugin.",
    "rebalance.timeout.ms",
    "rest.advertised.listener",
    "sasl.",
    "scheduled.rebalance.max.delay.ms",
    "session.timeout.ms",
    "ssl.",
    "status.storage.",
    "topic.",
    "worker.",
];

pub struct Settings {
    pub rest: RestSettings,
    pub advertised_host: Option<String>,
    pub advertised_port: Option<u16>,
    pub data_dir: PathBuf,
    pub library: Library,
    pub shutdown_grace: Duration,
    pub topic_tracking: TopicTracking,
    pub defaults: WorkerDefaults,
    pub peering: Option<Peering>,
    pub auto_restart: AutoRestart,
    pub kubernetes: Option<mqferry_kubernetes::Settings>,
}

/// Reads settings, with errors in Kafka Connect's wording.
pub struct Reader<'a>(pub &'a Config);

impl<'a> Reader<'a> {
    /// An empty value counts as not set.
    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn milliseconds(&self, key: &str, least: u64) -> Result<Option<Duration>> {
        self.read(key, |text| {
            let millis = text.parse().ok().filter(|millis| (least..=u32::MAX.into()).contains(millis));
            millis.map(Duration::from_millis).ok_or(format!("expected milliseconds, at least {least}"))
        })
    }

    pub fn read<T, E: std::fmt::Display>(
        &self,
        key: &str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        self.text(key).map(parse).transpose().map_err(|why| self.invalid(key, why))
    }

    pub fn invalid(&self, key: &str, why: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("Invalid value {} for configuration {key}: {why}", self.text(key).unwrap_or_default())
    }
}

/// The file's settings, overridden by the environment's.
pub fn load(path: Option<&Path>) -> Result<Config> {
    let mut config = path.map(files::worker_settings).transpose()?.unwrap_or_default();
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy().trim().to_owned();
        config.extend(key_of_variable(&name.to_string_lossy()).map(|key| (key, value)));
    }
    if let Some(path) = std::env::var(library::VARIABLE).ok().filter(|path| !path.is_empty()) {
        config.insert("mq.client.library".into(), path);
    }
    Ok(config)
}

/// As in Confluent's images: one underscore is a dot, two are an underscore, three a hyphen.
pub fn key_of_variable(name: &str) -> Option<String> {
    Some(
        name.strip_prefix("CONNECT_")?
            .to_lowercase()
            .replace('_', ".")
            .replace("...", "-")
            .replace("..", "_"),
    )
}

impl Settings {
    /// Resolves the references in `config` first.
    pub fn read(config: &Config) -> Result<Self> {
        let resolved = Resolved::of_worker(config).map_err(|problems| anyhow!(problems.join("\n")))?;
        match Self::read_literal(&resolved.config) {
            Ok(settings) => Ok(Self { defaults: settings.defaults.hiding(resolved.secrets), ..settings }),
            Err(error) => {
                // Not by lines, because a value may have several.
                let harmless =
                    || Vec::from_iter(Self::read_literal(config).err().map(|error| format!("{error:#}")));
                bail!(resolved.censor(vec![format!("{error:#}")], harmless).join("\n"))
            }
        }
    }

    fn read_literal(config: &Config) -> Result<Self> {
        let reader = Reader(config);
        let defaults = WorkerDefaults::read(config).map_err(|problems| anyhow!(problems.join("\n")))?;
        let unless_off = |key| {
            let flag =
                reader.read(key, |text| text.to_lowercase().parse().map_err(|_| "expected true or false"));
            flag.map(|flag| flag.unwrap_or(true))
        };
        let grace = reader.milliseconds("task.shutdown.graceful.timeout.ms", 0)?;
        let first_pause = reader.milliseconds("task.auto.restart.backoff.ms", 1)?;
        let namespace = reader.read(KUBERNETES_NAMESPACE, kubernetes_name)?;
        let cluster = reader.read(KUBERNETES_CLUSTER, kubernetes_name)?;
        Ok(Self {
            kubernetes: cluster.map(|cluster| mqferry_kubernetes::Settings { cluster, namespace }),
            topic_tracking: TopicTracking {
                enable: unless_off("topic.tracking.enable")?,
                allow_reset: unless_off("topic.tracking.allow.reset")?,
            },
            auto_restart: AutoRestart {
                enabled: unless_off(AutoRestart::KEY)?,
                first_pause: first_pause.unwrap_or(AutoRestart::DEFAULT.first_pause),
            },
            peering: Peering::read(config, &defaults)?,
            rest: RestSettings::read(config)?,
            advertised_host: reader.text("rest.advertised.host.name").map(Into::into),
            advertised_port: reader
                .read("rest.advertised.port", |text| text.parse().map_err(|_| "expected a port"))?,
            data_dir: reader.text("data.dir").unwrap_or("mqferry-data").into(),
            library: Library::named(reader.text("mq.client.library")),
            shutdown_grace: grace.unwrap_or(Duration::from_secs(5)),
            defaults,
        })
    }
}

/// It goes into selectors and paths as it is.
fn kubernetes_name(text: &str) -> Result<String, &'static str> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if text.len() <= 63 && text.chars().all(is_legal) && text.starts_with(char::is_alphanumeric) {
        Ok(text.into())
    } else {
        Err("expected up to 63 letters, digits, dots, underscores and hyphens")
    }
}

pub fn log_unused(config: &Config) {
    let ignored: Vec<&str> = unused(config).filter(|key| is_known(key)).collect();
    if !ignored.is_empty() {
        tracing::info!("These settings have no effect in mqferry: {}", ignored.join(", "));
    }
    for warning in unknown_key_warnings(config) {
        tracing::warn!("{warning}");
    }
}

pub fn unknown_key_warnings(config: &Config) -> impl Iterator<Item = String> {
    unused(config).filter(|key| !is_known(key)).map(|key| {
        let advice = nearest(
            key,
            KEYS.iter()
                .chain(peers::KEYS)
                .copied()
                .chain(WorkerDefaults::key_names())
                .chain(RestSettings::key_names()),
        );
        let advice = advice.map(|known| format!(" Did you mean {known}?")).unwrap_or_default();
        format!("The setting {key:?} is unknown, and is ignored.{advice}")
    })
}

fn unused(config: &Config) -> impl Iterator<Item = &str> {
    config.keys().map(String::as_str).filter(|key| {
        !KEYS.contains(key)
            && !WorkerDefaults::covers(key)
            && !RestSettings::covers(config, key)
            && !peers::covers(key)
    })
}

fn is_known(key: &str) -> bool {
    WITHOUT_EFFECT.iter().any(|prefix| key.starts_with(prefix))
}
