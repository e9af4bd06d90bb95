//! Turns parsed fields into an instant, as a lenient `GregorianCalendar` does. Where fields disagree, those
//! read last win. Sums wrap where Java's do.

use super::calendar::{DAY, Date, REFORM_DAY, REFORM_YEAR, Rules, on_or_before};

#[derive(Clone, Copy)]
pub enum Field {
    Era,
    Year,
    WeekYear,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    DayOfMonth,
    WeekdayInMonth,
    /// From Sunday as 1.
    Weekday,
    HalfDay,
    HourOfDay,
    HourOfHalfDay,
    Minute,
    Second,
    Millisecond,
}

use Field::*;

const FIELDS: usize = Millisecond as usize + 1;

#[derive(Clone, Default)]
pub struct Fields {
    values: [i32; FIELDS],
    /// When each was read, or 0 if never.
    turns: [usize; FIELDS],
    turn: usize,
}

impl Fields {
    pub fn set(&mut self, field: Field, value: i32) {
        self.turn += 1;
        self.values[field as usize] = value;
        self.turns[field as usize] = self.turn;
    }

    pub fn add_century(&mut self) {
        for field in [Year, WeekYear] {
            self.values[field as usize] = self.values[field as usize].wrapping_add(100);
        }
    }

    fn turn(&self, field: Field) -> usize {
        self.turns[field as usize]
    }

    fn get(&self, field: Field, default: i32) -> i32 {
        if self.turn(field) == 0 { default } else { self.values[field as usize] }
    }

    fn long(&self, field: Field, default: i32) -> i64 {
        self.get(field, default).into()
    }

    /// The turn at which both were known.
    fn turn_of_pair(&self, one: Field, other: Field) -> usize {
        let (one, other) = (self.turn(one), self.turn(other));
        if one.min(other) == 0 { 0 } else { one.max(other) }
    }

    /// Milliseconds since 1970 on the wall clock.
    pub fn local_millis(&self) -> i64 {
        if self.turn(WeekYear) > self.turn(Year) { self.with_week_date().millis() } else { self.millis() }
    }

    fn millis(&self) -> i64 {
        let time = self.time();
        self.day(time.div_euclid(DAY)).wrapping_mul(DAY).wrapping_add(time.rem_euclid(DAY))
    }

    fn with_week_date(&self) -> Self {
        let (mut week, mut weekday) = (self.get(WeekOfYear, 1), self.long(Weekday, 1));
        if !(1..=7).contains(&weekday) {
            // Only `u` can be out of range, and it counts from Monday.
            week = week.wrapping_add((weekday - 1).div_euclid(7) as i32);
            weekday = weekday.rem_euclid(7) + 1;
        }
        let mut first_week = Self::default();
        first_week.set(Era, (Date::of(self.millis().div_euclid(DAY)).year > 0).into());
        first_week.set(Year, self.get(WeekYear, 0));
        first_week.set(WeekOfYear, 1);
        let days = week.wrapping_sub(1).wrapping_mul(7).wrapping_add(weekday as i32 - 1);
        let date = Date::of(first_week.millis().wrapping_add(i64::from(days) * DAY).div_euclid(DAY));

        let mut fields = self.clone();
        fields.set(Era, (date.year > 0).into());
        fields.set(Year, date.year_of_era() as i32);
        fields.set(Month, date.month as i32);
        fields.set(DayOfMonth, date.day as i32);
        fields
    }

    fn time(&self) -> i64 {
        let hour = if self.turn(HourOfDay) > self.turn_of_pair(HourOfHalfDay, HalfDay) {
            self.long(HourOfDay, 0)
        } else {
            self.long(HourOfHalfDay, 0) + 12 * self.long(HalfDay, 0)
        };
        ((hour * 60 + self.long(Minute, 0)) * 60 + self.long(Second, 0)) * 1000 + self.long(Millisecond, 0)
    }

    /// The field that picks the day.
    fn leading_field(&self) -> Field {
        let weekly = [WeekOfMonth, WeekdayInMonth, WeekOfYear];
        let complete = weekly.map(|field| (self.turn_of_pair(field, Weekday), self.turn(field), field));
        let daily = [DayOfMonth, DayOfYear].map(|field| (self.turn(field), 0, field));
        let partial = weekly.map(|field| (self.turn(field), 0, field));
        let latest = |ways: &[(usize, usize, Field)]| {
            ways.iter().filter(|way| way.0 > 0).max_by_key(|way| (way.0, way.1)).map(|way| way.2)
        };
        let fallback = if self.turn(Weekday) > 0 { WeekdayInMonth } else { DayOfMonth };
        latest(&[complete[0], complete[1], complete[2], daily[0], daily[1]])
            .or(latest(&partial))
            .unwrap_or(fallback)
    }

    fn day(&self, carried_days: i64) -> i64 {
        let year = self.get(Year, 1970);
        let year = i64::from(if self.get(Era, 1) == 0 { 1_i32.wrapping_sub(year) } else { year });
        let leader = self.leading_field();
        let [julian, gregorian] =
            [Rules::Julian, Rules::Gregorian].map(|rules| self.day_by(rules, year, leader) + carried_days);
        // The days and weeks of 1582 are counted without its gap.
        let is_reformed =
            year > REFORM_YEAR || year == REFORM_YEAR && !matches!(leader, DayOfYear | WeekOfYear);
        if is_reformed && gregorian >= REFORM_DAY { gregorian } else { julian }
    }

    fn day_by(&self, rules: Rules, year: i64, leader: Field) -> i64 {
        let month = if matches!(leader, DayOfYear | WeekOfYear) { 0 } else { self.long(Month, 0) };
        let year = i64::from((year + month.div_euclid(12)) as i32);
        let month = month.rem_euclid(12);
        let start = rules.month_start(year, month);
        let weekday = self.long(Weekday, 1) - 1;
        let in_first_week = on_or_before(on_or_before(start, 0) + 6, weekday);
        let count = self.get(leader, 1);
        let days_in = |weeks: i32| i64::from(weeks.wrapping_mul(7));
        match leader {
            WeekOfYear => in_first_week + 7 * (i64::from(count) - 1),
            WeekOfMonth => in_first_week + days_in(count.wrapping_sub(1)),
            WeekdayInMonth if count >= 0 => on_or_before(start + days_in(count) - 1, weekday),
            WeekdayInMonth => {
                let rules = if year > REFORM_YEAR { Rules::Gregorian } else { Rules::Julian };
                let length = rules.month_start(year, month + 1) - rules.month_start(year, month);
                on_or_before(start + length + days_in(count + 1) - 1, weekday)
            }
            _ => start + i64::from(count) - 1,
        }
    }
}
