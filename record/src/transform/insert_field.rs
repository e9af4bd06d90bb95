//! `InsertField`: adds fields that hold the record's place, its time, or a fixed text.

use mqferry_config::Key;

use super::shared::maps::MapCopy;
use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls};
use super::shared::{Edit, SchemaCache, key_and_value};
use crate::{DataError, Datum, Definition, Field, Logical, Options, Record, Schema, Shape, Text, Value};

const TOPIC: Key = Key::text("topic.field").doc(
    "The field for the topic. In a schema each new field is optional, unless its name here ends with `!`. \
     A `!` or `?` at the end is not part of the name.",
);
const PARTITION: Key =
    Key::text("partition.field").doc("The field for the partition, if the record has one.");
const OFFSET: Key =
    Key::text("offset.field").doc("The field for the offset. Only a sink's records have one.");
const TIMESTAMP: Key =
    Key::text("timestamp.field").doc("The field for the timestamp, if the record has one.");
const STATIC_FIELD: Key = Key::text("static.field").doc("The field for `static.value`.");
const STATIC_VALUE: Key = Key::text("static.value").doc("The string that goes in `static.field`.");

key_and_value!(InsertField, &[TOPIC, PARTITION, OFFSET, TIMESTAMP, STATIC_FIELD, STATIC_VALUE, REPLACE_NULL]);

#[derive(Debug)]
struct InsertField {
    insertions: Vec<(Field, Content)>,
    nulls: Nulls,
    schemas: SchemaCache<Schema>,
}

#[derive(Debug)]
enum Content {
    Topic,
    Partition,
    Offset,
    Timestamp,
    Static(Text),
}

impl Content {
    fn field(&self, spec: &str) -> Field {
        let definition = match self {
            Self::Topic | Self::Static(_) => Definition::of(Shape::String),
            Self::Partition => Definition::of(Shape::Int32),
            Self::Offset => Definition::of(Shape::Int64),
            Self::Timestamp => Logical::Timestamp.definition(),
        };
        let schema = Definition { optional: !spec.ends_with('!'), ..definition }.into();
        Field { name: spec.strip_suffix(['!', '?']).unwrap_or(spec).into(), schema }
    }

    /// `time` makes the value for a timestamp, which is a plain number unless there is a schema.
    fn value(&self, record: &Record, time: fn(i64) -> Value) -> Result<Option<Value>, DataError> {
        Ok(match self {
            Self::Topic => Some(record.topic.clone().into()),
            Self::Partition => record.partition.map(Value::Int32),
            Self::Offset => {
                let no_offset =
                    || DataError::new("offset.field is for sinks: a source's record has no offset");
                Some(record.offset.ok_or_else(no_offset)?.into())
            }
            Self::Timestamp => record.timestamp.map(time),
            Self::Static(text) => Some(text.clone().into()),
        })
    }
}

impl InsertField {
    fn configure(options: &mut Options) -> Option<Self> {
        let text = options.text(&STATIC_VALUE);
        if text.is_none() && options.text(&STATIC_FIELD).is_some() {
            options.reject(&STATIC_VALUE, format!("{} needs a value", options.name(&STATIC_FIELD)));
            return None;
        }
        let contents = [
            (TOPIC, Content::Topic),
            (PARTITION, Content::Partition),
            (OFFSET, Content::Offset),
            (TIMESTAMP, Content::Timestamp),
            (STATIC_FIELD, Content::Static(text.unwrap_or_default().into())),
        ];
        let insertions: Vec<_> = contents
            .into_iter()
            .filter_map(|(key, content)| Some((content.field(options.text(&key)?), content)))
            .collect();
        if insertions.is_empty() {
            let why = "No field insertion configured. Set this, or topic.field, partition.field, offset.field \
                       or timestamp.field";
            options.reject(&STATIC_FIELD, why);
            return None;
        }
        Some(Self { insertions, nulls: settings::nulls(options), schemas: SchemaCache::default() })
    }

    fn widened(&self, source: &Schema) -> Result<Schema, DataError> {
        let fields = source.fields().iter().chain(self.insertions.iter().map(|(field, _)| field));
        Ok(structs::reshaped(source, structs::shape(fields.cloned().collect())?).into())
    }
}

impl Edit for InsertField {
    fn edit(&self, datum: Datum, record: &mut Record) -> Result<Datum, DataError> {
        if datum.value.is_null() {
            return Ok(datum);
        }
        if datum.schema.is_none() {
            let mut map = MapCopy::of(datum.value)?;
            for (field, content) in &self.insertions {
                if let Some(value) = content.value(record, Value::Int64)? {
                    map.update(&field.name, |_| Ok(value))?;
                }
            }
            return Ok(map.finish());
        }
        let source = structs::require(datum.value)?;
        let schema = self.schemas.get(&source.schema, || self.widened(&source.schema))?;
        let mut values = self.nulls.rewrite(source, &schema, |_, value| Ok(value))?.into_vec();
        values.reserve_exact(self.insertions.len());
        for (_, content) in &self.insertions {
            // Connect leaves even a required field empty here, for the next step to refuse.
            values.push(content.value(record, Value::Date)?.unwrap_or_default());
        }
        Ok(structs::datum(&schema, values))
    }
}
