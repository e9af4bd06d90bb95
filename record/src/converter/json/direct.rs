//! Reads the usual schemaless payload in one pass, with no [`super::Document`] between it and its value.
//!
//! It gives up on anything else, and on every flaw. The general reader then starts again, and names the cause.

use bytes::Bytes;

use super::document::Kind;
use super::scan::{LONGEST_NAME, is_blank, is_padding};
use super::{number, string};
use crate::model::LONGEST_COPY;
use crate::{Map, TableSize, Text, Value};

/// An open collection's values are held twice as it closes, which a larger payload cannot afford.
const LONGEST: usize = 1 << 20;
const DEEPEST: usize = 32;
/// Allocators still count this many as small.
const FIRST_CAPACITY: usize = 20;

/// An object or an array in UTF-8. No other encoding, and no byte-order mark, fits this grammar.
pub(super) fn read(payload: &Bytes) -> Option<Value> {
    let (bracket @ (b'{' | b'['), at) = next(payload, 0).filter(|_| payload.len() <= LONGEST)? else {
        return None;
    };
    let mut reader = Reader { payload, puts: Vec::with_capacity(FIRST_CAPACITY), items: Vec::new() };
    let (value, end) = reader.collection(bracket, at, 1)?;
    payload[end..].iter().all(|byte| is_padding(*byte)).then_some(value)
}

/// Each `at` is the offset after a value's first byte, and each function gives the offset after its last.
struct Reader<'a> {
    payload: &'a Bytes,
    /// The members so far of every open object, and the items of every open array.
    puts: Vec<(Value, Value)>,
    items: Vec<Value>,
}

impl Reader<'_> {
    #[inline(always)]
    fn collection(&mut self, bracket: u8, at: usize, depth: usize) -> Option<(Value, usize)> {
        match bracket {
            _ if depth > DEEPEST => None,
            b'{' => self.object(at, depth).map(|(map, end)| (Value::Map(map), end)),
            _ => self.array(at, depth).map(|(items, end)| (Value::Array(items), end)),
        }
    }

    fn object(&mut self, at: usize, depth: usize) -> Option<(Map, usize)> {
        let (payload, text, first) = (self.payload, &self.payload[..], self.puts.len());
        let (mut byte, mut at) = next(text, at)?;
        if byte == b'}' {
            return Some((Map::default(), at));
        }
        while byte == b'"' {
            let (key, slot) = Map::push_vacant(&mut self.puts);
            let end = string(payload, text, at, true, key).filter(|end| end - at < LONGEST_NAME)?;
            let (b':', after) = next(text, end)? else { return None };
            (byte, at) = next(text, after)?;
            if matches!(byte, b'{' | b'[') {
                let (value, end) = self.collection(byte, at, depth + 1)?;
                self.puts.last_mut()?.1.fill(value);
                at = end;
            } else {
                at = scalar(payload, text, byte, at, slot)?;
            }
            (byte, at) = match next(text, at)? {
                (b',', after) => next(text, after)?,
                (b'}', end) => return Some((Map::split_off(TableSize::Default, &mut self.puts, first), end)),
                _ => return None,
            };
        }
        None
    }

    fn array(&mut self, at: usize, depth: usize) -> Option<(Box<[Value]>, usize)> {
        let (payload, text, first) = (self.payload, &self.payload[..], self.items.len());
        let (mut byte, mut at) = next(text, at)?;
        if byte == b']' {
            return Some((Box::default(), at));
        }
        self.items.reserve(FIRST_CAPACITY);
        loop {
            if matches!(byte, b'{' | b'[') {
                let (value, end) = self.collection(byte, at, depth + 1)?;
                self.items.push(value);
                at = end;
            } else {
                at = scalar(payload, text, byte, at, self.items.push_mut(Value::Null))?;
            }
            (byte, at) = match next(text, at)? {
                (b',', after) => next(text, after)?,
                (b']', end) => return Some((self.items.split_off(first).into(), end)),
                _ => return None,
            };
        }
    }
}

/// The next byte that is no blank, and the offset after it.
#[inline(always)]
fn next(text: &[u8], at: usize) -> Option<(u8, usize)> {
    #[cold]
    fn blanks(text: &[u8]) -> usize {
        text.iter().take_while(|byte| is_blank(**byte)).count()
    }
    match *text.get(at)? {
        byte if byte > b' ' => Some((byte, at + 1)),
        _ => {
            let at = at + blanks(&text[at..]);
            Some((*text.get(at)?, at + 1))
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn scalar(payload: &Bytes, text: &[u8], first: u8, at: usize, slot: &mut Value) -> Option<usize> {
    if first == b'"' { string(payload, text, at, false, slot) } else { number_or_word(text, at - 1, slot) }
}

#[inline(never)]
fn number_or_word(text: &[u8], start: usize, slot: &mut Value) -> Option<usize> {
    if let Some(amount) = number::Amount::at_start_of(&text[start..]) {
        match amount.integer() {
            Some(integer) => slot.fill(Value::Int64(integer)),
            None => slot.fill(Value::Float64(amount.double())),
        }
        return Some(start + amount.length);
    }
    let (value, end) = match &text[start..] {
        [b'-' | b'0'..=b'9', ..] => match number::scan(text, start).ok()? {
            (Kind::Integer, end) => (Value::Int64(number::integer(&text[start..end])?), end),
            (_, end) => (Value::Float64(number::float(&text[start..end])), end),
        },
        rest if rest.starts_with(b"true") => (Value::Boolean(true), start + 4),
        rest if rest.starts_with(b"false") => (Value::Boolean(false), start + 5),
        rest if rest.starts_with(b"null") => (Value::Null, start + 4),
        _ => return None,
    };
    slot.fill(value);
    Some(end)
}

/// `text` is the payload's, which the caller already has in registers.
#[cfg_attr(not(debug_assertions), inline(always))]
fn string(payload: &Bytes, text: &[u8], at: usize, is_name: bool, slot: &mut Value) -> Option<usize> {
    if let Some((bytes, length)) = string::short(text.get(at..)?) {
        slot.fill_with_short_text(bytes, length);
        return Some(at + length + 1);
    }
    any_string(payload, at, is_name, slot)
}

#[inline(never)]
fn any_string(payload: &Bytes, at: usize, is_name: bool, slot: &mut Value) -> Option<usize> {
    if let Some(length) = string::verbatim_length(&payload[at..]) {
        match length {
            ..=LONGEST_COPY => slot.fill_with_joined_text(&[], &payload[at..at + length]),
            _ => slot.fill(Text::from_wtf8(payload.slice(at..at + length)).into()),
        }
        return Some(at + length + 1);
    }
    let (content, end) = string::decode(payload, at, true, is_name).ok()?;
    slot.fill(content.into());
    Some(end)
}

#[cfg(test)]
mod tests {
    use super::super::{Document, untyped};
    use super::*;

    const PAYLOAD: &str = r#" {"id":"0123456789abcdefghijk","a name of twenty-two b":[1,-2.5e3,007,[],{}],
        "é\n":{"Aa":true,"BB":false,"Aa":null},"":[{"z":"\ud83d\ude9a","y":12.50,"x":""},"Zürich"]} "#;

    #[test]
    fn whatever_it_reads_the_general_reader_reads_alike() {
        const MARKS: &[u8] = b"{}[]\",:\\ \n\0\x1f\x7f\xc3\xff-.e09tu";
        let (mut rng, mut read_directly) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut bytes = PAYLOAD.as_bytes().to_vec();
            for _ in 0..rng.u8(..3) {
                let at = rng.usize(..bytes.len());
                let marks = rng.choice(MARKS).copied().filter(|_| rng.bool());
                bytes.splice(at..at + rng.usize(..2), marks);
            }
            let bytes = Bytes::from(bytes);
            let general = Document::parse(bytes.clone()).and_then(|document| untyped::read(document.root()));
            if let Some(value) = read(&bytes) {
                assert_eq!(Ok(value), general, "{bytes:?}");
                read_directly += 1;
            }
        }
        assert!((10_000..18_000).contains(&read_directly), "{read_directly}");
    }
}
