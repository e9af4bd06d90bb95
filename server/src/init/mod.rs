//! `mqferry init`

mod mqsc;

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use mqferry_client::{Config, ConnectorFile};
use mqferry_mq::Destination;
use mqferry_worker::Direction;

use crate::check;

const STRING_CONVERTER: &str = "org.apache.kafka.connect.storage.StringConverter";
const BYTE_ARRAY_CONVERTER: &str = "org.apache.kafka.connect.converters.ByteArrayConverter";

/// Each key that an option fills, so that a fault is told in the user's terms.
const OPTIONS: &[(&str, &str)] = &[
    ("mq.queue.manager", "--mq-queue-manager"),
    ("mq.connection.name.list", "--mq-connection-name-list"),
    ("mq.channel.name", "--mq-channel"),
    ("mq.queue", "--mq-queue"),
    ("mq.user.name", "--mq-user"),
    ("mq.password", "--mq-password"),
    ("mq.exactly.once.state.queue", "--exactly-once"),
    ("topic", "--topic"),
    ("topics", "--topic"),
    ("tasks.max", "--tasks-max"),
    ("name", "--name"),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// From a queue to a topic
    Source(Arguments),
    /// From a topic to a queue
    Sink(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The queue manager's name
    #[arg(long, value_name = "NAME", default_value = "QM1")]
    mq_queue_manager: String,
    /// Its addresses, in the order to try them
    #[arg(long, value_name = "HOST(PORT),...", default_value = "localhost(1414)")]
    mq_connection_name_list: String,
    /// The SVRCONN channel
    #[arg(long, value_name = "NAME", default_value = "DEV.APP.SVRCONN")]
    mq_channel: String,
    /// The queue that a source reads, or a sink writes
    #[arg(long, value_name = "NAME")]
    mq_queue: String,
    /// The Kafka topic. A sink takes several, separated by commas
    #[arg(long, required_unless_present = "mqsc")]
    topic: Option<String>,
    /// The user to log in as, and to whom the MQSC grants. Default: no login
    #[arg(long, value_name = "USER")]
    mq_user: Option<String>,
    /// It is written as given, so prefer a reference such as '${env:MQ_PASSWORD}'
    #[arg(long, value_name = "PASSWORD", requires = "mq_user")]
    mq_password: Option<String>,
    /// Deliver exactly once, with this queue for the connector's state. Default: the queue's name and .STATE
    #[arg(long, value_name = "STATE_QUEUE")]
    exactly_once: Option<Option<String>>,
    /// What the messages hold
    #[arg(long, value_enum, default_value_t = Body::Text)]
    body: Body,
    /// How many tasks run. A source keeps order only with one
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    tasks_max: u32,
    /// The connector's name. Default: the queue's, and -source or -sink
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Default: by the extension of --output, or else json
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// For yaml: the value of the strimzi.io/cluster label
    #[arg(long, value_name = "NAME", default_value = "mqferry")]
    cluster: String,
    /// Write this new file. Default: standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the queue manager's set-up: in place of the connector, or to FILE beside it
    #[arg(long, value_name = "FILE")]
    mqsc: Option<Option<PathBuf>>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Body {
    /// Text, which is UTF-8 in Kafka
    Text,
    /// Anything, passed on unchanged
    Bytes,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The body of a POST to /connectors
    Json,
    /// A KafkaConnector resource
    #[value(alias = "yml")]
    Yaml,
    /// As for Kafka Connect in standalone mode
    Properties,
}

pub fn run(command: Command) -> Result<()> {
    let (direction, arguments) = match command {
        Command::Source(arguments) => (Direction::Source, arguments),
        Command::Sink(arguments) => (Direction::Sink, arguments),
    };
    let is_only_mqsc = arguments.mqsc == Some(None);
    ensure!(is_only_mqsc || arguments.topic.is_some(), "the connector needs --topic");
    let connector = arguments.connector(direction);
    let validated = mqferry_worker::validate_elsewhere(&connector.config, &check::worker_defaults(None)?)
        .map_err(|invalid| anyhow!(in_options(invalid.to_string())))?;
    ensure!(
        arguments.exactly_once.is_none() || validated.state_queue().is_some(),
        "the state queue of --exactly-once has an empty name"
    );
    validated.warnings.iter().for_each(|warning| check::warn(in_options(warning.clone())));

    let (mut outputs, output) = (Vec::new(), arguments.output.as_deref());
    if !is_only_mqsc {
        outputs.push((output, arguments.text_of(&connector)?));
    }
    if let Some(path) = &arguments.mqsc {
        outputs.push((path.as_deref().or(output), mqsc::script(&connector, &validated)?));
    }
    for path in outputs.iter().filter_map(|(path, _)| *path).filter(|path| *path != "-") {
        ensure!(!path.exists(), "{} exists already, and is left as it is", path.display());
    }
    outputs.iter().try_for_each(|(path, text)| write(*path, text))
}

impl Arguments {
    fn connector(&self, direction: Direction) -> ConnectorFile {
        let is_text = self.body == Body::Text;
        let (kind, topic_key, class, (builder_key, builder)) = match direction {
            Direction::Source => {
                ("source", "topic", "MQSourceConnector", ("mq.record.builder", "DefaultRecordBuilder"))
            }
            Direction::Sink => {
                ("sink", "topics", "MQSinkConnector", ("mq.message.builder", "DefaultMessageBuilder"))
            }
        };
        let package = format!("com.ibm.eventstreams.connect.mq{kind}");
        let place = self.mq_queue.parse::<Destination>().ok();
        let queue = place.as_ref().map_or(&*self.mq_queue, |at| at.topic_string().unwrap_or(at.queue()));
        let name = self.name.as_ref().map_or_else(|| name_for(queue, kind), |name| name.trim().into());
        let state_queue = self.exactly_once.clone().map(|named| named.unwrap_or(format!("{queue}.STATE")));
        // With these, Kafka Connect gives the same guarantee or refuses the file.
        let guarantee = match direction {
            Direction::Source => ("exactly.once.support", "required"),
            Direction::Sink => ("consumer.override.isolation.level", "read_committed"),
        };
        let entries = [
            ("name", Some(name.clone())),
            ("connector.class", Some(format!("{package}.{class}"))),
            ("tasks.max", Some(self.tasks_max.to_string())),
            (topic_key, Some(self.topic.clone().unwrap_or("topic".into()))),
            ("mq.queue.manager", Some(self.mq_queue_manager.clone())),
            ("mq.connection.name.list", Some(self.mq_connection_name_list.clone())),
            ("mq.channel.name", Some(self.mq_channel.clone())),
            ("mq.queue", Some(self.mq_queue.clone())),
            ("mq.user.name", self.mq_user.clone()),
            ("mq.password", self.mq_password.clone()),
            (builder_key, Some(format!("{package}.builders.{builder}"))),
            // A sink without it writes no RFH2, so that any program can read its messages.
            ("mq.message.body.jms", Some((is_text && direction == Direction::Source).to_string())),
            ("key.converter", Some(STRING_CONVERTER.into())),
            ("value.converter", Some(if is_text { STRING_CONVERTER } else { BYTE_ARRAY_CONVERTER }.into())),
            (guarantee.0, state_queue.as_ref().map(|_| guarantee.1.into())),
            ("mq.exactly.once.state.queue", state_queue),
        ];
        let config: Config =
            entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
        ConnectorFile { name, config, initial_state: None, warnings: Vec::new() }
    }

    fn text_of(&self, connector: &ConnectorFile) -> Result<String> {
        let extension = self.output.as_deref().and_then(Path::extension).and_then(|it| it.to_str());
        let implied = extension.and_then(|extension| Format::from_str(extension, true).ok());
        let (text, extension) = match self.format.or(implied).unwrap_or(Format::Json) {
            Format::Json => (connector.to_json(), "json"),
            Format::Yaml => {
                let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || ".-".contains(c);
                if !connector.name.chars().all(is_legal) {
                    check::warn("Kubernetes takes only small letters, digits, dots and hyphens in --name");
                }
                (connector.to_resource(&self.cluster), "yaml")
            }
            Format::Properties => (connector.to_properties(), "properties"),
        };
        let text = text.map_err(|why| anyhow!(why))?;
        ConnectorFile::parse(text.as_bytes(), extension).map_err(|why| anyhow!("as {extension}, {why}"))?;
        Ok(text)
    }
}

/// One that Kubernetes takes too. It differs for each queue, since `apply` replaces a connector of the same name.
fn name_for(queue: &str, kind: &str) -> String {
    let words = queue.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words.chain([kind])).join("-").to_ascii_lowercase()
}

fn in_options(message: String) -> String {
    OPTIONS.iter().fold(message, |message, (key, option)| {
        message.replace(&format!("configuration {key}:"), &format!("{option}:")).replace(
            &format!("configuration \"{key}\" which has no default value"),
            &format!("value of {option}"),
        )
    })
}

fn write(path: Option<&Path>, text: &str) -> Result<()> {
    let Some(path) = path.filter(|path| *path != "-") else {
        return std::io::stdout().write_all(text.as_bytes()).context("cannot write the output");
    };
    // It may hold a password.
    let file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("Wrote {}", path.display());
    Ok(())
}
