//! Reads the fields of a date from text.

use super::calendar::{DAY, Date};
use super::fields::{Field, Fields};
use super::zone::Zone;
use super::{ERAS, HALF_DAYS, Item, MONTHS, SHORT, WEEKDAYS};
use crate::java::number::digit;

struct Reader<'a> {
    rest: &'a str,
    fields: Fields,
    zone: Option<Zone>,
    first_year: i32,
    /// The two digits of the year are those of `first_year`, so the century depends on the day.
    is_century_open: bool,
}

pub fn parse(items: &[Item], text: &str, century_start: i64) -> Option<i64> {
    let first_year = Date::of(century_start.div_euclid(DAY)).year as i32;
    let mut reader =
        Reader { rest: text, fields: Fields::default(), zone: None, first_year, is_century_open: false };
    for (index, &item) in items.iter().enumerate() {
        match item {
            Item::Literal(c) => reader.rest = reader.rest.strip_prefix(c)?,
            Item::Field { letter, width } if item.is_number() => {
                reader.number(letter, width, items.get(index + 1).is_some_and(|next| next.is_number()))?;
            }
            Item::Field { letter, width } => reader.name(letter, width)?,
        }
    }
    // Java takes a parse that consumed nothing for a failure.
    if reader.rest.len() == text.len() {
        return None;
    }
    let Reader { mut fields, zone, is_century_open, .. } = reader;
    let zone = zone.unwrap_or_default();
    if is_century_open && zone.instant(fields.local_millis())? < century_start {
        fields.add_century();
    }
    zone.instant(fields.local_millis())
}

impl Reader<'_> {
    /// A field that runs into another number takes `width` characters at most, leading blanks included.
    fn number(&mut self, letter: char, width: usize, is_adjacent: bool) -> Option<()> {
        let room = if is_adjacent {
            self.rest.char_indices().nth(width - 1).map(|(at, c)| at + c.len_utf8())?
        } else {
            self.rest.len()
        };
        let start = skip_blanks(&self.rest[..room]);
        let (value, after) = integer(start)?;
        let written = &start[..start.len() - after.len()];
        self.rest = &self.rest[room - after.len()..];

        let is_two_digits =
            || width <= 2 && written.chars().count() == 2 && written.chars().all(|c| digit(c).is_some());
        let (field, value) = match letter {
            'y' | 'Y' => {
                let field = if letter == 'y' { Field::Year } else { Field::WeekYear };
                (field, if is_two_digits() { self.full_year(value) } else { value })
            }
            'M' | 'L' => (Field::Month, value.wrapping_sub(1)),
            'w' => (Field::WeekOfYear, value),
            'W' => (Field::WeekOfMonth, value),
            'D' => (Field::DayOfYear, value),
            'd' => (Field::DayOfMonth, value),
            'F' => (Field::WeekdayInMonth, value),
            'u' => (Field::Weekday, if (1..=7).contains(&value) { value % 7 + 1 } else { value }),
            'k' if value == 24 => (Field::HourOfDay, 0),
            'H' | 'k' => (Field::HourOfDay, value),
            'h' if value == 12 => (Field::HourOfHalfDay, 0),
            'K' | 'h' => (Field::HourOfHalfDay, value),
            'm' => (Field::Minute, value),
            's' => (Field::Second, value),
            _ => (Field::Millisecond, value),
        };
        self.fields.set(field, value);
        Some(())
    }

    fn full_year(&mut self, two_digits: i32) -> i32 {
        self.is_century_open = two_digits == self.first_year % 100;
        self.first_year + (two_digits - self.first_year).rem_euclid(100)
    }

    fn name(&mut self, letter: char, width: usize) -> Option<()> {
        let text = self.rest;
        let (field, names, first): (_, &[&str], _) = match letter {
            'G' => (Field::Era, &ERAS, 0),
            'M' | 'L' => (Field::Month, &MONTHS, 0),
            'E' => (Field::Weekday, &WEEKDAYS, 1),
            'a' => (Field::HalfDay, &HALF_DAYS, 0),
            _ => {
                let text = skip_blanks(text);
                let (zone, rest) =
                    if letter == 'X' { Zone::iso(text, width)? } else { Zone::general(text, self.zone)? };
                (self.zone, self.rest) = (Some(zone), rest);
                return Some(());
            }
        };
        let (value, rest) = (first..).zip(names).find_map(|(value, name)| {
            Some((value, strip_name(text, name).or_else(|| strip_name(text, name.get(..SHORT)?))?))
        })?;
        self.fields.set(field, value);
        self.rest = rest;
        Some(())
    }
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// Ignores case as Java does, for which four letters beyond ASCII are cases of ASCII ones.
pub fn strip_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let fold = |c: char| match c {
        'İ' | 'ı' => 'i',
        'ſ' => 's',
        '\u{212A}' => 'k',
        _ => c.to_ascii_lowercase(),
    };
    name.chars().try_fold(text, |rest, wanted| rest.strip_prefix(|c| fold(c) == fold(wanted)))
}

fn strip_sign(text: &str) -> (bool, &str) {
    text.strip_prefix('-').map_or((false, text), |rest| (true, rest))
}

/// A run of digits, as `significand` times ten to the `scale`.
struct Digits {
    /// Has no trailing zero, and keeps only as many digits as tell a `long` from a `double`.
    significand: u128,
    scale: i64,
}

impl Digits {
    fn read(text: &str) -> Option<(Self, &str)> {
        let rest = text.trim_start_matches(|c| digit(c).is_some());
        let run = text.get(..text.len() - rest.len()).filter(|run| !run.is_empty())?;
        let significant = run.trim_end_matches(|c| digit(c) == Some(0));
        let mut digits = Self { significand: 0, scale: run[significant.len()..].chars().count() as i64 };
        for digit in significant.chars().filter_map(digit) {
            if digits.significand < u128::MAX / 100 {
                digits.significand = digits.significand * 10 + u128::from(digit);
            } else {
                digits.scale += 1;
            }
        }
        Some((digits, rest))
    }

    fn to_long(&self, is_negative: bool) -> Option<i64> {
        let power = 10_i128.checked_pow(self.scale.try_into().ok()?)?;
        let magnitude = i128::try_from(self.significand).ok()?.checked_mul(power)?;
        i64::try_from(if is_negative { -magnitude } else { magnitude }).ok()
    }
}

/// `DecimalFormat.parse(..).intValue()`: a `long` wraps, and any other number is clamped.
fn integer(text: &str) -> Option<(i32, &str)> {
    if let Some(rest) = text.strip_prefix("NaN") {
        return Some((0, rest));
    }
    let (is_negative, text) = strip_sign(text);
    if let Some(rest) = text.strip_prefix('∞') {
        return Some((if is_negative { i32::MIN } else { i32::MAX }, rest));
    }
    let (mut digits, mut rest) = Digits::read(text)?;
    if let Some((is_fraction, exponent)) = rest.strip_prefix('E').map(strip_sign)
        && let Some((exponent, after)) = Digits::read(exponent)
        && let Some(exponent) =
            if exponent.significand == 0 { Some(0) } else { exponent.to_long(is_fraction) }
    {
        digits.scale += i64::from(exponent as i32);
        rest = after;
    }
    let value = match digits.to_long(is_negative) {
        Some(long) => long as i32,
        None => {
            let sign = if is_negative { "-" } else { "" };
            format!("{sign}{}e{}", digits.significand, digits.scale).parse::<f64>().ok()? as i32
        }
    };
    Some((value, rest))
}
