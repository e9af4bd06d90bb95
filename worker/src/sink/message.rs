//! The converter, followed by IBM's `DefaultMessageBuilder`.

use std::time::{SystemTime, UNIX_EPOCH};

use mqferry_mq::Message;
use mqferry_mq::jms::Body;
use mqferry_record::plain::Value;

use crate::spec::SinkSpec;

pub(super) struct Built {
    pub message: Message,
    /// The converter replaced bytes that are not UTF-8, as Kafka Connect's does.
    pub altered: bool,
}

pub(super) fn build(value: Option<&[u8]>, spec: &SinkSpec) -> Built {
    let body = match spec.value_converter.deserialize(value) {
        Value::Null => Body::None,
        Value::String(text) => Body::Text(text),
        Value::Bytes(bytes) => Body::Bytes(bytes),
    };
    let altered = matches!(&body, Body::Text(text) if Some(text.as_bytes()) != value);
    let now_ms = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64);
    Built { message: spec.sender.message(body, now_ms), altered }
}
