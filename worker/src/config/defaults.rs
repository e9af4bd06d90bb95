//! The worker settings that connectors inherit.

use super::common::check_brokers;
use super::mq_client::{self, MqClient};
use super::{Config, Findings, Problem};
use crate::by_offset::{self, AllowedTopics};
use crate::kafka::{self, WorkerLogin};
use crate::providers::{Providers, Secrets};
use mqferry_config::Reader;
use mqferry_config::{Key, keys};

keys! {
    BOOTSTRAP_SERVERS = Key::text("bootstrap.servers").required().doc("Kafka's brokers, `host:port,host:port`.");
    _ = Key::text("value.converter").doc("For connectors that name none.");
    POLICY = Key::choice("connector.client.config.override.policy", &["All", "None", "Allowlist", "Principal"])
        .doc("Whether connectors may set `producer.override.*`, `consumer.override.*` and `admin.override.*`.");
    ALLOWLIST = Key::text("connector.client.config.override.allowlist")
        .doc("The client keys that the `Allowlist` policy lets them set.");
    _ = Key::text("key.converter").doc("Likewise.");
    _ = Key::text("header.converter").doc("Likewise.");
    SOURCE_SUPPORT = Key::choice("exactly.once.source.support", &["disabled", "preparing", "enabled"]).without_default()
        .doc("Any but `enabled` refuses a source that has a state queue. It need not be set.");
    OFFSETS_TOPIC = Key::text("offset.storage.topic").doc("For [exactly-once](delivery.md) markers. Default: `group.id` and `-offsets`.");
    OFFSETS_REPLICAS = Key::number("offset.storage.replication.factor", "3", -1, i16::MAX as i64)
        .doc("For creating that topic. If it is not set and there are fewer brokers, their default applies.");
    _ = Key::text("security.protocol").doc("With `ssl.*` and `sasl.*`, how to connect to Kafka.");
    _ = Key::text(kafka::ALLOWED_URLS).doc("The sources of OAuth tokens that a connector may name.");
    TOPIC_CREATION = Key::flag("topic.creation.enable", true).doc("Whether a source's `topic.creation.*` applies.");
    MEMORY_BUDGET = Key::number("memory.budget.bytes", "268435456", 1 << 20, i64::MAX)
        .doc("The [memory for messages](performance.md#memory) that the worker's tasks share.");
    FEWEST_RESTING = Key::number("sink.rest.min.tasks", "8", 0, i32::MAX as i64)
        .doc("How many sink tasks must be idle before they [rest](performance.md#idle-tasks). With 0 they never do.");
    READABLE_TOPICS = Key::list(by_offset::SETTING).doc("The topics that may be [read by offset](replay.md).");
    _ = Key::text("config.providers").doc("The aliases of the config providers.");
}

const FAMILIES: &[&str] = &[
    "producer.",
    "consumer.",
    "key.converter.",
    "value.converter.",
    "header.converter.",
    "config.providers.",
];

/// What Connect's `Principal` policy lets a connector set.
const PRINCIPAL_KEYS: &str = "security.protocol,sasl.jaas.config,sasl.mechanism";

#[derive(Clone, Debug)]
pub struct WorkerDefaults {
    config: Config,
    bootstrap_servers: String,
    /// `None` allows every key.
    allowed_overrides: Option<Vec<String>>,
    login: WorkerLogin,
    creates_topics: bool,
    memory_budget: usize,
    fewest_resting_sinks: usize,
    readable_topics: AllowedTopics,
    providers: Providers,
    mq_client: MqClient,
    is_elsewhere: bool,
    is_trial: bool,
    secrets: Secrets,
    warnings: Vec<String>,
}

impl WorkerDefaults {
    /// Takes all the worker's settings, and reads its own share. Each error names its key.
    pub fn read(config: &Config) -> Result<Self, Vec<String>> {
        let mut reader = Reader::new(config, KEYS);
        reader.parse(&BOOTSTRAP_SERVERS, check_brokers);
        reader.parse(&OFFSETS_TOPIC, super::topic_name);
        let allowlist = if reader.is(&POLICY, "Principal") {
            PRINCIPAL_KEYS
        } else {
            reader.text(&ALLOWLIST).filter(|_| reader.is(&POLICY, "Allowlist")).unwrap_or("")
        };
        let allowlist = allowlist.split(',').map(|key| key.trim().to_owned()).collect();
        let mut defaults = Self {
            config: config.clone(),
            bootstrap_servers: reader.text(&BOOTSTRAP_SERVERS).unwrap_or_default().into(),
            allowed_overrides: (!reader.is(&POLICY, "All")).then_some(allowlist),
            login: WorkerLogin::read(config, &mut reader.findings),
            creates_topics: reader.flag(&TOPIC_CREATION),
            memory_budget: usize::try_from(reader.number(&MEMORY_BUDGET)).unwrap_or(usize::MAX),
            fewest_resting_sinks: usize::try_from(reader.number(&FEWEST_RESTING)).unwrap_or(usize::MAX),
            readable_topics: reader.parse(&READABLE_TOPICS, AllowedTopics::parse).unwrap_or_default(),
            providers: Providers::read(config, &mut reader.findings),
            mq_client: MqClient::read(&mut reader),
            is_elsewhere: false,
            is_trial: false,
            secrets: Secrets::default(),
            warnings: Vec::new(),
        };
        let mut findings: Findings = reader.findings;
        kafka::check_worker(&defaults, &mut findings);
        defaults.warnings = findings.warnings;
        if findings.problems.is_empty() { Ok(defaults) } else { Err(Problem::messages(&findings.problems)) }
    }

    /// Whether [`Self::read`] deals with `key`.
    pub fn covers(key: &str) -> bool {
        Self::key_names().any(|known| known == key)
            || FAMILIES.iter().any(|prefix| key.starts_with(prefix))
            || kafka::is_security_key(key)
            || (key.starts_with("admin.") && !key.starts_with("admin.listeners"))
    }

    pub fn key_names() -> impl Iterator<Item = &'static str> {
        KEYS.iter().chain(mq_client::KEYS).map(|key| key.name)
    }

    pub fn bootstrap_servers(&self) -> &str {
        &self.bootstrap_servers
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// `secrets` are those that were resolved in the worker's own settings.
    #[must_use]
    pub fn hiding(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    /// What the SSL stanza of IBM's mqclient.ini must say for these settings to hold.
    pub fn client_ini_attributes(&self) -> Vec<(&str, &str)> {
        self.mq_client.ini_attributes()
    }

    pub(super) fn mq_client(&self) -> &MqClient {
        &self.mq_client
    }

    pub(super) fn elsewhere(self) -> Self {
        Self { is_elsewhere: true, ..self }
    }

    /// Whether configs are checked for another machine, so that a missing file is only a warning.
    pub(crate) fn is_elsewhere(&self) -> bool {
        self.is_elsewhere
    }

    pub(super) fn for_trial(self) -> Self {
        Self { is_trial: true, ..self }
    }

    pub(super) fn is_trial(&self) -> bool {
        self.is_trial
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub(crate) fn login(&self) -> &WorkerLogin {
        &self.login
    }

    pub(crate) fn creates_topics(&self) -> bool {
        self.creates_topics
    }

    pub(crate) fn memory_budget(&self) -> usize {
        self.memory_budget
    }

    pub(crate) fn fewest_resting_sinks(&self) -> usize {
        self.fewest_resting_sinks
    }

    pub(crate) fn readable_topics(&self) -> &AllowedTopics {
        &self.readable_topics
    }

    pub(crate) fn providers(&self) -> &Providers {
        &self.providers
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn allows_override(&self, client_key: &str) -> bool {
        self.allowed_overrides.as_ref().is_none_or(|allowed| allowed.iter().any(|key| key == client_key))
    }
}
