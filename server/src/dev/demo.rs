//! Sample orders, sent from one queue through Kafka to another by two ordinary connectors.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use mqferry_control::Control;
use mqferry_mq::jms::{Body, Received, Sender, Style};
use mqferry_mq::{Access, Connection, Destination, Endpoint, Put, Transport};
use mqferry_sandbox::Sandbox;

use super::config;
use crate::library::Library;
use crate::process::say;

pub const TOPIC: &str = "demo.orders";
const INBOUND: &str = "DEMO.ORDERS.IN";
const OUTBOUND: &str = "DEMO.ORDERS.OUT";
const CHANNEL: &str = "DEV.APP.SVRCONN";
const ITEMS: [&str; 5] = ["anchor", "buoy", "cleat", "fender", "rope"];

/// Drop it before the sandbox, whose end is then no surprise to the orders.
pub struct Demo {
    _running: Arc<()>,
}

pub async fn start(sandbox: &Sandbox, control: &Control) -> Result<Demo> {
    sandbox.mqsc(&format!("DEFINE QLOCAL({INBOUND})\nDEFINE QLOCAL({OUTBOUND})"))?;
    let address = format!("localhost({})", sandbox.port());
    let source = config([
        ("connector.class", "com.ibm.eventstreams.connect.mqsource.MQSourceConnector"),
        ("mq.record.builder", "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"),
        ("mq.queue", INBOUND),
        ("topic", TOPIC),
    ]);
    let sink = config([
        ("connector.class", "com.ibm.eventstreams.connect.mqsink.MQSinkConnector"),
        ("mq.message.builder", "com.ibm.eventstreams.connect.mqsink.builders.DefaultMessageBuilder"),
        ("topics", TOPIC),
        ("mq.queue", OUTBOUND),
    ]);
    for (name, mut connector) in [("demo-source", source), ("demo-sink", sink)] {
        connector.extend(config([
            ("mq.queue.manager", "QM1"),
            ("mq.connection.name.list", &address),
            ("mq.channel.name", CHANNEL),
            ("mq.message.body.jms", "true"),
        ]));
        control.put_config(name, connector).await?;
    }
    let running = Arc::new(());
    let wanted = Arc::downgrade(&running);
    std::thread::Builder::new().name("dev-orders".into()).spawn(move || {
        if let Err(error) = trade(&address)
            && wanted.strong_count() > 0
        {
            tracing::warn!("The demo's orders have stopped: {error}");
        }
    })?;
    Ok(Demo { _running: running })
}

/// Puts orders on one queue, and prints only those that really come out of the other.
fn trade(address: &str) -> Result<()> {
    let connection_names = address.parse().map_err(|why: String| anyhow!(why))?;
    let transport = Transport::Client { connection_names, channel: CHANNEL.into() };
    let endpoint = Endpoint::new("QM1", transport);
    let queue = |name: &str| name.parse::<Destination>().map_err(|why| anyhow!(why));
    let mut connection = Connection::connect(Library::Sandbox.load()?, &endpoint)?;
    let inbound = connection.open(&queue(INBOUND)?, Access::Put)?;
    let outbound = connection.open(&queue(OUTBOUND)?, Access::Get)?;
    let sender = Sender::plain(queue(INBOUND)?);
    for number in 1_u64.. {
        let (item, quantity) = (ITEMS[fastrand::usize(..ITEMS.len())], fastrand::u8(1..10));
        let order = format!(r#"{{"order":{number},"item":"{item}","quantity":{quantity}}}"#);
        connection.put(&inbound, &sender.message(Body::Text(order.into()), 0), Put::Synchronous)?;
        connection.commit()?;
        // Quickly at first, and then slowly enough that the instructions stay on the screen.
        let next_order = Instant::now() + Duration::from_secs(if number < 3 { 1 } else { 10 });
        while let Some(wait) = next_order.checked_duration_since(Instant::now()) {
            let Some(message) = connection.get(&outbound, wait)? else { continue };
            connection.commit()?;
            if let Body::Text(order) = Received::of(&message, Style::Jms)?.body()? {
                say(format!("MQ {INBOUND} -> Kafka {TOPIC} -> MQ {OUTBOUND}  {order}"));
            }
        }
    }
    Ok(())
}
