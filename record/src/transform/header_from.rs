//! `HeaderFrom`: moves or copies fields to headers.

use mqferry_config::Key;

use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls, Selection};
use super::shared::{ByName, Edit, SchemaCache, key_and_value, maps};
use crate::{DataError, Datum, Field, Header, Map, Options, Record, Schema, TableSize, Text, Value};

const FIELDS: Key = Key::list("fields").required().doc("The fields whose values become headers.");
const HEADERS: Key =
    Key::list("headers").required().doc("A header's name for each of `fields`, in the same order.");
const OPERATION: Key = settings::required_choice("operation", &["move", "copy"])
    .doc("With `move` the fields are removed, and with `copy` they stay.");

key_and_value!(HeaderFrom, &[FIELDS, HEADERS, OPERATION, REPLACE_NULL]);

#[derive(Debug)]
struct HeaderFrom {
    fields: Vec<Text>,
    headers: Vec<Text>,
    /// Empty for a copy.
    moved: ByName<()>,
    nulls: Nulls,
    remainders: SchemaCache<Selection>,
}

impl HeaderFrom {
    fn configure(options: &mut Options) -> Option<Self> {
        let (fields, headers) = (settings::names(options, &FIELDS), settings::names(options, &HEADERS));
        let is_move = settings::exact_choice(options, &OPERATION)? == "move";
        let (fields, headers) = (fields?, headers?);
        if fields.len() != headers.len() {
            let why = format!(
                "It must have as many entries as {}, which has {}",
                options.name(&FIELDS),
                fields.len()
            );
            options.reject(&HEADERS, why);
            return None;
        }
        let moved = ByName::set(if is_move { &fields } else { &[] });
        Some(Self {
            fields,
            headers,
            moved,
            nulls: settings::nulls(options),
            remainders: SchemaCache::default(),
        })
    }

    fn edit_map(&self, map: Map, headers: &mut Vec<Header>) -> Datum {
        headers.extend(self.fields.iter().zip(&self.headers).map(|(field, name)| Header {
            name: name.clone(),
            datum: Datum::schemaless(map.get(field).cloned().unwrap_or_default()),
        }));
        let mut entries = Map::hashed(TableSize::CopyOf(map.len()), map.into_entries()).into_entries();
        entries.retain(|(key, _)| !matches!(key, Value::String(name) if self.moved.has(name)));
        Datum::schemaless(Map::linked(entries))
    }

    fn remainder(&self, source: &Schema) -> Result<Selection, DataError> {
        let kept =
            source.fields().iter().cloned().enumerate().filter(|(_, field)| !self.moved.has(&field.name));
        let (sources, fields) = kept.unzip();
        Ok(Selection { schema: structs::reshaped(source, structs::shape(fields)?).into(), sources })
    }
}

impl Edit for HeaderFrom {
    fn edit(&self, datum: Datum, record: &mut Record) -> Result<Datum, DataError> {
        let Some(schema) = datum.schema else {
            return Ok(self.edit_map(maps::require(datum.value)?, &mut record.headers));
        };
        let mut source = structs::require(datum.value)?;
        for (field, name) in self.fields.iter().zip(&self.headers) {
            let (index, field) = structs::find(&source.schema, field)?;
            let value = self.nulls.copy(&source, index);
            check_header(field, &value)?;
            record
                .headers
                .push(Header { name: name.clone(), datum: Datum::typed(field.schema.clone(), value) });
        }
        if self.moved.is_empty() {
            return Ok(Datum::typed(schema, source));
        }
        let remainder = self.remainders.get(&source.schema, || self.remainder(&source.schema))?;
        remainder.fill(|index| self.nulls.take(&mut source, index))
    }
}

/// A struct lets a logical type's name sit on any type, but a header does not.
fn check_header(field: &Field, value: &Value) -> Result<(), DataError> {
    match field.schema.logical() {
        Some(logical) if !value.is_null() && logical.definition().shape != field.schema.shape => {
            let cause = format!("{} cannot have the type {}", logical.name(), field.schema.shape.name());
            Err(structs::within(field)(DataError::new(cause)))
        }
        _ => structs::check_null(field, value),
    }
}
