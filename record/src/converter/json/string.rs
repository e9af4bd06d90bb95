//! JSON's strings, both ways.

use super::scan::Flaw;
use crate::Text;
use crate::model::INLINE;

const NOT_HEXADECIMAL: &str = "an escape lacks its four hexadecimal digits";

const ONES: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = ONES * 0x80;

/// How many bytes come before the first quote, backslash or control character, or with `ASCII_ONLY`,
/// the first beyond ASCII. Looks at eight at a time.
#[inline(always)]
fn plain_length<const ASCII_ONLY: bool>(bytes: &[u8]) -> usize {
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        if let Some(at) = first_special::<ASCII_ONLY>(word) {
            return index * 8 + at;
        }
    }
    match bytes.last_chunk() {
        Some(last) => bytes.len() - 8 + first_special::<ASCII_ONLY>(last).unwrap_or(8),
        None => {
            let is_special =
                |byte: &u8| matches!(byte, ..0x20 | b'"' | b'\\') || (ASCII_ONLY && !byte.is_ascii());
            rest.iter().position(is_special).unwrap_or(rest.len())
        }
    }
}

#[inline(always)]
fn first_special<const ASCII_ONLY: bool>(word: &[u8; 8]) -> Option<usize> {
    let word = u64::from_le_bytes(*word);
    // A borrow can mark a wrong byte, but only after a right one. With one bit flipped, the control
    // characters and the quote are the bytes below 0x21.
    let low = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21) | (word ^ (ONES * 0x5C)).wrapping_sub(ONES);
    let marks = if ASCII_ONLY { low | word } else { low & !word } & HIGH_BITS;
    (marks != 0).then(|| marks.trailing_zeros() as usize / 8)
}

/// [`plain_length`] of ASCII in a short text, with no loop.
#[inline(always)]
fn short_plain_length(bytes: &[u8; INLINE]) -> usize {
    let special_from = |at: usize| Some(at + first_special::<true>(bytes[at..].first_chunk()?)?);
    special_from(0).or_else(|| special_from(8)).or_else(|| special_from(INLINE - 8)).unwrap_or(INLINE)
}

/// The first of `bytes`, and the length of the string that they start within, if it is short and plain ASCII.
#[inline(always)]
pub(super) fn short(bytes: &[u8]) -> Option<(&[u8; INLINE], usize)> {
    let window = bytes.first_chunk::<{ INLINE + 1 }>()?;
    let content = window.first_chunk()?;
    let length = short_plain_length(content);
    (window[length] == b'"').then_some((content, length))
}

/// The length of the string that `bytes` start within, if it is UTF-8 with no escape.
#[inline(always)]
pub(super) fn verbatim_length(bytes: &[u8]) -> Option<usize> {
    let ascii = plain_length::<true>(bytes);
    if *bytes.get(ascii)? == b'"' {
        return Some(ascii);
    }
    verbatim_length_after(ascii, bytes)
}

#[inline(never)]
fn verbatim_length_after(ascii: usize, bytes: &[u8]) -> Option<usize> {
    let length = ascii + plain_length::<false>(&bytes[ascii..]);
    (*bytes.get(length)? == b'"' && str::from_utf8(&bytes[ascii..length]).is_ok()).then_some(length)
}

/// The content of the string that starts at `at`, and the offset after its closing quote.
#[inline(never)]
pub(super) fn decode(
    text: &[u8],
    mut at: usize,
    was_utf8: bool,
    is_name: bool,
) -> Result<(Text, usize), Flaw> {
    let mut content = Vec::new();
    loop {
        let plain = plain_length::<true>(&text[at..]);
        content.extend_from_slice(&text[at..at + plain]);
        at += plain;
        let (point, length) = match &text[at..] {
            [] => Err("it ends within a string"),
            [b'"', ..] => return Ok((Text::from_wtf8_vec(content), at + 1)),
            [..0x20, ..] => Err("a control character in a string has no escape"),
            [b'\\', b'u', digits @ ..] if !was_utf8 => unescape_wide(digits).ok_or(NOT_HEXADECIMAL),
            rest @ [b'\\', ..] if is_name && was_utf8 => unescape_whole(rest),
            rest @ [b'\\', ..] => unescape(rest),
            rest => sequence(rest, was_utf8).ok_or("a string is not UTF-8"),
        }
        .map_err(|cause| Flaw { cause, at })?;
        if length == 4 && !(0x1_0000..=0x10_FFFF).contains(&point) {
            // Jackson makes two units of any four bytes, and not quite the same two in a name.
            let high = (point.cast_signed() - 0x1_0000) >> 10;
            push_point(u32::from(if is_name { 0xD800 + high } else { 0xD800 | high } as u16), &mut content);
            push_point(0xDC00 | (point & 0x3FF), &mut content);
        } else {
            push_point(point, &mut content);
        }
        at += length;
    }
}

fn unescape(escape: &[u8]) -> Result<(u32, usize), &'static str> {
    let byte = match escape.get(1).ok_or("it ends within a string")? {
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'f' => 12,
        b'r' => b'\r',
        same @ (b'"' | b'\\' | b'/') => *same,
        b'u' => {
            let append = |unit, digit: &u8| Some(unit << 4 | char::from(*digit).to_digit(16)?);
            let unit = escape.get(2..6).and_then(|digits| digits.iter().try_fold(0, append));
            return Ok((unit.ok_or(NOT_HEXADECIMAL)?, 6));
        }
        _ => return Err("a string has an unknown escape"),
    };
    Ok((byte.into(), 2))
}

/// In UTF-16 and 32, Jackson looks only at the low byte of each digit.
fn unescape_wide(digits: &[u8]) -> Option<(u32, usize)> {
    let (unit, length) = (0..4).try_fold((0, 0), |(unit, at), _| {
        let (point, length) = sequence(&digits[at..], false).unwrap_or((u32::from(*digits.get(at)?), 1));
        let digit = char::from(point as u8).to_digit(16).filter(|_| length < 4)?;
        Some((unit << 4 | digit, at + length))
    })?;
    Some((unit, 2 + length))
}

/// An escape where half of a surrogate pair is not allowed.
fn unescape_whole(escape: &[u8]) -> Result<(u32, usize), &'static str> {
    let (first, length) = unescape(escape)?;
    if !(0xD800..0xE000).contains(&first) {
        return Ok((first, length));
    }
    match (first, escape[length..].starts_with(b"\\").then(|| unescape(&escape[length..]))) {
        (..0xDC00, Some(Ok((low @ 0xDC00..0xE000, _)))) => Ok((pair(first, low), 2 * length)),
        _ => Err("a name has half of a surrogate pair"),
    }
}

/// Like Jackson, takes a sequence that is longer than it needs to be.
fn sequence(bytes: &[u8], was_utf8: bool) -> Option<(u32, usize)> {
    let length = bytes.first()?.leading_ones() as usize;
    let tail = bytes.get(1..length).filter(|_| (2..=4).contains(&length))?;
    let append = |point, byte: &u8| (byte & 0xC0 == 0x80).then_some(point << 6 | u32::from(byte & 0x3F));
    match tail.iter().try_fold(u32::from(bytes[0]) & (0x7F >> length), append)? {
        0xD800..0xE000 if was_utf8 && length == 3 => None,
        point => Some((point, length)),
    }
}

fn pair(high: u32, low: u32) -> u32 {
    0x1_0000 + ((high & 0x3FF) << 10) + (low & 0x3FF)
}

/// Appends WTF-8, in which a low surrogate joins a high one before it.
pub(super) fn push_point(point: u32, text: &mut Vec<u8>) {
    if let Some(character) = char::from_u32(point) {
        text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    } else if let (0xDC00.., &[.., 0xED, second @ 0xA0..0xB0, third]) = (point, &text[..]) {
        text.truncate(text.len() - 3);
        push_point(pair(u32::from(second) << 6 | u32::from(third & 0x3F), point), text);
    } else {
        text.extend_from_slice(&[0xED, 0x80 | (point >> 6) as u8 & 0x3F, 0x80 | point as u8 & 0x3F]);
    }
}

/// Jackson escapes what it must, and every surrogate.
pub(super) fn write(text: &Text, out: &mut Vec<u8>) {
    write_before(text, b',', out);
    out.pop();
}

/// The same with the colon or comma that follows.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn write_before(text: &Text, separator: u8, out: &mut Vec<u8>) {
    match text.padded() {
        // The padding is special too, and a copy of fixed length is the quickest.
        Some((bytes, length)) if short_plain_length(bytes) == length => {
            let start = out.len();
            out.extend_from_slice(&[b'"'; INLINE + 3]);
            let quoted = &mut out[start + 1..][..INLINE + 2];
            quoted[..INLINE].copy_from_slice(bytes);
            quoted[length..length + 2].copy_from_slice(&[b'"', separator]);
            out.truncate(start + length + 3);
        }
        _ => {
            write_any(text.as_wtf8(), out);
            out.push(separator);
        }
    }
}

#[inline(never)]
fn write_any(bytes: &[u8], out: &mut Vec<u8>) {
    out.reserve(bytes.len() + 2);
    out.push(b'"');
    if is_plain_ascii(bytes) {
        out.extend_from_slice(bytes)
    } else {
        write_escaped(bytes, out)
    }
    out.push(b'"');
}

/// False for fewer than sixteen bytes, which is how many the compiler makes this look at in one step.
#[inline(always)]
fn is_plain_ascii(bytes: &[u8]) -> bool {
    #[inline(always)]
    fn is_plain(block: &[u8; 16]) -> bool {
        let mut found = 0;
        for &byte in block {
            found |= u8::from(byte.cast_signed() < 0x20) | u8::from(byte == b'"') | u8::from(byte == b'\\');
        }
        found == 0
    }
    bytes.last_chunk().is_some_and(is_plain) && bytes.as_chunks().0.iter().all(is_plain)
}

fn write_escaped(mut bytes: &[u8], out: &mut Vec<u8>) {
    loop {
        let (plain, rest) = bytes.split_at(plain_length::<true>(bytes));
        out.extend_from_slice(plain);
        let Some(&first) = rest.first() else { return };
        let (point, length) = sequence(rest, false).unwrap_or((first.into(), 1));
        match point {
            8 => out.extend_from_slice(b"\\b"),
            9 => out.extend_from_slice(b"\\t"),
            10 => out.extend_from_slice(b"\\n"),
            12 => out.extend_from_slice(b"\\f"),
            13 => out.extend_from_slice(b"\\r"),
            0x22 | 0x5C => out.extend_from_slice(&[b'\\', first]),
            ..0x20 | 0xD800..0xE000 => write_unit(point, out),
            0x1_0000.. => {
                write_unit(0xD800 | ((point - 0x1_0000) >> 10), out);
                write_unit(0xDC00 | (point & 0x3FF), out);
            }
            _ => out.extend_from_slice(&rest[..length]),
        }
        bytes = &rest[length..];
    }
}

fn write_unit(unit: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(b"\\u");
    out.extend([12, 8, 4, 0].map(|shift| b"0123456789ABCDEF"[(unit >> shift) as usize & 15]));
}
