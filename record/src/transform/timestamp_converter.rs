//! `TimestampConverter`: changes how a moment is written.

use mqferry_config::Key;

use super::shared::maps::MapCopy;
use super::shared::settings::{self, REPLACE_NULL, with_default};
use super::shared::structs::{self, Nulls};
use super::shared::{Edit, SchemaCache, key_and_value};
use crate::java::date_format::DateFormat;
use crate::{DataError, Datum, Definition, Field, Logical, Options, Record, Schema, Shape, Text, Value};

const FIELD: Key = with_default(Key::text("field"), "")
    .doc("The field to convert. If it is empty, the whole key or value is.");
const TARGET: Key =
    settings::required_choice("target.type", &["string", "unix", "Date", "Time", "Timestamp"])
        .doc("What to convert to. Case counts. JsonConverter can write the last three only with a schema.");
const FORMAT: Key = with_default(Key::text("format"), "")
    .doc("The `SimpleDateFormat` pattern by which strings are read and written, in UTC.");
const PRECISION: Key =
    Key::choice("unix.precision", &["milliseconds", "seconds", "microseconds", "nanoseconds"])
        .doc("The unit in which numbers are read and written. Parts of a millisecond are lost.");

key_and_value!(TimestampConverter, &[FIELD, TARGET, FORMAT, PRECISION, REPLACE_NULL]);

const DAY: i64 = 86_400_000;

#[derive(Debug)]
struct TimestampConverter {
    field: Text,
    target: Form,
    format: Option<DateFormat>,
    unit: Unit,
    nulls: Nulls,
    schemas: SchemaCache<Schema>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    String,
    Unix,
    Date,
    Time,
    Timestamp,
}

impl Form {
    fn of(schema: &Schema) -> Result<Self, DataError> {
        match (schema.logical(), &schema.shape) {
            (Some(Logical::Date), _) => Ok(Self::Date),
            (Some(Logical::Time), _) => Ok(Self::Time),
            (Some(Logical::Timestamp), _) => Ok(Self::Timestamp),
            (_, Shape::String) => Ok(Self::String),
            (_, Shape::Int64) => Ok(Self::Unix),
            (_, shape) => Err(not_a_moment(shape.name())),
        }
    }

    /// Nothing but the optionality is kept: not even a default.
    fn schema_like(self, source: &Schema) -> Schema {
        let definition = match self {
            Self::String => Definition::of(Shape::String),
            Self::Unix => Definition::of(Shape::Int64),
            Self::Date => Logical::Date.definition(),
            Self::Time => Logical::Time.definition(),
            Self::Timestamp => Logical::Timestamp.definition(),
        };
        Definition { optional: source.optional, ..definition }.into()
    }
}

fn not_a_moment(kind: &str) -> DataError {
    DataError::new(format!("it needs a string, an int64, or a date or time, but found {kind}"))
}

/// Conversions round toward zero and saturate, like Java's `TimeUnit`.
#[derive(Clone, Copy, Debug)]
enum Unit {
    Seconds,
    PerMillisecond(i64),
}

impl Unit {
    fn to_millis(self, count: i64) -> i64 {
        match self {
            Self::Seconds => count.saturating_mul(1000),
            Self::PerMillisecond(parts) => count / parts,
        }
    }

    fn count(self, millis: i64) -> i64 {
        match self {
            Self::Seconds => millis / 1000,
            Self::PerMillisecond(parts) => millis.saturating_mul(parts),
        }
    }
}

impl TimestampConverter {
    fn configure(options: &mut Options) -> Option<Self> {
        let (target, unit) =
            (settings::exact_choice(options, &TARGET), settings::exact_choice(options, &PRECISION));
        let format = options.parse(&FORMAT, |pattern| match pattern {
            "" if target == Some("string") => Err("A pattern is needed when target.type is string".into()),
            "" => Ok(None),
            _ => DateFormat::new(pattern).map(Some),
        })?;
        let target = match target? {
            "string" => Form::String,
            "unix" => Form::Unix,
            "Date" => Form::Date,
            "Time" => Form::Time,
            _ => Form::Timestamp,
        };
        let unit = match unit? {
            "seconds" => Unit::Seconds,
            "microseconds" => Unit::PerMillisecond(1000),
            "nanoseconds" => Unit::PerMillisecond(1_000_000),
            _ => Unit::PerMillisecond(1),
        };
        let (field, nulls) = (options.text(&FIELD)?.into(), settings::nulls(options));
        Some(Self { field, target, format, unit, nulls, schemas: SchemaCache::default() })
    }

    fn format(&self) -> Result<&DateFormat, DataError> {
        self.format
            .as_ref()
            .ok_or_else(|| DataError::new("it is a string, but the option \"format\" is not set"))
    }

    fn convert(&self, schema: Option<&Schema>, value: Value) -> Result<Value, DataError> {
        let millis = match (schema.map(Form::of).transpose()?, value) {
            (_, Value::Null) => return Ok(Value::Null),
            (None | Some(Form::String), Value::String(text)) => {
                let mismatch =
                    || DataError::new("the string does not fit the format").quoting(text.as_wtf8());
                self.format()?.parse(&text.to_str()).ok_or_else(mismatch)?
            }
            (None | Some(Form::Unix), Value::Int64(count)) => self.unit.to_millis(count),
            (None | Some(Form::Date | Form::Time | Form::Timestamp), Value::Date(millis)) => millis,
            (None, value) => return Err(not_a_moment(value.kind())),
            (Some(_), value) => {
                return Err(DataError::new(format!(
                    "it is {}, which is not what its schema says",
                    value.kind()
                )));
            }
        };
        Ok(match self.target {
            Form::String => self.format()?.format(millis).into(),
            Form::Unix => Value::Int64(self.unit.count(millis)),
            Form::Date => Value::Date(millis.wrapping_sub(millis.rem_euclid(DAY))),
            Form::Time => Value::Date(millis.rem_euclid(DAY)),
            Form::Timestamp => Value::Date(millis),
        })
    }

    fn converted_schema(&self, source: &Schema) -> Result<Schema, DataError> {
        if self.field.is_empty() {
            return Ok(self.target.schema_like(source));
        }
        let fields = structs::fields_of(source)?.iter().cloned().map(|Field { name, schema }| {
            let schema = if name == self.field { self.target.schema_like(&schema) } else { schema };
            Field { name, schema }
        });
        let shape = structs::shape(fields.collect())?;
        Ok(Definition { optional: source.optional, ..structs::reshaped(source, shape) }.into())
    }
}

impl Edit for TimestampConverter {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        let Some(source) = &datum.schema else {
            if self.field.is_empty() || datum.value.is_null() {
                return self.convert(None, datum.value).map(Datum::schemaless);
            }
            let mut map = MapCopy::of(datum.value)?;
            map.update(&self.field, |value| self.convert(None, value))?;
            return Ok(map.finish());
        };
        let schema = self.schemas.get(source, || self.converted_schema(source))?;
        if self.field.is_empty() {
            return Ok(Datum::typed(Schema::clone(&schema), self.convert(Some(source), datum.value)?));
        }
        if datum.value.is_null() {
            return Ok(Datum::typed(Schema::clone(&schema), Value::Null));
        }
        let values = self.nulls.rewrite(structs::require(datum.value)?, &schema, |field, value| {
            if field.name == self.field { self.convert(Some(&field.schema), value) } else { Ok(value) }
        })?;
        Ok(structs::datum(&schema, values))
    }
}
