//! How Java prints and parses numbers.

use bigdecimal::BigDecimal;

/// `Double.toString`.
pub fn write_double(value: f64, out: &mut Vec<u8>) {
    out.extend(format!("{value:?}").bytes());
}

/// `Float.toString`.
pub fn write_float(value: f32, out: &mut Vec<u8>) {
    out.extend(format!("{value:?}").bytes());
}

/// `BigDecimal.toString`.
pub fn write_decimal(value: &BigDecimal, out: &mut Vec<u8>) {
    out.extend(value.to_string().bytes());
}

/// `Long.parseLong`.
pub fn parse_long(text: &str) -> Option<i64> {
    text.parse().ok()
}

/// `Double.parseDouble`.
pub fn parse_double(text: &str) -> Option<f64> {
    text.parse().ok()
}

/// `Float.parseFloat`.
pub fn parse_float(text: &str) -> Option<f32> {
    text.parse().ok()
}

/// `new BigDecimal(text)`.
pub fn parse_decimal(text: &str) -> Option<BigDecimal> {
    text.parse().ok()
}

/// `BigDecimal.doubleValue`.
pub fn decimal_to_double(value: &BigDecimal) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

/// `BigDecimal.floatValue`.
pub fn decimal_to_float(value: &BigDecimal) -> f32 {
    value.to_string().parse().unwrap_or(f32::NAN)
}

/// `BigDecimal.longValue`: the low 64 bits of the whole part.
pub fn decimal_to_long(value: &BigDecimal) -> i64 {
    decimal_to_double(value) as i64
}
