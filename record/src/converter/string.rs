//! `StringConverter`.

use std::sync::Arc;

use bytes::Bytes;

use super::{Class, Converter};
use crate::{DataError, Datum, Schema, Shape, Text, Value, java};

pub(super) const CLASS: Class = Class {
    name: "org.apache.kafka.connect.storage.StringConverter",
    keys: &[],
    is_for_headers_only: false,
    build: |_, _| Some(Arc::new(StringConverter { schema: Schema::optional(Shape::String) })),
};

#[derive(Debug)]
struct StringConverter {
    schema: Schema,
}

impl Converter for StringConverter {
    fn read(&self, bytes: Option<Bytes>) -> Result<Datum, DataError> {
        let value = bytes.map_or(Value::Null, |bytes| decode_utf8(bytes).into());
        Ok(Datum::typed(self.schema.clone(), value))
    }

    fn write(&self, datum: Datum) -> Result<Option<Bytes>, DataError> {
        match datum.value {
            Value::Null => Ok(None),
            // Java writes the array's address here, and the content is lost.
            Value::Bytes(bytes) => Ok(Some(*bytes)),
            other => Ok(Some(java::text::to_string(other)?.into_utf8())),
        }
    }
}

/// `new String(bytes, UTF_8)`, which replaces what is malformed.
pub fn decode_utf8(bytes: Bytes) -> Text {
    Text::from_utf8(bytes.clone()).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned().into())
}
