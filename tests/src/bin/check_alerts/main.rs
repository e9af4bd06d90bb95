//! Checks `deploy/monitoring` on the `mqferry` that is in this program's folder.

mod dashboard;
mod faults;
mod prometheus;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use clap::Parser;
use faults::Scene;
use mqferry_tests::broker::Broker;
use mqferry_tests::fleet::Fleet;
use mqferry_tests::{peers, wait};
use prometheus::Prometheus;
use serde_json::{Value, json};

const RULES: &str = include_str!("../../../../deploy/monitoring/alerts.yaml");
const DASHBOARD: &str = include_str!("../../../../deploy/monitoring/dashboard.json");
const OUTPUT: &str = "DEV.QUEUE.2";
/// A frozen worker keeps its tasks and its vote, so that one fault does not become another.
const SETTINGS: &str = "cluster.failure.timeout.ms=120000
    cluster.removal.timeout.ms=240000
    task.auto.restart=true
    task.auto.restart.backoff.ms=1000";

/// Has Prometheus scrape three workers, with a real Kafka broker and the sandbox.
///
/// No alert may fire while all is well, each must fire under its fault and end with it, and each query of the
/// dashboard must return data.
#[derive(Parser)]
#[command(name = "check-alerts")]
struct Arguments {
    /// Another Grafana dashboard, such as Strimzi's for Kafka Connect. Its queries without data are listed, and fail nothing.
    #[arg(long, value_name = "FILE")]
    survey: Option<PathBuf>,
}

fn main() {
    let other = Arguments::parse().survey.map(|path| {
        std::fs::read_to_string(&path)
            .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    });
    let (started, broker) = (Instant::now(), Broker::started(peers::java));
    let mut fleet = Fleet::new(&broker.address(), SETTINGS);
    fleet.start(0..3);
    let prometheus = Prometheus::scraping(&[0, 1, 2].map(|place| fleet.worker_id(place)), RULES);
    let mut scene = Scene { prometheus, fleet, broker, proven: BTreeSet::new(), started };

    let route = scene.route();
    scene.create("healthy-source", route.source(json!({})));
    scene.create("healthy-sink", route.sink(json!({"mq.queue": OUTPUT})));
    let traffic = || {
        route.put(["an order"]);
        while route.sandbox.take(OUTPUT).is_some() {}
    };
    while_repeating(Duration::from_millis(100), traffic, || {
        expect_silence(&scene);
        scene.limit_descriptors();
        scene.break_connectors(|scene| check_dashboards(scene, other.as_deref()));
        for bystander in [r#"connector=~"healthy.*""#, r#"connector="",alertname!="MqferryFileDescriptors""#]
        {
            assert_eq!(scene.prometheus.ever_fired(bystander), Vec::<Value>::new());
        }
        let leftovers =
            || scene.prometheus.query(r#"{connector=~".+",connector!~"healthy.*",__name__!~"ALERTS.*"}"#);
        wait::until("the deleted connectors' series to go", leftovers, Vec::is_empty);
        scene.say("The deleted connectors' series are gone");
        scene.freeze_kafka(&route);
        scene.freeze_leaders();
        scene.freeze_followers();
        wait::until("every alert to end", || scene.prometheus.alerts(), Vec::is_empty);
    });
    let all = scene.prometheus.rules().into_iter().filter_map(|rule| Some(rule["name"].as_str()?.to_owned()));
    assert_eq!(scene.proven, all.collect(), "an alert has no fault here");
    scene.say(&format!("All {} alerts fired under their faults, and ended with them", scene.proven.len()));
}

/// For long enough that any rule could fire.
fn expect_silence(scene: &Scene) {
    let moving = || scene.prometheus.query("mqferry_task_messages_total > 0");
    wait::until("messages both ways", moving, |series| series.len() == 2);
    let rules = scene.prometheus.rules();
    let longest = rules.iter().filter_map(|rule| rule["duration"].as_f64()).fold(0., f64::max);
    std::thread::sleep(Duration::from_secs_f64(longest + 5.));
    assert_eq!([scene.prometheus.ever_fired(""), scene.prometheus.alerts()].concat(), Vec::<Value>::new());
    scene.say("No alert fires while all is well");
}

fn check_dashboards(scene: &Scene, other: Option<&str>) {
    let (count, empty) = dashboard::survey(&scene.prometheus, DASHBOARD);
    assert!(empty.is_empty(), "these queries return nothing: {empty:#?}");
    scene.say(&format!("All {count} queries of the dashboard return data"));
    if let Some((count, empty)) = other.map(|other| dashboard::survey(&scene.prometheus, other)) {
        scene.say(&format!("Of the other dashboard's {count} queries, {} return nothing:", empty.len()));
        empty.iter().for_each(|query| println!("          {query}"));
    }
}

/// Runs `work`, and meanwhile `chore` on another thread.
fn while_repeating(pause: Duration, chore: impl Fn() + Send, work: impl FnOnce()) {
    std::thread::scope(|scope| {
        let (_also_in_a_panic, ended) = sync_channel::<()>(0);
        scope.spawn(move || {
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                chore();
            }
        });
        work();
    });
}
