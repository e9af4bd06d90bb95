//! From a Kafka record to an MQ message.

use std::sync::Arc;

use bytes::Bytes;
use mqferry_mq::Message;
use mqferry_mq::jms::{Body, Sender};
use mqferry_record::{Converter, DataError, Datum, Value, java};

use super::{Fault, Place, Stage, Stages, Watcher};
use crate::{clock, kafka};

#[derive(Clone, Debug)]
pub(crate) enum MessageBuilder {
    Default,
    Json(Arc<dyn Converter>),
    Converter(Arc<dyn Converter>),
}

impl MessageBuilder {
    pub const DEFAULT: &str = "com.ibm.eventstreams.connect.mqsink.builders.DefaultMessageBuilder";
    pub const JSON: &str = "com.ibm.eventstreams.connect.mqsink.builders.JsonMessageBuilder";
    pub const CONVERTER: &str = "com.ibm.eventstreams.connect.mqsink.builders.ConverterMessageBuilder";

    pub fn place(&self) -> Place<'static> {
        let class = match self {
            Self::Default => Self::DEFAULT,
            Self::Json(_) => Self::JSON,
            Self::Converter(_) => Self::CONVERTER,
        };
        Place::of(Stage::MessageBuilder, class)
    }

    fn body(&self, datum: Datum) -> Result<Body, DataError> {
        Ok(match (self, datum.value) {
            (Self::Default, Value::Null) => Body::None,
            (Self::Default, Value::Bytes(bytes)) => Body::Bytes(*bytes),
            (Self::Default, other) => Body::text_or_bytes(java::text::to_string(other)?.into_utf8()),
            // IBM's builder takes any output for UTF-8, which damages what is not.
            (Self::Json(converter) | Self::Converter(converter), value) => {
                converter.write(Datum { value, ..datum })?.map_or(Body::None, Body::text_or_bytes)
            }
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SinkFlow {
    pub stages: Stages,
    pub builder: MessageBuilder,
    pub sender: Sender,
}

pub(crate) struct Built {
    pub message: Message,
    /// The converter replaced bytes that are not text, as Kafka Connect's does.
    pub altered: bool,
}

impl SinkFlow {
    /// `None` means that a transform filtered the record out.
    pub fn run(
        &self,
        stored: &kafka::Record,
        offset: i64,
        watcher: &mut impl Watcher,
    ) -> Result<Option<Built>, Fault> {
        let record = self.stages.decode(stored, offset)?;
        watcher.passed(self.stages.value.place, &record);
        let altered = self.stages.value.place.class.ends_with(".StringConverter")
            && has_replacements(&record.value.value, stored.value.as_ref());
        let Some(record) = self.stages.transform(record, watcher)? else { return Ok(None) };
        let body = self.builder.body(record.value).map_err(|error| self.builder.place().fault(error))?;
        Ok(Some(Built { message: self.sender.message(body, clock::now_ms()), altered }))
    }
}

fn has_replacements(value: &Value, stored: Option<&Bytes>) -> bool {
    let (Value::String(text), Some(stored)) = (value, stored) else { return false };
    let is_same = std::ptr::eq(text.as_wtf8(), &**stored) || text.as_wtf8() == stored;
    !is_same && text.to_str().contains(char::REPLACEMENT_CHARACTER)
}
