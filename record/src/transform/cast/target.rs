//! The types that `Cast` can make, and Java's rules for making them.

use crate::java::{self, number};
use crate::{DataError, Logical, Schema, Shape, Text, Value};

const DAY: i64 = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Boolean,
    String,
}

impl Target {
    const ALL: [Self; 8] = [
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::Float32,
        Self::Float64,
        Self::Boolean,
        Self::String,
    ];

    pub fn parse(name: &str) -> Result<Self, String> {
        let name = java::trim(name);
        let wanted = name.to_uppercase();
        Self::ALL.into_iter().find(|target| target.name().eq_ignore_ascii_case(&wanted)).ok_or_else(|| {
            format!("\"{name}\" is not a type to cast to. Those are {}", Self::ALL.map(Self::name).join(", "))
        })
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Int8 => Shape::Int8,
            Self::Int16 => Shape::Int16,
            Self::Int32 => Shape::Int32,
            Self::Int64 => Shape::Int64,
            Self::Float32 => Shape::Float32,
            Self::Float64 => Shape::Float64,
            Self::Boolean => Shape::Boolean,
            Self::String => Shape::String,
        }
    }

    fn name(self) -> &'static str {
        self.shape().name()
    }

    pub fn cast(self, schema: Option<&Schema>, value: Value) -> Result<Value, DataError> {
        match (&value, schema) {
            (Value::Null, _) => Ok(value),
            (Value::Array(_) | Value::Map(_) | Value::Struct(_), _) => Err(self.refusal(&value)),
            (Value::Date(_) | Value::Decimal(_), None) => {
                Err(DataError::new(format!("{} cannot be cast without a schema", value.kind())))
            }
            _ if self == Self::String => java::text::connect_string(value).map(Value::String),
            _ => self.convert(underlying(schema.and_then(|schema| schema.logical()), value)?),
        }
    }

    fn convert(self, value: Value) -> Result<Value, DataError> {
        let converted = match &value {
            Value::String(text) => return self.read(text),
            Value::Boolean(flag) => self.of_integer((*flag).into()),
            Value::Int8(integer) => self.of_integer((*integer).into()),
            Value::Int16(integer) => self.of_integer((*integer).into()),
            Value::Int32(integer) => self.of_integer((*integer).into()),
            Value::Int64(integer) => self.of_integer(*integer),
            Value::Float32(float) => self.of_float((*float).into()),
            Value::Float64(float) => self.of_float(*float),
            Value::Decimal(decimal) => match self {
                Self::Float32 => number::decimal_to_float(decimal).into(),
                Self::Float64 => number::decimal_to_double(decimal).into(),
                _ => self.of_integer(number::decimal_to_long(decimal)),
            },
            _ => return Err(self.refusal(&value)),
        };
        Ok(converted)
    }

    /// Keeps the low bits.
    fn of_integer(self, integer: i64) -> Value {
        match self {
            Self::Int8 => Value::Int8(integer as i8),
            Self::Int16 => Value::Int16(integer as i16),
            Self::Int32 => Value::Int32(integer as i32),
            Self::Int64 => Value::Int64(integer),
            Self::Float32 => Value::Float32(integer as f32),
            Self::Float64 => Value::Float64(integer as f64),
            Self::Boolean => Value::Boolean(integer != 0),
            Self::String => integer.to_string().into(),
        }
    }

    /// Saturates at 32 or 64 bits, and only then wraps.
    fn of_float(self, float: f64) -> Value {
        match self {
            Self::Float32 => Value::Float32(float as f32),
            Self::Float64 => Value::Float64(float),
            Self::Int8 | Self::Int16 | Self::Int32 => self.of_integer((float as i32).into()),
            _ => self.of_integer(float as i64),
        }
    }

    /// Text is never wrapped.
    fn read(self, text: &Text) -> Result<Value, DataError> {
        let written = text.to_str();
        let integer = || number::parse_long(&written);
        let value = match self {
            Self::Int8 => integer().and_then(|integer| integer.try_into().ok()).map(Value::Int8),
            Self::Int16 => integer().and_then(|integer| integer.try_into().ok()).map(Value::Int16),
            Self::Int32 => integer().and_then(|integer| integer.try_into().ok()).map(Value::Int32),
            Self::Int64 => integer().map(Value::Int64),
            Self::Float32 => number::parse_float(&written).map(Value::Float32),
            Self::Float64 => number::parse_double(&written).map(Value::Float64),
            Self::Boolean => Some(written.eq_ignore_ascii_case("true").into()),
            Self::String => Some(text.clone().into()),
        };
        value.ok_or_else(|| {
            DataError::new(format!("the string is not a number that fits {}", self.name()))
                .quoting(text.as_wtf8())
        })
    }

    fn refusal(self, value: &Value) -> DataError {
        DataError::new(format!("{} cannot be cast to {}", value.kind(), self.name()))
    }
}

/// The count of days or milliseconds that stands for a date or a time.
fn underlying(logical: Option<Logical>, value: Value) -> Result<Value, DataError> {
    match (logical, value) {
        (None | Some(Logical::Decimal), value) => Ok(value),
        (Some(Logical::Timestamp), Value::Date(millis)) => Ok(Value::Int64(millis)),
        (Some(Logical::Date), Value::Date(millis)) if millis % DAY == 0 => {
            Ok(Value::Int32((millis / DAY) as i32))
        }
        (Some(Logical::Time), Value::Date(millis @ 0..=DAY)) => Ok(Value::Int32(millis as i32)),
        (Some(logical), value) => {
            Err(DataError::new(format!("it is {} that is no {}", value.kind(), logical.name())))
        }
    }
}
