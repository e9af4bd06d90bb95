//! JSON's numbers. Jackson reads those with a point or an exponent as a `BigDecimal` first.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;

use super::document::Kind;
use super::scan::Flaw;

/// Jackson's limit, which leading zeros do not count towards.
const MOST_DIGITS: usize = 1000;

/// The kind and the end of the number at `start`.
#[inline]
pub(super) fn scan(text: &[u8], start: usize) -> Result<(Kind, usize), Flaw> {
    let digits_at = |at: usize| match text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(Flaw { cause: "expected a digit", at }),
        count => Ok(count),
    };
    let first = start + usize::from(text[start] == b'-');
    let whole = digits_at(first)?;
    let (mut at, mut fraction, mut exponent) = (first + whole, 0, 0);
    if text.get(at) == Some(&b'.') {
        fraction = digits_at(at + 1)?;
        at += 1 + fraction;
    }
    if matches!(text.get(at), Some(b'e' | b'E')) {
        at += 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-')));
        exponent = digits_at(at)?;
        at += exponent;
    }
    let digits = whole + fraction + exponent;
    let leading_zeros = || text[first..first + whole - 1].iter().take_while(|digit| **digit == b'0').count();
    if digits > MOST_DIGITS && digits - leading_zeros() > MOST_DIGITS {
        return Err(Flaw { cause: "a number has more than 1000 digits", at: start });
    }
    if exponent > 9 && split(&text[start..at]).is_none() {
        return Err(Flaw { cause: "a number's exponent does not fit 32 bits", at: start });
    }
    Ok((if fraction + exponent == 0 { Kind::Integer } else { Kind::Real }, at))
}

/// The part before the exponent, and the scale.
fn split(number: &[u8]) -> Option<(&[u8], i32)> {
    let mut parts = number.split(|byte| matches!(byte, b'e' | b'E'));
    let mantissa = parts.next()?;
    let exponent: i32 = parts.next().map_or(Some(0), parse)?;
    let fraction = mantissa.iter().rev().position(|byte| *byte == b'.').unwrap_or(0);
    Some((mantissa, (fraction as i32).checked_sub(exponent)?))
}

fn parse<T: FromStr>(number: &[u8]) -> Option<T> {
    str::from_utf8(number).ok()?.parse().ok()
}

/// `None` if it is too big.
#[inline]
pub(super) fn integer(number: &[u8]) -> Option<i64> {
    const ALWAYS_FITS: usize = 18;
    match number {
        [b'0'..=b'9', ..] if number.len() <= ALWAYS_FITS => {
            Some(number.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
        }
        _ => parse(number),
    }
}

/// The integer that a number such as `2.0` or `1e3` is, if it is one and fits.
pub(super) fn whole(number: &[u8]) -> Option<i64> {
    let (mantissa, scale) = split(number)?;
    if is_zero(mantissa) {
        return Some(0);
    }
    let mut digits = without_point(mantissa);
    let zeros = digits.iter().rev().take_while(|digit| **digit == b'0').count();
    digits.truncate(digits.len() - zeros);
    let power = u32::try_from(zeros as i64 - i64::from(scale)).ok()?;
    integer(&digits)?.checked_mul(10_i64.checked_pow(power)?)
}

/// The nearest `f32` or `f64`. A `BigDecimal` has no negative zero.
pub(super) fn float<T: FromStr + Default>(number: &[u8]) -> T {
    if is_zero(number) { T::default() } else { parse(number).unwrap_or_default() }
}

/// [`float`], but quicker for an [`Amount`].
pub(super) fn double(number: &[u8]) -> f64 {
    Amount::at_start_of(number).map_or_else(|| float(number), Amount::double)
}

/// A number such as `7` or `12.50`, whose digits and divisor are both exact in a double.
#[derive(Clone, Copy)]
pub(super) struct Amount {
    digits: i64,
    /// Zero if there is no point.
    divisor: i64,
    pub length: usize,
}

impl Amount {
    #[inline(always)]
    pub fn at_start_of(text: &[u8]) -> Option<Self> {
        const LONGEST_EXACT: usize = 15;
        let (mut digits, mut divisor) = (0, 0);
        for length in 0..=LONGEST_EXACT {
            match text.get(length) {
                Some(byte @ b'0'..=b'9') => {
                    (digits, divisor) = (digits * 10 + i64::from(byte - b'0'), divisor * 10)
                }
                Some(b'e' | b'E') => break,
                _ if length == 0 || divisor == 1 => break,
                Some(b'.') if divisor == 0 => divisor = 1,
                _ => return Some(Self { digits, divisor, length }),
            }
        }
        None
    }

    pub fn integer(self) -> Option<i64> {
        (self.divisor == 0).then_some(self.digits)
    }

    pub fn double(self) -> f64 {
        self.digits as f64 / self.divisor.max(1) as f64
    }
}

/// Prints an amount of whole hundredths from 1 to 100,000 as Java does, and says whether it is one.
#[inline]
pub(super) fn write_amount(number: f64, out: &mut Vec<u8>) -> bool {
    let hundredths = (number * 100.0 + 0.5) as u32;
    if !(100..10_000_000).contains(&hundredths) || f64::from(hundredths) / 100.0 != number {
        return false;
    }
    let (whole, last) = (hundredths / 100, hundredths % 10);
    let digit = |number: u32| b'0' + (number % 10) as u8;
    for power in [10_000, 1000, 100, 10] {
        if whole >= power {
            out.push(digit(whole / power));
        }
    }
    out.extend_from_slice(&[digit(whole), b'.', digit(hundredths / 10), digit(last)]);
    out.truncate(out.len() - usize::from(last == 0));
    true
}

pub(super) fn decimal(number: &[u8]) -> Option<BigDecimal> {
    let (mantissa, scale) = split(number)?;
    let sign = usize::from(mantissa.starts_with(b"-"));
    let mut digits = without_point(mantissa);
    let zeros = digits[sign..digits.len() - 1].iter().take_while(|digit| **digit == b'0').count();
    digits.drain(sign..sign + zeros);
    Some(BigDecimal::new(BigInt::parse_bytes(&digits, 10)?, scale.into()))
}

fn is_zero(number: &[u8]) -> bool {
    matches!(number.iter().find(|byte| !matches!(byte, b'-' | b'0' | b'.')), None | Some(b'e' | b'E'))
}

fn without_point(mantissa: &[u8]) -> Vec<u8> {
    mantissa.iter().copied().filter(|byte| *byte != b'.').collect()
}
