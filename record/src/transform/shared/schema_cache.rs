//! Remembers what a transform derived from the latest schemas.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};
use std::{fmt, ptr};

use crate::{DataError, Definition, Schema, Shape, Text, Value};

const MOST_SCHEMAS: usize = 16;
/// Roughly in bytes. A larger schema is derived from again for each record.
const LARGEST_SCHEMA: usize = 1 << 20;

/// A schema is known by its address: converters hand out the same one again, as this cache does.
pub struct SchemaCache<T>(RwLock<VecDeque<(Schema, Arc<T>)>>);

impl<T> SchemaCache<T> {
    pub fn get(
        &self,
        source: &Schema,
        derive: impl FnOnce() -> Result<T, DataError>,
    ) -> Result<Arc<T>, DataError> {
        self.get_if_worth_keeping(source, derive, |_| true)
    }

    /// For a transform that can derive something much larger than its source.
    pub fn get_if_worth_keeping(
        &self,
        source: &Schema,
        derive: impl FnOnce() -> Result<T, DataError>,
        is_worth_keeping: impl FnOnce(&T) -> bool,
    ) -> Result<Arc<T>, DataError> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, derived)) =
            entries.iter().find(|(known, _)| ptr::eq::<Definition>(&**known, &**source))
        {
            return Ok(Arc::clone(derived));
        }
        drop(entries);
        let derived = Arc::new(derive()?);
        if is_small(source) && is_worth_keeping(&derived) {
            let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
            entries.truncate(MOST_SCHEMAS - 1);
            entries.push_front((source.clone(), Arc::clone(&derived)));
        }
        Ok(derived)
    }
}

impl<T> Default for SchemaCache<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

/// Schemas come from payloads, so none is shown.
impl<T> fmt::Debug for SchemaCache<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SchemaCache")
    }
}

pub fn is_small(schema: &Schema) -> bool {
    let (mut schemas, mut defaults, mut size) = (vec![schema], Vec::new(), 0);
    while let Some(schema) = schemas.pop().filter(|_| size <= LARGEST_SCHEMA) {
        let parameters = schema.parameters.iter().flat_map(|(name, value)| [name, value]);
        let names = schema.fields().iter().map(|field| &field.name);
        let texts = schema.name.iter().chain(&schema.doc).chain(parameters).chain(names);
        size += size_of::<Definition>()
            + texts.map(|text| size_of::<Text>() + text.as_wtf8().len()).sum::<usize>();
        defaults.push(&schema.default);
        match &schema.shape {
            Shape::Array(items) => schemas.extend(items),
            Shape::Map(keys, values) => schemas.extend(keys.iter().chain(values)),
            _ => schemas.extend(schema.fields().iter().map(|field| &field.schema)),
        }
    }
    while let Some(value) = defaults.pop().filter(|_| size <= LARGEST_SCHEMA) {
        size += size_of::<Value>();
        match value {
            Value::String(text) => size += text.as_wtf8().len(),
            Value::Bytes(bytes) => size += bytes.len(),
            Value::Decimal(decimal) => size += (decimal.as_bigint_and_scale().0.bits() / 8) as usize,
            Value::Array(items) => defaults.extend(items),
            Value::Map(map) => defaults.extend(map.iter().flat_map(|(key, value)| [key, value])),
            Value::Struct(given) => defaults.extend(&given.values),
            _ => {}
        }
    }
    size <= LARGEST_SCHEMA
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_derived(cache: &SchemaCache<()>, schema: &Schema) -> bool {
        let mut is_derived = false;
        let derive = || {
            is_derived = true;
            Ok(())
        };
        cache.get(schema, derive).unwrap();
        is_derived
    }

    #[test]
    fn it_keeps_only_the_latest_schemas() {
        let cache = SchemaCache::default();
        let schemas: Vec<_> = (0..=MOST_SCHEMAS).map(|_| Schema::required(Shape::Int8)).collect();
        assert!(schemas.iter().all(|schema| is_derived(&cache, schema)));
        assert!(!schemas[1..].iter().any(|schema| is_derived(&cache, schema)));
        assert!(is_derived(&cache, &schemas[0]));
    }

    #[test]
    fn it_does_not_keep_a_large_schema() {
        let (cache, long) = (SchemaCache::default(), Text::from("x".repeat(LARGEST_SCHEMA)));
        let documented = Definition { doc: Some(long.clone()), ..Definition::of(Shape::String) };
        let defaulted = Definition { default: long.into(), ..Definition::of(Shape::String) };
        for items in [documented, defaulted] {
            let schema = Schema::required(Shape::Array(Some(items.into())));
            assert!(is_derived(&cache, &schema) && is_derived(&cache, &schema));
        }
    }
}
