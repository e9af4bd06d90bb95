//! Translates a client's Java settings, other than its security, for librdkafka.

use std::collections::BTreeMap;

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;

use super::keys::{RANGES, Role};
use crate::config::{Config, Findings, check_brokers};
use crate::kafka::security;

const DEFAULT_POLL_RECORDS: usize = 500;
/// A dead task's open transaction holds up consumers, and other tasks' take-overs, for this long.
const DEFAULT_TRANSACTION_MS: usize = 10_000;
const DEFAULT_RECONNECT_MS: usize = 100;
/// Of librdkafka's `message.max.bytes`, which in a consumer bounds only requests.
const SMALLEST_MESSAGE_LIMIT: usize = 1000;
const DEFAULT_MESSAGE_LIMIT: usize = 1_000_000;
/// The most that an idempotent producer keeps in order.
const MOST_IN_FLIGHT: usize = 5;
const HIGHEST_LEVEL: i32 = 12;
const DEFAULT_PARTITIONER: &str = "org.apache.kafka.clients.producer.internals.DefaultPartitioner";

/// What every client starts from.
pub(super) fn base_config(bootstrap_servers: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    // A broker that hangs up on a client with the wrong protocol is logged at this level.
    config.set_log_level(RDKafkaLogLevel::Info);
    config.set("bootstrap.servers", addresses(bootstrap_servers)).set("client.id", "mqferry");
    config.set("socket.keepalive.enable", "true").set("reconnect.backoff.max.ms", "1000");
    config.set("enable.metrics.push", "false");
    config
}

/// Java ignores a listener's name before an address, and librdkafka would take it for the protocol.
pub(super) fn addresses(list: &str) -> String {
    let addresses = list.split(',').filter_map(|broker| broker.trim().rsplit("://").next());
    addresses.filter(|address| !address.is_empty()).collect::<Vec<_>>().join(",")
}

fn is_number_key(key: &str) -> bool {
    [".ms", ".bytes", ".size"].iter().any(|unit| key.ends_with(unit))
}

fn flag(value: &str) -> Result<bool, &'static str> {
    value.to_ascii_lowercase().parse().map_err(|_| "expected true or false")
}

fn count(value: &str) -> Result<usize, &'static str> {
    value.parse().ok().filter(|count| *count > 0).ok_or("expected a whole number above 0")
}

#[derive(Clone, Debug)]
pub(super) struct Translation {
    pub config: ClientConfig,
    pub poll_records: usize,
    pub transactional_id: Option<String>,
    pub transaction_ms: usize,
    names_itself: bool,
    wants_idempotence: bool,
    in_flight: usize,
    /// By their Java keys.
    levels: BTreeMap<String, i32>,
}

impl Translation {
    pub fn new(role: &Role, bootstrap_servers: &str) -> Self {
        let mut config = base_config(bootstrap_servers);
        config.extend(role.defaults.iter().map(|(key, value)| (key.to_string(), value.to_string())));
        Self {
            config,
            poll_records: DEFAULT_POLL_RECORDS,
            transactional_id: None,
            transaction_ms: DEFAULT_TRANSACTION_MS,
            names_itself: false,
            wants_idempotence: true,
            in_flight: MOST_IN_FLIGHT,
            levels: BTreeMap::new(),
        }
    }

    pub fn apply(
        &mut self,
        role: &Role,
        config: &Config,
        prefix: &str,
        is_allowed: impl Fn(&str) -> bool,
        findings: &mut Findings,
    ) {
        for (full_key, value) in config {
            let (Some(key), value) = (full_key.strip_prefix(prefix), value.trim()) else { continue };
            let outcome = match (key, role.native_name(key)) {
                // An empty security key has an effect: it can turn a check off.
                _ if value.is_empty() && !security::is_key(key) => Ok(()),
                _ if !is_allowed(key) => {
                    let policy = "The worker's connector.client.config.override.policy";
                    findings.problem(full_key, format!("{policy} does not allow {full_key}"));
                    Ok(())
                }
                // `admin.listeners` belongs to the REST API.
                _ if security::is_key(key) || full_key.starts_with("admin.listeners") => Ok(()),
                (_, Some(native)) => self.set(key, native, value, findings),
                ("partitioner.class", _) if value == DEFAULT_PARTITIONER => Ok(()),
                ("partitioner.class" | "interceptor.classes", _) => {
                    Err("mqferry cannot run Java classes".into())
                }
                _ => {
                    findings.warnings.push(format!("{full_key} has no effect in mqferry, and is ignored."));
                    Ok(())
                }
            };
            if let Err(why) = outcome {
                findings.invalid(full_key, value, why);
            }
        }
    }

    fn set(&mut self, key: &str, native: &str, value: &str, findings: &mut Findings) -> Result<(), String> {
        if native.is_empty() {
            return Ok(self.note(key, value)?);
        }
        let value = match (key, value) {
            ("acks", "all" | "-1") | ("auto.offset.reset", "earliest" | "latest") => value.into(),
            ("acks", "1") => {
                findings.warnings.push("With acks=1, a broker's failure can lose messages.".into());
                value.into()
            }
            ("acks", _) => {
                return Err("expected all or 1: MQ gives up a message only once Kafka has it".into());
            }
            ("auto.offset.reset", "none") => "error".into(),
            ("auto.offset.reset", _) => return Err("expected earliest, latest or none".into()),
            // librdkafka reads as far as the digits go, so `5MB` would be 5.
            _ if is_number_key(key) => {
                let number = value.parse::<i64>().ok().filter(|number| *number >= -1);
                let number = number.ok_or("expected a whole number")?;
                let range = RANGES.iter().find(|(name, ..)| *name == native);
                range.map_or(number, |(_, least, most)| number.clamp(*least, *most)).to_string()
            }
            ("bootstrap.servers", _) => check_brokers(value).map(|()| addresses(value))?,
            _ => value.to_owned(),
        };
        self.names_itself |= key == "client.id";
        match ClientConfig::new().set(native, &value).create_native_config() {
            Ok(_) => drop(self.config.set(native, value)),
            Err(KafkaError::ClientConfig(_, why, ..)) => return Err(why.trim().into()),
            Err(error) => return Err(error.to_string()),
        }
        Ok(())
    }

    /// For a key that librdkafka has no single equivalent of.
    fn note(&mut self, key: &str, value: &str) -> Result<(), &'static str> {
        match key {
            "max.poll.records" => self.poll_records = count(value)?,
            "transaction.timeout.ms" => self.transaction_ms = count(value)?.clamp(1000, i32::MAX as usize),
            "max.in.flight.requests.per.connection" => self.in_flight = count(value)?.min(MOST_IN_FLIGHT),
            "enable.idempotence" => self.wants_idempotence = flag(value)?,
            "partitioner.ignore.keys" => {
                self.config.set("partitioner", if flag(value)? { "random" } else { "murmur2_random" });
            }
            _ => _ = self.levels.insert(key.into(), value.parse().map_err(|_| "expected a whole number")?),
        }
        Ok(())
    }

    pub fn is_idempotent(&self) -> bool {
        self.wants_idempotence && self.config.get("acks") != Some("1")
    }

    pub fn for_producer(&self, default_id: String) -> ClientConfig {
        let mut config = self.for_client(default_id);
        let is_idempotent = self.is_idempotent();
        // The second keeps the records behind a refused one from overtaking it.
        for key in ["enable.idempotence", "enable.gapless.guarantee"] {
            config.set(key, is_idempotent.to_string());
        }
        if let Some(id) = &self.transactional_id {
            // librdkafka wants each of these within a transaction's time. A refused record aborts all, so no gap shows.
            let request_ms =
                config.get("socket.timeout.ms").map_or(usize::MAX, |_| self.number("socket.timeout.ms"));
            config.set("transactional.id", id).set("enable.gapless.guarantee", "false");
            config.set("socket.timeout.ms", request_ms.min(self.transaction_ms).min(300_000).to_string());
            for key in ["transaction.timeout.ms", "message.timeout.ms"] {
                config.set(key, self.transaction_ms.to_string());
            }
        }
        // Without idempotence, only one request at a time keeps order through a retry.
        let in_flight = if is_idempotent { self.in_flight } else { 1 };
        config.set("max.in.flight.requests.per.connection", in_flight.to_string());
        let codec = config.get("compression.type").unwrap_or_default().to_ascii_lowercase();
        match self.levels.get(&format!("compression.{codec}.level")) {
            Some(-1) if codec == "gzip" => {}
            Some(level) => {
                config.set("compression.level", (*level).clamp(1, HIGHEST_LEVEL).to_string());
            }
            None => {}
        }
        config
    }

    pub fn for_client(&self, default_id: String) -> ClientConfig {
        let mut config = self.config.clone();
        if !self.names_itself {
            config.set("client.id", default_id);
        }
        // Java takes these pairs in any proportion, and librdkafka would refuse to create the client.
        let longest_pause = self.number("reconnect.backoff.max.ms");
        match config.get("reconnect.backoff.ms").map(|_| self.number("reconnect.backoff.ms")) {
            Some(first) => config.set("reconnect.backoff.max.ms", longest_pause.max(first).to_string()),
            None => config.set("reconnect.backoff.ms", longest_pause.min(DEFAULT_RECONNECT_MS).to_string()),
        };
        if config.get("fetch.max.bytes").is_some() {
            let fetch = self.number("fetch.max.bytes").max(SMALLEST_MESSAGE_LIMIT);
            config.set("fetch.max.bytes", fetch.to_string());
            config.set("message.max.bytes", fetch.min(DEFAULT_MESSAGE_LIMIT).to_string());
        }
        config
    }

    pub fn number(&self, native: &str) -> usize {
        self.config.get(native).and_then(|value| value.parse().ok()).unwrap_or(0)
    }

    pub fn bootstrap_servers(&self) -> &str {
        self.config.get("bootstrap.servers").unwrap_or_default()
    }
}
