//! `HoistField`: wraps the key or value in a map or struct of one field.

use mqferry_config::Key;

use super::shared::{Edit, SchemaCache, key_and_value, structs};
use crate::{DataError, Datum, Field, Map, Options, Record, Schema, Text};

const FIELD: Key = Key::text("field").required().doc("The name of the one field. A null is wrapped too.");

key_and_value!(HoistField, &[FIELD]);

#[derive(Debug)]
struct HoistField {
    name: Text,
    schemas: SchemaCache<Schema>,
}

impl HoistField {
    fn configure(options: &mut Options) -> Option<Self> {
        Some(Self { name: options.text(&FIELD)?.into(), schemas: SchemaCache::default() })
    }
}

impl Edit for HoistField {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        let Some(source) = &datum.schema else {
            return Ok(Datum::schemaless(Map::linked(vec![(self.name.clone().into(), datum.value)])));
        };
        let schema = self.schemas.get(source, || {
            structs::shape(vec![Field { name: self.name.clone(), schema: source.clone() }])
                .map(Schema::required)
        })?;
        source.validate(&datum.value)?;
        Ok(structs::datum(&schema, [datum.value]))
    }
}
