//! `Double.toString` and `Float.toString`.

use std::iter::repeat_n;

use super::Float;
use super::digits::Digits;

pub fn write_double(value: f64, out: &mut Vec<u8>) {
    write(value, out);
}

pub fn write_float(value: f32, out: &mut Vec<u8>) {
    write(value, out);
}

fn write(value: impl Float, out: &mut Vec<u8>) {
    let wide: f64 = value.into();
    if wide.is_nan() {
        return out.extend(b"NaN");
    }
    if wide.is_sign_negative() {
        out.push(b'-');
    }
    if wide.is_infinite() {
        return out.extend(b"Infinity");
    }
    if wide == 0.0 {
        return out.extend(b"0.0");
    }
    let Digits { significand, power } = Digits::of(value);
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(significand).as_bytes();
    match power + digits.len() as i32 - 1 {
        exponent @ 0..7 => write_with_point(digits, exponent as usize + 1, out),
        exponent @ -3..0 => {
            out.extend(&b"0.00"[..exponent.unsigned_abs() as usize + 1]);
            out.extend(digits);
        }
        exponent => {
            write_with_point(digits, 1, out);
            out.push(b'E');
            out.extend(itoa::Buffer::new().format(exponent).as_bytes());
        }
    }
}

fn write_with_point(digits: &[u8], whole_places: usize, out: &mut Vec<u8>) {
    let (whole, fraction) = digits.split_at(whole_places.min(digits.len()));
    out.extend(whole);
    out.extend(repeat_n(b'0', whole_places - whole.len()));
    out.push(b'.');
    out.extend(if fraction.is_empty() { b"0" } else { fraction });
}
