//! The converters that write a value's own bytes: `ByteArrayConverter`, and those for a boolean or a number.

use std::sync::Arc;

use bytes::Bytes;

use super::{Class, Converter};
use crate::{DataError, Datum, Schema, Shape, Value};

const JAVA_NAN: [u8; 8] = 0x7FF8_0000_0000_0000_u64.to_be_bytes();

macro_rules! classes {
    ($($constant:ident: $class:literal, $shape:ident;)*) => {
        $(pub(super) const $constant: Class = Class {
            name: concat!("org.apache.kafka.connect.converters.", $class),
            keys: &[],
            is_for_headers_only: false,
            build: |_, _| Some(Arc::new(Binary { schema: Schema::optional(Shape::$shape) })),
        };)*
    };
}

classes! {
    BOOLEAN: "BooleanConverter", Boolean;
    BYTE_ARRAY: "ByteArrayConverter", Bytes;
    DOUBLE: "DoubleConverter", Float64;
    FLOAT: "FloatConverter", Float32;
    INTEGER: "IntegerConverter", Int32;
    LONG: "LongConverter", Int64;
    SHORT: "ShortConverter", Int16;
}

#[derive(Debug)]
struct Binary {
    schema: Schema,
}

impl Converter for Binary {
    fn read(&self, bytes: Option<Bytes>) -> Result<Datum, DataError> {
        let Some(bytes) = bytes else { return Ok(Datum::typed(self.schema.clone(), Value::Null)) };
        let value = match (&self.schema.shape, &*bytes) {
            (Shape::Boolean, [byte @ (0 | 1)]) => (*byte == 1).into(),
            (Shape::Boolean, _) => return Err(DataError::new("a boolean is one byte, 0 or 1")),
            (Shape::Int16, _) => i16::from_be_bytes(self.exactly(&bytes)?).into(),
            (Shape::Int32, _) => i32::from_be_bytes(self.exactly(&bytes)?).into(),
            (Shape::Int64, _) => i64::from_be_bytes(self.exactly(&bytes)?).into(),
            (Shape::Float32, _) => f32::from_be_bytes(self.exactly(&bytes)?).into(),
            (Shape::Float64, _) => f64::from_be_bytes(self.exactly(&bytes)?).into(),
            _ => Value::from(bytes),
        };
        Ok(Datum::typed(self.schema.clone(), value))
    }

    fn write(&self, datum: Datum) -> Result<Option<Bytes>, DataError> {
        let shape = &self.schema.shape;
        let checks_schema = matches!(shape, Shape::Bytes | Shape::Boolean);
        if let Some(other) = datum.schema.filter(|schema| checks_schema && schema.shape != *shape) {
            let (wanted, found) = (shape.name(), other.shape.name());
            return Err(DataError::new(format!("it takes only {wanted}, and the schema says {found}")));
        }
        Ok(Some(match (shape, datum.value) {
            (_, Value::Null) => return Ok(None),
            (Shape::Bytes, Value::Bytes(bytes)) => *bytes,
            (Shape::Boolean, Value::Boolean(flag)) => vec![flag.into()].into(),
            (Shape::Int16, Value::Int16(number)) => Bytes::copy_from_slice(&number.to_be_bytes()),
            (Shape::Int32, Value::Int32(number)) => Bytes::copy_from_slice(&number.to_be_bytes()),
            (Shape::Int64, Value::Int64(number)) => Bytes::copy_from_slice(&number.to_be_bytes()),
            (Shape::Float32, Value::Float32(number)) => Bytes::copy_from_slice(&number.to_be_bytes()),
            // Kafka writes every NaN alike for a double, but not for a float.
            (Shape::Float64, Value::Float64(number)) if number.is_nan() => Bytes::from_static(&JAVA_NAN),
            (Shape::Float64, Value::Float64(number)) => Bytes::copy_from_slice(&number.to_be_bytes()),
            (_, other) => {
                let (wanted, found) = (shape.name(), other.kind());
                return Err(DataError::new(format!("it takes only {wanted}, and this is {found}")));
            }
        }))
    }
}

impl Binary {
    fn exactly<const N: usize>(&self, bytes: &[u8]) -> Result<[u8; N], DataError> {
        let (name, length) = (self.schema.shape.name(), bytes.len());
        bytes
            .try_into()
            .map_err(|_| DataError::new(format!("{name} takes {N} bytes, and there are {length}")))
    }
}
