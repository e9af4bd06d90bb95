//! State queues and offsets topics that are not fit for the connector.

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::numbers;
use mqferry_tests::topic::Topic;
use serde_json::{Value, json};

use super::{Exact, STATE, assert_fails, assert_says, resume, state, stop};

const BOTH: [fn(&Exact, Value) -> Value; 2] = [Exact::source, Exact::sink];

#[test]
fn a_state_queue_that_holds_something_else_is_left_untouched() {
    let mut directory_id = [0; 24];
    directory_id[..4].copy_from_slice(b"mqfD");
    let directory = |data| TestMessage { correl_id: directory_id, ..TestMessage::bytes(data) };
    let exact = Exact::shared();
    let worker = exact.worker();
    exact.route.put(["waiting"]);
    exact.route.produce(["waiting"]);
    for (stranger, text) in [
        (TestMessage::text("an order"), "is not this connector's state"),
        (TestMessage::bytes(b"{}"), "is not this connector's state"),
        (directory(b"\x01\xff"), "damaged"),
        (directory(b"\x02"), "a newer mqferry"),
    ] {
        exact.route.sandbox.put(STATE, stranger).unwrap();
        let before = exact.state();
        for connector in BOTH {
            let connector = connector(&exact, json!({}));
            assert_fails(&worker, &worker.rest.create(&connector), text);
            for command in ["show", "drain --to empty"] {
                assert_says(state(&worker, &connector, command), false, text);
            }
            assert_eq!(exact.state(), before);
        }
        exact.route.sandbox.take(STATE).unwrap();
    }
    assert_eq!((exact.route.drain(), exact.texts()), (vec!["waiting".into()], vec!["waiting".into()]));
}

#[test]
fn another_connectors_state_and_a_stranger_beside_ours_stop_the_task() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let first = worker.rest.create(&exact.source(json!({})));
    exact.route.put(0..2);
    exact.assert_sent(2);
    stop(&worker, &first);
    let before = exact.state();
    for connector in BOTH {
        let second = worker.rest.create(&connector(&exact, json!({})));
        assert_fails(&worker, &second, &format!("belongs to the source connector \"{first}\""));
        worker.rest.send("DELETE", &format!("/connectors/{second}"), "").expect(204);
        assert_eq!(exact.state(), before);
    }

    exact.route.sandbox.put(STATE, TestMessage::text("an order")).unwrap();
    let before = exact.state();
    resume(&worker, &first);
    assert_fails(&worker, &first, "Remove that one alone");
    assert_eq!(exact.state(), before);
}

#[test]
fn a_task_waits_while_the_state_queue_would_expire_its_messages() {
    let exact = Exact::shared();
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) CAPEXPRY(6000)"));
    exact.route.put(0..2);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({})));
    worker.rest.wait_for_waiting(&name, "CAPEXPRY");
    assert_eq!((exact.state(), exact.route.status().depth), (vec![], 2));
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) CAPEXPRY(NOLIMIT)"));
    exact.assert_sent(2);
}

#[test]
fn a_task_waits_while_the_offsets_topic_would_expire_its_markers() {
    let exact = Exact::shared();
    let offsets = Topic::create_named(&exact.offsets.broker, &exact.offsets.name, 3, &[]);
    exact.route.put(0..2);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({})));
    worker.rest.wait_for_waiting(&name, "cleanup.policy is delete");
    offsets.alter("cleanup.policy", "compact");
    exact.assert_sent(2);
}

#[test]
fn on_a_queue_that_cannot_be_shared_one_task_runs_and_the_other_says_why() {
    let exact = Exact::shared();
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) NOSHARE"));
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({"tasks.max": "2"})));
    exact.route.put(0..5);
    assert_eq!(exact.wait_for_texts(5), numbers(0..5));
    let status = || worker.rest.get(&format!("/connectors/{name}/status")).to_string();
    mqferry_tests::wait::until("one task that waits", status, |status| {
        status.matches("set SHARE").count() == 1
    });
}
