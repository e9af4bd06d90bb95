//! From a schema to JSON, and the envelope that holds it.

use super::string;
use super::write::{Writer, Written};
use crate::{Field, Schema, Shape, Text, Value};

impl<'a> Writer<'a> {
    pub fn envelope(&mut self, schema: Option<&'a Schema>, value: &'a Value) -> Written {
        self.open(b'{')?;
        self.raw("\"schema\":");
        self.schema(schema, None)?;
        self.raw(",\"payload\":");
        self.value(schema, value)?;
        self.close(b'}');
        Ok(())
    }

    fn schema(&mut self, schema: Option<&'a Schema>, field: Option<&Text>) -> Written {
        let Some(schema) = schema else { return self.value(None, &Value::Null) };
        self.open(b'{')?;
        self.raw("\"type\":\"");
        self.raw(match &schema.shape {
            Shape::Float32 => "float",
            Shape::Float64 => "double",
            other => other.name(),
        });
        self.raw("\"");
        match &schema.shape {
            Shape::Array(items) => self.part(",\"items\":", items)?,
            Shape::Map(keys, values) => {
                self.part(",\"keys\":", keys)?;
                self.part(",\"values\":", values)?;
            }
            Shape::Struct(fields) => self.fields(fields)?,
            _ => {}
        }
        self.details(schema)?;
        self.text(",\"field\":", field);
        self.close(b'}');
        Ok(())
    }

    fn part(&mut self, label: &str, schema: &'a Option<Schema>) -> Written {
        self.raw(label);
        self.schema(schema.as_ref(), None)
    }

    fn fields(&mut self, fields: &'a [Field]) -> Written {
        self.raw(",\"fields\":");
        self.open(b'[')?;
        for Field { name, schema } in fields {
            self.schema(Some(schema), Some(name))?;
            self.raw(",");
        }
        self.close(b']');
        Ok(())
    }

    fn details(&mut self, schema: &'a Schema) -> Written {
        self.raw(if schema.optional { ",\"optional\":true" } else { ",\"optional\":false" });
        self.text(",\"name\":", schema.name.as_ref());
        if let Some(version) = schema.version {
            self.raw(",\"version\":");
            self.integer(version.into());
        }
        self.text(",\"doc\":", schema.doc.as_ref());
        if !schema.parameters.is_empty() {
            self.raw(",\"parameters\":");
            self.open(b'{')?;
            for (name, value) in &schema.parameters {
                self.name(name);
                string::write(value, &mut self.out);
                self.raw(",");
            }
            self.close(b'}');
        }
        if !schema.default.is_null() {
            self.raw(",\"default\":");
            self.value(Some(schema), &schema.default)?;
        }
        Ok(())
    }

    fn text(&mut self, label: &str, text: Option<&Text>) {
        if let Some(text) = text {
            self.raw(label);
            string::write(text, &mut self.out);
        }
    }
}
