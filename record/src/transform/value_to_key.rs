//! `ValueToKey`: makes the key from fields of the value.

use std::sync::Arc;

use mqferry_config::Key;

use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls, Selection};
use super::shared::{SchemaCache, maps};
use super::{Class, Transform};
use crate::{DataError, Datum, Map, Record, Schema, TableSize, Text, Value};

const FIELDS: Key = Key::list("fields")
    .required()
    .doc("The fields of the value that make up the new key, which is a map or a struct.");

pub const CLASS: Class<dyn Transform> = Class {
    name: "org.apache.kafka.connect.transforms.ValueToKey",
    keys: &[FIELDS, REPLACE_NULL],
    build: |options| {
        let names = settings::distinct_names(options, &FIELDS)?;
        Some(Arc::new(ValueToKey { names, nulls: settings::nulls(options), keys: SchemaCache::default() }))
    },
};

#[derive(Debug)]
struct ValueToKey {
    names: Vec<Text>,
    nulls: Nulls,
    keys: SchemaCache<Selection>,
}

impl ValueToKey {
    fn select(&self, source: &Schema) -> Result<Selection, DataError> {
        let found =
            self.names.iter().map(|name| structs::find(source, name).map(|(at, field)| (at, field.clone())));
        let (sources, fields) = found.collect::<Result<_, _>>()?;
        Ok(Selection { schema: Schema::required(structs::shape(fields)?), sources })
    }
}

impl Transform for ValueToKey {
    fn apply(&self, mut record: Record) -> Result<Option<Record>, DataError> {
        record.key = match (&record.value.schema, &record.value.value) {
            (None, Value::Map(map)) => {
                let entry = |name: &Text| (name.clone().into(), map.get(name).cloned().unwrap_or_default());
                let table = TableSize::Capacity(self.names.len());
                Datum::schemaless(Map::hashed(table, self.names.iter().map(entry).collect()))
            }
            (Some(_), Value::Struct(source)) => {
                let key = self.keys.get(&source.schema, || self.select(&source.schema))?;
                key.fill(|index| self.nulls.copy(source, index))?
            }
            (None, other) => return Err(maps::not_a_map(other)),
            (Some(_), other) => return Err(structs::not_a_struct(other)),
        };
        Ok(Some(record))
    }
}
