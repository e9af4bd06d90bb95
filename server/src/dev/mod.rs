//! `mqferry dev`

mod demo;
mod topics;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use mqferry_sandbox::{Options, Sandbox};
use mqferry_worker::Config;
use mqferry_worker::kafka::EmbeddedKafka;
use topics::{DevRunner, Topics};

use crate::listeners::RestSettings;
use crate::node::Node;
use crate::process;
use crate::settings::Settings;

const STRING_CONVERTER: &str = "org.apache.kafka.connect.storage.StringConverter";

#[derive(clap::Args)]
pub struct Arguments {
    /// The REST API's port. 0 picks a free one
    #[arg(long, default_value_t = 8083)]
    port: u16,
    /// The stand-in queue manager's port. 0 picks a free one
    #[arg(long, default_value_t = 1414)]
    mq_port: u16,
    /// Use this Kafka instead of the embedded stand-in
    #[arg(long, value_name = "HOST:PORT")]
    kafka: Option<String>,
    /// A script of MQSC commands for the queue manager. Can be given more than once
    #[arg(long, value_name = "FILE")]
    mqsc: Vec<PathBuf>,
    /// Leave out the demo connectors and their traffic
    #[arg(long)]
    quiet: bool,
}

fn config<const N: usize>(entries: [(&str, &str); N]) -> Config {
    entries.map(|(key, value)| (key.into(), value.into())).into()
}

pub fn worker_config(bootstrap_servers: &str) -> Config {
    config([
        ("bootstrap.servers", bootstrap_servers),
        ("key.converter", STRING_CONVERTER),
        ("value.converter", STRING_CONVERTER),
        ("mq.client.library", "sandbox"),
    ])
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let stop = process::stop_signal()?;
    let options = Options { listen: (Ipv4Addr::LOCALHOST, arguments.mq_port).into(), ..Options::default() };
    let sandbox = Sandbox::start(options).context("choose another port with --mq-port")?;
    crate::sandbox::run_scripts(&sandbox, &arguments.mqsc)?;
    let (kafka, embedded) = match arguments.kafka {
        Some(address) => (address, None),
        None => {
            let embedded = EmbeddedKafka::start().map_err(|why| anyhow!("the embedded Kafka: {why}"))?;
            (embedded.address().to_owned(), Some(embedded))
        }
    };
    let kafka_kind = match embedded {
        Some(_) => "a stand-in that keeps the last 5 MiB of each topic; --kafka names a real one",
        None => "yours",
    };

    // The queues are in memory, so the connectors need not outlive the process either.
    let data_dir = tempfile::Builder::new().prefix("mqferry-dev-").tempdir()?;
    let settings = Settings {
        rest: RestSettings::read(&config([("listeners", &format!("http://localhost:{}", arguments.port))]))?,
        data_dir: data_dir.path().join("data"),
        ..Settings::read(&worker_config(&kafka))?
    };
    let (topics, defaults) = (Arc::new(Topics::new(embedded)), settings.defaults.clone());
    let node = Node::start(settings, |worker| Arc::new(DevRunner { worker, topics: topics.clone() })).await;
    let node = node.context("choose another port with --port")?;

    let (rest, mq_port) = (format!("localhost:{}", node.address.port()), sandbox.port());
    let _demo = if arguments.quiet { None } else { Some(demo::start(&sandbox, &node.control).await?) };
    if !arguments.quiet {
        topics.print_new_records(&defaults)?;
    }
    process::say(format!(
        "
mqferry dev is running. Ctrl-C stops it, and nothing is kept.

  Console        http://{rest}/console/
  REST API       http://{rest}
  Queue manager  QM1 at localhost({mq_port}), channel DEV.APP.SVRCONN, queues DEV.QUEUE.1 to 3 (a stand-in)
  Kafka          {kafka} ({kafka_kind})
"
    ));
    if !arguments.quiet {
        process::say(things_to_try(&rest, mq_port));
    }
    node.serve(stop).await
}

fn things_to_try(rest: &str, mq_port: u16) -> String {
    let program = std::env::current_exe().map_or("mqferry".into(), |path| path.display().to_string());
    format!(
        r#"Try these in another terminal:

  curl '{rest}/connectors?expand=status'
  curl {rest}/metrics

  curl {rest}/connectors -H 'Content-Type: application/json' -d '{{"name":"mq-source","config":{{
    "connector.class":"com.ibm.eventstreams.connect.mqsource.MQSourceConnector","topic":"TSOURCE",
    "mq.queue.manager":"QM1","mq.connection.name.list":"localhost({mq_port})",
    "mq.channel.name":"DEV.APP.SVRCONN","mq.queue":"DEV.QUEUE.1","mq.message.body.jms":"true",
    "mq.record.builder":"com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"}}}}'
  echo hello | '{program}' mq put DEV.QUEUE.1 --connection 'localhost({mq_port})' --library sandbox

Records that your sources write are shown here, among the demo's orders.
"#
    )
}
