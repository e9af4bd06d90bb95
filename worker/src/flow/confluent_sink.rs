//! The message formats of Confluent's sink, and what it forwards of a record.

use std::sync::Arc;

use mqferry_mq::jms::{Body, Draft, Property};
use mqferry_record::{Converter, DataError, Datum, Record, Value, java};

use super::sink_headers::SinkHeaders;
use super::{MappedFields, avro, refusal};

#[derive(Clone, Debug)]
pub(crate) struct ConfluentMessageBuilder {
    pub format: MessageFormat,
    pub forwards_key: bool,
    pub forwards_metadata: bool,
    pub forwards_headers: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum MessageFormat {
    String,
    Json(Arc<dyn Converter>),
    Bytes,
    Avro,
}

impl ConfluentMessageBuilder {
    pub const CLASS: &str = "io.confluent.connect.jms.IbmMqSinkTask";

    pub(super) fn body(&self, datum: Datum) -> Result<Body, DataError> {
        Ok(match (&self.format, datum.value) {
            (_, Value::Null) => Body::None,
            (MessageFormat::String, value) => {
                Body::text_or_bytes(java::text::connect_string(value)?.into_utf8())
            }
            (MessageFormat::Json(json), value) => {
                json.write(Datum { value, ..datum })?.map_or(Body::None, Body::text_or_bytes)
            }
            (MessageFormat::Avro, value) => Body::Bytes(avro::encode(&Datum { value, ..datum })?.into()),
            (MessageFormat::Bytes, Value::Bytes(bytes)) => Body::Bytes(*bytes),
            (MessageFormat::Bytes, other) => {
                let advice = "Set value.converter to ByteArrayConverter";
                return Err(DataError::new(format!(
                    "format bytes takes only bytes, not {}. {advice}",
                    other.kind()
                )));
            }
        })
    }

    pub(super) fn describe(
        &self,
        record: &Record,
        (headers, fields): (&SinkHeaders, MappedFields),
        draft: &mut Draft,
    ) -> Result<(), DataError> {
        if self.forwards_metadata {
            let metadata = [
                ("KAFKA_TOPIC", Property::String(record.topic.to_string())),
                ("KAFKA_PARTITION", record.partition.map_or(Property::Null, Property::Int)),
                ("KAFKA_OFFSET", record.offset.map_or(Property::Null, Property::Long)),
            ];
            metadata
                .into_iter()
                .try_for_each(|(name, value)| draft.set_property(name, value))
                .map_err(refusal)?;
        }
        for header in
            record.headers.iter().filter(|header| self.forwards_headers && !fields.takes(&header.name))
        {
            let value = match &header.datum.value {
                Value::Null => Property::Null,
                bytes @ Value::Bytes(_) => {
                    Property::String(java::text::connect_string(bytes.clone())?.to_string())
                }
                _ => Property::String(headers.text(header)?),
            };
            let set = draft.set_property(&header.name.to_str(), value);
            set.map_err(|error| refusal(error).within(format_args!("header {:?}", header.name)))?;
        }
        headers.set_fields(fields, draft)?;
        if self.forwards_key && !record.key.value.is_null() {
            let key = java::text::connect_string(record.key.value.clone())?;
            draft.set_correlation_id(&key.to_str()).map_err(refusal)?;
        }
        Ok(())
    }
}
