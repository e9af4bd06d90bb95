//! A map that lists its entries in the order that Java's would, because that order reaches the output.

mod few;
mod table;
mod tree;

use super::{Text, Value};
use table::Table;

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

impl TableSize {
    fn bins(self) -> usize {
        match self {
            Self::Default | Self::CopyOf(0) => 16,
            Self::Capacity(capacity) => capacity,
            Self::CopyOf(entries @ ..0x1_0000) => entries * 4 / 3 + 1,
            // In single precision, whose rounding shows in the largest maps.
            Self::CopyOf(entries) => (entries as f32 / 0.75 + 1.0) as usize,
        }
        .min(1 << 30)
        .next_power_of_two()
    }
}

impl Map {
    /// A `HashMap` after these calls of `put`. A repeated key keeps its first place and its last value.
    #[inline]
    pub fn hashed(table: TableSize, puts: Vec<(Value, Value)>) -> Self {
        Self::after(table, puts, true)
    }

    /// A `LinkedHashMap` after these calls of `put`.
    pub fn linked(puts: Vec<(Value, Value)>) -> Self {
        Self::after(TableSize::CopyOf(puts.len()), puts, false)
    }

    #[inline]
    fn after(size: TableSize, mut puts: Vec<(Value, Value)>, is_in_table_order: bool) -> Self {
        if puts.len() < 2 || few::arrange(size.bins(), &mut puts, is_in_table_order) {
            return Self::exactly(puts);
        }
        Self::after_any(size, puts, is_in_table_order)
    }

    #[inline(always)]
    fn exactly(mut entries: Vec<(Value, Value)>) -> Self {
        if entries.len() == entries.capacity() {
            return Self(entries.into());
        }
        // For a small map, a new allocation is quicker than shrinking this one.
        let mut exact = Vec::with_capacity(entries.len());
        exact.append(&mut entries);
        Self(exact.into())
    }

    #[inline(never)]
    fn after_any(size: TableSize, mut puts: Vec<(Value, Value)>, is_in_table_order: bool) -> Self {
        let mut table = Table::new(size.bins(), &puts);
        let repeats: Vec<_> = (0..puts.len()).filter_map(|put| Some((table.put(put)?, put))).collect();
        if repeats.is_empty() && !is_in_table_order {
            drop(table);
            return Self(puts.into());
        }
        let mut order = table.order();
        drop(table);
        if !is_in_table_order {
            order.sort_unstable();
        }
        for (first, repeat) in repeats {
            puts[first].1 = std::mem::take(&mut puts[repeat].1);
        }
        Self(order.iter().map(|&put| std::mem::take(&mut puts[put as usize])).collect())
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

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Value, &mut Value)> {
        self.0.iter_mut().map(|(key, value)| (&*key, value))
    }

    /// Scans the entries, so it is for names from a config, not for names from a payload.
    pub fn get(&self, name: &Text) -> Option<&Value> {
        self.iter().find(|(key, _)| matches!(key, Value::String(key) if key == name)).map(|(_, value)| value)
    }

    #[inline]
    pub fn into_entries(mut self) -> Vec<(Value, Value)> {
        std::mem::take(&mut self.0).into()
    }
}

/// Saves a call for each key and value that has nothing to free, which is most of them.
impl Drop for Map {
    #[inline]
    fn drop(&mut self) {
        fn free(entries: Vec<(Value, Value)>) {
            for (key, value) in entries {
                if key.owns_memory() {
                    drop(key)
                } else {
                    std::mem::forget(key)
                }
                if value.owns_memory() { drop(value) } else { std::mem::forget(value) }
            }
        }
        if !self.0.is_empty() {
            free(std::mem::take(&mut self.0).into());
        }
    }
}
