//! `Flatten`: lifts nested fields to the top, under names joined by a delimiter.

use std::mem;

use mqferry_config::Key;

use super::shared::structs::{self, Nulls};
use super::shared::{Edit, SchemaCache, is_small, key_and_value, maps, settings};
use crate::{DataError, Datum, Definition, Field, Map, Options, Record, Schema, Shape, Struct, Text, Value};

const DELIMITER: Key = settings::with_default(Key::text("delimiter"), ".")
    .doc("What goes between the name of a nested field and that of its parent. Arrays are left whole.");

key_and_value!(Flatten, &[DELIMITER]);

/// Each field repeats its parents' names, so without a limit a small record could fill any memory.
const PREFIX_BYTES_PER_RECORD: usize = 16 << 20;
const PREFIX_BYTES_PER_FIELD: usize = 128;

#[derive(Debug)]
struct Flatten {
    delimiter: Text,
    schemas: SchemaCache<Schema>,
}

impl Flatten {
    fn configure(options: &mut Options) -> Option<Self> {
        Some(Self { delimiter: options.text(&DELIMITER)?.into(), schemas: SchemaCache::default() })
    }

    fn flat_schema(&self, source: &Schema) -> Result<Schema, DataError> {
        let mut fields = Vec::new();
        lift_fields(source, source.optional, &mut Path::new(&self.delimiter), &mut fields)?;
        Ok(structs::reshaped(source, structs::shape(fields)?).into())
    }
}

impl Edit for Flatten {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        if datum.value.is_null() {
            return Ok(datum);
        }
        if datum.schema.is_none() {
            let mut map = maps::require(datum.value)?;
            let mut entries = Vec::with_capacity(count_leaves(&map));
            lift_entries(&mut map, &mut Path::new(&self.delimiter), &mut entries)?;
            return Ok(Datum::schemaless(Map::linked(entries)));
        }
        let source = structs::require(datum.value)?;
        let derive = || self.flat_schema(&source.schema);
        let schema = self.schemas.get_if_worth_keeping(&source.schema, derive, is_small)?;
        let mut values = Vec::with_capacity(schema.fields().len());
        lift_values(source, &mut values);
        schema
            .fields()
            .iter()
            .zip(&values)
            .try_for_each(|(field, value)| structs::check_null(field, value))?;
        Ok(structs::datum(&schema, values))
    }
}

fn count_leaves(map: &Map) -> usize {
    map.iter().map(|(_, value)| if let Value::Map(nested) = value { count_leaves(nested) } else { 1 }).sum()
}

fn lift_entries(map: &mut Map, path: &mut Path, flat: &mut Vec<(Value, Value)>) -> Result<(), DataError> {
    for (key, value) in map.entries_mut() {
        match value {
            Value::Map(nested) => {
                let parent = path.enter(maps::name_of(key)?);
                lift_entries(nested, path, flat)?;
                path.return_to(parent);
            }
            Value::Date(_) | Value::Decimal(_) | Value::Struct(_) => return Err(needs_schema(value)),
            _ => {
                let (flat_key, flat_value) = Map::push_vacant(flat);
                flat_value.fill(mem::take(value));
                path.name_into(key, flat_key)?;
            }
        }
    }
    Ok(())
}

fn needs_schema(value: &Value) -> DataError {
    DataError::new(format!("a field holds {}, which cannot be flattened without a schema", value.kind()))
}

fn lift_fields(
    source: &Schema,
    is_optional: bool,
    path: &mut Path,
    flat: &mut Vec<Field>,
) -> Result<(), DataError> {
    for field in source.fields() {
        if let Shape::Struct(_) = field.schema.shape {
            let parent = path.enter(&field.name);
            lift_fields(&field.schema, is_optional || field.schema.optional, path, flat)?;
            path.return_to(parent);
        } else {
            flat.push(lifted(field, is_optional, path)?);
        }
    }
    Ok(())
}

fn lifted(field: &Field, is_optional: bool, path: &mut Path) -> Result<Field, DataError> {
    let name = path.name_for(&field.name)?;
    let schema = match field.schema.shape {
        Shape::Map(..) => {
            return Err(DataError::new(format!(
                "field {name:?} is a map, which cannot be flattened with a schema"
            )));
        }
        _ if field.schema.optional || !is_optional => field.schema.clone(),
        _ => Definition { optional: true, ..Definition::clone(&field.schema) }.into(),
    };
    Ok(Field { name, schema })
}

fn lift_values(source: Struct, flat: &mut Vec<Value>) {
    for (field, value) in source.schema.fields().iter().zip(source.values) {
        match (&field.schema.shape, value) {
            (Shape::Struct(_), Value::Struct(nested)) => lift_values(*nested, flat),
            (Shape::Struct(fields), _) => push_nulls(fields, flat),
            (_, value) => flat.push(Nulls::Replaced.read(field, value)),
        }
    }
}

fn push_nulls(fields: &[Field], flat: &mut Vec<Value>) {
    for field in fields {
        match &field.schema.shape {
            Shape::Struct(nested) => push_nulls(nested, flat),
            _ => flat.push(Value::Null),
        }
    }
}

/// The names of the parents of the field in hand, each with the delimiter after it.
struct Path<'a> {
    delimiter: &'a [u8],
    joined: Vec<u8>,
    /// How many more bytes of parents' names may be repeated.
    allowance: usize,
}

impl<'a> Path<'a> {
    fn new(delimiter: &'a Text) -> Self {
        let joined = Vec::with_capacity(PREFIX_BYTES_PER_FIELD);
        Self { delimiter: delimiter.as_wtf8(), joined, allowance: PREFIX_BYTES_PER_RECORD }
    }

    /// Gives the place to return to.
    fn enter(&mut self, name: &Text) -> usize {
        let parent = self.joined.len();
        self.joined.extend_from_slice(name.as_wtf8());
        match self.delimiter {
            _ if self.joined.is_empty() => {}
            [byte] => self.joined.push(*byte),
            bytes => self.joined.extend_from_slice(bytes),
        }
        parent
    }

    fn return_to(&mut self, parent: usize) {
        self.joined.truncate(parent);
    }

    /// [`Self::name_for`] into a null `slot`, which saves a move. It may take `key`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name_into(&mut self, key: &mut Value, slot: &mut Value) -> Result<(), DataError> {
        let name = maps::name_of(key)?;
        if self.delimiter.is_empty() {
            slot.fill(self.name_for(name)?.into());
            return Ok(());
        }
        self.count_repeat()?;
        if self.joined.is_empty() {
            slot.fill(mem::take(key));
        } else {
            slot.fill_with_joined_text(&self.joined, name.as_wtf8());
        }
        Ok(())
    }

    fn name_for(&mut self, name: &Text) -> Result<Text, DataError> {
        self.count_repeat()?;
        if self.joined.is_empty() {
            return Ok(name.clone());
        }
        let whole = [&self.joined, name.as_wtf8()].concat();
        Ok(if self.delimiter.is_empty() { with_pairs_joined(&whole) } else { Text::copy_wtf8(&whole) })
    }

    #[inline]
    fn count_repeat(&mut self) -> Result<(), DataError> {
        let allowance = self.allowance.saturating_add(PREFIX_BYTES_PER_FIELD);
        self.allowance = allowance.checked_sub(self.joined.len()).ok_or_else(too_long)?;
        Ok(())
    }
}

fn too_long() -> DataError {
    DataError::new(format!(
        "the flattened names are too long: the parents' names in them may take {} MiB, and \
         {PREFIX_BYTES_PER_FIELD} more bytes for each field",
        PREFIX_BYTES_PER_RECORD >> 20
    ))
}

/// In Java, two halves of a surrogate pair are one character as soon as they meet.
fn with_pairs_joined(mut rest: &[u8]) -> Text {
    let mut joined = Vec::with_capacity(rest.len());
    loop {
        rest = match rest {
            [0xED, 0xA0..=0xAF, _, 0xED, 0xB0..=0xBF, _, after @ ..] => {
                joined.extend_from_slice(Text::copy_wtf8(&rest[..6]).to_str().as_bytes());
                after
            }
            [byte, after @ ..] => {
                joined.push(*byte);
                after
            }
            [] => return Text::from_wtf8(joined.into()),
        };
    }
}
