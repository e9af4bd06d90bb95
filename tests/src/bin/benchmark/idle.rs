//! A hundred tasks with nothing to move, each on a topic of its own.

use std::thread::sleep;
use std::time::{Duration, Instant};

use mqferry_tests::broker::Broker;
use mqferry_tests::process::cpu_seconds;
use mqferry_tests::route::Route;
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;

use crate::latency::Courier;
use crate::measure::{Spread, mebibytes, rounded, wake_ups};
use crate::options::Options;
use crate::scale::{SETTLING, verdict};
use crate::transfer::Load;

const TASKS: usize = 100;
/// Of the sinks, each of which then gets one record.
const WOKEN: usize = 21;

pub fn run(broker: &Broker, options: &Options) {
    // The sandbox in this process has a socket for each task.
    rlimit::increase_nofile_limit(u64::MAX).expect("the limit can be raised");
    println!(
        "| {TASKS} idle tasks | Resident, MiB | Wake-ups a second | CPU, % of a core | Under 2% | \
         A sink's first record, ms |\n|---|---|---|---|---|---|"
    );
    let topics = Vec::from_iter((0..TASKS).map(|_| Topic::create(&broker.address(), 1, &[])));
    for (title, loads, settings) in [
        ("Sources", &[Load::SOURCE][..], ""),
        ("Half each", &[Load::SOURCE, Load::SINK], ""),
        ("Sinks", &[Load::SINK], ""),
        ("Sinks that never rest", &[Load::SINK], "sink.rest.min.tasks=0"),
    ] {
        let worker =
            Worker::start_with(&broker.address(), &format!("consumer.auto.offset.reset=latest\n{settings}"));
        let (route, tasks) = (Load::SOURCE.route(&broker.address()), loads.iter().cycle().zip(&topics));
        start(&worker, &route, tasks.clone());
        let period = Duration::from_millis(options.share_of(30_000) as u64);
        let periods = Vec::from_iter((0..options.rounds).map(|_| activity(worker.process.id(), period)));
        assert_eq!(route.sandbox.connection_count(), TASKS, "a task has ended");
        let [wake_ups, cpu] = [0, 1].map(|at| Spread::of(periods.iter().map(|it| it[at])).expect("a round"));
        let (resident, is_met) =
            (rounded(mebibytes(&worker.process, "VmRSS:")), periods.iter().all(|it| it[1] < 2.0));

        // A source would take the message first.
        let sinks = tasks.filter(|_| !loads.iter().any(Load::is_source)).take(WOKEN);
        let courier = Courier::new(&broker.address());
        let first = Spread::of(sinks.map(|(_, topic)| courier.time(topic, &route)));
        let first = first.map(|spread| spread.to_string()).unwrap_or_default();
        println!("| {title} | {resident} | {wake_ups} | {cpu} | {} | {first} |", verdict(is_met));
    }
}

fn start<'a>(worker: &Worker, route: &Route, tasks: impl Iterator<Item = (&'a Load, &'a Topic)>) {
    for (load, topic) in tasks {
        let tuning = [(if load.is_source() { "topic" } else { "topics" }, topic.name.as_str())];
        worker.rest.create(&load.connector(route, &tuning));
    }
    wait::until("every task", || route.sandbox.connection_count(), |connected| *connected == TASKS);
    sleep(2 * SETTLING);
    let waiting = || worker.rest.metric("mqferry_task_waiting", &[]).expect("the metric");
    wait::until("no task to be waiting", waiting, |waiting| *waiting == 0.0);
}

/// Wake-ups a second, and percent of a core.
fn activity(process: u32, period: Duration) -> [f64; 2] {
    let (wakes, cpu, started) = (wake_ups(process), cpu_seconds(process), Instant::now());
    sleep(period);
    let (percent, seconds) = ((cpu_seconds(process) - cpu) * 100.0, started.elapsed().as_secs_f64());
    [wake_ups(process) - wakes, percent].map(|total| total / seconds)
}
