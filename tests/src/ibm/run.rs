//! Gives each connector its inputs one at a time, so that whatever happens belongs to one input.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use mqferry_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use super::cases::{Connector, Kind};
use super::kafka::{self, Kafka};
use super::{Answers, mask, message};
use crate::rest::{Reply, Rest};
use crate::route::{QUEUE, Route};
use crate::topic::Topic;
use crate::wait;

const CONNECTORS_AT_ONCE: usize = 8;
const STATUS_INTERVAL: Duration = Duration::from_millis(200);
/// Where a message that cannot be delivered may be moved.
const SIDE_QUEUES: [&str; 2] = ["DEV.QUEUE.3", "DEV.DEAD.LETTER.QUEUE"];

/// `prefix` starts the names of the topics and the connectors, and must be new to the broker.
pub fn all(rest: &Rest, broker: &str, prefix: &str, connectors: &[Connector]) -> Answers {
    let (kafka, next) = (Kafka::new(broker), AtomicUsize::new(0));
    let work = || {
        let mut answers = Answers::new();
        while let Some(connector) = connectors.get(next.fetch_add(1, Ordering::Relaxed)) {
            let name = format!("{prefix}-{}", connector.name.replace('/', "-"));
            let found = Run::new(rest, &kafka, Topic::named(broker, &name)).answers(connector);
            let names = connector.inputs.iter().map(|input| format!("{}/{}", connector.name, input.name));
            answers.extend(names.zip(found.into_iter().map(|answer| mask::answer(answer, prefix))));
        }
        answers
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..CONNECTORS_AT_ONCE).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("every connector was run")).collect()
    })
}

/// One connector, with a sandbox and a topic of its own.
struct Run<'a> {
    rest: &'a Rest,
    kafka: &'a Kafka,
    route: Route,
    path: String,
}

impl<'a> Run<'a> {
    fn new(rest: &'a Rest, kafka: &'a Kafka, topic: Topic) -> Self {
        kafka.create(&topic);
        let sandbox = Sandbox::start(Options::default()).expect("the sandbox starts");
        Self { rest, kafka, path: format!("/connectors/{}", topic.name), route: Route { sandbox, topic } }
    }

    fn answers(&self, connector: &Connector) -> Vec<Value> {
        let mut settings = connector.settings.clone();
        if let Some(script) = settings.remove("$MQSC") {
            self.route.mqsc(script.as_str().expect("a script"));
        }
        let mut topics = vec![("record", self.route.topic.clone())];
        if let Some(name) = settings.values_mut().find(|value| *value == "$DEAD") {
            let dead =
                Topic { name: format!("{}-letters", self.route.topic.name), ..self.route.topic.clone() };
            self.kafka.create(&dead);
            *name = json!(dead.name);
            topics.push(("dead letter", dead));
        }
        let mut body = match connector.kind {
            Kind::Source => self.route.source(settings.into()),
            Kind::Sink => self.route.sink(settings.into()),
        };
        body["config"].as_object_mut().expect("a config").retain(|_, value| !value.is_null());
        let created = self.change("PUT", "/config", &body["config"].to_string());
        if created.status == 400 {
            return vec![
                json!({"outcome": "refused", "why": created.json()["message"]});
                connector.inputs.len()
            ];
        }
        created.expect(201);
        let answers = match connector.kind {
            Kind::Source => self.source(connector, &topics),
            Kind::Sink => self.sink(connector),
        };
        self.change("DELETE", "", "").expect(204);
        answers
    }

    fn source(&self, connector: &Connector, topics: &[(&str, Topic)]) -> Vec<Value> {
        let (sandbox, mut steps) = (&self.route.sandbox, Vec::<(Option<Value>, Vec<usize>)>::new());
        let reader = self.route.topic.consumer("reader");
        for input in &connector.inputs {
            if steps.last().is_some_and(|(answer, _)| answer.as_ref().is_some_and(is_failure)) {
                // A failed task of IBM's may still hold the message.
                sandbox.drop_connections();
                sandbox.take(QUEUE);
                self.restart();
            }
            for written in std::iter::successors(Some(&input.content), |written| written.get("then")) {
                sandbox.put(QUEUE, message::build(written)).expect("the put succeeds");
            }
            let committed = || {
                let status = self.route.status();
                (status.depth + status.uncommitted_gets == 0).then_some(())
            };
            let moved = |queue| {
                let format = sandbox.take(queue)?.format;
                Some(json!({"outcome": "moved", "queue": queue, "Format": format}))
            };
            let answer =
                self.unless_failed(committed).err().or_else(|| SIDE_QUEUES.into_iter().find_map(moved));
            steps.push((answer, topics.iter().map(|(_, topic)| kafka::end(&reader, topic)).collect()));
        }

        let records: Vec<_> = topics.iter().map(|(_, topic)| topic.read(0)).collect();
        let mut starts = vec![0; topics.len()];
        let answer = |(answer, ends): (Option<Value>, Vec<usize>)| {
            let mut found = Vec::from_iter(answer);
            for (index, (outcome, _)) in topics.iter().enumerate() {
                let written = &records[index][starts[index]..ends[index]];
                found.extend(written.iter().map(|record| kafka::show(outcome, record)));
            }
            starts = ends;
            match found.len() {
                0 => json!({"outcome": "dropped"}),
                1 => found.remove(0),
                _ => json!({"outcome": "several", "all": found}),
            }
        };
        steps.into_iter().map(answer).collect()
    }

    fn sink(&self, connector: &Connector) -> Vec<Value> {
        let (mut answers, blank) = (Vec::new(), message::blank());
        for input in &connector.inputs {
            if answers.last().is_some_and(is_failure) {
                self.kafka.clear(&self.route.topic);
                self.restart();
            }
            self.kafka.write(&self.route.topic, &input.content);
            let shown = self.unless_failed(|| self.route.sandbox.take(QUEUE)).map(message::show);
            answers.push(shown.map_or_else(std::convert::identity, |mut shown| {
                shown.retain(|name, value| blank.get(name) != Some(value));
                shown.insert("outcome".into(), "message".into());
                shown.into()
            }));
        }
        answers
    }

    /// The error is the answer for a task that has failed, or that neither fails nor delivers.
    fn unless_failed<T>(&self, mut look: impl FnMut() -> Option<T>) -> Result<T, Value> {
        let (started, mut asked, mut result) = (Instant::now(), Instant::now(), None);
        wait::until_true("the connector to deliver or fail", || {
            result = look().map(Ok);
            if result.is_none() && asked.elapsed() > STATUS_INTERVAL {
                let task = self.task();
                let why = task["trace"].as_str().map(cause);
                if task["state"] == "FAILED" {
                    result = Some(Err(json!({"outcome": "failed", "why": why})));
                } else if started.elapsed() > wait::PATIENCE / 2 {
                    result = Some(Err(json!({"outcome": "stuck", "why": why})));
                }
                asked = Instant::now();
            }
            result.is_some()
        });
        result.expect("it was just seen")
    }

    fn restart(&self) {
        self.change("POST", "/tasks/0/restart", "").expect(204);
        wait::until("the task to run again", || self.task(), |task| task["state"] == "RUNNING");
    }

    fn task(&self) -> Value {
        self.rest.send("GET", &format!("{}/status", self.path), "").json()["tasks"][0].clone()
    }

    /// Kafka Connect refuses changes while it rebalances.
    fn change(&self, method: &str, path: &str, body: &str) -> Reply {
        let send = || self.rest.send(method, &format!("{}{path}", self.path), body);
        wait::until("the end of a rebalance", send, |reply| reply.status != 409 && reply.status != 500)
    }
}

fn is_failure(answer: &Value) -> bool {
    answer["outcome"] == "failed" || answer["outcome"] == "stuck"
}

/// The deepest cause in a Java stack trace, or else the first line.
fn cause(trace: &str) -> &str {
    trace.rsplit("Caused by: ").next().and_then(|rest| rest.lines().next()).unwrap_or_default()
}
