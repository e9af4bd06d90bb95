//! `SetSchemaMetadata`: sets the name and version of a struct's schema.

use mqferry_config::{INT_MAX, Key};

use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls};
use super::shared::{Edit, SchemaCache, key_and_value};
use crate::{DataError, Datum, Definition, Options, Record, Schema, Text, Value};

const NAME: Key =
    Key::text("schema.name").doc("The schema's new name. Only a struct's schema can be changed.");
const VERSION: Key = Key { default: None, ..Key::number("schema.version", "", -INT_MAX - 1, INT_MAX) }
    .doc("The schema's new version.");

key_and_value!(SetSchemaMetadata, &[NAME, VERSION, REPLACE_NULL]);

#[derive(Debug)]
struct SetSchemaMetadata {
    name: Option<Text>,
    version: Option<i32>,
    nulls: Nulls,
    schemas: SchemaCache<Schema>,
}

impl SetSchemaMetadata {
    fn configure(options: &mut Options) -> Option<Self> {
        let name = options.text(&NAME).map(Text::from);
        let version = options.text(&VERSION).and_then(|version| version.parse().ok());
        if name.is_none() && version.is_none() {
            options.reject(&NAME, "Neither schema name nor version configured");
            return None;
        }
        Some(Self { name, version, nulls: settings::nulls(options), schemas: SchemaCache::default() })
    }

    fn renamed(&self, source: &Schema) -> Result<Schema, DataError> {
        structs::fields_of(source)?;
        let source = Definition::clone(source);
        let (name, version) = (self.name.clone().or(source.name), self.version.or(source.version));
        Ok(Definition { name, version, ..source }.into())
    }
}

impl Edit for SetSchemaMetadata {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        let source = match &datum.schema {
            Some(source) => source,
            None if datum.value.is_null() => return Ok(datum),
            None => return Err(DataError::new("it needs a schema, but there is none")),
        };
        let schema = self.schemas.get(source, || self.renamed(source))?;
        if datum.value.is_null() {
            return Ok(Datum::typed(Schema::clone(&schema), Value::Null));
        }
        let values = self.nulls.rewrite(structs::require(datum.value)?, &schema, |_, value| Ok(value))?;
        Ok(structs::datum(&schema, values))
    }
}
