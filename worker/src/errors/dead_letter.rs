//! The records that go to a dead-letter topic.

use bytes::Bytes;
use mqferry_mq::{Message, jms};
use mqferry_record::Text;

use crate::clock;
use crate::flow::Fault;
use crate::kafka::{self, Headers, ProducerSettings};
use crate::spec::SourceSpec;
use crate::task::{Context, Setback};

const PREFIX: &str = "__connect.errors.";
/// What Kafka Connect's converters and transforms throw, and what readers of these topics expect.
const EXCEPTION: &str = "org.apache.kafka.connect.errors.DataException";

#[derive(Clone, Debug)]
pub(crate) struct DeadLetterTopic {
    pub name: Text,
    pub replicas: Option<i32>,
    pub context_headers: bool,
}

impl DeadLetterTopic {
    pub fn ensure(&self, settings: &ProducerSettings) -> Result<(), Setback> {
        kafka::ensure_dead_letter_topic(settings, &self.name.to_str(), self.replicas)
    }

    /// A sink's, with the key, value, headers and timestamp as they were.
    pub fn of_record(
        &self,
        stored: &kafka::Record,
        offset: i64,
        fault: &Fault,
        context: &Context,
    ) -> kafka::Record {
        let mut letter = kafka::Record { topic: self.name.clone(), partition: None, ..stored.clone() };
        let origin = [
            ("topic", stored.topic.to_string()),
            ("partition", stored.partition.unwrap_or_default().to_string()),
            ("offset", offset.to_string()),
        ];
        self.add_context(&mut letter.headers, origin.into_iter().chain(cause(fault, context)));
        letter
    }

    /// A source's. Its value is unconverted.
    pub fn of_message(
        &self,
        message: &Message,
        spec: &SourceSpec,
        fault: &Fault,
        context: &Context,
    ) -> kafka::Record {
        let (raw, (value, mut headers)) = (jms::read_raw(message).ok(), spec.flow.original(message));
        let ccsid = raw
            .as_ref()
            .filter(|raw| raw.body.len() == value.len())
            .map_or(message.descriptor.ccsid(), |raw| raw.ccsid);
        let timestamp = raw.and_then(|raw| raw.timestamp).filter(|millis| *millis > 0);
        let origin = [
            ("jms.message.id", message.descriptor.message_id()),
            ("jms.timestamp", timestamp.unwrap_or_default().to_string()),
            ("mq.queue", spec.input.destination.to_string()),
            ("mq.ccsid", ccsid.to_string()),
            ("timestamp", clock::now_ms().to_string()),
        ];
        let topic = [("topic", spec.flow.topic.to_string())];
        self.add_context(&mut headers, topic.into_iter().chain(cause(fault, context)).chain(origin));
        kafka::Record {
            topic: self.name.clone(),
            value: Some(value),
            timestamp,
            headers,
            ..Default::default()
        }
    }

    /// For a source's record that Kafka refused after its message had gone. Its time may have been the cause.
    pub fn of_staged(&self, record: kafka::Record, fault: &Fault, context: &Context) -> kafka::Record {
        let topic = [("topic", record.topic.to_string())];
        let mut letter =
            kafka::Record { topic: self.name.clone(), partition: None, timestamp: None, ..record };
        self.add_context(&mut letter.headers, topic.into_iter().chain(cause(fault, context)));
        letter
    }

    fn add_context(&self, headers: &mut Headers, context: impl Iterator<Item = (&'static str, String)>) {
        if self.context_headers {
            headers.extend(
                context.map(|(name, text)| (format!("{PREFIX}{name}").into(), Some(Bytes::from(text)))),
            );
        }
    }
}

fn cause(fault: &Fault, context: &Context) -> [(&'static str, String); 7] {
    let message = context.monitor.hide(&fault.to_string());
    [
        ("connector.name", context.id.connector.clone()),
        ("task.id", context.id.task.to_string()),
        ("stage", fault.stage.connect_name().into()),
        ("class.name", fault.class.into()),
        ("exception.class.name", EXCEPTION.into()),
        ("exception.message", message.clone()),
        ("exception.stacktrace", format!("{EXCEPTION}: {message}\n")),
    ]
}
