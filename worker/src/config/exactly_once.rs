//! The keys that switch exactly-once on, and those that would weaken it.

use mqferry_config::{Key, Reader, keys, nearest};
use mqferry_mq::{Destination, Endpoint, Input, Reconnect};

use super::{WorkerDefaults, common, defaults, mq_connection};
use crate::errors::{ErrorPolicy, Tolerance};
use crate::exactly_once::ExactlyOnce;
use crate::kafka::{OffsetsTopic, ProducerSettings};

pub(super) const STATE_QUEUE: Key = Key::text("mq.exactly.once.state.queue")
    .doc("A local queue for this connector alone, with which it delivers [exactly once](delivery.md).");

keys! {
    _ = STATE_QUEUE;
    OFFSETS_TOPIC = Key::text("offsets.storage.topic")
        .doc("With a state queue, the topic for its markers. Default: the worker's `offset.storage.topic`.");
}

pub(super) const SUPPORT: Key = Key::choice("exactly.once.support", &["requested", "required"])
    .doc("`required` refuses a config without a state queue.");
pub(super) const BOUNDARY: Key = Key::choice("transaction.boundary", &["poll", "interval", "connector"])
    .doc("Any but `poll` needs a state queue. A transaction always holds whole batches.");

/// Whether `config` names a state queue, however invalid the rest of it is.
pub fn has_state_queue(config: &super::Config) -> bool {
    Reader::new(config, KEYS).is_set(&STATE_QUEUE)
}

/// Whether a connector that is changed from `old` to `new` could not tell that it has left a state behind.
pub fn forgets_state(old: &super::Config, new: &super::Config) -> bool {
    let changes = |key: &Key| Reader::new(old, KEYS).text(key) != Reader::new(new, KEYS).text(key);
    has_state_queue(old) && (!has_state_queue(new) || (changes(&STATE_QUEUE) && changes(&OFFSETS_TOPIC)))
}

/// Whether a key that the connector's class does not know is another's way to ask for exactly-once, or a misspelling.
pub(super) fn is_asked_for_by(unknown: &str, value: &str) -> bool {
    let switches =
        [STATE_QUEUE.name, SUPPORT.name, "exactly.once.enabled", "mq.offsets.queue.name", "state.topic.name"];
    let is_switch =
        unknown.to_ascii_lowercase().contains("exactly.once") || nearest(unknown, switches).is_some();
    is_switch
        && !["", "false", "requested", "disabled"].iter().any(|off| value.trim().eq_ignore_ascii_case(off))
}

/// `key` names the state queue. `own` are the connector's other queues.
pub(super) fn read<'d>(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    key: &Key,
    endpoint: Option<&mut Endpoint>,
    mut own: impl Iterator<Item = &'d Destination>,
) -> Option<ExactlyOnce> {
    let state_queue = reader.parse(key, |name| match name.parse::<Destination>()? {
        queue if queue.topic_string().is_some() => Err("expected a local queue".into()),
        queue if own.any(|other| other.queue() == queue.queue()) => {
            Err("the connector's messages use this queue. Its state needs another".into())
        }
        queue => Ok(queue),
    });
    let own_topic = reader.parse(&OFFSETS_TOPIC, common::topic_name);
    let state_queue = state_queue?;
    let worker = Reader::new(defaults.config(), defaults::KEYS);
    let group =
        defaults.config().get("group.id").filter(|group| !group.is_empty()).map_or("mqferry", String::as_str);
    let name = own_topic.or(worker.text(&defaults::OFFSETS_TOPIC).map(Into::into)).unwrap_or_else(|| {
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        format!("{}-offsets", group.replace(|c| !is_legal(c), "_"))
    });
    let replicas =
        worker.text(&defaults::OFFSETS_REPLICAS).filter(|_| worker.is_set(&defaults::OFFSETS_REPLICAS));
    let replicas = replicas.and_then(|text| text.parse().ok());
    if let Some(endpoint) = endpoint {
        if matches!(endpoint.reconnect, Reconnect::AnyQueueManager | Reconnect::SameQueueManager) {
            reader.findings.warnings.push(format!(
                "{} is ignored with a state queue. The task reconnects, and checks which queue manager it has reached.",
                mq_connection::RECONNECT.name
            ));
        }
        endpoint.reconnect = Reconnect::Disabled;
    }
    let [manager, queue] =
        ["mq.queue.manager", "mq.queue"].map(|key| reader.config.get(key).map_or("", String::as_str));
    Some(ExactlyOnce {
        state_queue,
        offsets_topic: OffsetsTopic { name, replicas },
        group: group.into(),
        ibm_source: format!("{manager}/{queue}"),
    })
}

/// What a source has read of its config.
pub(super) struct Source<'a> {
    pub endpoint: Option<&'a mut Endpoint>,
    pub input: Option<&'a Input>,
    pub topic: Option<&'a str>,
    pub errors: &'a ErrorPolicy,
    pub producer: &'a ProducerSettings,
}

pub(super) fn of_source(
    reader: &mut Reader,
    defaults: &WorkerDefaults,
    source: Source,
) -> Option<ExactlyOnce> {
    if !reader.is_set(&STATE_QUEUE) {
        for (key, harmless) in [(SUPPORT, "requested"), (BOUNDARY, "poll")] {
            if reader.is_valid(&key) && !reader.is(&key, harmless) {
                require_state_queue(reader, &key);
            }
        }
        return None;
    }
    let dead_letters =
        if let Tolerance::Queue(queue) = &source.errors.tolerance { Some(queue) } else { None };
    let own = source.input.map(|input| &input.destination).into_iter().chain(dead_letters);
    let settings = read(reader, defaults, &STATE_QUEUE, source.endpoint, own)?;
    let worker = Reader::new(defaults.config(), defaults::KEYS);
    let obstacle =
        if worker.is_set(&defaults::SOURCE_SUPPORT) && !worker.is(&defaults::SOURCE_SUPPORT, "enabled") {
            "the worker's exactly.once.source.support is not enabled. Enable it, or remove that setting"
        } else if source.input.is_some_and(Input::is_fleeting) {
            "a subscription that is not durable loses messages. Set jms.subscription.durable=true"
        } else if !source.producer.is_idempotent() {
            "transactions need the producer's acks=all and enable.idempotence=true"
        } else if source.topic == Some(&settings.offsets_topic.name) {
            "the source's topic is its offsets topic"
        } else {
            return Some(settings);
        };
    reader.reject(&STATE_QUEUE, format!("it asks for exactly-once, but {obstacle}"));
    None
}

pub(super) fn require_state_queue(reader: &mut Reader, key: &Key) {
    reader.reject(key, lack_of_state_queue());
}

pub(super) fn lack_of_state_queue() -> String {
    let cure = format!("Define a local queue for this connector alone, and name it in {}", STATE_QUEUE.name);
    format!("it asks for exactly-once, which needs a state queue. {cure}")
}
