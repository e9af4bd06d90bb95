//! `ExtractField`: replaces the key or value with one of its fields.

use mqferry_config::Key;

use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls};
use super::shared::{Edit, key_and_value, maps};
use crate::{DataError, Datum, Options, Record, Schema, Text, Value};

const FIELD: Key = Key::text("field").required().doc("The field to keep.");
const SYNTAX: Key = Key::choice("field.syntax.version", &["V1", "V2"]).doc(
    "With V1, `field` is one name. With V2 it is a path of names joined by dots, and a name that holds a \
     dot goes between backticks.",
);

key_and_value!(ExtractField, &[FIELD, REPLACE_NULL, SYNTAX]);

#[derive(Debug)]
struct ExtractField {
    path: Vec<Text>,
    nulls: Nulls,
}

impl ExtractField {
    fn configure(options: &mut Options) -> Option<Self> {
        let is_path = options.text(&SYNTAX)?.eq_ignore_ascii_case("V2");
        let path = options
            .parse(&FIELD, |field| if is_path { parse_path(field) } else { Ok(vec![field.into()]) })?;
        Some(Self { path, nulls: settings::nulls(options) })
    }

    fn extract_from_map(&self, mut value: Value) -> Result<Datum, DataError> {
        for name in &self.path {
            if value.is_null() {
                break;
            }
            let mut entries = maps::require(value)?.into_entries().into_iter();
            value = entries.find(|(key, _)| maps::is_name(key, name)).map_or(Value::Null, |(_, value)| value);
        }
        Ok(Datum::schemaless(value))
    }

    fn extract_from_struct(&self, mut schema: &Schema, mut value: Value) -> Result<Datum, DataError> {
        for name in &self.path {
            let (index, field) = structs::find(schema, name)?;
            if !value.is_null() {
                value = self.nulls.take(&mut structs::require(value)?, index);
            }
            schema = &field.schema;
        }
        Ok(Datum::typed(schema.clone(), value))
    }
}

impl Edit for ExtractField {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        match &datum.schema {
            None if datum.value.is_null() => Ok(datum),
            _ if self.path.is_empty() => Err(DataError::new("the path in its option \"field\" is empty")),
            None => self.extract_from_map(datum.value),
            Some(schema) => self.extract_from_struct(schema, datum.value),
        }
    }
}

fn parse_path(path: &str) -> Result<Vec<Text>, String> {
    let (mut names, mut rest) = (Vec::new(), Some(path).filter(|path| !path.is_empty()));
    while let Some(text) = rest {
        let (name, after) = match text.strip_prefix('`') {
            Some(quoted) => {
                split_quoted(quoted).ok_or("A name opens with a backtick that is never closed")?
            }
            None => {
                let (name, after) = text.split_at(text.find('.').unwrap_or(text.len()));
                (name.into(), after)
            }
        };
        names.push(name);
        rest = after.strip_prefix('.');
    }
    Ok(names)
}

/// Only a backtick before a dot or the end closes a name, so only there does a backslash escape it.
fn split_quoted(text: &str) -> Option<(Text, &str)> {
    let mut splits = text.match_indices('`').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let (name, after) =
        splits.find(|(name, after)| !name.ends_with('\\') && (after.is_empty() || after.starts_with('.')))?;
    Some((name.replace("\\`.", "`.").into(), after))
}
