//! From JSON to a schema.

use std::collections::HashSet;

use super::document::{Kind, Node};
use super::number;
use super::read::Reader;
use super::untyped::object;
use crate::{DataError, Definition, Field, Map, Schema, Shape, Text, Value};

impl Reader {
    /// `None` for JSON's null.
    pub fn schema(&mut self, node: Node) -> Result<Option<Schema>, DataError> {
        if node.kind() == Kind::Null {
            return Ok(None);
        }
        self.definition(node).map(Some).map_err(|error| error.within("the schema is invalid"))
    }

    fn definition(&mut self, node: Node) -> Result<Schema, DataError> {
        let Some(name) = node.member("type").filter(|name| name.is_string()) else {
            return Err(node.error("it needs a \"type\""));
        };
        let shape = match name.content() {
            b"array" => Shape::Array(Some(self.part(node, "items")?)),
            b"map" => Shape::Map(Some(self.part(node, "keys")?), Some(self.part(node, "values")?)),
            b"struct" => Shape::Struct(self.fields(node)?),
            _ => primitive(name)?,
        };
        self.with_details(shape, node)
    }

    fn part(&mut self, node: Node, name: &str) -> Result<Schema, DataError> {
        match node.member(name) {
            Some(part) => self.definition(part),
            None => Err(node.error(format_args!("it needs \"{name}\""))),
        }
    }

    fn fields(&mut self, node: Node) -> Result<Vec<Field>, DataError> {
        let Some(list) = node.member("fields").filter(|list| list.kind() == Kind::Array) else {
            return Err(node.error("a struct needs an array of \"fields\""));
        };
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for field in list.children() {
            let Some(name) =
                field.member("field").filter(|name| name.is_string() && !name.content().is_empty())
            else {
                return Err(field.error("a field needs its name in \"field\""));
            };
            if !names.insert(name.content()) {
                return Err(name.error("two fields have one name"));
            }
            fields.push(Field { name: name.text(), schema: self.definition(field)? });
        }
        Ok(fields)
    }

    /// Like Connect, ignores a detail of the wrong type.
    fn with_details(&mut self, shape: Shape, node: Node) -> Result<Schema, DataError> {
        let text = |name| node.member(name).filter(|text| text.is_string()).map(Node::text);
        let version =
            node.member("version").filter(|version| version.kind() == Kind::Integer).map(|version| {
                let fitted = number::integer(version.content()).and_then(|number| number.try_into().ok());
                fitted.ok_or_else(|| version.error("the version does not fit int32"))
            });
        let schema = Schema::from(Definition {
            shape,
            optional: node.member("optional").is_some_and(|flag| flag.kind() == Kind::True),
            default: Value::Null,
            name: text("name"),
            version: version.transpose()?,
            doc: text("doc"),
            parameters: node.member("parameters").map(parameters).transpose()?.unwrap_or_default(),
        });
        let Some(given) = node.member("default") else { return Ok(schema) };
        self.is_checked = true;
        let default = self.typed(&schema, given).map_err(|error| error.within("default"))?;
        self.is_checked = false;
        if matches!(default, Value::Struct(_)) {
            return Err(given.error("a struct cannot have a default"));
        }
        Ok(Definition { default, ..Definition::clone(&schema) }.into())
    }
}

fn primitive(name: Node) -> Result<Shape, DataError> {
    Ok(match name.content() {
        b"boolean" => Shape::Boolean,
        b"int8" => Shape::Int8,
        b"int16" => Shape::Int16,
        b"int32" => Shape::Int32,
        b"int64" => Shape::Int64,
        b"float" => Shape::Float32,
        b"double" => Shape::Float64,
        b"bytes" => Shape::Bytes,
        b"string" => Shape::String,
        _ => {
            return Err(name.error(
                "a type is none of boolean, int8, int16, int32, int64, float, double, bytes, string, array, map \
                 and struct",
            ));
        }
    })
}

fn parameters(node: Node) -> Result<Vec<(Text, Text)>, DataError> {
    let map = object(node, Map::linked, |value, slot| {
        *slot = value.text().into();
        if value.is_string() { Ok(()) } else { Err(value.error("a parameter must be a string")) }
    })?;
    let texts = map.into_entries().into_iter().filter_map(|entry| match entry {
        (Value::String(name), Value::String(value)) => Some((name, value)),
        _ => None,
    });
    Ok(texts.collect())
}
