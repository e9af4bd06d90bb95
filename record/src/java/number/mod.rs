//! How Java prints and parses numbers.

mod decimal;
mod digits;
mod numeral;
mod parse;
mod print;

pub use decimal::{
    MOST_DIGITS, check_digits, decimal_to_double, decimal_to_float, decimal_to_long, parse_decimal,
    write_decimal,
};
pub(crate) use numeral::Numeral;
pub use parse::{digit, parse_double, parse_float, parse_long};
pub use print::{write_double, write_float};

/// What differs between `f32` and `f64`.
pub(crate) trait Float:
    ryu::Float + std::str::FromStr + std::ops::Neg<Output = Self> + Into<f64>
{
    /// The significand's bits, with the one that is not stored.
    const PRECISION: i32;
    /// The smallest positive value is 2 to this power.
    const LEAST_POWER: i32;
    const INFINITY_BITS: u64;

    fn with_bits(bits: u64) -> Self;
    fn magnitude_bits(self) -> u64;
}

macro_rules! float {
    ($($float:ty),*) => {
        $(impl Float for $float {
            const PRECISION: i32 = Self::MANTISSA_DIGITS as i32;
            const LEAST_POWER: i32 = Self::MIN_EXP - Self::PRECISION;
            const INFINITY_BITS: u64 = Self::INFINITY.to_bits() as _;

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn magnitude_bits(self) -> u64 {
                self.abs().to_bits() as _
            }
        })*
    };
}

float!(f32, f64);
