//! One worker: its start, its memory, and its rate each way.

use std::time::Instant;

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

use crate::measure::{cpu_seconds, measure, mebibytes};

const ROUNDS: usize = 5;
const MESSAGES: usize = 200_000;
const MESSAGE_BYTES: usize = 1024;
const STATE_QUEUE: &str = "DEV.QUEUE.3";

pub fn run(broker: &str) {
    measure("Until REST answers", ROUNDS, ["First start, ms", "Restart, ms"], || start_up(broker));
    measure("Resident", ROUNDS, ["No connector, MiB", "An idle source and sink, MiB"], || {
        idle_memory(broker)
    });
    let names = ["Messages/s", "The worker's CPU, µs/message", "Peak resident, MiB"];
    measure("Source", ROUNDS, names, || source(broker, ""));
    measure("Sink", ROUNDS, names, || sink(broker, ""));
}

/// Each round measures both ways of delivery, so that the ratio is of one moment's machine.
pub fn exactly_once(broker: &str) {
    let names = ["At least once, messages/s", "Exactly once, messages/s", "Exactly once, in % of that"];
    for (title, direction) in [("Source", source as fn(&str, &str) -> _), ("Sink", sink)] {
        measure(title, ROUNDS, names, || {
            let [usual, exact] = ["", STATE_QUEUE].map(|state_queue| direction(broker, state_queue)[0]);
            [usual, exact, 100.0 * exact / usual]
        });
    }
}

fn start_up(broker: &str) -> [f64; 2] {
    let started = Instant::now();
    let mut worker = Worker::start(broker);
    worker.rest.get("/connectors");
    let first = started.elapsed();
    worker.process.kill();
    let started = Instant::now();
    worker.restart();
    worker.rest.get("/connectors");
    [first, started.elapsed()].map(|time| time.as_secs_f64() * 1e3)
}

fn idle_memory(broker: &str) -> [f64; 2] {
    let (worker, route) = (Worker::start(broker), Route::to(Topic::create(broker, 1, &[])));
    wait::until_true("Kafka's cluster id", || worker.rest.get("/")["kafka_cluster_id"].is_string());
    let empty = mebibytes(&worker.process, "VmRSS:");
    worker.rest.create(&route.source(json!({})));
    let sink = worker.rest.create(&route.sink(json!({"mq.queue": "DEV.QUEUE.2"})));
    route.put(["one message, so that every part has run"]);
    wait::until_true("the message", || moved(&worker, &sink) == 1);
    [empty, mebibytes(&worker.process, "VmRSS:")]
}

fn source(broker: &str, state_queue: &str) -> [f64; 3] {
    let route = Route::to(Topic::create(broker, 1, &[]));
    for body in bodies() {
        route.sandbox.put(QUEUE, TestMessage::text(&body)).expect("the put succeeds");
    }
    let source =
        route.source(json!({"mq.message.body.jms": true, "mq.exactly.once.state.queue": state_queue}));
    let figures = transfer(broker, &source, |worker| {
        let status = route.status();
        let left = status.depth + status.uncommitted_gets;
        // What is staged has left the queue, and has not arrived.
        if left == 0 { moved(worker, source["name"].as_str().expect("a name")) } else { MESSAGES - left }
    });
    let texts = route.topic.read_committed(0).into_iter().map(|record| record.text());
    assert!(texts.eq(bodies()), "the topic differs from what was put");
    figures
}

fn sink(broker: &str, state_queue: &str) -> [f64; 3] {
    let route = Route::to(Topic::create(broker, 1, &[]));
    route.produce(bodies());
    let sink = route.sink(json!({"mq.exactly.once.state.queue": state_queue}));
    let figures = transfer(broker, &sink, |_| route.status().depth - route.status().uncommitted_puts);
    assert!(route.drain().into_iter().eq(bodies()), "the queue differs from what was produced");
    figures
}

/// The clock runs from the POST, so it includes connecting to both sides.
fn transfer(broker: &str, connector: &Value, arrived: impl Fn(&Worker) -> usize) -> [f64; 3] {
    let worker = Worker::start(broker);
    let started = Instant::now();
    worker.rest.create(connector);
    wait::until("every message", || arrived(&worker), |arrived| *arrived >= MESSAGES);
    let rate = MESSAGES as f64 / started.elapsed().as_secs_f64();
    [rate, cpu_seconds(&worker.process) * 1e6 / MESSAGES as f64, mebibytes(&worker.process, "VmHWM:")]
}

fn bodies() -> impl Iterator<Item = String> {
    (0..MESSAGES).map(|number| format!("{number:0MESSAGE_BYTES$}"))
}

fn moved(worker: &Worker, connector: &str) -> usize {
    worker.rest.metric("mqferry_task_messages_total", &[("connector", connector)]).unwrap_or(0.0) as usize
}
