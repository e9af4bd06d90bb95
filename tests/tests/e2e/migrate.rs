//! `mqferry migrate`, with a second worker in Kafka Connect's place. `scripts/check-migration` has the real one.

use std::path::Path;

use mqferry_tests::broker::Broker;
use mqferry_tests::route::{Route, numbers};
use mqferry_tests::worker::Worker;
use mqferry_tests::{built, wait};
use serde_json::{Value, json};

#[track_caller]
fn run(folder: &Path, code: i32, line: &str) -> String {
    let output = built::mqferry().arg("migrate").args(line.split(' ')).current_dir(folder).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn worker(settings: &str) -> Worker {
    let worker = Worker::start_with(&Broker::shared(), settings);
    wait::until("Kafka's id", || worker.rest.get("/"), |info: &Value| info["kafka_cluster_id"].is_string());
    worker
}

#[test]
fn migrate_moves_a_sink_with_its_converter_and_its_offsets_and_takes_it_back() {
    let (route, from, to) = (Route::shared(), worker(""), worker("value.converter=IntegerConverter"));
    let name = from.rest.create(&route.sink(json!({})));
    route.produce(0..5);
    assert_eq!(route.take(5), numbers(0..5));
    let both = format!("--from {} --to {} --settle 0", from.rest.url, to.rest.url);

    let report = run(from.folder(), 0, &format!("--from {}", from.rest.url));
    assert!(report.contains("ready") && report.contains("inherits key.converter"), "{report}");
    assert!(!report.contains("passw0rd"));
    assert!(run(from.folder(), 1, &format!("{both} --apply")).contains("--from-worker"));
    assert!(
        run(from.folder(), 3, &format!("{both} --set mq.queue=a;b")).contains("blocked: Invalid value a;b")
    );
    assert_eq!(to.rest.get("/connectors"), json!([]));

    run(from.folder(), 0, &format!("{both} --apply --from-worker worker.properties"));
    assert_eq!(from.rest.get(&format!("/connectors/{name}/status"))["connector"]["state"], "STOPPED");
    route.produce(5..10);
    assert_eq!(route.take(5), numbers(5..10));
    assert!(run(from.folder(), 0, &both).contains("moved already"));

    run(from.folder(), 0, &format!("{both} --apply --back"));
    assert_eq!(to.rest.get("/connectors"), json!([]));
    route.produce(10..15);
    assert_eq!(route.take(5), numbers(10..15));

    let said = run(from.folder(), 1, &format!("--from {0} --to {0} --back --apply", from.rest.url));
    assert!(said.contains("the same cluster"), "{said}");
}

#[test]
fn migrate_prints_helm_values_and_what_it_left_out() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let said = run(&root, 0, "--from-resource examples/kafka-connect.yaml");
    assert!(said.contains("\ngroupId: payments\n") && said.contains("left out: spec.jvmOptions"), "{said}");
    assert!(run(&root, 1, "--from-resource examples/mq-sink.json").contains("kind KafkaConnect"));
}
