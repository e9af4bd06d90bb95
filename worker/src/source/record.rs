//! IBM's `DefaultRecordBuilder`, followed by the converter.

use mqferry_mq::Message;
use mqferry_mq::jms::{self, Body, Received};
use mqferry_record::plain::Value;

use crate::kafka::Record;
use crate::spec::SourceSpec;

/// The error says what is wrong with the message, and what to change.
pub(super) fn build(message: &Message, spec: &SourceSpec) -> Result<Record, String> {
    let Received { body, timestamp } = if spec.jms_body {
        jms::read(message)
            .map_err(|error| format!("{error}. With mq.message.body.jms=false its bytes pass as they are"))?
    } else if message.data.is_empty() {
        Received { body: Body::None, timestamp: None }
    } else {
        Received { body: Body::Bytes(message.data.clone()), timestamp: None }
    };
    let value = match body {
        Body::None => Value::Null,
        Body::Text(text) => Value::String(text),
        Body::Bytes(bytes) => Value::Bytes(bytes),
    };
    let value = spec.value_converter.serialize(value);
    let value = value.map_err(|error| format!("{error}. Set value.converter to StringConverter"))?;
    Ok(Record { value, timestamp: timestamp.filter(|millis| *millis > 0) })
}
