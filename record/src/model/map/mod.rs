//! A map that lists its entries in the order that Java's would, because that order reaches the output.

mod few;
mod table;
mod tree;

use std::mem::{self, ManuallyDrop};

use super::{Text, Value};
use few::Few;
use table::Table;

/// Connect's code never changes a map that it was given, so this is built once and keeps no table.
/// Its `Drop` frees the entries, and `ManuallyDrop` saves a second visit to them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(ManuallyDrop<Box<[(Value, Value)]>>);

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
    pub fn hashed(table: TableSize, mut puts: Vec<(Value, Value)>) -> Self {
        let mut few = Few::new();
        if !few.survey(table.bins(), &mut puts) {
            return Self::after_any(table, puts, true);
        }
        let map = Self::of(few.take_in_order(&mut puts));
        // Only nulls are left.
        puts.into_iter().for_each(mem::forget);
        map
    }

    /// [`Self::hashed`] for keys that the caller knows to be distinct.
    pub(crate) fn of_distinct(table: TableSize, mut puts: Vec<(Value, Value)>) -> Self {
        if few::settle_last(table.bins(), &mut puts) {
            Self::exactly(puts)
        } else {
            Self::hashed(table, puts)
        }
    }

    /// [`Self::hashed`] for the puts from `first` on, which are removed.
    #[inline(never)]
    pub(crate) fn split_off(table: TableSize, puts: &mut Vec<(Value, Value)>, first: usize) -> Self {
        let mut few = Few::new();
        if !few.survey(table.bins(), &mut puts[first..]) {
            return Self::after_any(table, puts.split_off(first), true);
        }
        let map = Self::of(few.take_in_order(&mut puts[first..]));
        while puts.len() > first {
            mem::forget(puts.pop());
        }
        map
    }

    /// A `LinkedHashMap` after these calls of `put`.
    pub fn linked(mut puts: Vec<(Value, Value)>) -> Self {
        let table = TableSize::CopyOf(puts.len());
        if Few::new().survey(table.bins(), &mut puts) {
            Self::exactly(puts)
        } else {
            Self::after_any(table, puts, false)
        }
    }

    /// Adds a pair of nulls, for the caller to fill in place.
    #[inline(always)]
    pub(crate) fn push_vacant(puts: &mut Vec<(Value, Value)>) -> &mut (Value, Value) {
        #[cold]
        #[inline(never)]
        fn growing(puts: &mut Vec<(Value, Value)>) -> &mut (Value, Value) {
            puts.push_mut((Value::Null, Value::Null))
        }
        // Only where it sees room does the compiler write the pair in place, and not on the stack first.
        if puts.len() == puts.capacity() {
            return growing(puts);
        }
        puts.push_mut((Value::Null, Value::Null))
    }

    #[inline(always)]
    fn of(entries: impl Into<Box<[(Value, Value)]>>) -> Self {
        Self(ManuallyDrop::new(entries.into()))
    }

    #[inline(always)]
    fn exactly(mut entries: Vec<(Value, Value)>) -> Self {
        if entries.len() == entries.capacity() {
            return Self::of(entries);
        }
        // For a small map, a new allocation is quicker than shrinking this one.
        let mut exact = Vec::with_capacity(entries.len());
        exact.append(&mut entries);
        Self::of(exact)
    }

    #[inline(never)]
    fn after_any(size: TableSize, mut puts: Vec<(Value, Value)>, is_in_table_order: bool) -> Self {
        let mut table = Table::new(size.bins(), &puts);
        let repeats: Vec<_> = (0..puts.len()).filter_map(|put| Some((table.put(put)?, put))).collect();
        if repeats.is_empty() && !is_in_table_order {
            drop(table);
            return Self::of(puts);
        }
        let mut order = table.order();
        drop(table);
        if !is_in_table_order {
            order.sort_unstable();
        }
        for (first, repeat) in repeats {
            puts[first].1 = mem::take(&mut puts[repeat].1);
        }
        Self::of(Box::from_iter(order.iter().map(|&put| mem::take(&mut puts[put as usize]))))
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

    /// For taking the map apart.
    pub(crate) fn entries_mut(&mut self) -> &mut [(Value, Value)] {
        &mut self.0
    }

    /// Scans the entries, so it is for names from a config, not for names from a payload.
    pub fn get(&self, name: &Text) -> Option<&Value> {
        self.iter().find(|(key, _)| matches!(key, Value::String(key) if key == name)).map(|(_, value)| value)
    }

    #[inline]
    pub fn into_entries(mut self) -> Vec<(Value, Value)> {
        mem::take(&mut *self.0).into()
    }
}

/// Saves a call for each key and value that has nothing to free, which is most of them.
impl Drop for Map {
    #[inline]
    fn drop(&mut self) {
        fn free(mut entries: Vec<(Value, Value)>) {
            for (key, value) in &mut entries {
                key.release();
                value.release();
            }
            entries.into_iter().for_each(mem::forget);
        }
        if !self.0.is_empty() {
            free(mem::take(&mut *self.0).into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The whole table is what the tests compare with the JDK's.
    #[test]
    fn each_shortcut_gives_the_order_of_the_whole_table() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            // A step of 16 puts names in one bin of a small table, and in several of a larger one.
            let (step, most) = (1 << rng.u32(..7), rng.usize(1..60));
            let mut put = |number: usize| {
                let name = char::from_u32(rng.u32(..60) * step).unwrap().to_string();
                (Value::from(name), Value::Int32(number as i32))
            };
            let (puts, added): (Vec<_>, _) = ((0..most).map(&mut put).collect(), put(most));
            let whole = Map::after_any(TableSize::Default, puts.clone(), true);
            let mut stack = [vec![added.clone()], puts.clone()].concat();
            assert_eq!(Map::split_off(TableSize::Default, &mut stack, 1), whole);
            assert_eq!(stack, std::slice::from_ref(&added));

            let mut entries = Map::hashed(TableSize::Default, puts).into_entries();
            let table = TableSize::CopyOf(entries.len());
            if entries.iter().all(|(key, _)| *key != added.0) {
                entries.push(added);
            }
            assert_eq!(Map::of_distinct(table, entries.clone()), Map::after_any(table, entries, true));
        }
    }
}
