//! Confluent's `IbmMQSourceConnector`.

use std::time::Duration;

use mqferry_config::{INT_MAX, Key, Reader, keys};

use super::{
    WorkerDefaults, common, confluent, confluent_connection, errors, exactly_once, source_keys, stages,
};
use crate::flow::{ConfluentRecordBuilder, RecordBuilder, SourceFlow};
use crate::kafka::ProducerSettings;
use crate::spec::{Ahead, SourceSpec, Spec};
use crate::task::Backoff;

keys! {
    TOPIC = Key::text("kafka.topic").required().doc("The Kafka topic to write.");
    BATCH_SIZE = Key::number("batch.size", "1024", 1, 10_000).doc("Most messages per MQ commit. A batch also ends at its [size in bytes](performance.md#memory).");
    MOST_PENDING = Key::number("max.pending.messages", "4096", 1, INT_MAX)
        .doc("Most uncommitted messages in a task, and so most duplicates after a crash.");
    TIME_LIMIT = Key::number("max.poll.duration", "-1", -1, INT_MAX).doc("Longest time to fill a batch, in milliseconds. -1 is no limit.");
    RECEIVERS = Key::number("receiver.threads", "1", 1, 100)
        .doc("MQ connections in each task. Order is kept only with one. More tasks do the same, and spread over the workers.");
    PERMISSIVE = Key::flag("use.permissive.schema", false).doc("Make `messageID` optional in the schemas.");
    ON_ERROR = Key::choice("behavior.on.error", &["FAIL", "IGNORE"]).doc("`IGNORE` is `errors.tolerance=all`.");
    _ = Key::text("character.encoding").no_effect("Text is read in its message's own CCSID, and bytes are never converted.");
    _ = Key::number("jms.receive.block.duration", "5000", 10, 1_800_000).no_effect("A task always waits for the next message.");
    _ = Key::number("initial.poll.wait.time.ms", "5000", 0, INT_MAX).no_effect("A task always waits for the next message.");
    _ = Key::number("max.record.commit.timeout", "10", 0, INT_MAX).no_effect("A task waits for Kafka for as long as it takes.");
    _ = Key::number("max.retry.time", "3600000", i64::MIN, i64::MAX).no_effect("Outages are retried without end.");
    STATE_TOPIC = Key::text("state.topic.name").doc("It asks for exactly-once, and so needs `mq.exactly.once.state.queue`.");
}

pub(super) fn parse(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Spec> {
    let mut endpoint = confluent_connection::endpoint(reader, defaults);
    let destination = confluent::destination(reader);
    let input = source_keys::input(reader, destination);
    let topic = reader.parse(&TOPIC, common::topic_name);
    let preserves = reader.flag(&source_keys::PRESERVE);
    let stages = stages::read_after(reader, defaults, preserves, None);
    let own = errors::Own::Source { input: input.as_ref(), topic: topic.as_deref(), stages: stages.as_ref() };
    let errors = errors::policy(reader, own, reader.is(&ON_ERROR, "IGNORE"));
    let producer = ProducerSettings::read(defaults, reader.config, &mut reader.findings);
    let source = exactly_once::Source {
        endpoint: endpoint.as_mut(),
        input: input.as_ref(),
        topic: topic.as_deref(),
        errors: &errors,
        producer: &producer,
    };
    let exactly_once = exactly_once::of_source(reader, defaults, source);
    if reader.is_set(&STATE_TOPIC) && !reader.is_set(&exactly_once::STATE_QUEUE) {
        exactly_once::require_state_queue(reader, &STATE_TOPIC);
    }
    if exactly_once.is_some() && reader.number(&RECEIVERS) > 1 {
        reader
            .reject(&RECEIVERS, "with a state queue, each task has one connection. Raise tasks.max instead");
    }
    let input = input?;
    let builder = RecordBuilder::Confluent(ConfluentRecordBuilder::new(
        reader.flag(&PERMISSIVE),
        input.destination.reads_mqmd(),
    ));
    let receivers =
        if input.destination.topic_string().is_some() { 1 } else { reader.number(&RECEIVERS).max(1) };
    let most_pending = reader.number(&MOST_PENDING);
    let batch_size = reader.number(&BATCH_SIZE).min(most_pending / receivers).max(1);
    Some(Spec::Source(SourceSpec {
        endpoint: endpoint?,
        input,
        flow: SourceFlow { topic: topic?.into(), builder, preserves, stages: stages? },
        errors,
        receivers: receivers as usize,
        batch_size: batch_size as usize,
        ahead: if 2 * batch_size <= most_pending { source_keys::ahead(reader) } else { Ahead::Never },
        next_message_wait: Duration::ZERO,
        batch_time_limit: Some(reader.millis(&TIME_LIMIT)).filter(|limit| !limit.is_zero()),
        backoff: Backoff::OUTAGE,
        producer,
        exactly_once,
    }))
}
