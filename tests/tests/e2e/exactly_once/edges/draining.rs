//! Stopping, deleting, `mqferry state`, and markers that are gone.

use mqferry_sandbox::{Call, Hold, When};
use mqferry_tests::route::numbers;
use mqferry_tests::topic::Record;
use mqferry_tests::wait::PATIENCE;
use serde_json::json;

use super::{Exact, PART, STATE, assert_fails, assert_says, patch, resume, state, stop};

#[test]
fn the_commands_show_and_send_what_a_dead_worker_had_staged() {
    let exact = Exact::shared();
    let (mut worker, source) = (exact.worker(), exact.source(json!({})));
    assert_says(state(&worker, &source, "show"), true, "is empty");
    worker.rest.create(&source);
    exact.die_with_staged(&mut worker, 0..7);
    assert_eq!((exact.route.status().depth, exact.texts().len()), (0, 0));

    assert_says(state(&worker, &source, "show"), true, "task 0: 7 records staged, and not in Kafka");
    assert_says(state(&worker, &source, "drain"), true, "Sent 7 staged records");
    assert_says(state(&worker, &source, "drain"), true, "Sent 0 staged records");
    assert_says(state(&worker, &source, "show"), true, "task 0: nothing staged");
    worker.restart();
    exact.route.put(7..9);
    exact.assert_sent(9);
    assert_says(state(&worker, &source, "drain --to empty"), false, "is open in another program");
}

#[test]
fn deleting_a_source_whose_task_cannot_run_still_sends_what_it_staged() {
    let exact = Exact::shared();
    let (mut worker, source) = (exact.worker(), exact.source(json!({})));
    let name = worker.rest.create(&source);
    worker.rest.send("PUT", &format!("/connectors/{name}/pause"), "").expect(202);
    worker.rest.wait_for_state(&name, "PAUSED");
    let mut other = exact.worker();
    other.rest.create(&source);
    exact.die_with_staged(&mut other, 0..5);

    worker.rest.send("DELETE", &format!("/connectors/{name}"), "").expect(204);
    assert_eq!((exact.texts(), exact.parts()), (numbers(0..5), 0));
    worker.process.terminate();
}

#[test]
fn switching_exactly_once_off_sends_what_is_staged_first() {
    let exact = Exact::shared();
    let (worker, source) = (exact.worker(), exact.source(json!({})));
    let name = worker.rest.create(&source);
    stop(&worker, &name);
    let mut other = exact.worker();
    other.rest.create(&source);
    exact.die_with_staged(&mut other, 0..5);

    patch(&worker, &name, json!({"mq.exactly.once.state.queue": null}));
    assert_eq!((exact.texts(), exact.parts()), (numbers(0..5), 0));
    resume(&worker, &name);
    exact.route.put(5..7);
    exact.assert_sent(7);
}

#[test]
fn staged_records_can_be_sent_to_another_topic() {
    let (exact, other) = (Exact::shared(), Exact::shared());
    let (mut worker, source) = (exact.worker(), exact.source(json!({})));
    worker.rest.create(&source);
    exact.die_with_staged(&mut worker, 0..3);
    assert_says(
        state(&worker, &source, &format!("drain --redirect {}", other.route.topic.name)),
        true,
        "Sent 3",
    );
    assert_eq!((exact.texts(), other.texts()), (vec![], numbers(0..3)));
}

#[test]
fn a_marker_that_kafka_has_taken_back_stops_the_task_until_a_person_accepts_it() {
    let exact = Exact::shared();
    let (worker, source) = (exact.worker(), exact.source(json!({})));
    let name = worker.rest.create(&source);
    exact.route.put(0..1);
    exact.assert_sent(1);
    stop(&worker, &name);
    let is_first = |record: &Record| record.value.is_some() && record.text().contains(r#""sequence":0"#);
    exact.offsets.write_records(exact.offsets.read_committed(0).into_iter().find(is_first));
    resume(&worker, &name);
    assert_fails(&worker, &name, "Kafka has lost records");
    stop(&worker, &name);
    assert_says(state(&worker, &source, "drain --in-doubt resend"), true, "Sent 0");
    resume(&worker, &name);
    exact.route.put(1..2);
    exact.assert_sent(2);
}

#[test]
fn a_source_that_cannot_be_drained_stays_stopped_and_says_so_unless_forced() {
    let exact = Exact::shared();
    let (worker, source) = (exact.worker(), exact.source(json!({})));
    let name = worker.rest.create(&source);
    exact.route.put(0..1);
    exact.assert_sent(1);
    let held = exact.route.sandbox.hold_call(Hold::new(When::After, Call::Commit).on(STATE).correlated(PART));
    exact.route.put(1..2);
    assert!(held.wait_until_reached(PATIENCE));
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) GET(DISABLED)"));
    held.release();

    let refusal = worker.rest.send("DELETE", &format!("/connectors/{name}"), "").expect(409).text;
    assert!(refusal.contains("MQRC_GET_INHIBITED") && refusal.contains("mqferry state drain"), "{refusal}");
    assert_eq!(worker.rest.get(&format!("/connectors/{name}/status"))["connector"]["state"], "STOPPED");
    worker.rest.send("DELETE", &format!("/connectors/{name}?force=true"), "").expect(204);
    exact.route.mqsc(&format!("ALTER QLOCAL({STATE}) GET(ENABLED)"));
    assert_says(state(&worker, &source, "drain --to empty"), true, "The state queue is empty");
    assert_eq!((exact.texts(), exact.state()), (numbers(0..2), vec![]));
}

#[test]
fn a_source_that_never_reached_its_queue_manager_is_deleted_without_force() {
    let exact = Exact::shared();
    exact.route.sandbox.set_reachable(false);
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({})));
    worker.rest.wait_for_waiting(&name, "2538");
    worker.rest.send("DELETE", &format!("/connectors/{name}"), "").expect(204);
}

#[test]
fn fewer_tasks_send_what_the_others_had_staged() {
    let exact = Exact::shared();
    let (mut worker, source) =
        (exact.worker(), exact.source(json!({"tasks.max": "4", "mq.batch.size": "2"})));
    worker.rest.create(&source);
    exact.route.put(0..1);
    exact.assert_sent(1);
    let hold =
        || exact.route.sandbox.hold_call(Hold::new(When::After, Call::Commit).on(STATE).correlated(PART));
    let held = [hold(), hold(), hold(), hold()];
    exact.route.put(1..20);
    assert!(held.iter().all(|held| held.wait_until_reached(PATIENCE)));
    worker.process.kill();
    drop(held);

    let (mut one_task, worker) = (source, exact.worker());
    one_task["config"]["tasks.max"] = json!("1");
    worker.rest.create(&one_task);
    exact.route.wait_until_empty();
    let mut texts = exact.wait_for_texts(20);
    texts.sort_by_key(|text| text.parse::<usize>().unwrap());
    assert_eq!(texts, numbers(0..20));
}

#[test]
fn a_marker_that_is_gone_is_written_again_if_nothing_is_staged() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({})));
    exact.route.put(0..3);
    exact.assert_sent(3);
    stop(&worker, &name);
    exact.delete_markers();
    resume(&worker, &name);
    exact.route.put(3..6);
    exact.assert_sent(6);
}

#[test]
fn a_marker_that_is_gone_never_causes_a_resend() {
    for (verdict, expected) in
        [("discard", numbers(0..3)), ("resend", [numbers(0..3), numbers(0..3)].concat())]
    {
        let exact = Exact::shared();
        let (mut worker, source) = (exact.worker(), exact.source(json!({})));
        let name = worker.rest.create(&source);
        // The get that removes a part, once Kafka has it.
        exact.die_at(&mut worker, Hold::new(When::Before, Call::Get), 0..3);
        exact.delete_markers();
        let before = exact.state().len();

        worker.restart();
        worker.rest.wait_for_tasks(&name, "a failure", |task| {
            task["trace"].to_string().contains("is gone from the offsets")
        });
        assert_says(state(&worker, &source, "show"), true, "3 records staged, and no marker");
        assert_says(state(&worker, &source, "drain"), false, "--in-doubt");
        assert_eq!((exact.texts(), exact.state().len()), (numbers(0..3), before));
        assert_says(state(&worker, &source, &format!("drain --in-doubt {verdict}")), true, "Sent");
        assert_eq!((exact.texts(), exact.parts()), (expected, 0));
    }
}

#[test]
fn a_sources_offsets_are_its_markers_and_deleting_them_frees_the_queue() {
    let exact = Exact::shared();
    let worker = exact.worker();
    let name = worker.rest.create(&exact.source(json!({})));
    exact.route.put(0..1);
    exact.assert_sent(1);
    stop(&worker, &name);
    let path = format!("/connectors/{name}/offsets");
    let offsets = worker.rest.get(&path);
    assert_eq!(offsets["offsets"][0]["offset"]["sequence"], 1);
    worker.rest.send("PATCH", &path, offsets).expect(400);

    patch(&worker, &name, json!({"mq.exactly.once.state.queue": "DEV.QUEUE.2"}));
    resume(&worker, &name);
    assert_fails(&worker, &name, &format!("That is {STATE} on QM1"));
    worker.rest.send("PUT", &format!("/connectors/{name}/stop"), "").expect(409);
    patch(&worker, &name, json!({"mq.exactly.once.state.queue": STATE}));
    stop(&worker, &name);
    worker.rest.send("DELETE", &path, "").expect(200);
    assert_eq!((worker.rest.get(&path), exact.state()), (json!({"offsets": []}), vec![]));

    worker.rest.create(&exact.source(json!({})));
    exact.route.put(1..2);
    exact.assert_sent(2);
}
