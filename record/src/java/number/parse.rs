//! Java's parsers of whole and floating-point numbers.

use std::borrow::Cow;

use super::{Float, Numeral};
use crate::java::trim;

/// The zero of each script that has decimal digits below U+10000, as of Unicode 13.
const ZEROS: [u32; 37] = [
    0x30, 0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50,
    0xED0, 0xF20, 0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40,
    0x1C50, 0xA620, 0xA8D0, 0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10,
];

/// `Character.digit(char, 10)`. A digit past U+FFFF is two of Java's `char`s, so it is none.
pub fn digit(character: char) -> Option<u8> {
    let mut offsets = ZEROS.iter().map_while(|zero| u32::from(character).checked_sub(*zero));
    offsets.find(|offset| *offset < 10).map(|offset| offset as u8)
}

/// `None` if something beyond ASCII is not a digit.
pub(super) fn with_ascii_digits(text: &str) -> Option<Cow<'_, str>> {
    if text.is_ascii() {
        return Some(text.into());
    }
    text.chars().map(|c| if c.is_ascii() { Some(c) } else { Some(char::from(b'0' + digit(c)?)) }).collect()
}

/// Whether it is negative, and the rest.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// One that is too large for any text to make up for is cut down, so that sums with it cannot overflow.
pub(super) fn parse_exponent(text: &str) -> Option<i64> {
    const HUGE: i64 = 1 << 50;
    let (is_negative, digits) = split_sign(text);
    let size =
        digits.chars().try_fold(0, |size, c| Some(HUGE.min(size * 10 + i64::from(c.to_digit(10)?))))?;
    (!digits.is_empty()).then_some(if is_negative { -size } else { size })
}

/// `Long.parseLong`, which takes the digits of any script, and no blanks.
pub fn parse_long(text: &str) -> Option<i64> {
    with_ascii_digits(text)?.parse().ok()
}

/// `Double.parseDouble`, which takes blanks around the number, a type's suffix and hexadecimal.
pub fn parse_double(text: &str) -> Option<f64> {
    parse(text)
}

/// `Float.parseFloat`.
pub fn parse_float(text: &str) -> Option<f32> {
    parse(text)
}

fn parse<F: Float>(text: &str) -> Option<F> {
    let (is_negative, text) = split_sign(trim(text));
    let bare = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let magnitude: F = match bare.as_bytes() {
        _ if text == "NaN" => return text.parse().ok(),
        _ if text == "Infinity" => F::with_bits(F::INFINITY_BITS),
        [b'0', b'x' | b'X', ..] => parse_hexadecimal(&bare[2..])?,
        _ => Numeral::unsigned(bare)?.to_float(),
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

fn parse_hexadecimal<F: Float>(text: &str) -> Option<F> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let (mut significand, mut power) = (0u64, parse_exponent(exponent)? - 4 * fraction.len() as i64);
    for character in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(character.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // So far down, a digit can only break a tie.
            significand |= u64::from(digit != 0);
            power += 4;
        }
    }
    Some(nearest(significand, power))
}

/// The float nearest to `significand` × 2^`power`, or the even one of two.
fn nearest<F: Float>(significand: u64, power: i64) -> F {
    let Some(top) = significand.checked_ilog2() else { return F::with_bits(0) };
    let gap_power = (power + i64::from(top) + 1 - i64::from(F::PRECISION)).max(F::LEAST_POWER.into());
    let (wide, dropped) = (u128::from(significand) << 60, (gap_power - power + 60).min(127));
    let rounded = (wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
    // A carry out of the significand lands in the exponent, where it belongs.
    let bits = (u128::from(gap_power.abs_diff(F::LEAST_POWER.into())) << (F::PRECISION - 1)) + rounded;
    F::with_bits(bits.min(F::INFINITY_BITS.into()) as u64)
}
