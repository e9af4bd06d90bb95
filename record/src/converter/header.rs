//! `SimpleHeaderConverter`, which writes any value as text, and guesses the type when it reads.

use std::sync::Arc;

use bytes::Bytes;

use super::{Class, Converter, decode_utf8};
use crate::java::text;
use crate::{DataError, Datum, Value};

pub(super) const CLASS: Class = Class {
    name: "org.apache.kafka.connect.storage.SimpleHeaderConverter",
    keys: &[],
    is_for_headers_only: true,
    build: |_, _| Some(Arc::new(SimpleHeaderConverter)),
};

#[derive(Debug)]
struct SimpleHeaderConverter;

impl Converter for SimpleHeaderConverter {
    fn read(&self, bytes: Option<Bytes>) -> Result<Datum, DataError> {
        bytes.map_or(Ok(Datum::default()), |bytes| text::infer(decode_utf8(bytes)))
    }

    fn write(&self, datum: Datum) -> Result<Option<Bytes>, DataError> {
        match datum.value {
            Value::Null => Ok(None),
            value => Ok(Some(text::connect_string(value)?.into_utf8())),
        }
    }
}
