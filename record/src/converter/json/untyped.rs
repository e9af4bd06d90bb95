//! From JSON to Connect's values without a schema, and the walks over collections that schemas use too.
//!
//! Each value is built in its final place, because moving one just after it is written stalls a processor.

use super::document::{Kind, Node};
use super::number;
use crate::{DataError, Map, TableSize, Value};

type Filled = Result<(), DataError>;

pub(super) fn read(node: Node) -> Result<Value, DataError> {
    let mut value = Value::Null;
    read_into(node, &mut value)?;
    Ok(value)
}

#[inline(always)]
fn read_into(node: Node, slot: &mut Value) -> Filled {
    if matches!(node.kind(), Kind::Array | Kind::Object) {
        collection(node, slot)
    } else {
        scalar(node, slot)
    }
}

/// Inlined in a debug build, this would take too much stack for each level.
#[cfg_attr(not(debug_assertions), inline(always))]
fn scalar(node: Node, slot: &mut Value) -> Filled {
    match node.kind() {
        Kind::True => slot.fill(Value::Boolean(true)),
        Kind::False => slot.fill(Value::Boolean(false)),
        Kind::Integer => match number::integer(node.content()) {
            Some(number) => slot.fill(Value::Int64(number)),
            None => return Err(node.error("an integer does not fit int64")),
        },
        Kind::Real => slot.fill(Value::Float64(number::double(node.content()))),
        Kind::Verbatim | Kind::Decoded => fill_text(node, slot),
        _ => slot.fill(Value::Null),
    }
    Ok(())
}

#[inline(never)]
#[allow(clippy::redundant_closure, reason = "only a closure can be forced inline")]
fn collection(node: Node, slot: &mut Value) -> Filled {
    match node.kind() {
        Kind::Array => slot.fill(array(node, read_into)?),
        _ => slot.fill(
            object(
                node,
                |puts| Map::hashed(TableSize::Default, puts),
                #[inline(always)]
                |node, slot| read_into(node, slot),
            )?
            .into(),
        ),
    }
    Ok(())
}

#[inline(always)]
fn fill_text(node: Node, slot: &mut Value) {
    #[inline(never)]
    fn fill_any(node: Node, slot: &mut Value) {
        slot.fill(Value::String(node.text()));
    }
    match node.short_text() {
        Some((bytes, length)) => slot.fill_with_short_text(bytes, length),
        None => fill_any(node, slot),
    }
}

pub(super) fn array<'a>(
    node: Node<'a>,
    mut read: impl FnMut(Node<'a>, &mut Value) -> Filled,
) -> Result<Value, DataError> {
    let mut items: Box<[_]> = (0..node.children().count()).map(|_| Value::Null).collect();
    for (item, slot) in node.children().zip(&mut items) {
        read(item, slot)?;
    }
    Ok(Value::Array(items))
}

/// Values are read once the keys are settled, because only the last of a repeated key counts.
#[inline]
pub(super) fn object<'a>(
    node: Node<'a>,
    collect: impl FnOnce(Vec<(Value, Value)>) -> Map,
    mut read: impl FnMut(Node<'a>, &mut Value) -> Filled,
) -> Result<Map, DataError> {
    let mut map = collect(names_and_indexes(node));
    for (_, slot) in map.iter_mut() {
        if let Value::Int64(index) = *slot {
            read(node.at(index as u32), slot)?;
        }
    }
    Ok(map)
}

fn names_and_indexes(node: Node) -> Vec<(Value, Value)> {
    let mut puts: Vec<_> = (0..node.members().count()).map(|_| (Value::Null, Value::Null)).collect();
    for ((name, value), (key, index)) in node.members().zip(&mut puts) {
        fill_text(name, key);
        index.fill(Value::Int64(value.index.into()));
    }
    puts
}
