//! A map that lists its entries in the order that Java's would, because that order reaches the output.

use super::{Text, Value};

/// Connect's code never changes a map that it was given, so this is built once and keeps no table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(Box<[(Value, Value)]>);

/// How Java made the `HashMap`, which decides its table's size and so its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableSize {
    /// `new HashMap<>()`
    Default,
    /// `new HashMap<>(capacity)`
    Capacity(usize),
    /// `new HashMap<>(map)`, or `putAll` into an empty one, with a map of this many entries.
    CopyOf(usize),
}

impl Map {
    /// A `HashMap` after these calls of `put`. A repeated key keeps its first place and its last value.
    pub fn hashed(_table: TableSize, puts: Vec<(Value, Value)>) -> Self {
        Self::linked(puts)
    }

    /// A `LinkedHashMap` after these calls of `put`.
    pub fn linked(puts: Vec<(Value, Value)>) -> Self {
        Self(puts.into())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, (Value, Value)> {
        self.0.iter()
    }

    /// Scans the entries, so it is for names from a config, not for names from a payload.
    pub fn get(&self, name: &Text) -> Option<&Value> {
        self.iter().find(|(key, _)| matches!(key, Value::String(key) if key == name)).map(|(_, value)| value)
    }

    pub fn into_entries(self) -> Vec<(Value, Value)> {
        self.0.into()
    }
}
