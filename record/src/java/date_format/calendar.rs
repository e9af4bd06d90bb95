//! The calendar of `GregorianCalendar`: Julian until 4 October 1582, with weeks from Sunday, of which the
//! first holds the 1st. Days count from 1970, months from 0, and the year before 1 is 0.

pub const DAY: i64 = 86_400_000;
/// 15 October 1582.
pub const REFORM_DAY: i64 = -141_427;
pub const REFORM_YEAR: i64 = 1582;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Julian,
    Gregorian,
}

impl Rules {
    /// A month past its range carries into the year.
    pub fn month_start(self, year: i64, month: i64) -> i64 {
        // In a year that starts in March, the leap day comes last.
        let (year, month) = (year + (month - 2).div_euclid(12), (month - 2).rem_euclid(12));
        let julian = year * 365 + year.div_euclid(4) + (153 * month + 2) / 5 - 719_470;
        match self {
            Self::Julian => julian,
            Self::Gregorian => julian - year.div_euclid(100) + year.div_euclid(400) + 2,
        }
    }
}

/// The latest such weekday, from Sunday as 0, that is not after `day`.
pub fn on_or_before(day: i64, weekday: i64) -> i64 {
    day - (day + 4 - weekday).rem_euclid(7)
}

/// The first day of a month, on the calendar then in force.
pub fn month_start(year: i64, month: i64) -> i64 {
    let gregorian = Rules::Gregorian.month_start(year, month);
    if gregorian >= REFORM_DAY { gregorian } else { Rules::Julian.month_start(year, month) }
}

pub struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    number: i64,
}

impl Date {
    pub fn of(number: i64) -> Self {
        let (rules, days_in_400_years) =
            if number >= REFORM_DAY { (Rules::Gregorian, 146_097) } else { (Rules::Julian, 146_100) };
        // Starts a little late, and walks back.
        let mut months = (number * 4800).div_euclid(days_in_400_years) + 1;
        while rules.month_start(1970, months) > number {
            months -= 1;
        }
        let day = number - rules.month_start(1970, months) + 1;
        Self { year: 1970 + months.div_euclid(12), month: months.rem_euclid(12), day, number }
    }

    pub fn years_earlier(&self, years: i64) -> i64 {
        let year = self.year - years;
        (month_start(year, self.month) + self.day).min(month_start(year, self.month + 1)) - 1
    }

    pub fn year_of_era(&self) -> i64 {
        if self.year > 0 { self.year } else { 1 - self.year }
    }

    pub fn weekday(&self) -> i64 {
        self.number - on_or_before(self.number, 0)
    }

    pub fn day_of_year(&self) -> i64 {
        self.number - month_start(self.year, 0) + 1
    }

    pub fn weekday_in_month(&self) -> i64 {
        (self.number - month_start(self.year, self.month)) / 7 + 1
    }

    pub fn week_of_month(&self) -> i64 {
        self.week_since(month_start(self.year, self.month))
    }

    pub fn week_of_year(&self) -> i64 {
        let is_in_next_years = self.number >= on_or_before(month_start(self.year + 1, 0), 0);
        if is_in_next_years { 1 } else { self.week_since(month_start(self.year, 0)) }
    }

    pub fn week_year(&self) -> i64 {
        // Before Christ, Java takes the weekday of New Year from the year with the opposite sign.
        let new_year = month_start(if self.year > 0 { self.year + 1 } else { -self.year }, 0);
        let days_left = month_start(self.year + 1, 0) - self.number;
        self.year + i64::from(days_left <= new_year - on_or_before(new_year, 0))
    }

    fn week_since(&self, start: i64) -> i64 {
        (self.number - on_or_before(start, 0)) / 7 + 1
    }
}
