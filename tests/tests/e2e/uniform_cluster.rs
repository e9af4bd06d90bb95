//! A source whose channel table has a group of three queue managers.

use mqferry_sandbox::{Options, Sandbox, TestMessage};
use mqferry_tests::route::{QUEUE, Route};
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Value, json};

const NAMES: [&str; 3] = ["QM1", "QM2", "QM3"];

struct Cluster {
    route: Route,
    members: [Sandbox; 3],
    worker: Worker,
    connector: String,
}

impl Cluster {
    /// The table is as IBM's manual has it: each queue manager under the group's name, and under its own.
    fn start(tasks: u32) -> Self {
        let route = Route::shared();
        let members = NAMES.map(|name| {
            Sandbox::start(Options { queue_manager: name.into(), ..Options::default() }).unwrap()
        });
        let entries = members.iter().zip(NAMES).flat_map(|(member, name)| {
            ["ANY_QM", name].map(|listed_as| {
                json!({"name": "DEV.APP.SVRCONN", "type": "clientConnection", "clientConnection":
                    {"queueManager": listed_as, "connection": [{"host": "127.0.0.1", "port": member.port()}]}})
            })
        });
        let worker = Worker::start(&route.topic.broker);
        let table = worker.folder().join("ccdt.json");
        std::fs::write(&table, json!({"channel": Value::from_iter(entries)}).to_string()).unwrap();
        let connector = worker.rest.create(&route.source(json!({
            "mq.ccdt.url": format!("file://{}", table.display()), "mq.queue.manager": "*ANY_QM",
            "mq.connection.name.list": "", "mq.channel.name": "",
            "mq.application.name": "payments", "tasks.max": tasks.to_string(),
        })));
        Self { route, members, worker, connector }
    }

    #[track_caller]
    fn drains(&self, member: usize) {
        let sandbox = &self.members[member];
        sandbox.put(QUEUE, TestMessage::text(NAMES[member])).unwrap();
        let status = || sandbox.queue_status(QUEUE).unwrap();
        wait::until(NAMES[member], status, |status| status.depth + status.uncommitted_gets == 0);
    }

    /// Waits until all tasks run, and the status warns of just these queue managers.
    #[track_caller]
    fn warns_of(&self, expected: &[&str]) {
        let status = || self.worker.rest.get(&format!("/connectors/{}/status", self.connector));
        wait::until("the warnings", status, |status| {
            let is_unread = |name: &&str| {
                status.to_string().contains(&format!("no task reads from queue manager {name}"))
            };
            status["tasks"].as_array().unwrap().iter().all(|task| task["state"] == "RUNNING")
                && Vec::from_iter(NAMES.into_iter().filter(is_unread)) == expected
        });
    }
}

#[test]
fn three_tasks_drain_three_queue_managers_and_one_that_is_down_is_named() {
    let cluster = Cluster::start(3);
    (0..3).for_each(|member| cluster.drains(member));
    cluster.warns_of(&[]);
    cluster.members[1].set_reachable(false);
    cluster.warns_of(&["QM2"]);
    cluster.drains(0);
    cluster.members[1].set_reachable(true);
    cluster.drains(1);
    cluster.worker.rest.wait_for_state(&cluster.connector, "RUNNING");
    assert_eq!(cluster.members.each_ref().map(Sandbox::connection_count), [1, 1, 1]);
    assert_eq!(cluster.route.topic.texts(), ["QM1", "QM2", "QM3", "QM1", "QM2"]);
}

#[test]
fn with_too_few_tasks_the_status_names_whichever_is_left_out() {
    let cluster = Cluster::start(2);
    (0..2).for_each(|member| cluster.drains(member));
    cluster.warns_of(&["QM3"]);
    cluster.members[0].set_reachable(false);
    cluster.drains(2);
    cluster.warns_of(&["QM1"]);
}
