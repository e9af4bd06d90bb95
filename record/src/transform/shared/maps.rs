//! Keys and values that have no schema.

use std::mem;

use crate::{DataError, Datum, Map, TableSize, Text, Value};

#[inline]
pub fn require(value: Value) -> Result<Map, DataError> {
    match value {
        Value::Map(map) => Ok(map),
        other => Err(not_a_map(&other)),
    }
}

pub fn not_a_map(value: &Value) -> DataError {
    DataError::new(format!("without a schema it needs a map (a JSON object), but found {}", value.kind()))
}

#[inline]
pub fn name_of(key: &Value) -> Result<&Text, DataError> {
    match key {
        Value::String(name) => Ok(name),
        other => Err(not_a_name(other)),
    }
}

#[cold]
fn not_a_name(key: &Value) -> DataError {
    DataError::new(format!("a map's key is {}, not a field's name", key.kind()))
}

#[inline(always)]
pub fn is_name(key: &Value, name: &Text) -> bool {
    matches!(key, Value::String(key) if key == name)
}

/// The distinct `names`, as a `HashMap` lists them. Connect adds missing fields in this order.
pub fn in_hash_order<'a>(table: TableSize, names: impl IntoIterator<Item = &'a Text>) -> Vec<Text> {
    let puts = names.into_iter().map(|name| (name.clone().into(), Value::Null)).collect();
    Map::hashed(table, puts).iter().filter_map(|(key, _)| name_of(key).ok().cloned()).collect()
}

/// A `HashMap` that began as a copy of another map, and so has a table sized for that one.
pub struct MapCopy {
    table: TableSize,
    entries: Vec<(Value, Value)>,
}

impl MapCopy {
    #[inline]
    pub fn of(value: Value) -> Result<Self, DataError> {
        let map = require(value)?;
        Ok(Self { table: TableSize::CopyOf(map.len()), entries: map.into_entries() })
    }

    /// A field that is missing counts as null, and is added.
    pub fn update(
        &mut self,
        name: &Text,
        change: impl FnOnce(Value) -> Result<Value, DataError>,
    ) -> Result<(), DataError> {
        let change = |value| change(value).map_err(|error| error.within(format_args!("field {name:?}")));
        let index = self.position(name).unwrap_or_else(|| self.add(name));
        let (_, slot) = &mut self.entries[index];
        let changed = change(mem::take(slot))?;
        slot.fill(changed);
        Ok(())
    }

    fn position(&self, name: &Text) -> Option<usize> {
        self.entries.iter().position(|(key, _)| is_name(key, name))
    }

    fn add(&mut self, name: &Text) -> usize {
        // For a small map, a new allocation is quicker than growing this one.
        let mut grown = Vec::with_capacity(self.entries.len() + 1);
        grown.append(&mut self.entries);
        grown.push((name.clone().into(), Value::Null));
        self.entries = grown;
        self.entries.len() - 1
    }

    #[inline]
    pub fn finish(self) -> Datum {
        Datum::schemaless(Map::of_distinct(self.table, self.entries))
    }
}
