//! `Double.toString` and `Float.toString`.

use fastrand::Rng;
use mqferry_record::java::number::{write_double, write_float};

use super::{assert_same_as_java, written};
use crate::support::{case_count, rng};

/// Every power of two and short multiple of a power of ten, with neighbours, and then random ones.
fn bit_patterns(stored: u32, width: u32, parse: fn(&str) -> u64) -> Vec<String> {
    let twos = (0..1 << (width - stored - 1)).map(|exponent| exponent << stored);
    let subnormal = (0..stored).map(|bit| 1 << bit).chain(0..200);
    let tens = (-324..309).flat_map(|power| [1, 2, 5, 9].map(|digit| parse(&format!("{digit}e{power}"))));
    let edges = twos.chain(subnormal).chain(tens).flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1]);
    let mut rng = rng();
    let random = (0..case_count(40_000)).map(|_| {
        let any = rng.u64(..) >> (64 - width);
        match rng.u8(..8) {
            0 => any,
            1 => any >> rng.u32(..width),
            2 | 3 => parse(&short_decimal(&mut rng)),
            // Java's arithmetic is oddest at these sizes, and depends on the zeros at the end.
            kind => {
                let bias = (1 << (width - stored - 2)) - 1;
                let zeros = if kind < 6 { rng.u32(..stored) } else { 0 };
                (bias + rng.u64(..150) - 50) << stored | (any & ((1 << stored) - 1)) >> zeros << zeros
            }
        }
    });
    edges.chain(random).map(|bits| bits.to_string()).collect()
}

fn short_decimal(rng: &mut Rng) -> String {
    format!("{}e{}", rng.u64(..) >> rng.u32(..64), rng.i32(-25..30))
}

#[test]
fn doubles_have_the_digits_of_java_17() {
    let inputs = bit_patterns(52, 64, |text| text.parse::<f64>().unwrap().to_bits());
    assert_same_as_java("double", &inputs, |bits| {
        Some(written(write_double, f64::from_bits(bits.parse().ok()?)))
    });
}

#[test]
fn floats_have_the_digits_of_java_17() {
    let inputs = bit_patterns(23, 32, |text| text.parse::<f32>().unwrap().to_bits().into());
    assert_same_as_java("float", &inputs, |bits| {
        Some(written(write_float, f32::from_bits(bits.parse().ok()?)))
    });
}
