//! A decimal number as it is written, which can be sized and converted in time linear in its length.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;

use super::parse::{parse_exponent, split_sign, with_ascii_digits};
use super::{Float, MOST_DIGITS};

/// No half-way point between two floats has as many, so further digits can only break a tie.
const DECISIVE_DIGITS: usize = 800;

pub(crate) struct Numeral<'a> {
    is_negative: bool,
    /// Without the sign.
    text: &'a str,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
}

impl<'a> Numeral<'a> {
    pub(super) fn unsigned(text: &'a str) -> Option<Self> {
        let split_digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let exponent = if rest.is_empty() { 0 } else { parse_exponent(rest.strip_prefix(['e', 'E'])?)? };
        let has_digits = !whole.is_empty() || !fraction.is_empty();
        has_digits.then_some(Self { is_negative: false, text, whole, fraction, exponent })
    }

    /// Calls `convert` if `new BigDecimal(text)` would succeed.
    pub fn read<T>(text: &str, convert: impl FnOnce(&Numeral) -> Option<T>) -> Option<T> {
        let text = with_ascii_digits(text)?;
        let (is_negative, text) = split_sign(&text);
        let mut numeral = Numeral::unsigned(text)?;
        i32::try_from(numeral.exponent).and(i32::try_from(numeral.scale())).ok()?;
        numeral.is_negative = is_negative && numeral.digits().next().is_some();
        convert(&numeral)
    }

    pub fn scale(&self) -> i64 {
        self.fraction.len() as i64 - self.exponent
    }

    /// From the first that is not zero.
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes()).skip_while(|digit| *digit == b'0')
    }

    /// `None` unless it is a whole number that fits.
    pub fn to_long(&self) -> Option<i64> {
        let count = self.digits().count() as i64;
        let places = if count == 0 { 0 } else { usize::try_from(count - self.scale()).ok()? };
        if places > 19 || self.digits().skip(places).any(|digit| digit != b'0') {
            return None;
        }
        let whole = self.digits().chain(std::iter::repeat(b'0')).take(places);
        let size = whole.fold(0, |size, digit| size * 10 + i128::from(digit - b'0'));
        i64::try_from(if self.is_negative { -size } else { size }).ok()
    }

    pub fn to_float<F: Float>(&self) -> F {
        // Rust's parser cuts a huge exponent short, although as many digits could make up for it.
        let parsed =
            if self.text.len() <= DECISIVE_DIGITS { self.text.parse() } else { self.abridged().parse() };
        let magnitude = parsed.unwrap_or(F::with_bits(0));
        if self.is_negative { -magnitude } else { magnitude }
    }

    fn abridged(&self) -> String {
        let head: String = self.digits().take(DECISIVE_DIGITS).map(char::from).collect();
        let tail = u8::from(self.digits().skip(DECISIVE_DIGITS).any(|digit| digit != b'0'));
        format!("0.{head}{tail}e{}", self.digits().count() as i64 - self.scale())
    }

    /// `None` past [`MOST_DIGITS`].
    pub fn to_decimal(&self) -> Option<BigDecimal> {
        let digits: Vec<u8> = self.digits().take(MOST_DIGITS + 1).collect();
        if digits.len() > MOST_DIGITS {
            return None;
        }
        let size = if digits.is_empty() { BigInt::ZERO } else { BigInt::parse_bytes(&digits, 10)? };
        Some(BigDecimal::new(if self.is_negative { -size } else { size }, self.scale()))
    }
}
