//! Finds one schema for what a parsed array or map holds, and converts the values to it.

use std::mem::discriminant;

use super::dates::DAY;
use crate::{Datum, Logical, Map, Schema, Shape, Value};

#[derive(Default)]
pub(super) struct Items {
    common: Common,
    values: Vec<Value>,
}

impl Items {
    pub fn push(&mut self, item: Datum) {
        self.common.include(item.schema);
        self.values.push(item.value);
    }

    /// `None` if a value does not convert.
    pub fn finish(mut self) -> Option<Datum> {
        let schema = self.common.into_schema();
        self.values.iter_mut().try_for_each(|value| convert(value, schema.as_ref()))?;
        Some(Datum::typed(Schema::required(Shape::Array(schema)), self.values))
    }
}

#[derive(Default)]
pub(super) struct Entries {
    keys: Common,
    values: Common,
    puts: Vec<(Value, Value)>,
}

impl Entries {
    pub fn push(&mut self, key: Datum, value: Datum) {
        self.keys.include(key.schema);
        self.values.include(value.schema);
        self.puts.push((key.value, value.value));
    }

    /// `None` if a key or a value does not convert.
    pub fn finish(self) -> Option<Datum> {
        let keys = self.keys.into_schema();
        let values = self.values.into_schema().filter(|_| keys.is_some());
        // A value that was replaced need not convert, and keys that differed may be equal afterwards.
        let mut entries = Map::linked(self.puts).into_entries();
        for (key, value) in &mut entries {
            convert(key, keys.as_ref())?;
            convert(value, values.as_ref())?;
        }
        Some(Datum::typed(Schema::required(Shape::Map(keys, values)), Map::linked(entries)))
    }
}

#[derive(Default)]
enum Common {
    #[default]
    Unknown,
    Is(Schema),
    Mixed,
}

impl Common {
    /// The wider of two numbers wins, and the later of two schemas of one type, whatever else they say.
    fn include(&mut self, schema: Option<Schema>) {
        let Some(schema) = schema else { return };
        *self = match self {
            Self::Unknown => Self::Is(schema),
            Self::Mixed => return,
            Self::Is(known) => match width(&known.shape).zip(width(&schema.shape)) {
                Some((known, new)) if known > new => return,
                None if discriminant(&known.shape) != discriminant(&schema.shape) => Self::Mixed,
                _ => Self::Is(schema),
            },
        };
    }

    fn into_schema(self) -> Option<Schema> {
        if let Self::Is(schema) = self { Some(schema) } else { None }
    }
}

fn width(shape: &Shape) -> Option<usize> {
    const NUMBERS: &[Shape] =
        &[Shape::Int8, Shape::Int16, Shape::Int32, Shape::Int64, Shape::Float32, Shape::Float64];
    NUMBERS.iter().position(|number| number == shape)
}

/// A date's schema is that of an integer, so an integer among dates can become one.
fn convert(value: &mut Value, schema: Option<&Schema>) -> Option<()> {
    let Some(schema) = schema else { return Some(()) };
    let whole = match *value {
        Value::Null => return None,
        Value::Date(_) => return schema.logical().map(drop),
        Value::Float32(float) if schema.shape == Shape::Float64 => {
            *value = f64::from(float).into();
            return Some(());
        }
        Value::Int8(whole) => whole.into(),
        Value::Int16(whole) => whole.into(),
        Value::Int32(whole) => whole.into(),
        Value::Int64(whole) => whole,
        _ => return Some(()),
    };
    // The schema is the widest of all, so no integer is cut short.
    *value = match (schema.logical(), &schema.shape) {
        (Some(Logical::Date), _) => Value::Date(whole.checked_mul(DAY)?),
        (Some(Logical::Time), _) if !(0..=DAY).contains(&whole) => return None,
        (Some(_), _) => Value::Date(whole),
        (None, Shape::Int8) => (whole as i8).into(),
        (None, Shape::Int16) => (whole as i16).into(),
        (None, Shape::Int32) => (whole as i32).into(),
        // Connect rounds twice.
        (None, Shape::Float32) => (whole as f64 as f32).into(),
        (None, Shape::Float64) => (whole as f64).into(),
        (None, _) => whole.into(),
    };
    Some(())
}
