//! From JSON to Connect's values under a schema. Where Connect would read a value as another, this refuses it.

use std::fmt::Display;

use bytes::Bytes;

use super::document::{Document, Kind, Node};
use super::untyped::{array, object};
use super::{binary, number};
use crate::{DataError, Field, Logical, Map, Schema, Shape, Struct, TableSize, Text, Value};

pub(super) const MILLIS_PER_DAY: i64 = 86_400_000;

/// A schema supplies a name and a default for each absent field of each struct, so a small payload can
/// ask for any amount of memory. It gets this much, and so much more for each of its bytes.
const SUPPLY: usize = 64 << 20;
const SUPPLY_PER_BYTE: usize = 16;

pub(super) struct Reader {
    replaces_null: bool,
    /// The bytes that schemas have added to the payload's own.
    pub supplied: usize,
    most_supplied: usize,
    /// Connect checks a value against its schema only in a struct or a default.
    pub is_checked: bool,
}

/// A schema, and the innermost field that it is in.
#[derive(Clone, Copy)]
struct Place<'a> {
    schema: &'a Schema,
    field: Option<&'a Text>,
}

impl Place<'_> {
    #[cold]
    fn error(self, node: Node, cause: impl Display) -> DataError {
        in_field(self.field, node.error(cause))
    }

    #[cold]
    fn mismatch(self, node: Node) -> DataError {
        let wanted = self.schema.logical().map_or(self.schema.shape.name(), Logical::name);
        self.error(node, format_args!("it is {}, but its schema says {wanted}", node.describe()))
    }
}

pub(super) fn in_field(field: Option<&Text>, error: DataError) -> DataError {
    match field {
        Some(name) => {
            let shown: String = name.to_str().chars().take(100).collect();
            error.within(format_args!("field {shown:?}"))
        }
        None => error,
    }
}

impl Reader {
    pub fn new(document: &Document, replaces_null: bool) -> Self {
        let most_supplied = SUPPLY.saturating_add(document.len().saturating_mul(SUPPLY_PER_BYTE));
        Self { replaces_null, supplied: 0, most_supplied, is_checked: false }
    }

    pub fn typed(&mut self, schema: &Schema, node: Node) -> Result<Value, DataError> {
        self.value(Place { schema, field: None }, node)
    }

    fn value(&mut self, place: Place, node: Node) -> Result<Value, DataError> {
        match (&place.schema.shape, node.kind()) {
            (_, Kind::Null) => self.null(place, node, 0),
            _ if place.schema.logical().is_some() => self.logical(place, node),
            (Shape::Array(Some(schema)), Kind::Array) => {
                array(node, |item, slot| self.fill(Place { schema, ..place }, item, slot))
            }
            (Shape::Map(Some(keys), Some(values)), _) => self.map(place, keys, values, node),
            (Shape::Struct(fields), Kind::Object) => self.structure(place.schema, fields, node),
            _ => primitive(place, node),
        }
    }

    fn fill(&mut self, place: Place, node: Node, slot: &mut Value) -> Result<(), DataError> {
        *slot = self.value(place, node)?;
        Ok(())
    }

    fn null(&mut self, place: Place, node: Node, cost: usize) -> Result<Value, DataError> {
        let Place { schema, .. } = place;
        // A default that is not taken here may be when the record is written.
        self.supplied += cost + weight(&schema.default);
        if self.supplied > self.most_supplied {
            let cause =
                "absent fields and defaults would add more than 64 MiB and 16 times the payload's size";
            Err(place.error(node, cause))
        } else if self.replaces_null && !schema.default.is_null() {
            Ok(schema.default.clone())
        } else if schema.optional {
            Ok(Value::Null)
        } else {
            Err(place.error(node, "it is null or absent, but its schema requires a value"))
        }
    }

    fn logical(&self, place: Place, node: Node) -> Result<Value, DataError> {
        let within = |range: std::ops::RangeInclusive<i64>, cause| {
            number::integer(node.content()).filter(|number| range.contains(number)).ok_or(cause)
        };
        let value = match (place.schema.logical(), node.kind()) {
            (Some(Logical::Decimal), Kind::Integer | Kind::Real) => {
                number::decimal(node.content()).map(Value::from).ok_or("it does not fit a decimal")
            }
            (Some(Logical::Decimal), Kind::Verbatim | Kind::Decoded) => binary::decode(node.content())
                .and_then(|bytes| binary::to_decimal(place.schema, &bytes))
                .map(Value::from),
            (Some(Logical::Date), Kind::Integer) => {
                let days = within(i32::MIN.into()..=i32::MAX.into(), "a date's days do not fit int32");
                days.map(|days| Value::Date(days * MILLIS_PER_DAY))
            }
            (Some(Logical::Time), Kind::Integer) => {
                within(0..=MILLIS_PER_DAY, "a time must be from 0 to 86400000 milliseconds").map(Value::Date)
            }
            (Some(Logical::Timestamp), Kind::Integer) => {
                within(i64::MIN..=i64::MAX, "a timestamp does not fit int64").map(Value::Date)
            }
            _ => return Err(place.mismatch(node)),
        };
        let value = value.map_err(|cause| place.error(node, cause))?;
        if self.is_checked {
            place.schema.validate(&value).map_err(|error| place.error(node, error))?;
        }
        Ok(value)
    }

    fn map(&mut self, place: Place, keys: &Schema, values: &Schema, node: Node) -> Result<Value, DataError> {
        let hashed = |puts| Map::hashed(TableSize::Default, puts);
        let (keys, values) = (Place { schema: keys, ..place }, Place { schema: values, ..place });
        match (&keys.schema.shape, node.kind()) {
            (Shape::String, Kind::Object) => {
                // The names are taken as they are, whatever else their schema says.
                if self.is_checked && keys.schema.logical().is_some() && node.members().next().is_some() {
                    return Err(keys.mismatch(node.at(node.index + 1)));
                }
                object(node, hashed, |value, slot| self.fill(values, value, slot)).map(Value::Map)
            }
            (Shape::String, _) => Err(place.mismatch(node)),
            (_, Kind::Array) => self.pairs(keys, values, node).map(|puts| hashed(puts).into()),
            _ => Err(place.error(node, "a map whose keys are not strings must be an array of pairs")),
        }
    }

    fn pairs(&mut self, keys: Place, values: Place, node: Node) -> Result<Vec<(Value, Value)>, DataError> {
        let mut puts = Vec::with_capacity(node.children().count());
        for pair in node.children() {
            let mut parts = pair.children();
            let (Kind::Array, Some(key), Some(value), None) =
                (pair.kind(), parts.next(), parts.next(), parts.next())
            else {
                return Err(keys.error(pair, "a map's entry must be an array of a key and a value"));
            };
            puts.push((self.value(keys, key)?, self.value(values, value)?));
        }
        Ok(puts)
    }

    fn structure(&mut self, schema: &Schema, fields: &[Field], node: Node) -> Result<Value, DataError> {
        let mut values = locate_fields(schema, node);
        let was_checked = std::mem::replace(&mut self.is_checked, true);
        for (Field { name, schema }, value) in fields.iter().zip(&mut values) {
            let place = Place { schema, field: Some(name) };
            *value = match *value {
                Value::Int64(index) => self.value(place, node.at(index as u32)),
                _ => self.null(place, node, size_of::<Value>() + name.as_wtf8().len()),
            }?;
        }
        self.is_checked = was_checked;
        Ok(Struct { schema: schema.clone(), values }.into())
    }
}

/// For each field, the index of its value, or null. Members that the schema lacks are dropped.
fn locate_fields(schema: &Schema, node: Node) -> Box<[Value]> {
    let fields = schema.fields();
    let mut found: Box<[Value]> = fields.iter().map(|_| Value::Null).collect();
    let mut expected = 0;
    for (name, value) in node.members() {
        let is_in_order = fields.get(expected).is_some_and(|field| field.name.as_wtf8() == name.content());
        if let Some(index) = if is_in_order { Some(expected) } else { schema.field_index(&name.text()) } {
            found[index] = Value::Int64(value.index.into());
            expected = index + 1;
        }
    }
    found
}

fn primitive(place: Place, node: Node) -> Result<Value, DataError> {
    fn fit<T: TryFrom<i64> + Into<Value>>(place: Place, node: Node) -> Result<Value, DataError> {
        let (number, cause) = match node.kind() {
            Kind::Integer => (number::integer(node.content()), "the integer does not fit"),
            _ => (number::whole(node.content()), "the number has a fraction, or does not fit"),
        };
        let fitted = number.and_then(|number| T::try_from(number).ok()).map(T::into);
        fitted.ok_or_else(|| place.error(node, format_args!("{cause} {}", place.schema.shape.name())))
    }
    let is_number = matches!(node.kind(), Kind::Integer | Kind::Real);
    match (&place.schema.shape, node.kind()) {
        (Shape::Boolean, Kind::True | Kind::False) => Ok((node.kind() == Kind::True).into()),
        (Shape::Int8, _) if is_number => fit::<i8>(place, node),
        (Shape::Int16, _) if is_number => fit::<i16>(place, node),
        (Shape::Int32, _) if is_number => fit::<i32>(place, node),
        (Shape::Int64, _) if is_number => fit::<i64>(place, node),
        (Shape::Float32, _) if is_number => Ok(Value::Float32(number::float(node.content()))),
        (Shape::Float64, _) if is_number => Ok(Value::Float64(number::double(node.content()))),
        (Shape::String, _) if node.is_string() => Ok(node.text().into()),
        (Shape::Bytes, _) if node.is_string() => match binary::decode(node.content()) {
            Ok(bytes) => Ok(Bytes::from(bytes).into()),
            Err(cause) => Err(place.error(node, cause)),
        },
        (Shape::String | Shape::Bytes, Kind::Nothing) => Ok(Value::Null),
        _ => Err(place.mismatch(node)),
    }
}

/// Roughly the bytes that a value holds, beyond its own slot.
fn weight(value: &Value) -> usize {
    let slot = |value| size_of::<Value>() + weight(value);
    match value {
        Value::String(text) => text.as_wtf8().len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Decimal(number) => number.as_bigint_and_scale().0.bits() as usize / 3,
        Value::Array(items) => items.iter().map(slot).sum(),
        Value::Map(map) => map.iter().map(|(key, value)| slot(key) + slot(value)).sum(),
        Value::Struct(given) => {
            let names = given.schema.fields().iter().map(|field| field.name.as_wtf8().len());
            given.values.iter().map(slot).chain(names).sum()
        }
        _ => 0,
    }
}
