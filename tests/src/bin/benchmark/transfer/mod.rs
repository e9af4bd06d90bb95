//! Moves a backlog through a connector, by one method whichever product runs it.

pub mod bare;
pub mod bodies;
pub mod kafka;
mod load;
pub mod memory;
mod relay;
pub mod round_trip;
pub mod socket;
mod watch;

use mqferry_tests::broker::Broker;
use mqferry_tests::process::Process;
use mqferry_tests::rest::Rest;
use mqferry_tests::route::Route;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::Value;

pub use load::Load;
pub use watch::Figures;
use watch::Watch;

/// Keys that are added to a connector's config.
pub type Tuning = &'static [(&'static str, &'static str)];

/// A running worker of either product.
#[derive(Clone, Copy)]
pub struct Mover<'a> {
    pub rest: &'a Rest,
    pub process: &'a Process,
    pub tuning: Tuning,
}

impl<'a> From<&'a Worker> for Mover<'a> {
    fn from(worker: &'a Worker) -> Self {
        Self { rest: &worker.rest, process: &worker.process, tuning: &[] }
    }
}

impl Mover<'_> {
    /// Returns the connector's name.
    pub fn create(&self, load: &Load, route: &Route) -> String {
        let connector = load.connector(route, self.tuning);
        self.send("POST", "/connectors", &connector.to_string());
        connector["name"].as_str().expect("a name").into()
    }

    pub fn delete(&self, name: &str) {
        self.send("DELETE", &format!("/connectors/{name}"), "");
    }

    /// The innermost cause, if a task has failed.
    pub fn failure(&self, name: &str) -> Option<String> {
        let status: Value = self.rest.send("GET", &format!("/connectors/{name}/status"), "").json();
        let task = status["tasks"].as_array()?.iter().find(|task| task["state"] == "FAILED")?;
        Some(task["trace"].as_str()?.rsplit("Caused by: ").next()?.lines().next()?.into())
    }

    /// Kafka Connect answers 409 during a rebalance.
    fn send(&self, method: &str, path: &str, body: &str) {
        let reply = wait::until(path, || self.rest.send(method, path, body), |reply| reply.status != 409);
        assert!(reply.status < 300, "{method} {path}: {reply:?}");
    }
}

pub fn run(broker: &Broker, mover: Mover, load: &Load) -> Result<Figures, String> {
    let route = load.route(&broker.address());
    route.sandbox.set_polling(load.is_polled());
    load.fill(&route);
    let _spacers = memory::ready_for(load);
    let name = mover.create(load, &route);
    let figures = watch(broker, mover, load, &route, &name);
    finish(mover, load, &route, &name, figures)
}

/// Returns once the connector has committed the whole backlog, or has failed.
pub fn watch(
    broker: &Broker,
    mover: Mover,
    load: &Load,
    route: &Route,
    name: &str,
) -> Result<Figures, String> {
    let (in_kafka, by_mq) = (kafka::stable_offset(&route.topic), || committed_by_mq(load, route));
    // Asking Kafka takes time from the transfer, and the limit is spared that. But with exactly-once, MQ can be ahead.
    let arrived: &dyn Fn() -> usize =
        if load.is_source() && load.is_exactly_once { &in_kafka } else { &by_mq };
    let failure = || mover.failure(name);
    let watch = Watch { mover: mover.process, broker: broker.process(), arrived, failure: &failure };
    // A transaction's marker takes an offset too: at most one for each batch, which adds 0.4% to a rate.
    let figures = watch.until(load.messages)?;
    if load.is_source() {
        let is_done = || by_mq() == load.messages && in_kafka() >= load.messages;
        wait::until_true("both sides to have committed", || is_done() || failure().is_some());
    }
    Ok(figures)
}

/// Removes the connector and the topic, and passes the figures on only if every message is right.
pub fn finish(
    mover: Mover,
    load: &Load,
    route: &Route,
    name: &str,
    figures: Result<Figures, String>,
) -> Result<Figures, String> {
    mover.delete(name);
    let verified = figures.and_then(|figures| {
        wait_for_no_reader_or_writer(route);
        bodies::verify(load, route).map(|()| figures)
    });
    route.topic.delete();
    verified
}

pub fn wait_for_no_reader_or_writer(route: &Route) {
    wait::until("the tasks to end", || route.status(), |status| status.open_input + status.open_output == 0);
}

/// How many of the load's gets or puts.
pub fn committed_by_mq(load: &Load, route: &Route) -> usize {
    let status = route.status();
    if load.is_source() {
        load.messages - status.depth - status.uncommitted_gets
    } else {
        status.depth - status.uncommitted_puts
    }
}
