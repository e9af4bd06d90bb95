//! IBM's `MQSinkConnector`.

use std::collections::BTreeSet;

use mqferry_mq::jms::Sender;

use super::{WorkerDefaults, common, ibm};
use crate::kafka::ConsumerSettings;
use crate::spec::{SinkSpec, Spec};
use mqferry_config::Reader;
use mqferry_config::{Key, keys};

const DEFAULT_BUILDER: &str = "com.ibm.eventstreams.connect.mqsink.builders.DefaultMessageBuilder";
/// MQMD.Expiry holds at most 999,999,999 tenths of a second.
const LONGEST_MS: i64 = 99_999_999_900;

keys! {
    TOPICS = Key::list("topics").required().doc("The Kafka topics to read, separated by commas.");
    BUILDER = Key::text("mq.message.builder").required().doc("IBM's `DefaultMessageBuilder`.");
    PERSISTENT = Key::flag("mq.persistent", true)
        .doc("With `false`, MQ discards the messages when the queue manager restarts.");
    TIME_TO_LIVE = Key::number("mq.time.to.live", "0", 0, LONGEST_MS)
        .doc("Milliseconds until a message expires. 0 is never.");
    REPLY_QUEUE = Key::text("mq.reply.queue").doc("The reply queue to name in each message, spelled as `mq.queue`.");
    _ = Key::number("mq.retry.backoff.ms", "60000", 0, LONGEST_MS)
        .no_effect("A full queue is tried again within a second, and an outage within 8.2 s.");
    _ = Key::number("mq.retry.timeout.ms", "300000", -1, i64::MAX).no_effect("Outages are retried without end.");
    _ = Key::text("mq.message.builder.value.converter").no_effect("It is for `ConverterMessageBuilder`.");
    _ = Key::text("topics.regex").unsupported("topic patterns");
    _ = Key::text("mq.message.builder.key.header").unsupported("keys as correlation ids");
    _ = Key::text("mq.message.builder.topic.property").unsupported("message properties");
    _ = Key::text("mq.message.builder.partition.property").unsupported("message properties");
    _ = Key::text("mq.message.builder.offset.property").unsupported("message properties");
    _ = Key::flag("mq.kafka.headers.copy.to.jms.properties", false).unsupported("message properties");
    _ = Key::flag("mq.message.mqmd.write", false).unsupported("writing MQMD fields");
    _ = Key::text("mq.message.mqmd.context").unsupported("writing MQMD fields");
}

pub(super) fn parse(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Spec> {
    ibm::check_builder(reader, &BUILDER, DEFAULT_BUILDER);
    let endpoint = ibm::endpoint(reader);
    let destination = reader.parse(&ibm::QUEUE, str::parse);
    let reply_to = reader.parse(&REPLY_QUEUE, str::parse);
    let topics = reader.parse(&TOPICS, topic_list);
    let value_converter = common::value_converter(reader, defaults);
    let name = reader.text(&common::NAME).unwrap_or_default();
    let consumer = ConsumerSettings::read(name, defaults, reader.config, &mut reader.findings);
    let sender = Sender {
        destination: destination?,
        rfh2: reader.flag(&ibm::JMS_BODY),
        persistent: reader.flag(&PERSISTENT),
        time_to_live: Some(reader.millis(&TIME_TO_LIVE)).filter(|lifetime| !lifetime.is_zero()),
        reply_to,
    };
    Some(Spec::Sink(SinkSpec {
        endpoint: endpoint?,
        sender,
        topics: topics?,
        value_converter: value_converter?,
        consumer,
    }))
}

fn topic_list(list: &str) -> Result<Vec<String>, String> {
    let names: BTreeSet<&str> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    if names.is_empty() {
        return Err("expected at least one topic".into());
    }
    names.into_iter().map(common::topic_name).collect()
}
