//! `BigDecimal`'s text and conversions. None of them takes longer for a larger exponent.

use std::iter::repeat_n;

use bigdecimal::num_bigint::{BigUint, Sign};
use bigdecimal::{BigDecimal, ToPrimitive};

use super::{Float, Numeral};
use crate::DataError;

/// Changing a number's base takes more than linear time, so there is a limit, which Java does not have.
pub const MOST_DIGITS: usize = 10_000;

/// Refuses a decimal that is too long to print or convert quickly. It goes by the size in bits, so some
/// with one digit more than [`MOST_DIGITS`] pass.
pub fn check_digits(value: &BigDecimal) -> Result<(), DataError> {
    const MOST_BITS: u64 = (MOST_DIGITS as f64 * std::f64::consts::LOG2_10) as u64 + 1;
    if value.as_bigint_and_scale().0.bits() > MOST_BITS {
        return Err(DataError::new(format!("a decimal has more than {MOST_DIGITS} digits")));
    }
    Ok(())
}

/// `new BigDecimal(text)`, up to [`MOST_DIGITS`].
pub fn parse_decimal(text: &str) -> Option<BigDecimal> {
    Numeral::read(text, |numeral| numeral.to_decimal())
}

/// `BigDecimal.toString`.
pub fn write_decimal(value: &BigDecimal, out: &mut Vec<u8>) {
    let (unscaled, scale) = value.as_bigint_and_scale();
    if unscaled.sign() == Sign::Minus {
        out.push(b'-');
    }
    match unscaled.magnitude().to_u64() {
        Some(small) => write_scaled(itoa::Buffer::new().format(small).as_bytes(), scale, out),
        None => write_scaled(unscaled.magnitude().to_string().as_bytes(), scale, out),
    }
}

fn write_scaled(digits: &[u8], scale: i64, out: &mut Vec<u8>) {
    let exponent = digits.len() as i128 - 1 - i128::from(scale);
    let is_plain = scale >= 0 && exponent >= -6;
    if is_plain && exponent < 0 {
        out.extend(b"0.");
        out.extend(repeat_n(b'0', (-exponent - 1) as usize));
        return out.extend(digits);
    }
    let (whole, fraction) = digits.split_at(if is_plain { exponent as usize + 1 } else { 1 });
    out.extend(whole);
    if !fraction.is_empty() {
        out.push(b'.');
        out.extend(fraction);
    }
    if !is_plain {
        out.extend(format!("E{exponent:+}").bytes());
    }
}

/// `BigDecimal.doubleValue`.
pub fn decimal_to_double(value: &BigDecimal) -> f64 {
    to_float(value)
}

/// `BigDecimal.floatValue`.
pub fn decimal_to_float(value: &BigDecimal) -> f32 {
    to_float(value)
}

fn to_float<F: Float>(value: &BigDecimal) -> F {
    let (unscaled, scale) = value.as_bigint_and_scale();
    let text = format!("{}e{}", unscaled.magnitude(), scale.saturating_neg());
    let magnitude = Numeral::unsigned(&text).map_or(F::with_bits(0), |numeral| numeral.to_float());
    if unscaled.sign() == Sign::Minus { -magnitude } else { magnitude }
}

/// `BigDecimal.longValue`: the low 64 bits of the whole part.
pub fn decimal_to_long(value: &BigDecimal) -> i64 {
    let (unscaled, scale) = value.as_bigint_and_scale();
    let low_bits = |number: &BigUint| number.iter_u64_digits().next().unwrap_or(0);
    let places = u32::try_from(scale.unsigned_abs()).unwrap_or(u32::MAX);
    let size = if scale <= 0 {
        low_bits(unscaled.magnitude()).wrapping_mul(10u64.wrapping_pow(places))
    } else if u64::from(places) * 3 >= unscaled.bits() {
        0
    } else {
        low_bits(&(unscaled.magnitude() / BigUint::from(10u8).pow(places)))
    };
    (if unscaled.sign() == Sign::Minus { size.wrapping_neg() } else { size }) as i64
}
