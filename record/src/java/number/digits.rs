//! The digits that Java 17 gives a float. They are the shortest that identify it, except that:
//!
//! - a whole number below 2^63 keeps more of its exact digits;
//! - a power of two is held to the smaller of the gaps to its neighbours, on both sides;
//! - a decimal exactly half-way to a neighbour is passed over, unless it is above and the terms are large;
//! - a number with an exponent gets two digits, which shows in the smallest ones;
//! - terms that only just fit 32 or 64 bits overflow, which can spoil the last digit.

use std::cmp::Ordering;

use bigdecimal::ToPrimitive;
use bigdecimal::num_bigint::BigUint;

use super::Float;

/// From this power of two on, no decimal of 17 digits lies exactly half-way between two floats.
const PAST_TIES: i32 = 140;

/// `significand` × 10^`power`.
pub(super) struct Digits {
    pub significand: u64,
    pub power: i32,
}

impl Digits {
    /// Of the magnitude of `value`, which is finite and not zero.
    pub fn of<F: Float>(value: F) -> Self {
        let binary = Binary::of(value);
        if binary.power >= 0 && binary.top_power() < 63 {
            return binary.whole_digits();
        }
        let ratio = Ratio::of(&binary);
        let word = ratio.word();
        let is_subnormal = value.magnitude_bits() >> (F::PRECISION - 1) == 0;
        let may_tie = binary.power >= 0 && binary.top_power() < PAST_TIES;
        // The tolerance can reach five times, and its sum with the rest six times, the last term.
        let may_overflow = word.is_some_and(|bits| ratio.ten_units_bits() + 3 >= bits);
        if !(binary.odd == 1 || is_subnormal || may_tie || may_overflow) {
            return Self::shortest(value);
        }
        match word {
            Some(bits) => Self::by_long_division(ratio.exponent, ratio.places_in_words(bits)),
            None => Self::by_long_division(ratio.exponent, ratio.exact_places()),
        }
    }

    fn shortest(value: impl Float) -> Self {
        let mut buffer = ryu::Buffer::new();
        let (mut digits, mut is_fraction) = (Self { significand: 0, power: 0 }, false);
        let text = buffer.format_finite(value);
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'-' => {}
                b'.' => is_fraction = true,
                b'e' => {
                    digits.power += text[at + 1..].parse().unwrap_or(0);
                    break;
                }
                _ => {
                    digits.significand = digits.significand * 10 + u64::from(byte - b'0');
                    digits.power -= i32::from(is_fraction);
                }
            }
        }
        digits
    }

    /// Takes places, from that of 10^`exponent` down, until the digits so far identify the float.
    fn by_long_division(exponent: i32, mut next: impl FnMut() -> Place) -> Self {
        let mut place = next();
        let mut digits = Self { significand: place.digit, power: exponent };
        let true_exponent = exponent - i32::from(place.digit == 0 && !place.may_round_up);
        let mut needs_another = !(-3..8).contains(&true_exponent);
        while std::mem::take(&mut needs_another) || !(place.may_round_down || place.may_round_up) {
            place = next();
            digits = Self { significand: digits.significand * 10 + place.digit, power: digits.power - 1 };
        }
        let is_nearer_up = place.rest_to_half.then((place.digit % 2).cmp(&0)).is_gt();
        digits.significand += u64::from(place.may_round_up && (is_nearer_up || !place.may_round_down));
        digits.without_zeros()
    }

    fn without_zeros(mut self) -> Self {
        while self.significand != 0 && self.significand.is_multiple_of(10) {
            self = Self { significand: self.significand / 10, power: self.power + 1 };
        }
        self
    }
}

/// `odd` × 2^`power`, whose neighbour above is 2^`gap_power` away.
struct Binary {
    odd: u64,
    power: i32,
    gap_power: i32,
}

impl Binary {
    fn of<F: Float>(value: F) -> Self {
        let (bits, stored) = (value.magnitude_bits(), F::PRECISION - 1);
        let doublings = (bits >> stored).saturating_sub(1);
        let significand = bits - (doublings << stored);
        let (zeros, gap_power) = (significand.trailing_zeros(), F::LEAST_POWER + doublings as i32);
        Self { odd: significand >> zeros, power: gap_power + zeros as i32, gap_power }
    }

    fn top_power(&self) -> i32 {
        self.power + self.odd.ilog2() as i32
    }

    /// Rounded to the largest power of ten within a quarter of the gap.
    fn whole_digits(&self) -> Digits {
        let power = (1u64 << (self.gap_power - 2).max(0)).ilog10();
        let step = 10u64.pow(power);
        let significand = ((self.odd << self.power) + step / 2) / step;
        Digits { significand, power: power as i32 }.without_zeros()
    }

    /// The decimal exponent or one more, by the logarithm's tangent at 1.5. It decides the size of the
    /// terms, and so where they overflow: a better estimate would give other digits than Java's.
    #[expect(clippy::approx_constant, reason = "the precision is part of the behaviour")]
    fn estimated_exponent(&self) -> i32 {
        let fraction = self.odd as f64 / (1u64 << self.odd.ilog2()) as f64;
        let logarithm = (fraction - 1.5) * 0.289_529_654 + 0.176_091_259;
        (logarithm + f64::from(self.top_power()) * 0.301_029_995_663_981).floor() as i32
    }
}

/// One digit, and whether the number may end with it.
struct Place {
    digit: u64,
    may_round_down: bool,
    may_round_up: bool,
    rest_to_half: Ordering,
}

/// `odd` × 2^`twos` × 5^`fives`.
#[derive(Clone, Copy)]
struct Term {
    odd: u64,
    twos: u32,
    fives: u32,
}

impl Term {
    fn small(self) -> i64 {
        ((self.odd * 5u64.pow(self.fives)) << self.twos) as i64
    }

    fn big(self) -> BigUint {
        (BigUint::from(5u8).pow(self.fives) * self.odd) << self.twos
    }
}

/// A float is `value` / `unit` × 10^`exponent`, and a decimal within `tolerance` of `value` identifies it.
struct Ratio {
    value: Term,
    tolerance: Term,
    unit: Term,
    exponent: i32,
}

impl Ratio {
    fn of(binary: &Binary) -> Self {
        let exponent = binary.estimated_exponent();
        let tolerance_power = binary.gap_power - if binary.odd == 1 { 2 } else { 1 };
        let term = |odd, twos: i32, fives: i32| Term {
            odd,
            twos: twos.abs_diff(tolerance_power.min(exponent)),
            fives: fives.abs_diff(exponent.min(0)),
        };
        Self {
            value: term(binary.odd, binary.power, 0),
            tolerance: term(1, tolerance_power, 0),
            unit: term(1, exponent, exponent),
            exponent,
        }
    }

    fn ten_units_bits(&self) -> u32 {
        self.unit.twos + 1 + bits_for_fives(self.unit.fives + 1)
    }

    /// The width of the signed integers in which Java divides, unless the terms are too large for any.
    fn word(&self) -> Option<u32> {
        let value_bits = self.value.odd.ilog2() + 1 + self.value.twos + bits_for_fives(self.value.fives);
        [32, 64].into_iter().find(|&bits| value_bits.max(self.ten_units_bits()) < bits)
    }

    fn places_in_words(&self, bits: u32) -> impl FnMut() -> Place {
        let wrap = move |number: i64| number << (64 - bits) >> (64 - bits);
        let (mut rest, mut tolerance, unit) = (self.value.small(), self.tolerance.small(), self.unit.small());
        move || {
            let digit = (rest / unit) as u64;
            (rest, tolerance) = (rest % unit * 10, wrap(tolerance.wrapping_mul(10)));
            Place {
                digit,
                may_round_down: tolerance <= 0 || rest < tolerance,
                may_round_up: tolerance <= 0 || wrap(rest.wrapping_add(tolerance)) > unit * 10,
                rest_to_half: rest.cmp(&(unit * 5)),
            }
        }
    }

    fn exact_places(&self) -> impl FnMut() -> Place {
        let (mut rest, mut tolerance, unit) = (self.value.big(), self.tolerance.big(), self.unit.big());
        let (five_units, ten_units) = (&unit * 5u8, &unit * 10u8);
        move || {
            let digit = (&rest / &unit).to_u64().unwrap_or(0);
            rest -= &unit * digit;
            rest *= 10u8;
            tolerance *= 10u8;
            Place {
                digit,
                may_round_down: rest < tolerance,
                may_round_up: &rest + &tolerance >= ten_units,
                rest_to_half: rest.cmp(&five_units),
            }
        }
    }
}

/// How many bits a product can gain from 5^`count`. All past 64 are alike.
fn bits_for_fives(count: u32) -> u32 {
    5u64.checked_pow(count).map_or(64, |power| 64 - (power - 1).leading_zeros())
}
