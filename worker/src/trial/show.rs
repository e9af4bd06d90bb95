//! Puts a record or a message into words, part by part.

use std::sync::Arc;

use bytes::Bytes;
use mqferry_client::{Part, Payload};
use mqferry_mq::{Message, jms};
use mqferry_record::converter::json;
use mqferry_record::{Converter, Datum, Record, Value, java};

use crate::kafka;

const LONGEST_PART: usize = 16 * 1024;
/// A long chain would otherwise repeat a large sample many times over.
const ALL_PARTS: usize = 4 * 1024 * 1024;

pub(super) struct Display {
    json: Arc<dyn Converter>,
    bytes_left: usize,
}

impl Display {
    pub fn new() -> Self {
        Self { json: json::schemaless(), bytes_left: ALL_PARTS }
    }

    pub fn record(&mut self, record: &Record) -> Vec<Part> {
        let mut parts = place(&record.topic.to_str(), record.timestamp);
        parts.extend([self.datum("key".into(), &record.key), self.datum("value".into(), &record.value)]);
        parts.extend(
            record.headers.iter().map(|header| self.datum(format!("header {}", header.name), &header.datum)),
        );
        parts
    }

    pub fn stored(&mut self, record: &kafka::Record) -> Vec<Part> {
        let mut parts = place(&record.topic.to_str(), record.timestamp);
        parts.extend([self.bytes("key".into(), &record.key), self.bytes("value".into(), &record.value)]);
        parts.extend(record.headers.iter().map(|(name, value)| self.bytes(format!("header {name}"), value)));
        parts
    }

    pub fn message(&mut self, message: &Message) -> Vec<Part> {
        let Ok(raw) = jms::read_raw(message) else {
            return vec![self.bytes("data".into(), &Some(message.data.clone()))];
        };
        let mut parts = vec![plain("format", raw.format.to_string())];
        parts.extend(raw.folders.iter().map(|folder| plain("RFH2", folder.trim_end().into())));
        parts.push(self.bytes("body".into(), &Some(raw.body)));
        parts
    }

    fn datum(&mut self, name: String, datum: &Datum) -> Part {
        let kind = datum.value.kind().trim_start_matches("a ").trim_start_matches("an ");
        let kind = if datum.schema.is_some() { format!("{kind}, with a schema") } else { kind.into() };
        let text = match &datum.value {
            Value::Null if datum.schema.is_none() => return plain(&name, "null".into()),
            Value::Bytes(bytes) => {
                return Part { kind: Some(kind), ..self.bytes(name, &Some(Bytes::clone(bytes))) };
            }
            // JSON has no form for a date without a schema, and gives a decimal as base64.
            Value::Null | Value::Decimal(_) | Value::Date(_) => None,
            _ => self.json.write(datum.clone()).ok().flatten(),
        };
        let text = text.or_else(|| Some(java::text::to_string(datum.value.clone()).ok()?.into_utf8()));
        Part { kind: Some(kind), ..self.bytes(name, &text) }
    }

    fn bytes(&mut self, name: String, bytes: &Option<Bytes>) -> Part {
        let Some(bytes) = bytes else { return plain(&name, "null".into()) };
        let longest = LONGEST_PART.min(self.bytes_left);
        let (text, kind) = match str::from_utf8(bytes) {
            Ok(text) => (text[..text.floor_char_boundary(longest)].to_owned(), ""),
            Err(_) => (Payload::base64(&bytes[..bytes.len().min(longest)]), ", in base64"),
        };
        self.bytes_left -= longest.min(bytes.len());
        let more = if bytes.len() > longest { "..." } else { "" };
        Part { name, kind: Some(format!("{} bytes{kind}", bytes.len())), text: text + more }
    }
}

fn plain(name: &str, text: String) -> Part {
    Part { name: name.into(), kind: None, text }
}

fn place(topic: &str, timestamp: Option<i64>) -> Vec<Part> {
    let timestamp = timestamp.map_or("null".into(), |millis| millis.to_string());
    vec![plain("topic", topic.into()), plain("timestamp", timestamp)]
}
