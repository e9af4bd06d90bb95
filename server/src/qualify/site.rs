//! The user's queue manager and Kafka, and the scratch objects there.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use mqferry_client::ConnectorFile;
use mqferry_contract::Scratch;
use mqferry_mq::{ClientIni, Connection, Manager, Mqi};
use mqferry_worker::{Config, Stage, Validated, WorkerDefaults};

use super::{Arguments, Part};
use crate::library::{self, Library};
use crate::settings::{self, Settings};

/// Settings by which a worker of the test would join the user's cluster, or use its ports, files or groups.
const NOT_INHERITED: &[&str] = &[
    "access.control.",
    "admin.listeners",
    "cluster.",
    "consumer.group.",
    "data.dir",
    "exactly.once.source.support",
    "kubernetes.",
    "listeners",
    "producer.transactional.id",
    "rest.",
    "task.auto.restart",
    "topic.creation.enable",
];

pub struct Site {
    pub connector: Validated,
    config: Config,
    /// With their references unresolved.
    pub settings: Config,
    pub defaults: WorkerDefaults,
    pub library: Library,
    pub mqi: Mqi,
    pub scratch: Scratch,
    /// `None` if the fault test is not to run.
    pub topics: Option<Topics>,
    manager: OnceLock<Manager>,
    _client_ini: Option<ClientIni>,
}

pub struct Topics {
    pub messages: String,
    pub markers: String,
}

pub fn is_inherited(key: &str) -> bool {
    !NOT_INHERITED.iter().any(|prefix| key.starts_with(prefix))
}

impl Site {
    pub fn read(arguments: &Arguments, file: ConnectorFile) -> Result<Self> {
        let topics = match (&arguments.topic, arguments.only) {
            (_, Some(Part::Contract)) => None,
            (None, _) => return Err(anyhow!("name a scratch topic with --topic, or add --only contract")),
            (Some(topic), _) => {
                let markers = arguments.offsets_topic.clone().unwrap_or(format!("{topic}-offsets"));
                ensure!(markers != *topic, "--topic and --offsets-topic must differ");
                Some(Topics { messages: topic.clone(), markers })
            }
        };
        let mut settings = settings::load(arguments.worker.as_deref())?;
        if topics.is_none() {
            // A connector is not valid without, though nothing calls it.
            settings.entry("bootstrap.servers".into()).or_insert("localhost:9092".into());
        }
        ensure!(
            settings.contains_key("bootstrap.servers"),
            "bootstrap.servers is not set. Name the workers' settings with --worker"
        );
        settings.retain(|key, _| is_inherited(key));
        let Settings { defaults, library, .. } =
            Settings::read(&settings).context("the worker's settings are invalid")?;
        let connector = crate::check::validate(&arguments.connector, &file, &defaults)?;
        Ok(Self {
            _client_ini: library::configure(&defaults)?,
            mqi: library.load()?,
            scratch: arguments.queues.clone(),
            manager: OnceLock::new(),
            config: file.config,
            connector,
            settings,
            defaults,
            library,
            topics,
        })
    }

    pub fn hide(&self, text: &str) -> String {
        self.connector.secrets.hide(text)
    }

    /// To the queue manager that answered first, and no other.
    pub fn connect(&self) -> Result<(Connection, &Manager)> {
        let mut mq = Connection::connect(self.mqi.clone(), self.connector.endpoint())?;
        let found = mq.manager()?;
        let first = self.manager.get_or_init(|| found.clone());
        ensure!(found == *first, "the connection has led to queue manager {}, after {}", found.id, first.id);
        Ok((mq, first))
    }

    pub fn stage(&self, topics: &Topics, tasks: u32) -> Stage {
        let [input, output, source_state, sink_state] =
            ["IN", "OUT", "SOURCE", "SINK"].map(|role| self.scratch.name(&format!("FAULTS.{role}")));
        let (topic, offsets_topic) = (topics.messages.clone(), topics.markers.clone());
        Stage { input, output, source_state, sink_state, topic, offsets_topic, tasks }
    }

    /// The fault test's source and sink.
    pub fn connectors(&self, topics: &Topics, tasks: u32) -> Result<[Config; 2]> {
        Ok(mqferry_worker::rehearsal(&self.config, &self.stage(topics, tasks))?)
    }

    /// That sink, whose login reads the topics. The source is validated too.
    pub fn reader(&self, topics: &Topics) -> Result<Validated> {
        let [source, sink] =
            self.connectors(topics, 1)?.map(|config| mqferry_worker::validate(&config, &self.defaults));
        source.and(sink).context("these settings do not allow the fault test's exactly-once connectors")
    }
}
