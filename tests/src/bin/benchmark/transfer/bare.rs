//! The limit: a loop of gets, or of asynchronous puts, on one connection and with no Kafka.
//!
//! The relay is the same loop of gets, which also hands each body to a producer. It converts nothing and awaits nothing.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use mqferry_mq::{Access, Connection, Endpoint, Message, Put, Queue, Transport};
use mqferry_sandbox::SandboxMqi;
use mqferry_tests::broker::Broker;
use mqferry_tests::process::Process;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait::{self, PATIENCE};
use serde_json::{Value, json};

use super::relay::Relay;
use super::watch::Watch;
use super::{Figures, Load, bodies, committed_by_mq, kafka, memory, socket};

/// The variable that makes this program a bare loop, which needs a process of its own as a worker has.
pub const ORDER: &str = "MQFERRY_BENCHMARK_BARE_LOOP";

pub fn run(broker: &Broker, load: &Load) -> Result<Figures, String> {
    measure(broker, load, &load.route_to(Topic::named(&broker.address(), "unused")), None)
}

pub fn relay(broker: &Broker, load: &Load) -> Result<Figures, String> {
    let route = load.route(&broker.address());
    let figures = measure(broker, load, &route, Some([&route.topic.broker, &route.topic.name]));
    route.topic.delete();
    figures
}

fn measure(broker: &Broker, load: &Load, route: &Route, to: Option<[&str; 2]>) -> Result<Figures, String> {
    let load = Load { is_json: false, tasks: 1, ..*load };
    route.sandbox.set_polling(load.is_polled());
    if load.is_source() {
        load.fill(route);
    }
    let _spacers = memory::ready_for(&load);
    let process = spawn("mq", json!([route.sandbox.port(), load.is_source(), load.messages, load.bytes, to]));
    let figures = watch(broker, &process, &load, &|| committed_by_mq(&load, route))?;
    if to.is_some() {
        wait::until("Kafka to have all", kafka::stable_offset(&route.topic), |end| *end >= load.messages);
    }
    if !load.is_source() || to.is_some() {
        bodies::verify(&load, route)?;
    }
    Ok(figures)
}

pub(super) fn spawn(role: &str, order: Value) -> Process {
    let program = std::env::current_exe().expect("the running program has a path");
    Process::spawn(Command::new(program).env(ORDER, json!([role, order]).to_string()))
}

pub(super) fn watch(
    broker: &Broker,
    mover: &Process,
    load: &Load,
    arrived: &dyn Fn() -> usize,
) -> Result<Figures, String> {
    let failure = || Some(mover.log()).filter(|log| !log.is_empty());
    Watch { mover, broker: broker.process(), arrived, failure: &failure }.until(load.messages)
}

pub fn obey(order: &str) {
    let (role, order): (String, Value) = serde_json::from_str(order).expect("an order from `spawn`");
    if role == socket::ROLE {
        socket::obey(order)
    } else {
        get_or_put(order)
    }
    // Linux has no memory figure for a process that has ended.
    std::thread::sleep(PATIENCE);
}

fn get_or_put(order: Value) {
    let (port, gets, messages, bytes, to): (_, _, _, _, Option<[String; 2]>) =
        serde_json::from_value(order).expect("an order from `measure`");
    let load = Load { messages, bytes, ..if gets { Load::SOURCE } else { Load::SINK } };
    let (mut connection, queue) = open(port, if gets { Access::Get } else { Access::Put });
    let relay = to.map(|[broker, topic]| Relay::new(&broker, topic, load.batch));
    for number in 0..messages {
        let ends_batch = (number + 1) % load.batch == 0 || number + 1 == messages;
        let body = load.body(number);
        if gets {
            let message = connection.get(&queue, Duration::ZERO).expect("the get succeeds");
            assert!(message.is_some_and(|message| message.data == body), "message {number} differs");
            relay.iter().for_each(|relay| relay.send(body.as_bytes()));
        } else {
            let message = Message::keepsake([0; 24], body.into());
            connection.put(&queue, &message, Put::Asynchronous).expect("the put succeeds");
        }
        if ends_batch {
            connection.commit().expect("the commit succeeds");
        }
    }
}

pub fn open(port: u16, access: Access) -> (Connection, Queue) {
    let connection_names = format!("127.0.0.1({port})").parse().expect("an address");
    let transport = Transport::Client { connection_names, channel: "DEV.APP.SVRCONN".into() };
    let connection = Connection::connect(Arc::new(SandboxMqi::new()), &Endpoint::new("QM1", transport));
    let mut connection = connection.expect("the sandbox answers");
    let queue = connection.open(&QUEUE.parse().expect("a queue's name"), access).expect("the queue opens");
    (connection, queue)
}
