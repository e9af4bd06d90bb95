//! The order of Java's `HashMap`, in which the JMS client lists properties, map entries and options.

use std::collections::HashMap;

use mqferry_record::{Map, TableSize, Value};

/// Entries of one name end up side by side, in the order given.
pub(crate) fn sort<N: AsRef<str>, V>(entries: &mut [(N, V)]) {
    if entries.len() < 2 {
        return;
    }
    let puts = entries.iter().map(|(name, _)| (Value::String(name.as_ref().into()), Value::Null));
    let table = Map::hashed(TableSize::Default, puts.collect());
    let names = table.iter().filter_map(|(key, _)| match key {
        Value::String(name) => Some(name.as_wtf8()),
        _ => None,
    });
    let places: HashMap<&[u8], usize> = names.zip(0..).collect();
    entries.sort_by_cached_key(|(name, _)| places.get(name.as_ref().as_bytes()).copied());
}
