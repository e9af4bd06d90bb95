//! The example connectors and worker, with changes.

use mqferry_client::{ConnectorFile, parse_properties};
use mqferry_mq::{Connection, MqError};
use mqferry_worker::{Config, Validated, WorkerDefaults, validate};

use crate::recorder::{Recorded, Seam};

const WORKER: &str = include_str!("../../../examples/worker.properties");
const SOURCE: &str = include_str!("../../../examples/mq-source.json");
const SINK: &str = include_str!("../../../examples/mq-sink.json");

/// `changes` are `key=value`, separated by semicolons.
fn changed(mut config: Config, changes: &str) -> Config {
    let changes = changes.split(';').filter_map(|change| change.trim().split_once('='));
    config.extend(changes.map(|(key, value)| (key.into(), value.into())));
    config
}

pub fn worker(changes: &str) -> WorkerDefaults {
    WorkerDefaults::read(&changed(parse_properties(WORKER).unwrap(), changes)).unwrap()
}

pub fn source(changes: &str) -> Config {
    changed(ConnectorFile::parse(SOURCE.as_bytes(), "json").unwrap().config, changes)
}

pub fn sink(changes: &str) -> Config {
    changed(ConnectorFile::parse(SINK.as_bytes(), "json").unwrap().config, changes)
}

/// A source and a sink.
pub fn confluent(changes: &str) -> [Config; 2] {
    let shared = "name=c; mq.hostname=mq; mq.queue.manager=QM1; mq.channel=APP; mq.username=; mq.password=; \
        jms.destination.name=Q; jms.destination.type=queue";
    [
        "connector.class=io.confluent.connect.ibm.mq.IbmMQSourceConnector; kafka.topic=t",
        "connector.class=io.confluent.connect.jms.IbmMqSinkConnector; topics=t",
    ]
    .map(|own| changed(Config::new(), &format!("{shared}; {own}; {changes}")))
}

#[track_caller]
pub fn valid(worker_changes: &str, changes: &str) -> Validated {
    validate(&source(changes), &worker(worker_changes)).unwrap()
}

#[track_caller]
pub fn refusal(worker_changes: &str, changes: &str) -> String {
    validate(&source(changes), &worker(worker_changes)).unwrap_err().to_string()
}

impl Seam {
    pub fn connect(&self, connector: &Validated) -> Result<Connection, MqError> {
        Connection::connect(self.recorder.clone(), connector.endpoint())
    }

    /// Connects, and disconnects again.
    #[track_caller]
    pub fn record(&self, worker_changes: &str, changes: &str) -> Recorded {
        drop(self.connect(&valid(worker_changes, changes)).unwrap());
        self.last()
    }
}
