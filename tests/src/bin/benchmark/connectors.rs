//! Many idle connectors on three workers, half of them sources and half sinks.

use std::time::{Duration, Instant};

use mqferry_tests::fleet::Fleet;
use mqferry_tests::process::cpu_seconds;
use mqferry_tests::route::Route;
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use serde_json::json;

use crate::measure::{measure, mebibytes};

const ROUNDS: usize = 3;
const STATUS_REQUESTS: usize = 300;
const IDLE: Duration = Duration::from_secs(20);

pub fn run(broker: &str) {
    // The sandbox in this process has a socket for each task.
    rlimit::increase_nofile_limit(u64::MAX).expect("the limit can be raised");
    for count in [100, 300, 1000] {
        let names = [
            "Created per second, by one client",
            "?expand=status, p50, ms",
            "?expand=status, p99, ms",
            "Idle CPU of all three, % of a core",
            "Resident in all three, MiB",
        ];
        measure(&format!("{count} connectors"), ROUNDS, names, || round(broker, count));
    }
}

fn round(broker: &str, count: usize) -> [f64; 5] {
    let route = Route::to(Topic::create(broker, 1, &[]));
    let mut fleet = Fleet::new(broker, "");
    fleet.start(0..3);
    let started = Instant::now();
    for index in 0..count {
        fleet[index % 3].rest.create(&if index % 2 == 0 {
            route.source(json!({}))
        } else {
            route.sink(json!({}))
        });
    }
    let rate = count as f64 / started.elapsed().as_secs_f64();
    let total = |figure: &dyn Fn(usize) -> f64| (0..3).map(figure).sum::<f64>();
    wait::until("every task", || route.sandbox.connection_count(), |connected| *connected == count);
    std::thread::sleep(IDLE / 2);
    let waiting = || total(&|place| fleet[place].rest.metric("mqferry_task_waiting", &[]).unwrap_or(0.0));
    wait::until("no task to be waiting", waiting, |waiting| *waiting == 0.0);

    let cpu = || total(&|place| cpu_seconds(fleet[place].process.id()));
    let before = cpu();
    std::thread::sleep(IDLE);
    let idle_share = (cpu() - before) / IDLE.as_secs_f64() * 100.0;
    let resident = total(&|place| mebibytes(&fleet[place].process, "VmRSS:"));

    let request = |index: usize| {
        let asked = Instant::now();
        let reply = fleet[index % 3].rest.send("GET", "/connectors?expand=status", "").expect(200);
        let millis = asked.elapsed().as_secs_f64() * 1e3;
        assert_eq!(reply.text.matches(r#""state":"RUNNING""#).count(), count * 2);
        millis
    };
    let mut times: Vec<f64> = (0..STATUS_REQUESTS).map(request).collect();
    times.sort_by(f64::total_cmp);
    assert_eq!(route.sandbox.login_attempts(), count as u64, "a task was restarted");
    [rate, times[STATUS_REQUESTS / 2], times[STATUS_REQUESTS * 99 / 100], idle_share, resident]
}
