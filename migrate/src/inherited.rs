//! The settings that a connector inherits from Kafka Connect's workers, and would silently lose on others.

use mqferry_client::Config;

use crate::connector::{Class, is_exactly_once, value};

pub(crate) const CONVERTERS: [&str; 3] = ["key.converter", "value.converter", "header.converter"];
const DEFAULT_HEADER_CONVERTER: &str = "org.apache.kafka.connect.storage.SimpleHeaderConverter";

/// The client settings that decide which records are read, or where they go and whether they fit. One with a
/// default is written even if Kafka Connect's workers do not set it, since mqferry's may.
const CLIENT_KEYS: &[(&str, &str, Option<&str>)] = &[
    ("consumer", "auto.offset.reset", Some("earliest")),
    ("consumer", "isolation.level", Some("read_uncommitted")),
    ("consumer", "bootstrap.servers", None),
    ("consumer", "group.id", None),
    ("consumer", "interceptor.classes", None),
    ("producer", "bootstrap.servers", None),
    ("producer", "compression.type", None),
    ("producer", "interceptor.classes", None),
    ("producer", "max.request.size", None),
    ("producer", "partitioner.class", None),
    ("producer", "partitioner.ignore.keys", None),
];

pub(crate) const OFFSETS_TOPIC: &str = "offsets.storage.topic";

#[derive(Clone, Debug)]
pub struct WorkerSettings {
    pub(crate) config: Config,
    /// An operator keeps the connectors as their `KafkaConnector` resources say.
    pub(crate) is_operated: bool,
}

impl WorkerSettings {
    pub fn of_properties(config: Config) -> Result<Self, String> {
        match CONVERTERS[..2].iter().find(|key| value(&config, key).is_none()) {
            Some(key) => Err(format!("it has no {key}, so it is not the settings of a Kafka Connect worker")),
            None => Ok(Self { config, is_operated: false }),
        }
    }

    /// Writes into `config` what it would inherit, and gives the keys.
    pub(crate) fn pin(&self, class: Class, config: &mut Config) -> Vec<String> {
        let mut pins = Config::new();
        for key in CONVERTERS {
            if value(config, key).is_none() {
                // A converter's options count only where its class is named.
                config.retain(|name, _| !is_part_of(key, name));
                let parts = self.config.iter().filter(|(name, _)| is_part_of(key, name));
                pins.extend(parts.map(|(name, value)| (name.clone(), value.clone())));
                if value(&pins, key).is_none() {
                    pins.insert(key.into(), DEFAULT_HEADER_CONVERTER.into());
                }
            }
        }
        for (client, key, default) in CLIENT_KEYS.iter().filter(|(client, ..)| *client == class.client()) {
            let own = format!("{client}.override.{key}");
            // With a state queue, mqferry reads only committed records.
            let is_fixed = *key == "isolation.level" && is_exactly_once(config);
            if value(config, &own).is_none() && !is_fixed {
                let inherited = value(&self.config, &format!("{client}.{key}")).or(*default);
                pins.extend(inherited.map(|value| (own, value.into())));
            }
        }
        // Whether IBM's last batch is in Kafka is written there.
        if class == Class::IbmSource && is_exactly_once(config) && value(config, OFFSETS_TOPIC).is_none() {
            let topic = value(&self.config, "offset.storage.topic");
            pins.extend(topic.map(|topic| (OFFSETS_TOPIC.into(), topic.into())));
        }
        config.extend(pins.clone());
        pins.into_keys().collect()
    }
}

fn is_part_of(converter: &str, key: &str) -> bool {
    key.strip_prefix(converter).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether a connector with the config `own` gets `key` from its worker, so that [`WorkerSettings::pin`] may write it.
pub(crate) fn is_inherited(own: &Config, key: &str) -> bool {
    match CONVERTERS.iter().find(|converter| is_part_of(converter, key)) {
        Some(converter) => value(own, converter).is_none(),
        None => value(own, key).is_none() && (key == OFFSETS_TOPIC || is_client_pin(key)),
    }
}

pub(crate) fn is_client_pin(key: &str) -> bool {
    CLIENT_KEYS.iter().any(|(client, name, _)| key.split_once(".override.") == Some((client, name)))
}
