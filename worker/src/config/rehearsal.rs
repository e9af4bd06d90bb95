//! An exactly-once source and sink on scratch objects, which reach MQ and Kafka as a given connector does.

use super::offline::CLIENT_FAMILIES;
use super::{Config, DIALECTS, Direction, Invalid, dialect};

/// Messages go from `input` to `topic`, and from there to `output`.
pub struct Stage {
    pub input: String,
    pub output: String,
    pub source_state: String,
    pub sink_state: String,
    pub topic: String,
    pub offsets_topic: String,
    pub tasks: u32,
}

const TEXT: &str = "org.apache.kafka.connect.storage.StringConverter";

/// Only what says how to connect is taken from `connector`, so they touch nothing of its own.
pub fn rehearsal(connector: &Config, stage: &Stage) -> Result<[Config; 2], Invalid> {
    let own = dialect(connector)?;
    let is_ibm = own.class.starts_with("com.ibm.");
    let is_for_mq = |name: &str| {
        own.connection_keys.iter().any(|key| key.name == name)
            || own.families.iter().any(|prefix| name.starts_with(prefix))
    };
    let mut common = connector.clone();
    common.retain(|name, _| is_for_mq(name));
    common.extend(kafka_access(connector, own.direction));
    Ok([Direction::Source, Direction::Sink].map(|direction| {
        let is_source = direction == Direction::Source;
        let twins = DIALECTS.iter().filter(|other| other.class.starts_with("com.ibm.") == is_ibm);
        let class = twins.filter(|twin| twin.direction == direction).map(|twin| twin.class).next();
        let name = format!("{}-qualify-{}", stage.topic, if is_source { "source" } else { "sink" });
        let tasks = stage.tasks.to_string();
        let Stage { input, output, source_state, sink_state, topic, offsets_topic, .. } = stage;
        let shared = [
            ("name", &*name),
            ("connector.class", class.unwrap_or_default()),
            ("tasks.max", &tasks),
            ("key.converter", TEXT),
            ("value.converter", TEXT),
            ("offsets.storage.topic", offsets_topic),
        ];
        let particular: &[(&str, &str)] = match (is_ibm, is_source) {
            (true, true) => &[
                ("mq.queue", input),
                ("topic", topic),
                ("mq.exactly.once.state.queue", source_state),
                ("mq.record.builder", "DefaultRecordBuilder"),
                ("mq.message.body.jms", "true"),
                ("mq.batch.size", "20"),
            ],
            (true, false) => &[
                ("mq.queue", output),
                ("topics", topic),
                ("mq.exactly.once.state.queue", sink_state),
                ("mq.message.builder", "DefaultMessageBuilder"),
            ],
            (false, true) => &[
                ("jms.destination.name", input),
                ("kafka.topic", topic),
                ("mq.exactly.once.state.queue", source_state),
                ("batch.size", "20"),
            ],
            (false, false) => &[
                ("jms.destination.name", output),
                ("topics", topic),
                ("exactly.once.enabled", "true"),
                ("mq.offsets.queue.name", sink_state),
            ],
        };
        let creation =
            [("topic.creation.default.partitions", "3"), ("topic.creation.default.replication.factor", "-1")];
        let added = shared.iter().chain(particular).chain(creation.iter().filter(|_| is_source));
        common
            .clone()
            .into_iter()
            .chain(added.map(|(key, value)| (key.to_string(), value.to_string())))
            .collect()
    }))
}

/// A client that the connector says nothing about gets the login of its main one.
fn kafka_access(connector: &Config, direction: Direction) -> Config {
    let of = |client: &str| {
        let keys = connector.iter().filter_map(|(key, value)| Some((key.strip_prefix(client)?, value)));
        let is_access = |key: &str| {
            ["bootstrap.servers", "security.", "ssl.", "sasl."].iter().any(|it| key.starts_with(it))
        };
        Vec::from_iter(keys.filter(|(key, _)| is_access(key)))
    };
    let main = of(if direction == Direction::Source { "producer.override." } else { "consumer.override." });
    let mut access = Config::new();
    for client in CLIENT_FAMILIES {
        let own = Some(of(client)).filter(|own| !own.is_empty()).unwrap_or_else(|| main.clone());
        access.extend(own.into_iter().map(|(key, value)| (format!("{client}{key}"), value.clone())));
    }
    access
}
