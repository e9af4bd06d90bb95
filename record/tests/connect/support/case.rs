//! A case and its answer, and the JSON that spells them in a vectors file and for the peer.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use mqferry_config::Config;
use serde_json::{Value as Json, json};

/// A sink's record, which is then written out again: bytes, converters, transforms, converters, bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The converters that read, and the transforms. Only `value.converter` has no default.
    pub config: Config,
    /// The converters that write. Nothing is inherited from `config`.
    pub out: Config,
    pub partition: i32,
    pub offset: i64,
    pub record: Message,
}

/// A record as Kafka holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub topic: String,
    pub timestamp: Option<i64>,
    pub key: Option<Bytes>,
    pub value: Option<Bytes>,
    pub headers: Vec<(String, Option<Bytes>)>,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Record(Message),
    Dropped,
    Refused(Stage, String),
    /// Ours alone, and never right.
    Panicked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Config,
    Data,
}

impl Case {
    /// A null value, to be read by the class `reader` and written by the class `writer`.
    pub fn new(reader: &str, writer: &str) -> Self {
        let config = |class: &str| Config::from([("value.converter".to_owned(), class.to_owned())]);
        let record = Message::default();
        Self { config: config(reader), out: config(writer), partition: 0, offset: 7, record }
    }

    pub fn config(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.config.insert(key.into(), value.into());
        self
    }

    pub fn out(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.out.insert(key.into(), value.into());
        self
    }

    pub fn key(mut self, key: impl AsRef<[u8]>) -> Self {
        self.record.key = Some(Bytes::copy_from_slice(key.as_ref()));
        self
    }

    pub fn value(mut self, value: impl AsRef<[u8]>) -> Self {
        self.record.value = Some(Bytes::copy_from_slice(value.as_ref()));
        self
    }

    pub fn header(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.record.headers.push((name.into(), Some(Bytes::copy_from_slice(value.as_ref()))));
        self
    }

    /// Spells out the converters that a case may leave out.
    pub fn with_default_converters(config: &Config) -> Config {
        let mut config = config.clone();
        for (key, class) in [("key.converter", "String"), ("header.converter", "SimpleHeader")] {
            config.entry(key.into()).or_insert(format!("org.apache.kafka.connect.storage.{class}Converter"));
        }
        config
    }

    pub fn from_json(case: &Json) -> Result<Self, String> {
        let config = |name: &str| {
            serde_json::from_value(case[name].clone()).map_err(|error| format!("{name}: {error}"))
        };
        let record = &case["record"];
        let partition = integer(record, "partition")?.unwrap_or(0);
        Ok(Self {
            config: config("config")?,
            out: config("out")?,
            partition: partition.try_into().map_err(|_| "the partition is out of range")?,
            offset: integer(record, "offset")?.unwrap_or(7),
            record: Message::from_json(record)?,
        })
    }

    pub fn to_json(&self) -> Json {
        let mut record = self.record.to_json();
        record["partition"] = self.partition.into();
        record["offset"] = self.offset.into();
        json!({"config": self.config, "out": self.out, "record": record})
    }
}

impl Default for Message {
    fn default() -> Self {
        let timestamp = Some(1_700_000_000_000);
        Self { topic: "t".into(), timestamp, key: None, value: None, headers: Vec::new() }
    }
}

impl Message {
    fn from_json(record: &Json) -> Result<Self, String> {
        let fields = record.as_object().ok_or("a record must be an object")?;
        let mut message = Self::default();
        if let Some(topic) = fields.get("topic") {
            message.topic = topic.as_str().ok_or("the topic must be a string")?.into();
        }
        if fields.contains_key("timestamp") {
            message.timestamp = integer(record, "timestamp")?;
        }
        message.key = bytes_from_json(&record["key"])?;
        message.value = bytes_from_json(&record["value"])?;
        if let Some(headers) = fields.get("headers") {
            for header in headers.as_array().ok_or("the headers must be a list")? {
                let name = header[0].as_str().ok_or("a header must be [name, bytes]")?;
                message.headers.push((name.into(), bytes_from_json(&header[1])?));
            }
        }
        Ok(message)
    }

    fn to_json(&self) -> Json {
        let headers = self.headers.iter().map(|(name, value)| json!([name, bytes_to_json(value)]));
        json!({
            "topic": self.topic,
            "timestamp": self.timestamp,
            "key": bytes_to_json(&self.key),
            "value": bytes_to_json(&self.value),
            "headers": headers.collect::<Json>(),
        })
    }
}

impl Answer {
    pub fn from_json(answer: &Json) -> Result<Self, String> {
        let refused = |stage| Self::Refused(stage, answer["message"].as_str().unwrap_or_default().into());
        match answer["error"].as_str() {
            Some("config") => Ok(refused(Stage::Config)),
            Some("data") => Ok(refused(Stage::Data)),
            Some(other) => Err(format!("an error is \"config\" or \"data\", not {other:?}")),
            None if answer["dropped"] == true => Ok(Self::Dropped),
            None => Message::from_json(answer).map(Self::Record),
        }
    }

    /// The same bytes, or refusals at the same stage.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Record(one), Self::Record(other)) => one == other,
            (Self::Dropped, Self::Dropped) => true,
            (Self::Refused(one, _), Self::Refused(other, _)) => one == other,
            _ => false,
        }
    }

    pub fn record(&self) -> Option<&Message> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }

    /// Whether this is a refusal, at either stage, whose cause holds `words`.
    pub fn is_refusal_saying(&self, words: &str) -> bool {
        matches!(self, Self::Refused(_, cause) if cause.contains(words))
    }
}

fn integer(object: &Json, name: &str) -> Result<Option<i64>, String> {
    serde_json::from_value(object[name].clone()).map_err(|error| format!("{name}: {error}"))
}

fn bytes_from_json(bytes: &Json) -> Result<Option<Bytes>, String> {
    match bytes {
        Json::Null => Ok(None),
        Json::String(text) => Ok(Some(text.clone().into())),
        _ => {
            let encoded = bytes["base64"].as_str().ok_or("bytes are null, a string or {\"base64\": ...}")?;
            BASE64_STANDARD.decode(encoded).map(|bytes| Some(bytes.into())).map_err(|error| error.to_string())
        }
    }
}

fn bytes_to_json(bytes: &Option<Bytes>) -> Json {
    let Some(bytes) = bytes else { return Json::Null };
    str::from_utf8(bytes).map_or_else(|_| json!({"base64": BASE64_STANDARD.encode(bytes)}), Json::from)
}

/// Between backticks, with only control characters and malformed bytes escaped, so that JSON stays legible.
pub fn show(bytes: Option<&[u8]>) -> String {
    const LONGEST: usize = 2000;
    let Some(bytes) = bytes else { return "null".into() };
    let mut shown = String::new();
    for chunk in bytes[..bytes.len().min(LONGEST)].utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() || c == '\u{FEFF}' {
                shown += &format!("<U+{:04X}>", u32::from(c));
            } else {
                shown.push(c);
            }
        }
        shown.extend(chunk.invalid().iter().map(|byte| format!("<{byte:02X}>")));
    }
    if bytes.len() > LONGEST { format!("`{shown}`... ({} bytes)", bytes.len()) } else { format!("`{shown}`") }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, config) in [("config: ", &self.config), ("out:    ", &self.out)] {
            writeln!(f, "  {label} {}", json!(config).to_string().replace("org.apache.kafka.connect", ""))?;
        }
        write!(f, "  record:  {}", self.record)?;
        if (self.partition, self.offset) != (0, 7) {
            write!(f, ", partition {}, offset {}", self.partition, self.offset)?;
        }
        Ok(())
    }
}

/// Leaves out what has its default.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usual = Self::default();
        write!(f, "value {}", show(self.value.as_deref()))?;
        if self.key.is_some() {
            write!(f, ", key {}", show(self.key.as_deref()))?;
        }
        for (name, value) in &self.headers {
            write!(f, ", header {name:?} {}", show(value.as_deref()))?;
        }
        if self.topic != usual.topic {
            write!(f, ", topic {:?}", self.topic)?;
        }
        if self.timestamp != usual.timestamp {
            write!(f, ", timestamp {}", json!(self.timestamp))?;
        }
        Ok(())
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Record(record) => record.fmt(f),
            Self::Dropped => f.write_str("dropped"),
            Self::Refused(Stage::Config, cause) => write!(f, "config refused: {cause}"),
            Self::Refused(Stage::Data, cause) => write!(f, "record refused: {cause}"),
            Self::Panicked => f.write_str("panicked"),
        }
    }
}
