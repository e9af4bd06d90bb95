//! From Connect's values to JSON.

use super::number::write_amount;
use super::read::{MILLIS_PER_DAY, in_field};
use super::{DEEPEST, binary, string};
use crate::java::number::{write_decimal, write_double, write_float};
use crate::{DataError, Logical, Map, Schema, Shape, Struct, Text, Value};

/// Defaults within defaults can multiply without end, so each is checked against this.
const LONGEST_WITH_DEFAULTS: usize = 1 << 30;

/// Most records fit, and allocators still count it as small.
const FIRST_CAPACITY: usize = 1000;

pub(super) struct Writer<'a> {
    pub out: Vec<u8>,
    replaces_null: bool,
    has_numeric_decimals: bool,
    depth: usize,
    /// The innermost field that is being written, for errors.
    field: Option<&'a Text>,
}

pub(super) type Written = Result<(), DataError>;

impl<'a> Writer<'a> {
    pub fn new(replaces_null: bool, has_numeric_decimals: bool) -> Self {
        Self {
            out: Vec::with_capacity(FIRST_CAPACITY),
            replaces_null,
            has_numeric_decimals,
            depth: 0,
            field: None,
        }
    }

    pub fn value(&mut self, schema: Option<&'a Schema>, value: &'a Value) -> Written {
        let Some(schema) = schema else { return self.schemaless(value) };
        match (&schema.shape, value) {
            (_, Value::Null) => self.null(schema),
            _ if schema.logical().is_some() => self.logical(schema, value),
            (Shape::Array(schema), Value::Array(items)) => self.array(schema.as_ref(), items),
            (Shape::Map(Some(keys), values), Value::Map(map)) => match keys.shape {
                Shape::String => self.object_with_schema(keys, values.as_ref(), map),
                _ => self.pairs(Some(keys), values.as_ref(), map),
            },
            (Shape::Map(None, _), Value::Map(_)) => {
                Err(self.error("a map's schema does not say what its keys are"))
            }
            (Shape::Struct(_), Value::Struct(given)) => self.structure(schema, given),
            (Shape::Boolean, Value::Boolean(_))
            | (Shape::Int8, Value::Int8(_))
            | (Shape::Int16, Value::Int16(_))
            | (Shape::Int32, Value::Int32(_))
            | (Shape::Int64, Value::Int64(_))
            | (Shape::Float32, Value::Float32(_))
            | (Shape::Float64, Value::Float64(_))
            | (Shape::String, Value::String(_))
            | (Shape::Bytes, Value::Bytes(_)) => self.schemaless(value),
            _ => Err(self.mismatch(schema, value)),
        }
    }

    fn schemaless(&mut self, value: &'a Value) -> Written {
        match value {
            Value::Null => self.raw("null"),
            Value::Boolean(flag) => self.raw(if *flag { "true" } else { "false" }),
            Value::Int8(number) => self.integer((*number).into()),
            Value::Int16(number) => self.integer((*number).into()),
            Value::Int32(number) => self.integer((*number).into()),
            Value::Int64(number) => self.integer(*number),
            Value::Float32(number) => self.float(number.is_finite(), |out| write_float(*number, out)),
            Value::Float64(number) if write_amount(*number, &mut self.out) => {}
            Value::Float64(number) => self.float(number.is_finite(), |out| write_double(*number, out)),
            Value::String(text) => string::write(text, &mut self.out),
            Value::Bytes(bytes) => binary::write(bytes, &mut self.out),
            Value::Array(items) => return self.array(None, items),
            Value::Map(map) if has_only_names(map) => return self.object(None, map),
            Value::Map(map) => return self.pairs(None, None, map),
            Value::Decimal(_) | Value::Date(_) | Value::Struct(_) => return Err(self.needs_schema(value)),
        }
        Ok(())
    }

    fn null(&mut self, schema: &'a Schema) -> Written {
        if self.replaces_null && !schema.default.is_null() {
            if self.out.len() > LONGEST_WITH_DEFAULTS {
                return Err(self.error("with its defaults, the JSON is longer than 1 GiB"));
            }
            self.value(Some(schema), &schema.default)
        } else if schema.optional {
            self.schemaless(&Value::Null)
        } else {
            Err(self.error("it is null, but its schema requires a value"))
        }
    }

    fn logical(&mut self, schema: &Schema, value: &Value) -> Written {
        match (schema.logical(), value) {
            (Some(Logical::Decimal), Value::Decimal(number)) if self.has_numeric_decimals => {
                write_decimal(number, &mut self.out);
            }
            (Some(Logical::Decimal), Value::Decimal(number)) => {
                let bytes = binary::from_decimal(schema, number).map_err(|cause| self.error(&cause))?;
                binary::write(&bytes, &mut self.out);
            }
            (Some(Logical::Date), Value::Date(millis)) if millis % MILLIS_PER_DAY != 0 => {
                return Err(self.error("a date must have no time of day"));
            }
            (Some(Logical::Date), Value::Date(millis)) => match i32::try_from(millis / MILLIS_PER_DAY) {
                Ok(days) => self.integer(days.into()),
                Err(_) => return Err(self.error("a date's days do not fit int32")),
            },
            (Some(Logical::Time), Value::Date(millis)) if !(0..=MILLIS_PER_DAY).contains(millis) => {
                return Err(self.error("a time must be from 0 to 86400000 milliseconds"));
            }
            (Some(Logical::Time | Logical::Timestamp), Value::Date(millis)) => self.integer(*millis),
            _ => return Err(self.mismatch(schema, value)),
        }
        Ok(())
    }

    fn array(&mut self, schema: Option<&'a Schema>, items: &'a [Value]) -> Written {
        self.open(b'[')?;
        for item in items {
            self.value(schema, item)?;
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    /// Every key is a string.
    fn object(&mut self, values: Option<&'a Schema>, map: &'a Map) -> Written {
        self.open(b'{')?;
        for (key, value) in map.iter() {
            if let Value::String(name) = key {
                self.name(name);
            }
            match (values, value) {
                (None, Value::String(text)) => {
                    string::write_before(text, b',', &mut self.out);
                    continue;
                }
                (None, Value::Int64(number)) => self.integer(*number),
                (None, Value::Float64(number)) if write_amount(*number, &mut self.out) => {}
                _ => self.value(values, value)?,
            }
            self.out.push(b',');
        }
        self.close(b'}');
        Ok(())
    }

    fn object_with_schema(&mut self, keys: &'a Schema, values: Option<&'a Schema>, map: &'a Map) -> Written {
        if keys.logical().is_none() && has_only_names(map) {
            return self.object(values, map);
        }
        // A key that is no string is named by its JSON, which another key may then repeat.
        self.open(b'{')?;
        let mut members = Vec::with_capacity(map.len());
        for (key, value) in map.iter() {
            let name = self.aside(Some(keys), key)?;
            let name = if name.as_wtf8().starts_with(b"\"") { name } else { format!("\"{name}\"").into() };
            members.push((name.into(), self.aside(values, value)?.into()));
        }
        for member in Map::linked(members).iter() {
            if let (Value::String(name), Value::String(value)) = member {
                self.out.extend([name.as_wtf8(), b":", value.as_wtf8(), b","].into_iter().flatten());
            }
        }
        self.close(b'}');
        Ok(())
    }

    /// A value's JSON, apart from the output.
    fn aside(&mut self, schema: Option<&'a Schema>, value: &'a Value) -> Result<Text, DataError> {
        let start = self.out.len();
        self.value(schema, value)?;
        Ok(Text::from_wtf8_vec(self.out.split_off(start)))
    }

    fn pairs(&mut self, keys: Option<&'a Schema>, values: Option<&'a Schema>, map: &'a Map) -> Written {
        self.open(b'[')?;
        for (key, value) in map.iter() {
            self.open(b'[')?;
            self.value(keys, key)?;
            self.out.push(b',');
            self.value(values, value)?;
            self.close(b']');
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn structure(&mut self, schema: &'a Schema, given: &'a Struct) -> Written {
        if given.schema != *schema {
            return Err(self.error("it is a struct of another schema than the one declared"));
        }
        let outer = self.field;
        self.open(b'{')?;
        for (field, value) in given.schema.fields().iter().zip(&given.values) {
            self.field = Some(&field.name);
            self.name(&field.name);
            self.value(Some(&field.schema), value)?;
            self.out.push(b',');
        }
        self.close(b'}');
        self.field = outer;
        Ok(())
    }

    pub fn open(&mut self, bracket: u8) -> Written {
        if self.depth == DEEPEST {
            return Err(self.error("the JSON would be nested deeper than 1000 levels"));
        }
        self.depth += 1;
        self.out.push(bracket);
        Ok(())
    }

    /// Takes back the comma after the last value.
    pub fn close(&mut self, bracket: u8) {
        self.depth -= 1;
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    #[inline(always)]
    pub fn name(&mut self, name: &Text) {
        string::write_before(name, b':', &mut self.out);
    }

    pub fn raw(&mut self, json: &str) {
        self.out.extend_from_slice(json.as_bytes());
    }

    pub fn integer(&mut self, number: i64) {
        match u8::try_from(number) {
            Ok(digit @ ..10) => self.out.push(b'0' + digit),
            _ => self.raw(itoa::Buffer::new().format(number)),
        }
    }

    /// JSON has no NaN or infinity, so those are strings.
    fn float(&mut self, is_finite: bool, write: impl FnOnce(&mut Vec<u8>)) {
        let quote = if is_finite { "" } else { "\"" };
        self.raw(quote);
        write(&mut self.out);
        self.raw(quote);
    }

    #[cold]
    fn error(&self, cause: &str) -> DataError {
        in_field(self.field, DataError::new(cause))
    }

    fn mismatch(&self, schema: &Schema, value: &Value) -> DataError {
        let wanted = schema.logical().map_or(schema.shape.name(), Logical::name);
        self.error(&format!("it is {}, but its schema says {wanted}", value.kind()))
    }

    fn needs_schema(&self, value: &Value) -> DataError {
        self.error(&format!("{} cannot be written as JSON without a schema", value.kind()))
    }
}

fn has_only_names(map: &Map) -> bool {
    map.iter().all(|(key, _)| matches!(key, Value::String(_)))
}
