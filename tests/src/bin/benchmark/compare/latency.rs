//! The 99th percentile from an application on one side to an application on the other.

use std::thread;
use std::time::{Duration, Instant};

use mqferry_mq::Access;
use mqferry_tests::broker::Broker;
use mqferry_tests::route::Route;
use mqferry_tests::wait::PATIENCE;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, Message};

use crate::transfer::{self, Figures, Load, Mover, bare, bodies, kafka};

const INTERVAL: Duration = Duration::from_millis(1);
/// Messages that follow the first, and are not counted either.
const SETTLING: usize = 500;

type Transmit<'a> = Box<dyn Fn(usize) + Sync + 'a>;
type Receive = Box<dyn FnMut() -> Option<Vec<u8>>>;

pub fn run(broker: &Broker, mover: Mover, load: &Load) -> Result<Figures, String> {
    let route = load.route(&broker.address());
    let name = mover.create(load, &route);
    let latencies = exchange(load, sender(load, &route), receiver(load, &route));
    let latencies = latencies.map_err(|cause| mover.failure(&name).unwrap_or(cause));
    mover.delete(&name);
    let latencies = latencies?;
    transfer::wait_for_no_reader_or_writer(&route);
    route.topic.delete();
    Ok(percentile(latencies))
}

/// From a producer straight to a consumer, which is a part of every connector's way.
pub fn of_kafka_alone(broker: &Broker, load: &Load) -> Result<Figures, String> {
    let route = load.route(&broker.address());
    let latencies = exchange(load, producer(load, &route), consumer(&route))?;
    route.topic.delete();
    Ok(percentile(latencies))
}

fn percentile(mut latencies: Vec<Duration>) -> Figures {
    latencies.sort();
    let [median_milliseconds, milliseconds] =
        [50, 99].map(|percent| latencies[latencies.len() * percent / 100].as_secs_f64() * 1e3);
    Figures { milliseconds, median_milliseconds, ..Figures::default() }
}

fn exchange(load: &Load, send: Transmit, mut receive: Receive) -> Result<Vec<Duration>, String> {
    let mut arrival = |number| {
        let (body, arrived) = (receive(), Instant::now());
        let is_right = body.and_then(|body| bodies::number_of(load, &body)) == Some(number);
        if is_right {
            Ok(arrived)
        } else {
            Err(format!("message {number} did not arrive whole and in its place"))
        }
    };
    send(0);
    arrival(0)?;
    // Across a network, one connection cannot get or put 1,000 a second.
    let interval = if load.delay.is_zero() { INTERVAL } else { 4 * INTERVAL };
    let numbers = 1..=SETTLING + load.messages;
    thread::scope(|scope| {
        let sending = scope.spawn({
            let (numbers, send, started) = (numbers.clone(), &send, Instant::now());
            let send_when_due = move |number| {
                thread::sleep((interval * number as u32).saturating_sub(started.elapsed()));
                let sent = Instant::now();
                send(number);
                sent
            };
            move || numbers.map(send_when_due).collect::<Vec<_>>()
        });
        let arrivals = numbers.map(arrival).collect::<Result<Vec<_>, _>>()?;
        let sends = sending.join().expect("the sender does not panic");
        Ok(arrivals.into_iter().zip(sends).skip(SETTLING).map(|(arrived, sent)| arrived - sent).collect())
    })
}

fn sender<'a>(load: &'a Load, route: &'a Route) -> Transmit<'a> {
    if load.is_source() { Box::new(|number| route.put([load.body(number)])) } else { producer(load, route) }
}

fn producer<'a>(load: &'a Load, route: &'a Route) -> Transmit<'a> {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", &route.topic.broker).set("enable.idempotence", "true");
    config.set("linger.ms", "0").set("socket.nagle.disable", "true");
    let producer: ThreadedProducer<DefaultProducerContext> = config.create().expect("a producer");
    Box::new(move |number| {
        let body = load.body(number);
        let record = BaseRecord::<(), _>::to(&route.topic.name).payload(&body);
        producer.send(record).map_err(|(error, _)| error).expect("the record is queued");
    })
}

fn consumer(route: &Route) -> Receive {
    let consumer = kafka::follower(&route.topic);
    Box::new(move || Some(consumer.poll(PATIENCE)?.ok()?.payload()?.to_vec()))
}

/// Each waits for its message, so no polling interval is in the figure.
fn receiver(load: &Load, route: &Route) -> Receive {
    if load.is_source() {
        return consumer(route);
    }
    let ((mut connection, queue), mut got, batch) =
        (bare::open(route.sandbox.port(), Access::Get), 0, load.batch);
    Box::new(move || {
        got += 1;
        if got % batch == 0 {
            connection.commit().ok()?;
        }
        Some(connection.get(&queue, PATIENCE).ok()??.data.to_vec())
    })
}
