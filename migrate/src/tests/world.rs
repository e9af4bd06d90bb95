//! Both REST APIs, with one connector whose tasks end late, and calls that fail on request.

use std::cell::RefCell;

use mqferry_client::{ClientError, Config, InitialState, Transport};
use serde_json::{Value, json};

use crate::Local;
use crate::connector::is_exactly_once;

pub const CONNECT: usize = 0;
pub const FERRY: usize = 1;
/// How many looks at its status a task outlives its stop.
const LINGERING: u32 = 3;

#[derive(Default)]
pub struct Cluster {
    pub connector: Option<(Config, InitialState)>,
    /// Above 0, a task holds the queue.
    pub task: u32,
    pub offset: i64,
    /// The state and the trace of a task that is not well.
    pub trouble: Option<(&'static str, &'static str)>,
    pub is_old: bool,
    pub has_other_kafka: bool,
}

#[derive(Default)]
pub struct World {
    pub clusters: [Cluster; 2],
    pub is_state_ours: bool,
    pub calls: usize,
    pub writes: usize,
    /// These calls get no answer.
    pub unanswered: std::ops::Range<usize>,
    /// The first of them is carried out all the same.
    pub first_takes_effect: bool,
    /// Resumes Kafka Connect's connector as soon as mqferry's runs.
    pub has_operator: bool,
}

pub struct Api<'a>(pub &'a RefCell<World>, pub usize);

fn refusal(status: u16, message: &str) -> ClientError {
    ClientError::Refused { status, message: message.into() }
}

impl World {
    fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T, ClientError>,
    ) -> Result<T, ClientError> {
        let number = self.calls;
        self.calls += 1;
        if !self.unanswered.contains(&number) {
            return call(self);
        }
        if self.first_takes_effect && number == self.unanswered.start {
            drop(call(self));
        }
        Err(ClientError::Unreachable { url: "url".into(), why: "cut".into() })
    }

    pub fn set(&mut self, side: usize, config: Config, state: InitialState) {
        if state == InitialState::Running {
            assert_eq!(self.clusters[1 - side].task, 0, "both sides run it");
            assert!(side == FERRY || !self.is_state_ours, "IBM's connector starts on mqferry's state");
            self.is_state_ours = side == FERRY && is_exactly_once(&config);
        }
        // A paused task of Kafka Connect keeps its connection.
        if state == InitialState::Running || (state, side) == (InitialState::Paused, CONNECT) {
            self.clusters[side].task = LINGERING;
        }
        self.clusters[side].connector = Some((config, state));
    }

    fn status(&mut self, side: usize) -> Result<Value, ClientError> {
        if self.has_operator && self.clusters[FERRY].task > 0 {
            self.has_operator = false;
            self.clusters[CONNECT].connector.as_mut().unwrap().1 = InitialState::Running;
        }
        let cluster = &mut self.clusters[side];
        let state = cluster.connector.as_ref().map(|(_, state)| *state);
        if matches!(state, None | Some(InitialState::Stopped)) {
            cluster.task = cluster.task.saturating_sub(1);
        }
        let (task_state, trace) = cluster.trouble.unwrap_or(("RUNNING", ""));
        let task = json!({"id": 0, "state": task_state, "worker_id": "w", "trace": trace});
        let tasks = Vec::from_iter((cluster.task > 0).then_some(task));
        let state = state.or((cluster.task > 0).then_some(InitialState::Running));
        let state = state.ok_or_else(|| refusal(404, "No status found for connector a"))?;
        Ok(
            json!({"name": "a", "connector": {"state": state, "worker_id": "w"}, "tasks": tasks, "type": "sink"}),
        )
    }

    fn serve(&mut self, side: usize, method: &str, path: &str, body: &Value) -> Result<Value, ClientError> {
        let cluster = &self.clusters[side];
        let read = |config: &Value| serde_json::from_value::<Config>(config.clone()).unwrap();
        self.writes += usize::from(method != "GET" && !path.ends_with("/validate"));
        let route = match (method, path) {
            ("GET", "/") => {
                let (version, kafka) =
                    (["4.2.1", "4.2.1-mqferry"][side], cluster.has_other_kafka.to_string());
                return Ok(json!({"version": version, "commit": "", "kafka_cluster_id": kafka}));
            }
            ("GET", "/cluster") => return Ok(json!({"member": "m", "quorum": true, "members": []})),
            ("GET", "/connector-plugins") => return Ok(json!([])),
            ("GET", "/connectors") => {
                return Ok(json!(Vec::from_iter(cluster.connector.as_ref().map(|_| "a"))));
            }
            ("GET", "/connectors/a/status") => return self.status(side),
            ("POST", "/connectors") => {
                assert!(cluster.connector.is_none() && (!cluster.is_old || body["initial_state"].is_null()));
                let state = serde_json::from_value(body["initial_state"].clone());
                self.set(side, read(&body["config"]), state.unwrap_or(InitialState::Running));
                return Ok(Value::Null);
            }
            _ if path.ends_with("/validate") => {
                let refused =
                    read(body).into_keys().filter(|key| cluster.is_old && key.contains(".override."));
                let keys = Vec::from_iter(refused.map(|key| {
                    json!({"value": {"name": key, "recommended_values": [], "errors": ["no"], "visible": true}})
                }));
                return Ok(json!({"name": "", "error_count": keys.len(), "groups": [], "configs": keys}));
            }
            _ => path.strip_prefix("/connectors/a").unwrap(),
        };
        if cluster.is_old && matches!(route, "/stop" | "/offsets") {
            return Err(refusal(404, "HTTP 404 Not Found"));
        }
        let (mut config, state) =
            cluster.connector.clone().ok_or_else(|| refusal(404, "Connector a not found"))?;
        match (method, route) {
            ("GET", "/topics") => return Ok(json!({"a": {"topics": []}})),
            ("GET", "/config") => return Ok(json!(config)),
            ("GET", "/offsets") => {
                let at = json!({"kafka_topic": "t", "kafka_partition": 0});
                return Ok(
                    json!({"offsets": [{"partition": at, "offset": {"kafka_offset": cluster.offset}}]}),
                );
            }
            ("PATCH", "/offsets") => assert_eq!(state, InitialState::Stopped),
            ("PUT", "/config") => self.set(side, read(body), state),
            ("PATCH", "/config") => {
                for (key, value) in body.as_object().unwrap() {
                    config.remove(key);
                    config.extend(value.as_str().map(|value| (key.clone(), value.into())));
                }
                self.set(side, config, state);
            }
            ("PUT", "/stop") => self.set(side, config, InitialState::Stopped),
            ("PUT", "/pause") => self.set(side, config, InitialState::Paused),
            ("PUT", "/resume") => self.set(side, config, InitialState::Running),
            ("DELETE", _) => self.clusters[side].connector = None,
            _ => panic!("no route {method} {path}"),
        }
        Ok(Value::Null)
    }
}

impl Transport for Api<'_> {
    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, ClientError> {
        self.0.borrow_mut().attempt(|world| world.serve(self.1, method, path, body.unwrap_or(&Value::Null)))
    }
}

impl Local for Api<'_> {
    fn review(&self, _: &Config) -> Result<Vec<String>, Vec<String>> {
        Ok(Vec::new())
    }

    fn reach_state(&self, _: &Config) -> Result<(), String> {
        self.0.borrow_mut().attempt(|_| Ok(())).map_err(|error| error.to_string())
    }

    fn hand_to_ibm(&self, _: &Config) -> Result<(), String> {
        let outcome = self.0.borrow_mut().attempt(|world| {
            assert_eq!(world.clusters[FERRY].task, 0, "the state is taken from a running task");
            world.is_state_ours = false;
            Ok(())
        });
        outcome.map_err(|error| error.to_string())
    }
}
