//! Connect's data model: values, their schemas, and the record that carries them.

mod map;
mod schema;
mod text;
mod value;

pub use map::{Map, TableSize};
pub use schema::{Definition, Field, Logical, Schema, Shape};
pub use text::Text;
pub(crate) use text::{INLINE, LONGEST_COPY, word_at};
pub use value::{Struct, Value};

/// A value, with its schema if it has one. The default is a tombstone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Datum {
    pub schema: Option<Schema>,
    pub value: Value,
}

impl Datum {
    pub fn schemaless(value: impl Into<Value>) -> Self {
        Self { schema: None, value: value.into() }
    }

    pub fn typed(schema: Schema, value: impl Into<Value>) -> Self {
        Self { schema: Some(schema), value: value.into() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub name: Text,
    pub datum: Datum,
}

/// A record between a converter and a builder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub topic: Text,
    /// A source leaves the choice to the producer.
    pub partition: Option<i32>,
    /// Only a sink's record has one.
    pub offset: Option<i64>,
    /// Epoch milliseconds.
    pub timestamp: Option<i64>,
    pub key: Datum,
    pub value: Datum,
    pub headers: Vec<Header>,
}
