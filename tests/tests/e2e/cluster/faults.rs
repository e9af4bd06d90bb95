//! Workers that die, freeze or are cut off.

use mqferry_tests::broker::Broker;
use mqferry_tests::fleet::Fleet;
use mqferry_tests::route::Route;
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use serde_json::json;

use super::load::{Load, connect};

fn others(fleet: &Fleet, place: usize) -> Vec<usize> {
    fleet.places().into_iter().filter(|other| *other != place).collect()
}

#[test]
fn no_message_is_lost_when_the_leader_is_killed_frozen_or_cut_off() {
    let route = Route::to(Topic::create(&Broker::shared(), 3, &[]));
    route.mqsc("ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) HBINT(3)");
    let mut fleet = Fleet::relayed(&route.topic.broker, "");
    fleet.start(0..3);
    connect(&fleet[0].rest, &route, 3);

    Load::during(&route, |load| {
        load.flows();
        let leader = fleet.leader();
        fleet.stop("KILL", [leader]);
        load.flows();
        fleet.start([leader]);
        load.flows();

        let leader = fleet.leader();
        fleet[leader].process.signal("STOP");
        fleet.settle_among(&others(&fleet, leader));
        load.flows();
        fleet[leader].process.signal("CONT");

        let leader = fleet.leader();
        fleet.cut_off(leader);
        fleet.settle_among(&others(&fleet, leader));
        fleet[leader].rest.send("POST", "/connectors", route.source(json!({}))).expect(503);
        load.flows();
        fleet.relays.heal();
        fleet.settle();
        load.flows();
    });
    assert_eq!(fleet[0].rest.get("/connectors").as_array().unwrap().len(), 2);
    wait::until("one connection a task", || route.sandbox.connection_count(), |count| *count == 6);
}

#[test]
fn only_a_dead_workers_tasks_restart_and_it_is_replaced_and_then_removed() {
    let route = Route::shared();
    let mut fleet =
        Fleet::new(&route.topic.broker, "cluster.failure.timeout.ms=8000\ncluster.removal.timeout.ms=10000");
    fleet.start(0..4);
    let source = fleet[0].rest.create(&route.source(json!({"tasks.max": 8})));
    wait::until_true("eight logins", || route.sandbox.login_attempts() == 8);
    let members = fleet.settle()["members"].take();
    let voter = members.as_array().unwrap().iter().find(|member| member["role"] == "voter").unwrap();

    fleet.stop("KILL", [fleet.place_of(&voter["worker_id"])]);
    let survivor = &fleet[fleet.leader()].rest;
    wait::until(
        "three members",
        || survivor.get("/cluster"),
        |view| view["members"].as_array().unwrap().len() == 3,
    );
    survivor.wait_for_state(&source, "RUNNING");
    wait::until("eight readers", || route.status(), |status| status.open_input == 8);
    assert_eq!(route.sandbox.login_attempts(), 8 + 2);
}

#[test]
fn a_frozen_workers_successor_says_that_it_waits_for_mq_to_release_the_locks() {
    let route = Route::shared();
    route.alter("DEFSOPT(EXCL)");
    let mut fleet = Fleet::new(&route.topic.broker, "");
    fleet.start(0..3);
    let source = fleet[0].rest.create(&route.source(json!({})));
    wait::until("the reader", || route.status(), |status| status.open_input == 1);
    let owner =
        fleet.place_of(&fleet[0].rest.get(&format!("/connectors/{source}/tasks/0/status"))["worker_id"]);

    fleet[owner].process.signal("STOP");
    route.put(["held up"]);
    fleet[others(&fleet, owner)[0]].rest.wait_for_waiting(&source, "MQ releases its locks");
    fleet[owner].process.signal("CONT");
    route.wait_until_empty();
    assert_eq!(route.topic.texts().first().unwrap(), "held up");
}

#[test]
fn without_a_quorum_messages_move_and_reads_are_answered_but_writes_get_503() {
    let route = Route::shared();
    let mut fleet = Fleet::new(&route.topic.broker, super::PATIENT);
    fleet.start(0..3);
    let source = fleet[0].rest.create(&route.source(json!({"tasks.max": 3})));
    wait::until("three readers", || route.status(), |status| status.open_input == 3);
    let sum = |name| (0..3).filter_map(|place| fleet[place].rest.metric(name, &[])).sum::<f64>();
    let names = [
        "kafka_connect_worker_connector_count",
        "kafka_connect_worker_task_count",
        "mqferry_cluster_is_leader",
    ];
    wait::until("each to be counted once", || names.map(sum), |sums| *sums == [1., 3., 1.]);
    fleet.stop("KILL", 1..3);

    let rest = fleet[0].rest.clone();
    wait::until_true("the loss of the quorum", || rest.get("/cluster")["quorum"] == false);
    let refusal = rest.send("PUT", &format!("/connectors/{source}/pause"), "").expect(503).json();
    assert!(refusal["message"].as_str().unwrap().contains("majority of the voters"), "{refusal}");
    assert_eq!(rest.get("/connectors"), json!([source]));
    for probe in ["/health", "/health/live", "/health/ready"] {
        assert_eq!(rest.get(probe)["status"], "healthy");
    }
    assert_eq!(rest.metric("mqferry_cluster_has_leader", &[]), Some(0.));
    route.put(0..100);
    route.wait_until_empty();

    fleet.start(1..3);
    rest.send("PUT", &format!("/connectors/{source}/pause"), "").expect(202);
}
