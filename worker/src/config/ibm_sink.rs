//! IBM's `MQSinkConnector`.

use mqferry_config::{Key, Reader, keys};
use mqferry_mq::jms::Sender;
use mqferry_record::Role;
use mqferry_record::converter::{self, json};

use super::{Direction, WorkerDefaults, common, errors, ibm, ibm_connection, kafka_topics, stages};
use crate::flow::{MessageBuilder, SinkFlow};
use crate::kafka::{ConsumerSettings, ProducerSettings};
use crate::spec::{SinkSpec, Spec};

/// MQMD.Expiry holds at most 999,999,999 tenths of a second.
const LONGEST_MS: i64 = 99_999_999_900;

keys! {
    BUILDER = Key::text("mq.message.builder").required().doc("`DefaultMessageBuilder`, `JsonMessageBuilder` or `ConverterMessageBuilder`.");
    BUILDERS_CONVERTER = Key::text("mq.message.builder.value.converter")
        .doc("The converter that `ConverterMessageBuilder` writes with. Its options follow this key and a dot.");
    PERSISTENT = Key::flag("mq.persistent", true)
        .doc("With `false`, MQ discards the messages when the queue manager restarts.");
    TIME_TO_LIVE = Key::number("mq.time.to.live", "0", 0, LONGEST_MS)
        .doc("Milliseconds until a message expires. 0 is never.");
    REPLY_QUEUE = Key::text("mq.reply.queue").doc("The reply queue to name in each message, spelled as `mq.queue`.");
    _ = Key::number("mq.retry.backoff.ms", "60000", 0, LONGEST_MS)
        .no_effect("A full queue is tried again within a second, and an outage within 8.2 s.");
    _ = Key::number("mq.retry.timeout.ms", "300000", -1, i64::MAX).no_effect("Outages are retried without end.");
    _ = Key::text("mq.message.builder.key.header").unsupported("keys as correlation ids");
    _ = Key::text("mq.message.builder.topic.property").unsupported("message properties");
    _ = Key::text("mq.message.builder.partition.property").unsupported("message properties");
    _ = Key::text("mq.message.builder.offset.property").unsupported("message properties");
    _ = Key::flag("mq.kafka.headers.copy.to.jms.properties", false).unsupported("message properties");
    _ = Key::flag("mq.message.mqmd.write", false).unsupported("writing MQMD fields");
    _ = Key::text("mq.message.mqmd.context").unsupported("writing MQMD fields");
}

pub(super) fn parse(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Spec> {
    let builder = builder(reader);
    let endpoint = ibm_connection::endpoint(reader, defaults);
    let destination = reader.parse(&ibm::QUEUE, str::parse);
    let reply_to = reader.parse(&REPLY_QUEUE, str::parse);
    let topics = kafka_topics::subscription(reader);
    let stages = stages::read(reader, defaults);
    let errors = errors::policy(reader, Direction::Sink, |name| {
        topics.as_ref().is_some_and(|own| own.may_cover(name))
    });
    let producer = ProducerSettings::read(defaults, reader.config, &mut reader.findings).for_dead_letters();
    let name = reader.text(&common::NAME).unwrap_or_default();
    let consumer = ConsumerSettings::read(name, defaults, reader.config, &mut reader.findings);
    let sender = Sender {
        destination: destination?,
        rfh2: reader.flag(&ibm::JMS_BODY),
        persistent: reader.flag(&PERSISTENT),
        time_to_live: Some(reader.millis(&TIME_TO_LIVE)).filter(|lifetime| !lifetime.is_zero()),
        reply_to,
        mqmd_write: false,
    };
    Some(Spec::Sink(SinkSpec {
        endpoint: endpoint?,
        topics: topics?,
        flow: SinkFlow { stages: stages?, builder: builder?, sender },
        errors,
        consumer,
        producer,
    }))
}

fn builder(reader: &mut Reader) -> Option<MessageBuilder> {
    let classes = [MessageBuilder::DEFAULT, MessageBuilder::JSON, MessageBuilder::CONVERTER];
    let (class, key) = (ibm::builder(reader, &BUILDER, &classes)?, BUILDERS_CONVERTER.name);
    if class != MessageBuilder::CONVERTER && reader.is_set(&BUILDERS_CONVERTER) {
        reader.findings.warnings.push(format!("{key} has no effect without ConverterMessageBuilder."));
    }
    Some(match class {
        MessageBuilder::DEFAULT => MessageBuilder::Default,
        MessageBuilder::JSON => MessageBuilder::Json(json::schemaless()),
        _ => MessageBuilder::Converter(converter::configure(
            reader.config,
            key,
            Role::Value,
            &mut reader.findings,
        )?),
    })
}
