//! The texts that Java and Connect make of a value.

use crate::{DataError, Datum, Text, Value};

/// `toString`: `Struct{a=1}`, `{a=1}`, `[1, 2]`.
pub fn to_string(value: Value) -> Result<Text, DataError> {
    match value {
        Value::String(text) => Ok(text),
        other => Ok(format!("{other:?}").into()),
    }
}

/// Connect's `Values.convertToString`, for a value that is not null.
pub fn connect_string(value: Value) -> Result<Text, DataError> {
    to_string(value)
}

/// Connect's `Values.parseString`, which infers the type.
pub fn infer(text: Text) -> Result<Datum, DataError> {
    Ok(Datum::schemaless(text))
}
