//! One worker's view of every worker's figures.

use mqferry_tests::fleet::Fleet;
use mqferry_tests::route::Route;
use mqferry_tests::wait;
use serde_json::{Value, json};

use super::PATIENT;

fn moved(activity: &Value) -> Option<u64> {
    activity["tasks"].as_array()?.iter().map(|task| task["messages"].as_u64()).sum()
}

#[test]
fn any_worker_gives_the_figures_of_all_and_names_one_that_is_frozen() {
    let route = Route::shared();
    let mut fleet = Fleet::new(&route.topic.broker, PATIENT);
    fleet.start(0..3);
    let source = fleet[0].rest.create(&route.source(json!({"tasks.max": "3"})));
    fleet[0].rest.wait_for_state(&source, "RUNNING");
    route.put(["a", "b", "c", "d", "e"]);
    let leader = fleet.leader();
    let activity = |place: usize| fleet[place].rest.get("/cluster/activity");
    for place in fleet.places() {
        wait::until("all five messages", || activity(place), |seen| moved(seen) == Some(5));
    }

    let (asked, frozen) = ((leader + 1) % 3, (leader + 2) % 3);
    fleet[frozen].process.signal("STOP");
    let lacks_only_that_one = |seen: &Value| {
        [("workers", "time_ms"), ("tasks", "messages")].iter().all(|(list, figure)| {
            let all = seen[*list].as_array().unwrap();
            let is_frozen = |one: &Value| one["worker_id"] == fleet.worker_id(frozen);
            all.len() == 3 && all.iter().all(|one| one[*figure].is_null() == is_frozen(one))
        })
    };
    let seen = wait::until("the others' figures", || activity(asked), lacks_only_that_one);
    assert_eq!(seen["workers"].as_array().unwrap().iter().filter(|one| one["error"].is_string()).count(), 1);
    fleet[frozen].process.signal("CONT");
    wait::until("its figures again", || activity(asked), |seen| moved(seen) == Some(5));
}
