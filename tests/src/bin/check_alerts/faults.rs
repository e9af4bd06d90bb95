//! Each alert's fault.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use mqferry_tests::broker::Broker;
use mqferry_tests::fleet::Fleet;
use mqferry_tests::route::Route;
use mqferry_tests::topic::{Record, Topic, unique};
use mqferry_tests::wait;
use rlimit::Resource;
use serde_json::{Value, json};

use crate::prometheus::Prometheus;

const MOST_FREEZES: usize = 20;

pub struct Scene {
    pub prometheus: Prometheus,
    pub fleet: Fleet,
    pub broker: Broker,
    /// The alerts that have fired under their faults.
    pub proven: BTreeSet<String>,
    pub started: Instant,
}

impl Scene {
    pub fn say(&self, text: &str) {
        println!("{:>4} s  {text}", self.started.elapsed().as_secs());
    }

    pub fn route(&self) -> Route {
        Route::to(Topic::create(&self.broker.address(), 1, &[]))
    }

    pub fn create(&self, name: &str, mut connector: Value) {
        connector["name"] = name.into();
        self.fleet[0].rest.create(&connector);
    }

    fn expect(&mut self, name: &str, labels: &[(&str, &str)]) {
        let is_it = |alert: &Value| {
            let has = |(label, value): &(&str, &str)| alert["labels"][label] == *value;
            alert["state"] == "firing" && has(&("alertname", name)) && labels.iter().all(has)
        };
        let alerts = wait::until(name, || self.prometheus.alerts(), |alerts| alerts.iter().any(is_it));
        let texts = &alerts.iter().find(|alert| is_it(alert)).expect("it was just seen")["annotations"];
        assert!(!["<no value>", "<error"].iter().any(|flaw| texts.to_string().contains(flaw)), "{texts}");
        self.say(&format!("{name} fires: {}", texts["summary"].as_str().expect("a summary")));
        self.proven.insert(name.into());
    }

    /// Each connector has a queue manager of its own, so all can be at fault at once. `meanwhile` sees them so.
    pub fn break_connectors(&mut self, meanwhile: impl FnOnce(&Self)) {
        let [unreachable, unknown, full, bad, late] = std::array::from_fn(|_| self.route());
        self.create("unreachable", unreachable.source(json!({})));
        self.create("unknown-queue", unknown.source(json!({"mq.queue": "NOT.THERE"})));
        self.create("paused", unknown.source(json!({})));
        self.fleet[0].rest.send("PUT", "/connectors/paused/pause", "").expect(202);
        self.fleet[0].rest.wait_for_state("paused", "PAUSED");
        unknown.put(0..1500);
        full.alter("MAXDEPTH(10)");
        self.create("full-queue", full.sink(json!({})));
        full.produce(0..12_000);
        let tolerant = json!({
            "value.converter": "JsonConverter",
            "value.converter.schemas.enable": false,
            "errors.tolerance": "all",
        });
        let mut keeping = bad.sink(tolerant.clone());
        keeping["config"]["errors.deadletterqueue.topic.name"] = unique("dead").into();
        keeping["config"]["errors.deadletterqueue.topic.replication.factor"] = 1.into();
        self.create("dead-letters", keeping);
        self.create("skipping", bad.sink(tolerant));
        let filter =
            json!({"transforms": "all", "transforms.all.type": "org.apache.kafka.connect.transforms.Filter"});
        self.create("filtering", bad.sink(filter));
        self.create("late", late.sink(json!({})));
        // Prometheus sees a counter rise only if it has scraped it before.
        let counted = r#"mqferry_task_messages_total{connector=~"dead-letters|skipping|filtering"}"#;
        wait::until("the counters", || self.prometheus.query(counted), |series| series.len() == 3);
        bad.produce(["{ no JSON"]);

        wait::until_true("a connection", || unreachable.status().open_input == 1);
        unreachable.sandbox.drop_connections();
        let reconnects = r#"mqferry_task_reconnects_total{connector="unreachable"} > 0"#;
        wait::until_true("a reconnect", || !self.prometheus.query(reconnects).is_empty());
        unreachable.sandbox.set_reachable(false);
        let old = || late.topic.write_records([Record { timestamp: Some(1), ..Record::of("from 1970") }]);
        crate::while_repeating(Duration::from_secs(1), old, || {
            for (name, connector) in [
                ("MqferryDeadLetters", "dead-letters"),
                ("MqferryMessagesSkipped", "skipping"),
                ("MqferryTaskRestarting", "unknown-queue"),
                ("MqferryTaskFailed", "unknown-queue"),
                ("MqferryTaskDisconnected", "unreachable"),
                ("MqferryTaskWaiting", "full-queue"),
                ("MqferryQueueNearlyFull", "full-queue"),
                ("MqferrySlowDelivery", "late"),
                ("MqferryConsumerLag", "full-queue"),
                ("MqferrySourceBacklog", "paused"),
            ] {
                self.expect(name, &[("connector", connector)]);
            }
            meanwhile(self);
        });
        let is_connected = r#"alertname="MqferryTaskDisconnected",connector!="unreachable""#;
        assert_eq!(self.prometheus.ever_fired(is_connected), Vec::<Value>::new());
        for name in
            self.fleet[0].rest.get("/connectors").as_array().into_iter().flatten().filter_map(Value::as_str)
        {
            if !name.starts_with("healthy") {
                self.fleet[0].rest.send("DELETE", &format!("/connectors/{name}"), "").expect(204);
            }
        }
    }

    /// The depth must be measured while the source is stuck with a batch in hand.
    pub fn freeze_kafka(&mut self, route: &Route) {
        self.broker.process().signal("STOP");
        self.fleet[0].rest.wait_for_waiting("healthy-source", "Waiting for Kafka");
        route.put(0..1500);
        for connector in ["healthy-source", "healthy-sink"] {
            self.expect("MqferryTaskDisconnected", &[("connector", connector), ("peer", "kafka")]);
        }
        self.expect("MqferrySourceBacklog", &[("connector", "healthy-source")]);
        self.broker.process().signal("CONT");
    }

    pub fn limit_descriptors(&mut self) {
        let (worker, instance) = (&self.fleet[0], self.fleet.worker_id(0).to_owned());
        let (pid, mut usual) = (worker.process.id() as i32, (0, 0));
        let open = worker.rest.metric("process_open_fds", &[]).expect("a count") as u64;
        rlimit::prlimit(pid, Resource::NOFILE, None, Some((&mut usual.0, &mut usual.1))).expect("the limit");
        let limit =
            |soft| rlimit::prlimit(pid, Resource::NOFILE, Some((soft, usual.1)), None).expect("a new limit");
        limit(open + open / 6);
        self.expect("MqferryFileDescriptors", &[("instance", &instance)]);
        limit(usual.0);
    }

    pub fn freeze_leaders(&mut self) {
        const ALERT: &str = "MqferryFrequentElections";
        for _ in 0..MOST_FREEZES {
            if self.prometheus.alerts().iter().any(|alert| alert["labels"]["alertname"] == ALERT) {
                break;
            }
            let leader = self.fleet.leader();
            self.fleet[leader].process.signal("STOP");
            let other = &self.fleet[(leader + 1) % 3].rest;
            let is_new = |seen: &Value| seen.is_string() && seen != self.fleet.worker_id(leader);
            wait::until("another leader", || other.get("/cluster")["leader"].take(), is_new);
            self.fleet[leader].process.signal("CONT");
        }
        self.expect(ALERT, &[]);
    }

    pub fn freeze_followers(&mut self) {
        let leader = self.fleet.leader();
        let followers = [(leader + 1) % 3, (leader + 2) % 3];
        let [survivor, first] = [leader, followers[0]].map(|place| self.fleet.worker_id(place).to_owned());
        self.fleet[followers[0]].process.signal("STOP");
        self.expect("MqferryWorkerDown", &[("instance", &first)]);
        self.expect("MqferryVoterUnreachable", &[]);
        self.fleet[followers[1]].process.signal("STOP");
        self.expect("MqferryNoLeader", &[("instance", &survivor)]);
        followers.iter().for_each(|place| self.fleet[*place].process.signal("CONT"));
    }
}
