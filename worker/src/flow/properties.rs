//! JMS's typed values as Connect's, and map and stream bodies as JSON.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use mqferry_mq::jms::{Body, Property, Received};
use mqferry_record::converter::json;
use mqferry_record::{Converter, DataError, Datum, Map, Schema, Shape, Value, java};

use super::Watcher;

static JSON: LazyLock<Arc<dyn Converter>> = LazyLock::new(json::schemaless);

/// For a builder that is asked to keep a message's properties. `mqps` is MQ's own note on a publication.
pub(super) fn notice_unread(received: &Received, watcher: &mut impl Watcher) {
    if let Some(name) = received.unread_folders().into_iter().find(|name| *name != "mqps") {
        watcher.noticed(format!(
            "has an RFH2 folder {name:.32} that JMS does not show. mq.message.preserve would keep it"
        ));
    }
}

/// With the schema that Connect gives a header of that type.
pub(super) fn datum(property: Property) -> Datum {
    let value = value(property);
    let schema = match value {
        Value::Null => Schema::optional(Shape::String),
        Value::Boolean(_) => Schema::required(Shape::Boolean),
        Value::Int8(_) => Schema::required(Shape::Int8),
        Value::Int16(_) => Schema::required(Shape::Int16),
        Value::Int32(_) => Schema::required(Shape::Int32),
        Value::Int64(_) => Schema::required(Shape::Int64),
        Value::Float32(_) => Schema::required(Shape::Float32),
        Value::Float64(_) => Schema::required(Shape::Float64),
        Value::Bytes(_) => Schema::required(Shape::Bytes),
        _ => Schema::required(Shape::String),
    };
    Datum::typed(schema, value)
}

pub(super) fn value(property: Property) -> Value {
    match property {
        Property::Null => Value::Null,
        Property::Boolean(flag) => flag.into(),
        Property::Byte(number) => number.into(),
        Property::Short(number) => number.into(),
        Property::Int(number) => number.into(),
        Property::Long(number) => number.into(),
        Property::Float(number) => number.into(),
        Property::Double(number) => number.into(),
        Property::String(text) => text.into(),
        Property::Bytes(bytes) => bytes.into(),
        Property::Char(character) => character.to_string().into(),
    }
}

/// A type that JMS lacks becomes Java's text for it.
pub(super) fn property(value: Value) -> Result<Property, DataError> {
    Ok(match value {
        Value::Null => Property::Null,
        Value::Boolean(flag) => Property::Boolean(flag),
        Value::Int8(number) => Property::Byte(number),
        Value::Int16(number) => Property::Short(number),
        Value::Int32(number) => Property::Int(number),
        Value::Int64(number) => Property::Long(number),
        Value::Float32(number) => Property::Float(number),
        Value::Float64(number) => Property::Double(number),
        Value::Bytes(bytes) => Property::Bytes(*bytes),
        other => Property::String(java::text::to_string(other)?.to_string()),
    })
}

pub(super) fn map_as_json(entries: Vec<(String, Property)>) -> Result<Bytes, DataError> {
    as_json(Map::linked(entries.into_iter().map(|(name, item)| (name.into(), value(item))).collect()).into())
}

pub(super) fn stream_as_json(items: Vec<Property>) -> Result<Bytes, DataError> {
    as_json(Vec::from_iter(items.into_iter().map(value)).into())
}

fn as_json(value: Value) -> Result<Bytes, DataError> {
    Ok(JSON.write(Datum::schemaless(value))?.unwrap_or_default())
}

/// A JMS body that a sink makes of a value, whatever its builder or format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypedBody {
    Map,
    Stream,
}

impl TypedBody {
    /// Text and bytes are read as JSON first.
    pub(super) fn of(self, value: Value) -> Result<Body, DataError> {
        let value = match value {
            Value::String(text) => JSON.read(Some(text.into_utf8()))?.value,
            Value::Bytes(bytes) => JSON.read(Some(*bytes))?.value,
            other => other,
        };
        let item = |value: Value| match value {
            Value::Array(_) | Value::Map(_) | Value::Struct(_) => Err(DataError::new(format!(
                "a map or stream message cannot hold {}. Flatten it first",
                value.kind()
            ))),
            other => property(other),
        };
        match (self, value) {
            (_, Value::Null) => Ok(Body::None),
            (Self::Stream, Value::Array(items)) => {
                items.into_iter().map(item).collect::<Result<_, _>>().map(Body::Stream)
            }
            (Self::Map, Value::Map(map)) => {
                let entry = |(name, value)| Ok((java::text::to_string(name)?.to_string(), item(value)?));
                map.into_entries().into_iter().map(entry).collect::<Result<_, _>>().map(Body::Map)
            }
            (Self::Map, Value::Struct(given)) => {
                let fields = given.schema.fields().iter().zip(given.values);
                fields
                    .map(|(field, value)| Ok((field.name.to_string(), item(value)?)))
                    .collect::<Result<_, _>>()
                    .map(Body::Map)
            }
            (Self::Map, other) => {
                Err(DataError::new(format!("a map message takes an object, not {}", other.kind())))
            }
            (Self::Stream, other) => {
                Err(DataError::new(format!("a stream message takes an array, not {}", other.kind())))
            }
        }
    }
}
