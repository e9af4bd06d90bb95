//! `hashCode`, `equals` and `compareTo`, which decide the order of a `HashMap`.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::Sign;

use crate::model::{INLINE, word_at};
use crate::{Map, Text, Value};

/// Java hashes bytes and structs by an address, so no order is the right one for those.
pub fn hash_code(value: &Value) -> i32 {
    let of_long = |bits: i64| (bits ^ (bits >> 32)) as i32;
    match value {
        Value::Null => 0,
        Value::Boolean(true) => 1231,
        Value::Boolean(false) => 1237,
        Value::Int8(number) => (*number).into(),
        Value::Int16(number) => (*number).into(),
        Value::Int32(number) => *number,
        Value::Int64(number) | Value::Date(number) => of_long(*number),
        Value::Float32(number) => float_bits(*number),
        Value::Float64(number) => of_long(double_bits(*number)),
        Value::String(text) => of_any_text(text),
        Value::Bytes(bytes) => bytes.iter().map(|byte| i32::from(*byte)).fold(1, mix),
        Value::Decimal(number) => of_decimal(number),
        Value::Array(items) => items.iter().map(hash_code).fold(1, mix),
        Value::Struct(given) => given.values.iter().map(hash_code).fold(1, mix),
        Value::Map(map) => {
            map.iter().fold(0, |sum, (key, value)| sum.wrapping_add(hash_code(key) ^ hash_code(value)))
        }
    }
}

fn mix(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

const HIGH_BITS: u64 = u64::MAX / 255 * 0x80;
const SHIFT_BY_WORD: i32 = 31_i32.wrapping_pow(8);

#[inline(always)]
pub(crate) fn of_text(text: &Text) -> i32 {
    /// Each zero after the text in its last word multiplies the hash by 31, which these undo for each length.
    const UNPADDING: [i32; INLINE + 1] = {
        const INVERSE_OF_31: i32 = 0xBDEF_7BDF_u32.cast_signed();
        let (mut factors, mut length) = ([0; INLINE + 1], 0);
        while length <= INLINE {
            factors[length] = INVERSE_OF_31.wrapping_pow((length.next_multiple_of(8) - length) as u32);
            length += 1;
        }
        factors
    };
    if let Some((bytes, length)) = text.padded() {
        let mut all = word_at(bytes, 0);
        let mut hash = mix_word(0, all);
        if length > 8 {
            let second = word_at(bytes, 8);
            (all, hash) = (all | second, mix_word(hash, second));
        }
        if length > 16 {
            let third = word_at(bytes, INLINE - 8) >> (8 * (24 - INLINE));
            (all, hash) = (all | third, mix_word(hash, third));
        }
        if all & HIGH_BITS == 0 {
            return hash.wrapping_mul(UNPADDING[length]);
        }
    }
    of_any_text(text)
}

#[inline(never)]
fn of_any_text(text: &Text) -> i32 {
    if !text.as_wtf8().is_ascii() {
        return text.utf16().map(i32::from).fold(0, mix);
    }
    let (words, rest) = text.as_wtf8().as_chunks();
    let hash = words.iter().map(|word| u64::from_le_bytes(*word)).fold(0, mix_word);
    rest.iter().map(|byte| i32::from(*byte)).fold(hash, mix)
}

/// [`mix`] for eight ASCII characters at once: they are joined in pairs, then in fours.
#[inline(always)]
fn mix_word(hash: i32, word: u64) -> i32 {
    const BYTES: u64 = 0x00FF_00FF_00FF_00FF;
    const PAIRS: u64 = 0x0000_FFFF_0000_FFFF;
    let pairs = (word & BYTES) * 31 + (word >> 8 & BYTES);
    let fours = (pairs & PAIRS) * (31 * 31) + (pairs >> 16 & PAIRS);
    let eight = (fours.wrapping_mul(31_u64.pow(4) << 32 | 1) >> 32) as i32;
    hash.wrapping_mul(SHIFT_BY_WORD).wrapping_add(eight)
}

fn of_decimal(number: &BigDecimal) -> i32 {
    let (unscaled, scale) = number.as_bigint_and_scale();
    let magnitude = unscaled.iter_u32_digits().rev().map(u32::cast_signed).fold(0, mix);
    mix(if unscaled.sign() == Sign::Minus { magnitude.wrapping_neg() } else { magnitude }, scale as i32)
}

/// Every NaN is the same one.
fn float_bits(number: f32) -> i32 {
    if number.is_nan() { 0x7FC0_0000 } else { number.to_bits().cast_signed() }
}

fn double_bits(number: f64) -> i64 {
    if number.is_nan() { 0x7FF8 << 48 } else { number.to_bits().cast_signed() }
}

/// `Objects.equals`. Two arrays of bytes are never equal, and the order of a map does not count.
pub fn equals(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Bytes(_), _) => false,
        (Value::Float32(a), Value::Float32(b)) => float_bits(*a) == float_bits(*b),
        (Value::Float64(a), Value::Float64(b)) => double_bits(*a) == double_bits(*b),
        (Value::Decimal(a), Value::Decimal(b)) => a.as_bigint_and_scale() == b.as_bigint_and_scale(),
        (Value::Array(a), Value::Array(b)) => are_pairwise(a, b, equals),
        (Value::Struct(a), Value::Struct(b)) => {
            a.schema == b.schema && are_pairwise(&a.values, &b.values, deep_equals)
        }
        (Value::Map(a), Value::Map(b)) => are_equal_maps(a, b),
        _ => a == b,
    }
}

/// `Objects.deepEquals`, which looks into bytes.
pub fn deep_equals(a: &Value, b: &Value) -> bool {
    if matches!(a, Value::Bytes(_)) { a == b } else { equals(a, b) }
}

fn are_pairwise(a: &[Value], b: &[Value], alike: fn(&Value, &Value) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
}

fn are_equal_maps(a: &Map, b: &Map) -> bool {
    fn sorted(map: &Map) -> Vec<&(Value, Value)> {
        let mut entries: Vec<_> = map.iter().collect();
        entries.sort_by_cached_key(|(key, _)| fingerprint(key));
        entries
    }
    a.len() == b.len()
        && sorted(a).iter().zip(sorted(b)).all(|(a, b)| equals(&a.0, &b.0) && equals(&a.1, &b.1))
}

/// Whether [`compare`] tells this value from every other.
pub fn is_comparable(value: &Value) -> bool {
    !matches!(value, Value::Bytes(_) | Value::Array(_) | Value::Map(_) | Value::Struct(_))
}

/// How a `HashMap` ranks keys of one hash: by `compareTo`, or else by the names of their classes.
pub fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => compare_texts(a, b),
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Int8(a), Value::Int8(b)) => a.cmp(b),
        (Value::Int16(a), Value::Int16(b)) => a.cmp(b),
        (Value::Int32(a), Value::Int32(b)) => a.cmp(b),
        (Value::Int64(a), Value::Int64(b)) | (Value::Date(a), Value::Date(b)) => a.cmp(b),
        (Value::Float32(a), Value::Float32(b)) => compare_doubles((*a).into(), (*b).into()),
        (Value::Float64(a), Value::Float64(b)) => compare_doubles(*a, *b),
        (Value::Decimal(a), Value::Decimal(b)) => {
            a.cmp(b).then(a.fractional_digit_count().cmp(&b.fractional_digit_count()))
        }
        _ => class_name(a).cmp(class_name(b)),
    }
}

fn compare_texts(a: &Text, b: &Text) -> Ordering {
    // UTF-8 and UTF-16 agree on the order of everything below the surrogates.
    const FIRST_DISPUTED: u8 = 0xED;
    match a.as_wtf8().iter().zip(b.as_wtf8()).find(|(a, b)| a != b) {
        None => a.as_wtf8().len().cmp(&b.as_wtf8().len()),
        Some((a, b)) if *a.min(b) < FIRST_DISPUTED => a.cmp(b),
        Some(_) => a.utf16().cmp(b.utf16()),
    }
}

fn compare_doubles(a: f64, b: f64) -> Ordering {
    let canonical = |number| f64::from_bits(double_bits(number).cast_unsigned());
    canonical(a).total_cmp(&canonical(b))
}

fn class_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "",
        Value::Boolean(_) => "java.lang.Boolean",
        Value::Int8(_) => "java.lang.Byte",
        Value::Int16(_) => "java.lang.Short",
        Value::Int32(_) => "java.lang.Integer",
        Value::Int64(_) => "java.lang.Long",
        Value::Float32(_) => "java.lang.Float",
        Value::Float64(_) => "java.lang.Double",
        Value::String(_) => "java.lang.String",
        Value::Bytes(_) => "[B",
        Value::Decimal(_) => "java.math.BigDecimal",
        Value::Date(_) => "java.util.Date",
        Value::Array(_) => "java.util.ArrayList",
        Value::Map(_) => "java.util.HashMap",
        Value::Struct(_) => "org.apache.kafka.connect.data.Struct",
    }
}

/// The same for equal values, and unlike [`hash_code`], hard to make the same for many others.
pub fn fingerprint(value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    match value {
        Value::Array(items) => items.iter().for_each(|item| hasher.write_u64(fingerprint(item))),
        Value::Struct(given) => given.values.iter().for_each(|item| hasher.write_u64(fingerprint(item))),
        Value::Map(map) => feed_map(map, &mut hasher),
        scalar => feed_scalar(scalar, &mut hasher),
    }
    std::mem::discriminant(value).hash(&mut hasher);
    hasher.finish()
}

fn feed_map(map: &Map, hasher: &mut DefaultHasher) {
    let mut entries = Vec::with_capacity(map.len());
    for (key, value) in map.iter() {
        entries.push((fingerprint(key), fingerprint(value)));
    }
    entries.sort_unstable();
    entries.hash(hasher);
}

fn feed_scalar(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::String(text) => text.hash(hasher),
        Value::Bytes(bytes) => bytes.hash(hasher),
        Value::Decimal(number) => number.as_bigint_and_scale().hash(hasher),
        Value::Int64(number) | Value::Date(number) => number.hash(hasher),
        Value::Float64(number) => double_bits(*number).hash(hasher),
        narrow => hash_code(narrow).hash(hasher),
    }
}
