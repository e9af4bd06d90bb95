//! `MaskField`: overwrites fields with an empty value of their type, or with a replacement.

use bigdecimal::BigDecimal;
use mqferry_config::Key;

use super::shared::maps::{self, MapCopy};
use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls};
use super::shared::{ByName, Edit, key_and_value};
use crate::java::number;
use crate::{DataError, Datum, Map, Options, Record, TableSize, Text, Value};

const FIELDS: Key = Key::list("fields").required().doc("The top-level fields to mask. A null stays null.");
const REPLACEMENT: Key = Key::text("replacement").doc(
    "What a masked string or number becomes. Without it, a field becomes zero, false or empty, by its type.",
);

key_and_value!(MaskField, &[FIELDS, REPLACEMENT, REPLACE_NULL]);

#[derive(Debug)]
struct MaskField {
    in_order: Vec<Text>,
    by_name: ByName<()>,
    replacement: Option<Replacement>,
    nulls: Nulls,
}

impl MaskField {
    fn configure(options: &mut Options) -> Option<Self> {
        let names = settings::distinct_names(options, &FIELDS);
        let replacement = match options.text(&REPLACEMENT) {
            Some(_) => Some(Replacement::new(options.parse(&REPLACEMENT, settings::non_empty)?)),
            None => None,
        };
        let names = names?;
        // The table of a `HashSet` that is made from a list.
        let table = TableSize::Capacity((names.len() * 4 / 3 + 1).max(16));
        let (in_order, by_name) = (maps::in_hash_order(table, &names), ByName::set(&names));
        Some(Self { in_order, by_name, replacement, nulls: settings::nulls(options) })
    }

    fn mask(&self, value: Value) -> Result<Value, DataError> {
        match &self.replacement {
            _ if value.is_null() => Ok(value),
            Some(replacement) => replacement.like(&value),
            None => empty_like(&value),
        }
    }
}

impl Edit for MaskField {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        let Some(schema) = datum.schema else {
            let mut map = MapCopy::of(datum.value)?;
            self.in_order.iter().try_for_each(|name| map.update(name, |value| self.mask(value)))?;
            return Ok(map.finish());
        };
        let values = self.nulls.rewrite(structs::require(datum.value)?, &schema, |field, value| {
            if self.by_name.has(&field.name) { self.mask(value) } else { Ok(value) }
        })?;
        Ok(structs::datum(&schema, values))
    }
}

fn empty_like(value: &Value) -> Result<Value, DataError> {
    Ok(match value {
        Value::Null => Value::Null,
        Value::Boolean(_) => Value::Boolean(false),
        Value::Int8(_) => Value::Int8(0),
        Value::Int16(_) => Value::Int16(0),
        Value::Int32(_) => Value::Int32(0),
        Value::Int64(_) => Value::Int64(0),
        Value::Float32(_) => Value::Float32(0.0),
        Value::Float64(_) => Value::Float64(0.0),
        Value::String(_) => Text::default().into(),
        Value::Decimal(_) => BigDecimal::from(0).into(),
        Value::Date(_) => Value::Date(0),
        Value::Array(_) => Value::Array(Box::default()),
        Value::Map(_) => Map::default().into(),
        Value::Bytes(_) | Value::Struct(_) => {
            return Err(DataError::new(format!("{} cannot be masked", value.kind())));
        }
    })
}

#[derive(Debug)]
struct Replacement {
    text: Text,
    /// The same as each kind of number, if it is one.
    numbers: Option<(i64, f64, BigDecimal)>,
}

impl Replacement {
    fn new(text: &str) -> Self {
        let numbers = number::parse_decimal(text)
            .map(|decimal| (number::decimal_to_long(&decimal), number::decimal_to_double(&decimal), decimal));
        Self { text: text.into(), numbers }
    }

    fn like(&self, value: &Value) -> Result<Value, DataError> {
        let numbers = || {
            let cause = || format!("it is {}, but the replacement is not a number", value.kind());
            self.numbers.as_ref().ok_or_else(|| DataError::new(cause()))
        };
        Ok(match value {
            Value::String(_) => self.text.clone().into(),
            Value::Int8(_) => Value::Int8(numbers()?.0 as i8),
            Value::Int16(_) => Value::Int16(numbers()?.0 as i16),
            Value::Int32(_) => Value::Int32(numbers()?.0 as i32),
            Value::Int64(_) => Value::Int64(numbers()?.0),
            Value::Float32(_) => Value::Float32(numbers()?.1 as f32),
            Value::Float64(_) => Value::Float64(numbers()?.1),
            Value::Decimal(_) => numbers()?.2.clone().into(),
            _ => {
                let cause =
                    format!("it is {}, and only a string or a number takes a replacement", value.kind());
                return Err(DataError::new(cause));
            }
        })
    }
}
