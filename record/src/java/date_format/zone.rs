//! Reads the zone of a date.

use super::parse::strip_name;

const HOUR: i64 = 3_600_000;
/// 1 January 1972. Britain's standard time changed in 1971, and that of the others in `NAMES` before 1970.
const BRITAIN_STABLE_SINCE: i64 = 63_072_000_000;

/// With hours east of Greenwich. Java knows hundreds more, many of them ambiguous.
const NAMES: [(&str, &str, i64); 19] = [
    ("EST", "Eastern Standard Time", -5),
    ("EDT", "Eastern Daylight Time", -4),
    ("CST", "Central Standard Time", -6),
    ("CDT", "Central Daylight Time", -5),
    ("MST", "Mountain Standard Time", -7),
    ("MDT", "Mountain Daylight Time", -6),
    ("PST", "Pacific Standard Time", -8),
    ("PDT", "Pacific Daylight Time", -7),
    ("HST", "Hawaii-Aleutian Standard Time", -10),
    ("GMT", "Greenwich Mean Time", 0),
    ("BST", "British Summer Time", 1),
    ("CET", "Central European Standard Time", 1),
    ("CEST", "Central European Summer Time", 2),
    ("EET", "Eastern European Standard Time", 2),
    ("EEST", "Eastern European Summer Time", 3),
    ("SAST", "South Africa Standard Time", 2),
    ("JST", "Japan Standard Time", 9),
    ("AEST", "Australian Eastern Standard Time", 10),
    ("AEDT", "Australian Eastern Daylight Time", 11),
];

#[derive(Clone, Copy, Default)]
pub struct Zone {
    offset: i64,
    /// Only a region's name has one.
    valid_since: Option<i64>,
}

impl Zone {
    /// Refuses a date whose offset would need the zone's history.
    pub fn instant(self, local_millis: i64) -> Option<i64> {
        self.valid_since
            .is_none_or(|since| local_millis >= since)
            .then(|| local_millis.wrapping_sub(self.offset))
    }

    /// Reads what `X`, `XX` or `XXX` stands for, and gives the text after it.
    pub fn iso(text: &str, width: usize) -> Option<(Self, &str)> {
        match text.strip_prefix('Z') {
            Some(rest) => Some((Self::default(), rest)),
            None => offset(text, 2, [None, Some(""), Some(":")][width - 1]),
        }
    }

    /// Reads what `z` or `Z` stands for, and gives the text after it.
    pub fn general(text: &str, earlier: Option<Self>) -> Option<(Self, &str)> {
        if text.starts_with(['+', '-']) {
            return offset(text, 2, Some(""));
        }
        if let Some(rest) = strip_name(text, "GMT") {
            return if rest.starts_with(['+', '-']) {
                offset(rest, 1, Some(":"))
            } else {
                Some((Self::default(), rest))
            };
        }
        if let Some(rest) = strip_name(text, "UTC").or_else(|| strip_name(text, "Coordinated Universal Time"))
        {
            // In Java this name does not undo an offset.
            return Some((earlier.unwrap_or_default(), rest)).filter(|(zone, _)| zone.valid_since.is_none());
        }
        let (short, hours, rest) = NAMES.iter().find_map(|&(short, long, hours)| {
            Some((short, hours, strip_name(text, long).or_else(|| strip_name(text, short))?))
        })?;
        let valid_since = Some(if short == "BST" { BRITAIN_STABLE_SINCE } else { 0 });
        let zone = Self { offset: hours * HOUR, valid_since };
        // More letters may spell a name that only Java knows.
        let is_clear =
            !rest.starts_with(char::is_alphabetic) && earlier.is_none_or(|other| other.offset == zone.offset);
        is_clear.then_some((zone, rest))
    }
}

/// A sign, hours, and then minutes if there is something to come `before_minutes`.
fn offset<'a>(text: &'a str, fewest_digits: usize, before_minutes: Option<&str>) -> Option<(Zone, &'a str)> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let (hours, rest) = digits(text.strip_prefix(['+', '-'])?, fewest_digits)?;
    let (minutes, rest) = match before_minutes {
        Some(separator) => digits(rest.strip_prefix(separator)?, 2)?,
        None => (0, rest),
    };
    let zone = Zone { offset: sign * (hours * HOUR + minutes * 60_000), valid_since: None };
    (hours < 24 && minutes < 60).then_some((zone, rest))
}

fn digits(text: &str, fewest: usize) -> Option<(i64, &str)> {
    let count = text.bytes().take(2).take_while(u8::is_ascii_digit).count();
    let (digits, rest) = text.split_at(count);
    Some((digits.parse().ok().filter(|_| count >= fewest)?, rest))
}
