//! The connector routes, as mqferry and Kafka Connect both serve them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Client, ClientError, Config, ConnectorStatus, InitialState, Validation};

const ESCAPED_IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const REBALANCE_PATIENCE: Duration = Duration::from_secs(60);
const REBALANCE_PAUSE: Duration = Duration::from_millis(200);

type Result<T> = std::result::Result<T, ClientError>;

pub trait Transport {
    /// An empty reply is null.
    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value>;
}

impl Transport for Client {
    /// Waits out Kafka Connect's rebalances, during which it carries out nothing.
    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        let (body, started) = (body.map(Value::to_string), Instant::now());
        loop {
            match self.send(method, path, body.as_deref().map(str::as_bytes)) {
                Err(error) if is_rebalancing(&error) && started.elapsed() < REBALANCE_PATIENCE => {
                    std::thread::sleep(REBALANCE_PAUSE)
                }
                Ok(reply) if reply.is_empty() => return Ok(Value::Null),
                reply => return Ok(serde_json::from_slice(&reply?)?),
            }
        }
    }
}

fn is_rebalancing(error: &ClientError) -> bool {
    matches!(error, ClientError::Refused { status: 409 | 500, message }
        if message.starts_with("Cannot complete request") || message.contains("a rebalance is expected"))
}

impl ClientError {
    /// Any other 404, such as a proxy's or that of an unknown route, says nothing about a connector.
    pub fn is_no_such_connector(&self) -> bool {
        matches!(self, Self::Refused { status: 404, message }
            if ["Connector ", "Unknown connector", "No status found"].iter().any(|start| message.starts_with(start)))
    }
}

#[derive(Clone, Copy)]
pub struct Connectors<'a>(pub &'a dyn Transport);

impl Connectors<'_> {
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(serde_json::from_value(self.0.call("GET", path, None)?)?)
    }

    /// `route` follows the connector's own path, as `/pause` does.
    pub fn call(&self, method: &str, name: &str, route: &str, body: Option<&Value>) -> Result<Value> {
        self.0.call(method, &format!("/connectors/{}{route}", segment(name)), body)
    }

    /// `None` if there is no such connector.
    pub fn find<T: DeserializeOwned>(&self, name: &str, route: &str) -> Result<Option<T>> {
        match self.call("GET", name, route, None) {
            Err(error) if error.is_no_such_connector() => Ok(None),
            reply => Ok(Some(serde_json::from_value(reply?)?)),
        }
    }

    pub fn status(&self, name: &str) -> Result<Option<ConnectorStatus>> {
        self.find(name, "/status")
    }

    /// Older Kafka Connect stores nulls, which mean that the key is not set.
    pub fn config(&self, name: &str) -> Result<Option<Config>> {
        let config: Option<BTreeMap<String, Option<String>>> = self.find(name, "/config")?;
        Ok(config.map(|config| config.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()))
    }

    pub fn create(&self, name: &str, config: &Config, state: InitialState) -> Result<()> {
        let mut body = json!({"name": name, "config": config});
        // Kafka Connect before 3.7 does not know the field.
        if state != InitialState::Running {
            body["initial_state"] = json!(state);
        }
        self.0.call("POST", "/connectors", Some(&body)).map(drop)
    }

    pub fn put_config(&self, name: &str, config: &Config) -> Result<()> {
        self.call("PUT", name, "/config", Some(&json!(config))).map(drop)
    }

    pub fn set_state(&self, name: &str, state: InitialState) -> Result<()> {
        let route = match state {
            InitialState::Running => "/resume",
            InitialState::Paused => "/pause",
            InitialState::Stopped => "/stop",
        };
        self.call("PUT", name, route, None).map(drop)
    }

    /// Each key at fault, with what the server says of it. Nothing is stored.
    pub fn faults(&self, config: &Config) -> Result<Vec<(String, String)>> {
        let class = config.get("connector.class").map(|class| class.trim()).filter(|class| !class.is_empty());
        let Some(class) = class else {
            return Ok(vec![("connector.class".into(), "connector.class is missing".into())]);
        };
        let path = format!("/connector-plugins/{}/config/validate", segment(class));
        let reply = match self.0.call("PUT", &path, Some(&json!(config))) {
            Err(ClientError::Refused { status: 400 | 500, message })
                if message.contains("find any class") =>
            {
                return Ok(vec![("connector.class".into(), message)]);
            }
            reply => reply?,
        };
        let Validation { configs, .. } = serde_json::from_value(reply)?;
        let of_key =
            |key: crate::KeyValue| key.errors.into_iter().map(move |error| (key.name.clone(), error));
        Ok(configs.into_iter().flat_map(|key| of_key(key.value)).collect())
    }
}

fn segment(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED_IN_SEGMENT).to_string()
}

/// The keys whose values a server or a proxy has hidden. Storing such a value would replace the secret with it.
pub fn masked_keys(config: &Config) -> Vec<&str> {
    let is_mask = |value: &str| {
        let word = value.trim_matches(['[', ']', '<', '>', '*']).to_ascii_lowercase();
        (word.len() < value.len() && ["hidden", "redacted", "masked"].contains(&&*word))
            || (value.chars().count() >= 3 && value.chars().all(|c| matches!(c, '*' | '•')))
    };
    // `MaskField` writes such values on purpose.
    let masked =
        config.iter().filter(|(key, value)| !key.starts_with("transforms.") && is_mask(value.trim()));
    masked.map(|(key, _)| key.as_str()).collect()
}

impl ConnectorStatus {
    pub fn has_failed(&self) -> bool {
        let mut states = self.tasks.iter().map(|task| task.state).chain([self.connector.state]);
        states.any(|state| state == crate::State::Failed)
    }
}

impl crate::TaskStatus {
    /// Whether one of mqferry's tasks waits for MQ or Kafka. Any other trace of a running task is a warning.
    pub fn is_waiting(&self) -> bool {
        self.state == crate::State::Running && self.trace.starts_with("Waiting for")
    }

    pub fn is_working(&self) -> bool {
        self.state == crate::State::Running && !self.is_waiting()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_workers_own_404_means_that_a_connector_is_gone() {
        let is_gone = |message: &str| {
            ClientError::Refused { status: 404, message: message.into() }.is_no_such_connector()
        };
        assert!(is_gone("Connector a not found") && is_gone("No status found for connector a"));
        assert!(!is_gone("HTTP 404 Not Found") && !is_gone("http://a refused the request: \"Connector \""));
    }

    #[test]
    fn a_mask_is_told_from_a_value() {
        let values = ["[hidden]", "********", "<REDACTED>", "*", "hidden", "${env:A}", "a***"];
        let mut config: Config = values.map(|value| (value.into(), value.into())).into();
        config.insert("transforms.card.replacement".into(), "****".into());
        assert_eq!(masked_keys(&config), ["********", "<REDACTED>", "[hidden]"]);
    }
}
