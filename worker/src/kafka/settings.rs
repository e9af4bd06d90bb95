//! Translates Java client settings for librdkafka, whose names and defaults differ.
//!
//! Only listed keys get through: some of librdkafka's own would load code or weaken delivery.

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;

use crate::config::{Config, Findings, WorkerDefaults, check_brokers};

/// Pairs of a Java name and librdkafka's.
type Names = &'static [(&'static str, &'static str)];

const fn same(name: &'static str) -> (&'static str, &'static str) {
    (name, name)
}

const SHARED_KEYS: Names = &[
    same("bootstrap.servers"),
    same("client.id"),
    same("client.rack"),
    same("connections.max.idle.ms"),
    same("reconnect.backoff.ms"),
    same("reconnect.backoff.max.ms"),
    same("retry.backoff.ms"),
    ("metadata.max.age.ms", "topic.metadata.refresh.interval.ms"),
];

struct Role {
    name: &'static str,
    keys: Names,
    defaults: &'static [(&'static str, &'static str)],
}

const PRODUCER: Role = Role {
    name: "producer",
    keys: &[
        same("acks"),
        same("batch.size"),
        same("compression.type"),
        same("linger.ms"),
        same("request.timeout.ms"),
        ("max.request.size", "message.max.bytes"),
    ],
    defaults: &[
        ("partitioner", "murmur2_random"),
        ("message.max.bytes", "1048576"),
        ("batch.size", "1000000"),
        // The batch stays locked on the queue for as long as Kafka is away.
        ("message.timeout.ms", "0"),
        // A batch is bounded by its own limits.
        ("queue.buffering.max.messages", "0"),
        ("enable.idempotence", "true"),
        // Records behind a refused one must not overtake it.
        ("enable.gapless.guarantee", "true"),
    ],
};

const CONSUMER: Role = Role {
    name: "consumer",
    keys: &[
        same("allow.auto.create.topics"),
        same("auto.offset.reset"),
        same("check.crcs"),
        same("fetch.max.bytes"),
        same("fetch.min.bytes"),
        same("group.id"),
        same("isolation.level"),
        same("max.partition.fetch.bytes"),
        ("fetch.max.wait.ms", "fetch.wait.max.ms"),
        // The task applies it; librdkafka's namesake is for share consumers.
        ("max.poll.records", ""),
    ],
    defaults: &[
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("auto.offset.reset", "earliest"),
        ("isolation.level", "read_uncommitted"),
        ("allow.auto.create.topics", "true"),
        ("check.crcs", "true"),
        ("queued.max.messages.kbytes", "8192"),
        ("queued.min.messages", "10000"),
        ("fetch.queue.backoff.ms", "10"),
        // Room for MQ's largest message, which the default of 100,000,000 bytes lacks.
        ("receive.message.max.bytes", "2147483647"),
        // The task never joins its group, so this only bounds the wait for a coordinator.
        ("session.timeout.ms", "10000"),
    ],
};

const DEFAULT_POLL_RECORDS: usize = 500;
const DEFAULT_RECONNECT_MS: usize = 100;
/// Of librdkafka's `message.max.bytes`, which in a consumer bounds only requests.
const SMALLEST_MESSAGE_LIMIT: usize = 1000;
const DEFAULT_MESSAGE_LIMIT: usize = 1_000_000;

/// What every client starts from.
pub(super) fn base_config(bootstrap_servers: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set_log_level(RDKafkaLogLevel::Warning);
    config.set("bootstrap.servers", bootstrap_servers).set("client.id", "mqferry");
    config.set("socket.keepalive.enable", "true").set("reconnect.backoff.max.ms", "1000");
    config.set("enable.metrics.push", "false");
    config
}

fn is_number_key(key: &str) -> bool {
    [".ms", ".bytes", ".size"].iter().any(|unit| key.ends_with(unit))
}

#[derive(Clone, Debug)]
struct Translation {
    config: ClientConfig,
    names_itself: bool,
    poll_records: usize,
}

impl Translation {
    fn of_worker(role: &Role, defaults: &WorkerDefaults, findings: &mut Findings) -> Self {
        let mut config = base_config(defaults.bootstrap_servers());
        config.extend(role.defaults.iter().map(|(key, value)| (key.to_string(), value.to_string())));
        let mut translation = Self { config, names_itself: false, poll_records: DEFAULT_POLL_RECORDS };
        translation.apply(role, defaults.config(), &format!("{}.", role.name), |_| true, findings);
        translation
    }

    fn of_connector(
        role: &Role,
        defaults: &WorkerDefaults,
        connector: &Config,
        findings: &mut Findings,
    ) -> Self {
        // The worker's own findings were reported when it started.
        let mut translation = Self::of_worker(role, defaults, &mut Findings::default());
        let prefix = format!("{}.override.", role.name);
        translation.apply(role, connector, &prefix, |key| defaults.allows_override(key), findings);
        translation
    }

    fn apply(
        &mut self,
        role: &Role,
        config: &Config,
        prefix: &str,
        is_allowed: impl Fn(&str) -> bool,
        findings: &mut Findings,
    ) {
        for (full_key, value) in config {
            let (Some(key), value) = (full_key.strip_prefix(prefix), value.trim()) else { continue };
            let native = SHARED_KEYS.iter().chain(role.keys).find(|(java, _)| *java == key);
            let outcome = match (key, native) {
                _ if value.is_empty() => Ok(()),
                _ if !is_allowed(key) => {
                    findings.problem(
                        full_key,
                        format!(
                            "The worker's connector.client.config.override.policy does not allow {full_key}"
                        ),
                    );
                    Ok(())
                }
                (_, Some((_, native))) => self.set(key, native, value, findings),
                ("security.protocol", _) if value.eq_ignore_ascii_case("PLAINTEXT") => Ok(()),
                ("security.protocol", _) => Err("mqferry does not support TLS or SASL to Kafka".into()),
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

    fn set(
        &mut self,
        key: &str,
        native: &str,
        mut value: &str,
        findings: &mut Findings,
    ) -> Result<(), String> {
        match (key, value) {
            ("acks", "all" | "-1") => self.set_idempotence(true),
            ("acks", "1") => {
                findings.warnings.push("With acks=1, a broker's failure can lose messages.".into());
                self.set_idempotence(false);
            }
            ("acks", _) => {
                return Err("expected all or 1: MQ gives up a message only once Kafka has it".into());
            }
            ("max.poll.records", _) => {
                let records = value.parse().ok().filter(|records| *records > 0);
                self.poll_records = records.ok_or("expected a whole number above 0")?;
                return Ok(());
            }
            ("auto.offset.reset", "none") => value = "error",
            ("auto.offset.reset", "earliest" | "latest") => {}
            ("auto.offset.reset", _) => return Err("expected earliest, latest or none".into()),
            // librdkafka reads as far as the digits go, so `5MB` would be 5.
            _ if is_number_key(key) && !value.bytes().all(|byte| byte.is_ascii_digit()) && value != "-1" => {
                return Err("expected a whole number".into());
            }
            // Java's way to turn batching off.
            ("batch.size", "0") => value = "1",
            ("bootstrap.servers", _) => check_brokers(value)?,
            ("client.id", _) => self.names_itself = true,
            _ => {}
        }
        match ClientConfig::new().set(native, value).create_native_config() {
            Ok(_) => drop(self.config.set(native, value)),
            Err(KafkaError::ClientConfig(_, why, ..)) => return Err(why.trim().into()),
            Err(error) => return Err(error.to_string()),
        }
        Ok(())
    }

    /// Without idempotence, only one request at a time keeps order through a retry.
    fn set_idempotence(&mut self, on: bool) {
        self.config.set("enable.idempotence", on.to_string()).set("enable.gapless.guarantee", on.to_string());
        self.config.set("max.in.flight.requests.per.connection", if on { "5" } else { "1" });
    }

    fn for_client(&self, default_id: String) -> ClientConfig {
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

    fn number(&self, native: &str) -> usize {
        self.config.get(native).and_then(|value| value.parse().ok()).unwrap_or(0)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ProducerSettings(Translation, &'static str);

impl ProducerSettings {
    pub fn check_worker(defaults: &WorkerDefaults, findings: &mut Findings) {
        Translation::of_worker(&PRODUCER, defaults, findings);
    }

    pub fn read(defaults: &WorkerDefaults, connector: &Config, findings: &mut Findings) -> Self {
        Self(Translation::of_connector(&PRODUCER, defaults, connector, findings), "producer")
    }

    /// Under the name that Kafka Connect gives a sink's producer.
    pub fn for_dead_letters(self) -> Self {
        Self(self.0, "dlq-producer")
    }

    pub fn max_request_size(&self) -> usize {
        self.0.number("message.max.bytes")
    }

    /// The broker measures a whole batch against the topic's limit, and librdkafka never splits one.
    pub fn halve_batches(&mut self) {
        self.0.config.set("batch.size", (self.0.number("batch.size") / 2).max(1).to_string());
    }

    pub fn bootstrap_servers(&self) -> &str {
        self.0.config.get("bootstrap.servers").unwrap_or_default()
    }

    pub(super) fn config(&self, task: &str) -> ClientConfig {
        self.0.for_client(format!("connector-{}-{task}", self.1))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ConsumerSettings(Translation);

impl ConsumerSettings {
    pub fn check_worker(defaults: &WorkerDefaults, findings: &mut Findings) {
        Translation::of_worker(&CONSUMER, defaults, findings);
    }

    pub fn read(name: &str, defaults: &WorkerDefaults, connector: &Config, findings: &mut Findings) -> Self {
        let mut translation = Translation::of_connector(&CONSUMER, defaults, connector, findings);
        if translation.config.get("group.id").is_none() {
            translation.config.set("group.id", format!("connect-{name}"));
        }
        Self(translation)
    }

    pub fn bootstrap_servers(&self) -> &str {
        self.0.config.get("bootstrap.servers").unwrap_or_default()
    }

    pub fn poll_records(&self) -> usize {
        self.0.poll_records
    }

    pub(super) fn config(&self, task: &str) -> ClientConfig {
        self.0.for_client(format!("connector-consumer-{task}"))
    }
}

#[cfg(test)]
mod tests {
    use rdkafka::consumer::BaseConsumer;
    use rdkafka::producer::BaseProducer;

    use super::*;

    /// The producer's and the consumer's settings for task 0 of connector `c`.
    fn clients(worker: &[(&str, &str)], connector: &[(&str, &str)]) -> (ClientConfig, ClientConfig) {
        let owned = |pairs: &[(&str, &str)]| pairs.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        let mut worker: Config = owned(worker);
        worker.insert("bootstrap.servers".into(), "localhost:9092".into());
        let (defaults, mut findings) = (WorkerDefaults::read(&worker).unwrap(), Findings::default());
        let producer = ProducerSettings::read(&defaults, &owned(connector), &mut findings);
        let consumer = ConsumerSettings::read("c", &defaults, &owned(connector), &mut findings);
        assert_eq!(findings.problems, []);
        (producer.config("c-0"), consumer.config("c-0"))
    }

    fn assert_holds(config: &ClientConfig, expected: &[(&str, &str)]) {
        for (key, value) in expected {
            assert_eq!(config.get(key), Some(*value), "{key}");
        }
    }

    #[test]
    fn defaults_are_connects_and_not_librdkafkas() {
        let (producer, consumer) = clients(&[], &[]);
        assert_holds(
            &producer,
            &[
                ("partitioner", "murmur2_random"),
                ("message.max.bytes", "1048576"),
                ("message.timeout.ms", "0"),
                ("enable.idempotence", "true"),
                ("client.id", "connector-producer-c-0"),
            ],
        );
        assert_holds(
            &consumer,
            &[
                ("group.id", "connect-c"),
                ("isolation.level", "read_uncommitted"),
                ("auto.offset.reset", "earliest"),
                ("enable.auto.commit", "false"),
                ("check.crcs", "true"),
                ("client.id", "connector-consumer-c-0"),
            ],
        );
    }

    #[test]
    fn a_connector_overrides_its_worker_under_librdkafkas_names() {
        let (producer, consumer) = clients(
            &[
                ("producer.linger.ms", "7"),
                ("producer.max.request.size", "2000"),
                ("consumer.client.id", "w"),
            ],
            &[
                ("producer.override.max.request.size", "3000"),
                ("consumer.override.group.id", "g"),
                ("consumer.override.fetch.max.wait.ms", "9"),
                ("consumer.override.auto.offset.reset", "none"),
            ],
        );
        assert_holds(&producer, &[("linger.ms", "7"), ("message.max.bytes", "3000")]);
        assert_holds(
            &consumer,
            &[
                ("client.id", "w"),
                ("group.id", "g"),
                ("fetch.wait.max.ms", "9"),
                ("auto.offset.reset", "error"),
            ],
        );
    }

    #[test]
    fn order_is_kept_with_either_number_of_acks() {
        let one = [("producer.acks", "1")];
        let in_flight = "max.in.flight.requests.per.connection";
        assert_holds(&clients(&one, &[]).0, &[("enable.idempotence", "false"), (in_flight, "1")]);
        assert_holds(
            &clients(&one, &[("producer.override.acks", "all")]).0,
            &[("enable.idempotence", "true")],
        );
    }

    #[test]
    fn librdkafkas_own_keys_do_not_get_through() {
        let (producer, consumer) = clients(
            &[("producer.plugin.library.paths", "x")],
            &[("consumer.override.enable.auto.commit", "true")],
        );
        assert_eq!(producer.get("plugin.library.paths"), None);
        assert_eq!(consumer.get("enable.auto.commit"), Some("false"));
    }

    #[test]
    fn librdkafka_creates_clients_from_what_validation_accepts() {
        for setting in [
            ("producer.acks", "1"),
            ("producer.batch.size", "0"),
            ("producer.compression.type", "gzip"),
            ("producer.compression.type", "snappy"),
            ("producer.compression.type", "lz4"),
            ("producer.compression.type", "zstd"),
            ("producer.linger.ms", "60000"),
            ("producer.max.request.size", "104857600"),
            ("producer.reconnect.backoff.ms", "5000"),
            ("producer.retry.backoff.ms", "5000"),
            ("consumer.reconnect.backoff.max.ms", "10"),
            ("consumer.fetch.max.bytes", "0"),
            ("consumer.fetch.max.bytes", "500000"),
            ("consumer.fetch.max.bytes", "104857600"),
            ("consumer.max.partition.fetch.bytes", "104857600"),
            ("consumer.isolation.level", "read_committed"),
        ] {
            let (mut producer, mut consumer) = clients(&[setting], &[]);
            // Without brokers they connect to nothing, and without a group they close at once.
            producer.remove("bootstrap.servers");
            consumer.remove("bootstrap.servers").remove("group.id");
            assert_eq!(producer.create::<BaseProducer>().err(), None, "{setting:?}");
            assert_eq!(consumer.create::<BaseConsumer>().err(), None, "{setting:?}");
        }
    }
}
