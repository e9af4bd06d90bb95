//! `SimpleDateFormat`, in UTC and en-US.

mod calendar;
mod fields;
mod parse;
mod zone;

use std::iter::repeat_n;

use self::calendar::{DAY, Date};

const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";
const ERAS: [&str; 2] = ["BC", "AD"];
const HALF_DAYS: [&str; 2] = ["AM", "PM"];
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// The length of a month's or a weekday's short name.
const SHORT: usize = 3;

#[derive(Debug)]
pub struct DateFormat {
    items: Vec<Item>,
    /// A year of two digits falls in the hundred years from this instant, 80 years before set-up.
    century_start: i64,
}

#[derive(Clone, Copy, Debug)]
enum Item {
    Literal(char),
    Field { letter: char, width: usize },
}

impl Item {
    fn is_number(self) -> bool {
        match self {
            Self::Field { letter: 'M' | 'L', width } => width < SHORT,
            Self::Field { letter, .. } => !matches!(letter, 'G' | 'E' | 'a' | 'z' | 'Z' | 'X'),
            Self::Literal(_) => false,
        }
    }
}

impl DateFormat {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut items = Vec::new();
        let mut is_quoted = false;
        let mut rest = pattern.chars().peekable();
        while let Some(c) = rest.next() {
            if c == '\'' && rest.next_if_eq(&c).is_none() {
                is_quoted = !is_quoted;
            } else if is_quoted || !c.is_ascii_alphabetic() {
                items.push(Item::Literal(c));
            } else if LETTERS.contains(c) {
                let width = 1 + std::iter::from_fn(|| rest.next_if_eq(&c)).count();
                if c == 'X' && width > 3 {
                    return Err("a date format's zone is X, XX or XXX, and no longer".into());
                }
                items.push(Item::Field { letter: c, width });
            } else {
                return Err(format!(
                    "{c} means nothing in a date format; for the letter itself, write '{c}'"
                ));
            }
        }
        if is_quoted {
            return Err("a quote in the date format is not closed".into());
        }
        let now = jiff::Timestamp::now().as_millisecond();
        let today = Date::of(now.div_euclid(DAY));
        Ok(Self { items, century_start: today.years_earlier(80) * DAY + now.rem_euclid(DAY) })
    }

    pub fn format(&self, millis: i64) -> String {
        let (date, time) = (Date::of(millis.div_euclid(DAY)), millis.rem_euclid(DAY));
        let mut text = String::with_capacity(32);
        for &item in &self.items {
            match item {
                Item::Literal(c) => text.push(c),
                Item::Field { letter, width } if item.is_number() => {
                    let number = number(letter, &date, time);
                    let is_clipped = width == 2 && matches!(letter, 'y' | 'Y');
                    let mut buffer = itoa::Buffer::new();
                    let digits = buffer.format(if is_clipped { number.abs() % 100 } else { number.abs() });
                    text.extend((number < 0).then_some('-'));
                    text.extend(repeat_n('0', width.saturating_sub(digits.len())));
                    text.push_str(digits);
                }
                Item::Field { letter, width } => text.push_str(name(letter, width, &date, time)),
            }
        }
        text
    }

    /// Lenient, as Connect leaves it: a field past its range carries over, and text after the date is ignored.
    pub fn parse(&self, text: &str) -> Option<i64> {
        parse::parse(&self.items, text, self.century_start)
    }
}

fn number(letter: char, date: &Date, time: i64) -> i64 {
    let hour = time / 3_600_000;
    match letter {
        'y' => date.year_of_era(),
        'Y' => date.week_year(),
        'M' | 'L' => date.month + 1,
        'w' => date.week_of_year(),
        'W' => date.week_of_month(),
        'D' => date.day_of_year(),
        'd' => date.day,
        'F' => date.weekday_in_month(),
        'u' => (date.weekday() + 6) % 7 + 1,
        'H' => hour,
        'k' => (hour + 23) % 24 + 1,
        'K' => hour % 12,
        'h' => (hour + 11) % 12 + 1,
        'm' => time / 60_000 % 60,
        's' => time / 1000 % 60,
        _ => time % 1000,
    }
}

fn name(letter: char, width: usize, date: &Date, time: i64) -> &'static str {
    let fit = |name: &'static str| if width > SHORT { name } else { &name[..SHORT] };
    match letter {
        'G' => ERAS[usize::from(date.year > 0)],
        'M' | 'L' => fit(MONTHS[date.month as usize]),
        'E' => fit(WEEKDAYS[date.weekday() as usize]),
        'a' => HALF_DAYS[usize::from(time >= DAY / 2)],
        'z' if width > SHORT => "Coordinated Universal Time",
        'z' => "UTC",
        'Z' => "+0000",
        _ => "Z",
    }
}
