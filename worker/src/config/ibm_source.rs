//! IBM's `MQSourceConnector`.

use mqferry_config::{INT_MAX, Key, Reader, keys};
use mqferry_mq::Destination;
use mqferry_record::converter::json;

use super::{Direction, WorkerDefaults, common, errors, ibm, ibm_connection, stages};
use crate::flow::{RecordBuilder, SourceFlow};
use crate::kafka::ProducerSettings;
use crate::spec::{SourceSpec, Spec};
use crate::task::Backoff;

keys! {
    TOPIC = Key::text("topic").required().doc("The Kafka topic to write.");
    BUILDER = Key::text("mq.record.builder").required().doc("`DefaultRecordBuilder` or `JsonRecordBuilder`.");
    JSON_SCHEMAS = Key::flag("mq.record.builder.json.schemas.enable", false)
        .doc("For `JsonRecordBuilder`: the body has `schema` and `payload`, unless the next key gives the schema.");
    JSON_SCHEMA = Key::text("mq.record.builder.json.schema.content").doc("A Connect schema, in JSON, for every body.");
    BATCH_SIZE = Key::number("mq.batch.size", "250", 1, INT_MAX).doc(
        "Most messages per MQ commit, and so most duplicates after a crash. \
         A batch also ends at 8 MiB, and at the queue manager's MAXUMSGS.",
    );
    NEXT_WAIT = Key::number("mq.receive.subsequent.timeout.ms", "0", 0, i64::MAX)
        .doc("How long a started batch waits for each further message.");
    TIME_LIMIT = Key::number("mq.receive.max.poll.time.ms", "0", 0, i64::MAX)
        .doc("Longest time to fill a batch. 0 is no limit.");
    DELAY_MIN = Key::number("mq.reconnect.delay.min.ms", "64", 1, i64::MAX)
        .doc("First pause after an outage. Pauses double, and each is cut by up to half at random.");
    DELAY_MAX = Key::number("mq.reconnect.delay.max.ms", "8192", 10, i64::MAX).doc("Longest such pause.");
    _ = Key::number("mq.message.receive.timeout", "2000", 1, i64::MAX)
        .no_effect("A task always waits for the next message.");
    _ = Key::number("mq.max.poll.blocked.time.ms", "2000", 0, INT_MAX)
        .no_effect("A task waits for Kafka for as long as it takes.");
    _ = Key::text("transaction.boundary.interval.ms").no_effect("There are no Kafka transactions.");
    _ = Key::text("offsets.storage.topic").no_effect("The queue is the position.");
    _ = Key::text("mq.record.builder.key.header").unsupported("record keys");
    _ = Key::flag("mq.jms.properties.copy.to.kafka.headers", false).unsupported("copying properties to headers");
    _ = Key::flag("mq.message.mqmd.read", false).unsupported("copying MQMD fields to headers");
    _ = Key::choice("exactly.once.support", &["requested", "required"]).unsupported("exactly-once delivery");
    _ = Key::choice("transaction.boundary", &["poll", "interval", "connector"]).unsupported("exactly-once delivery");
}

pub(super) fn parse(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Spec> {
    let builder = builder(reader);
    let endpoint = ibm_connection::endpoint(reader, defaults);
    let queue: Option<Destination> = reader.parse(&ibm::QUEUE, str::parse);
    let topic = reader.parse(&TOPIC, common::topic_name);
    let stages = stages::read(reader, defaults);
    let errors = errors::policy(reader, Direction::Source, |name| {
        queue.as_ref().is_some_and(|own| own.queue() == name)
    });
    let (shortest, longest) = (reader.millis(&DELAY_MIN), reader.millis(&DELAY_MAX));
    if reader.is_valid(&DELAY_MAX) && longest < shortest {
        reader.reject(&DELAY_MAX, format!("it is below {}", DELAY_MIN.name));
    }
    let producer = ProducerSettings::read(defaults, reader.config, &mut reader.findings);
    Some(Spec::Source(SourceSpec {
        endpoint: endpoint?,
        queue: queue?,
        flow: SourceFlow {
            topic: topic?.into(),
            jms_body: reader.flag(&ibm::JMS_BODY),
            builder: builder?,
            stages: stages?,
        },
        errors,
        batch_size: reader.number(&BATCH_SIZE) as usize,
        next_message_wait: reader.millis(&NEXT_WAIT),
        batch_time_limit: Some(reader.millis(&TIME_LIMIT)).filter(|limit| !limit.is_zero()),
        backoff: Backoff::new(shortest, longest),
        producer,
    }))
}

fn builder(reader: &mut Reader) -> Option<RecordBuilder> {
    let is_json = ibm::builder(reader, &BUILDER, &[RecordBuilder::DEFAULT, RecordBuilder::JSON])?
        == RecordBuilder::JSON;
    let has_schemas = is_json && reader.flag(&JSON_SCHEMAS);
    if reader.is_set(&JSON_SCHEMA) && !has_schemas {
        let (key, needed) = (JSON_SCHEMA.name, JSON_SCHEMAS.name);
        reader
            .findings
            .warnings
            .push(format!("{key} has no effect without JsonRecordBuilder and {needed}=true."));
    }
    Some(match (is_json, has_schemas, reader.is_set(&JSON_SCHEMA)) {
        (false, ..) => RecordBuilder::default(),
        (_, false, _) => RecordBuilder::Json(json::schemaless()),
        (.., false) => RecordBuilder::Json(json::enveloped()),
        (.., true) => RecordBuilder::Json(reader.parse(&JSON_SCHEMA, json::with_schema)?),
    })
}
