//! Keys and values that have a schema.
//!
//! Connect checks each value that it puts in a struct. One that keeps its type was checked when it was
//! read, so here it is checked only for a null. No converter can give a struct's schema a default.

use std::collections::HashSet;
use std::mem;

use crate::{DataError, Datum, Definition, Field, Schema, Shape, Struct, Text, Value};

pub fn require(value: Value) -> Result<Struct, DataError> {
    match value {
        Value::Struct(given) => Ok(*given),
        other => Err(not_a_struct(&other)),
    }
}

pub fn not_a_struct(value: &Value) -> DataError {
    DataError::new(format!("with a schema it needs a struct, but found {}", value.kind()))
}

pub fn fields_of(schema: &Schema) -> Result<&[Field], DataError> {
    match &schema.shape {
        Shape::Struct(fields) => Ok(fields),
        other => Err(DataError::new(format!("it needs a struct, but the schema says {}", other.name()))),
    }
}

/// The place and the definition of a field that must exist.
pub fn find<'a>(schema: &'a Schema, name: &Text) -> Result<(usize, &'a Field), DataError> {
    let fields = fields_of(schema)?;
    let found = schema.field_index(name).and_then(|index| Some((index, fields.get(index)?)));
    found.ok_or_else(|| DataError::new(format!("the schema has no field {name:?}")))
}

/// Refuses an empty or repeated name, as Connect's `SchemaBuilder` does.
pub fn shape(fields: Vec<Field>) -> Result<Shape, DataError> {
    let mut seen = HashSet::with_capacity(fields.len());
    for Field { name, .. } in &fields {
        if name.is_empty() {
            return Err(DataError::new("a struct's field cannot have an empty name"));
        }
        if !seen.insert(name.as_wtf8()) {
            return Err(DataError::new(format!("the struct would have two fields named {name:?}")));
        }
    }
    Ok(Shape::Struct(fields))
}

/// Keeps the name, version, documentation and parameters, but is required and has no default.
pub fn reshaped(source: &Definition, shape: Shape) -> Definition {
    Definition {
        name: source.name.clone(),
        version: source.version,
        doc: source.doc.clone(),
        parameters: source.parameters.clone(),
        ..Definition::of(shape)
    }
}

pub fn datum(schema: &Schema, values: impl Into<Box<[Value]>>) -> Datum {
    Datum::typed(schema.clone(), Struct { schema: schema.clone(), values: values.into() })
}

pub fn within(field: &Field) -> impl FnOnce(DataError) -> DataError {
    |error| error.within(format_args!("field {:?}", field.name))
}

pub fn check_null(field: &Field, value: &Value) -> Result<(), DataError> {
    if value.is_null() { field.schema.validate(value).map_err(within(field)) } else { Ok(()) }
}

/// What a null in a field with a default reads as: `replace.null.with.default`.
#[derive(Clone, Copy, Debug)]
pub enum Nulls {
    Replaced,
    Kept,
}

impl Nulls {
    pub fn read(self, field: &Field, value: Value) -> Value {
        match (self, value) {
            (Self::Replaced, Value::Null) => field.schema.default.clone(),
            (_, value) => value,
        }
    }

    /// Leaves a null behind.
    pub fn take(self, source: &mut Struct, index: usize) -> Value {
        let found = source.schema.fields().get(index).zip(source.values.get_mut(index));
        found.map_or(Value::Null, |(field, value)| self.read(field, mem::take(value)))
    }

    pub fn copy(self, source: &Struct, index: usize) -> Value {
        let found = source.schema.fields().get(index).zip(source.values.get(index));
        found.map_or(Value::Null, |(field, value)| self.read(field, value.clone()))
    }

    /// Passes each value through `change`, for a schema whose fields are in the same order.
    pub fn rewrite(
        self,
        source: Struct,
        target: &Schema,
        mut change: impl FnMut(&Field, Value) -> Result<Value, DataError>,
    ) -> Result<Box<[Value]>, DataError> {
        let Struct { schema, mut values } = source;
        for ((old, new), value) in schema.fields().iter().zip(target.fields()).zip(&mut values) {
            *value = change(old, self.read(old, mem::take(value))).map_err(within(old))?;
            check_null(new, value)?;
        }
        Ok(values)
    }
}

/// A struct's schema, and for each of its fields the place in another struct that fills it.
#[derive(Debug)]
pub struct Selection {
    pub schema: Schema,
    pub sources: Vec<usize>,
}

impl Selection {
    pub fn fill(&self, mut read: impl FnMut(usize) -> Value) -> Result<Datum, DataError> {
        let mut values = Vec::with_capacity(self.sources.len());
        for (field, &source) in self.schema.fields().iter().zip(&self.sources) {
            let value = read(source);
            check_null(field, &value)?;
            values.push(value);
        }
        Ok(datum(&self.schema, values))
    }
}
