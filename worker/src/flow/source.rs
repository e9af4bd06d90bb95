//! From an MQ message to a Kafka record.

use std::sync::Arc;

use mqferry_mq::jms::{Body, Received, Style};
use mqferry_mq::{Format, Message, MessageError};
use mqferry_record::converter::decode_utf8;
use mqferry_record::{Converter, DataError, Datum, Record, Schema, Shape, Text, Value};

use super::{Fault, Place, Stage, Stages, Watcher};
use crate::config::topic_name;
use crate::kafka;

#[derive(Clone, Debug)]
pub(crate) enum RecordBuilder {
    /// With the schema that raw data gets.
    Default(Schema),
    Json(Arc<dyn Converter>),
}

impl RecordBuilder {
    pub const DEFAULT: &str = "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder";
    pub const JSON: &str = "com.ibm.eventstreams.connect.mqsource.builders.JsonRecordBuilder";

    pub fn default() -> Self {
        Self::Default(Schema::optional(Shape::Bytes))
    }

    pub fn place(&self) -> Place<'static> {
        Place::of(
            Stage::RecordBuilder,
            if matches!(self, Self::Json(_)) { Self::JSON } else { Self::DEFAULT },
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SourceFlow {
    pub topic: Text,
    /// Read the body as a JMS consumer would. Otherwise the value is all the message's data.
    pub jms_body: bool,
    pub builder: RecordBuilder,
    pub stages: Stages,
}

impl SourceFlow {
    /// `None` means that a transform filtered the record out.
    pub fn run(&self, message: &Message, watcher: &mut impl Watcher) -> Result<Option<kafka::Record>, Fault> {
        let place = self.builder.place();
        let record = self.build(message).map_err(|error| place.fault(error))?;
        watcher.passed(place, &record);
        let Some(record) = self.stages.transform(record, watcher)? else { return Ok(None) };
        let record = self.stages.encode(record)?;
        if record.topic != self.topic {
            let illegal =
                |why| DataError::new(format!("a transform chose topic {:?}, but {why}", record.topic));
            topic_name(&record.topic.to_str()).map_err(|why| Place::PRODUCE.fault(illegal(why)))?;
        }
        Ok(Some(record))
    }

    fn build(&self, message: &Message) -> Result<Record, DataError> {
        let unreadable = |error| {
            DataError::new(format!("{error}. With mq.message.body.jms=false its bytes pass as they are"))
        };
        let received =
            Received::of(message, if self.jms_body { Style::Jms } else { Style::Mq }).map_err(unreadable)?;
        let (body, timestamp) =
            (received.body().map_err(unreadable)?, self.jms_body.then(|| received.timestamp()).flatten());
        if !matches!(body, Body::None | Body::Text(_) | Body::Bytes(_)) {
            return Err(unreadable(MessageError::UnsupportedBody(body.kind().name())));
        }
        let value = match &self.builder {
            RecordBuilder::Default(raw) => Datum {
                schema: (!self.jms_body).then(|| raw.clone()),
                value: match body {
                    Body::Text(text) => decode_utf8(text.into_bytes()).into(),
                    other => other.into_bytes().map_or(Value::Null, Into::into),
                },
            },
            RecordBuilder::Json(_) if !self.jms_body && message.descriptor.format() == Format::RFH2 => {
                return Err(DataError::new(
                    "it starts with an RFH2, not with JSON. Set mq.message.body.jms=true",
                ));
            }
            RecordBuilder::Json(json) => json.read(body.into_bytes())?,
        };
        let timestamp = timestamp.filter(|millis| *millis > 0);
        Ok(Record { topic: self.topic.clone(), timestamp, value, ..Record::default() })
    }
}
