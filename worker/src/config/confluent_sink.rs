//! Confluent's `IbmMqSinkConnector`.

use mqferry_charset::Charset;
use mqferry_config::{INT_MAX, Key, Reader, keys};
use mqferry_mq::jms::Sender;
use mqferry_record::converter::json;

use super::sink_keys::{self, Dialect, LONGEST_MS};
use super::{WorkerDefaults, confluent, confluent_connection, exactly_once};
use crate::flow::{ConfluentMessageBuilder, MappedFields, MessageBuilder, MessageFormat};
use crate::spec::Spec;

keys! {
    FORMAT = Key::choice("jms.message.format", &["string", "json", "bytes", "avro"]).doc("How the value [becomes the body](messages.md#confluents-sink).");
    SCHEMAS = Key::flag("jms.message.format.schemas.enable", false).doc("For `json`: write `schema` and `payload`.");
    ENCODING = Key { default: Some("UTF-8"), ..Key::text("character.encoding") }.doc("The Java name of a text body's character set.");
    NO_RFH2 = Key::flag("mq.destination.suppress.rfh2", false).doc("Send the body alone, for a reader that is not JMS.");
    FORWARD_KEY = Key::flag("jms.forward.kafka.key", false).doc("Make the key's text the correlation id.");
    FORWARD_METADATA = Key::flag("jms.forward.kafka.metadata", false)
        .doc("Set properties `KAFKA_TOPIC`, `KAFKA_PARTITION` and `KAFKA_OFFSET`.");
    FORWARD_HEADERS = Key::flag("jms.forward.kafka.headers", false).doc("Make each header a string property.");
    DELIVERY_MODE = Key::choice("jms.producer.delivery.mode", &["persistent", "non_persistent"])
        .doc("MQ discards messages that are not persistent when the queue manager restarts.");
    TIME_TO_LIVE = Key::number("jms.producer.time.to.live.ms", "0", 0, LONGEST_MS).doc("Milliseconds until a message expires. 0 is never.");
    _ = Key::number("jms.message.format.schemas.cache.size", "128", 0, INT_MAX).no_effect("Schemas are written without a cache.");
    _ = Key::flag("jms.producer.disable.message.id", false).no_effect("It is a hint, and MQ gives every message an id.");
    _ = Key::flag("jms.producer.disable.message.timestamp", false).no_effect("It is a hint, and MQ gives every message a time.");
    _ = Key::number("jms.connection.max.retries", "150", -INT_MAX, INT_MAX).no_effect("Outages are retried without end.");
    _ = Key::number("jms.connection.backoff.ms", "2000", -INT_MAX, INT_MAX).no_effect("An outage is tried again within 8.2 s.");
    _ = Key::number("max.offset.sync.failures", "5", 0, INT_MAX).no_effect("Outages are retried without end.");
    EXACTLY_ONCE = Key::flag("exactly.once.enabled", false).doc("Deliver [exactly once](delivery.md), with the next key's queue.");
    OFFSETS_QUEUE = Key::text("mq.offsets.queue.name").doc("Its state queue.");
}

/// IBM's nearest sets to those that have no CCSID of their own.
const NEAREST: [(&str, i32); 4] = [("Shift_JIS", 943), ("windows-31j", 943), ("Big5", 950), ("EUC-KR", 970)];
const UTF_8: i32 = 1208;

pub(super) fn parse(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Spec> {
    let endpoint = confluent_connection::endpoint(reader, defaults);
    let ccsid = reader.parse(&ENCODING, |name| {
        let charset = Charset::named(name).ok_or("mqferry has no such character set")?;
        let nearest = NEAREST.iter().find_map(|(known, ccsid)| (*known == charset.name()).then_some(*ccsid));
        Ok(charset.ccsid().or(nearest).ok_or("mqferry knows no CCSID for it")?)
    });
    let destination = confluent::destination(reader).map(|to| match ccsid {
        Some(ccsid) if ccsid != UTF_8 && to.ccsid().is_none() => to.with_ccsid(ccsid),
        _ => to,
    });
    let format = match reader.text(&FORMAT).unwrap_or_default().to_ascii_lowercase().as_str() {
        "json" if reader.flag(&SCHEMAS) => MessageFormat::Json(json::enveloped()),
        "json" => MessageFormat::Json(json::schemaless()),
        "bytes" => MessageFormat::Bytes,
        "avro" => MessageFormat::Avro,
        _ => MessageFormat::String,
    };
    let builder = Some(MessageBuilder::Confluent(ConfluentMessageBuilder {
        format,
        forwards_key: reader.flag(&FORWARD_KEY),
        forwards_metadata: reader.flag(&FORWARD_METADATA),
        forwards_headers: reader.flag(&FORWARD_HEADERS),
    }));
    if reader.flag(&NO_RFH2) {
        sink_keys::warn_of_lost_properties(
            reader,
            &[FORWARD_METADATA, FORWARD_HEADERS],
            "Set mq.destination.suppress.rfh2=false",
        );
    }
    let sender = destination.map(|destination| Sender {
        rfh2: !reader.flag(&NO_RFH2),
        persistent: reader.is(&DELIVERY_MODE, "persistent"),
        time_to_live: Some(reader.millis(&TIME_TO_LIVE)).filter(|lifetime| !lifetime.is_zero()),
        ..Sender::plain(destination)
    });
    let state_queue = state_queue_key(reader);
    let dialect = Dialect { endpoint, builder, sender, mapped_fields: MappedFields::Addressing, state_queue };
    sink_keys::spec(reader, defaults, dialect)
}

fn state_queue_key(reader: &mut Reader) -> Key {
    let (is_enabled, ibms) = (reader.flag(&EXACTLY_ONCE), exactly_once::STATE_QUEUE);
    match (is_enabled, reader.is_set(&OFFSETS_QUEUE), reader.is_set(&ibms)) {
        (true, true, true) => reader.reject(&ibms, format!("{} is set too. Choose one", OFFSETS_QUEUE.name)),
        (true, _, false) => {
            reader.require(&OFFSETS_QUEUE);
            return OFFSETS_QUEUE;
        }
        (false, true, _) => {
            let warning = format!("{} has no effect without {}=true.", OFFSETS_QUEUE.name, EXACTLY_ONCE.name);
            reader.findings.warnings.push(warning);
        }
        _ => {}
    }
    ibms
}
