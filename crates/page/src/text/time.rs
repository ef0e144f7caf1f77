//! ISO 8601 dates and times.
//!
//! The calendar arithmetic is our own because a JavaScript `Date` reaches the year 275,760, which
//! is past the range of the date libraries.

use super::number::put_fixed;
use crate::TimeUnit;

pub const DAYS_IN_400_YEARS: i64 = 146_097;
/// From 1 March of the year 0 to 1970. Years that start in March have their leap day last.
const DAYS_BEFORE_1970: i64 = 719_468;

/// Days from 1 March of a 400-year cycle's first year to 1 March of its `year`.
fn days_before_year(year: i64) -> i64 {
    year * 365 + year / 4 - year / 100
}

/// Days from 1 March to the month that is `month` months later.
fn days_before_month(month: i64) -> i64 {
    (153 * month + 2) / 5
}

pub(super) fn to_days(year: i64, month: i64, day: i64) -> Option<i64> {
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let length = match month {
        2 => 28 + i64::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return None,
    };
    (1..=length).contains(&day).then_some(first_of_month(year, month) + day - 1)
}

/// Days since 1970.
#[inline]
pub fn first_of_month(year: i64, month: i64) -> i64 {
    let year = year - i64::from(month <= 2);
    let in_cycle = days_before_year(year.rem_euclid(400)) + days_before_month((month + 9) % 12);
    year.div_euclid(400) * DAYS_IN_400_YEARS + in_cycle - DAYS_BEFORE_1970
}

/// The year, month and day that is `days` after 1970 began.
#[inline]
pub fn to_calendar(days: i64) -> (i64, i64, i64) {
    let days = days + DAYS_BEFORE_1970;
    let in_cycle = days.rem_euclid(DAYS_IN_400_YEARS);
    let year = (in_cycle - in_cycle / 1460 + in_cycle / 36_524 - in_cycle / 146_096) / 365;
    let in_year = in_cycle - days_before_year(year);
    let since_march = (5 * in_year + 2) / 153;
    let month = (since_march + 2) % 12 + 1;
    let year = days.div_euclid(DAYS_IN_400_YEARS) * 400 + year + i64::from(month <= 2);
    (year, month, in_year - days_before_month(since_march) + 1)
}

/// The text not yet read.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    #[inline(always)]
    pub fn digits<const N: usize>(&mut self) -> Option<i64> {
        let (digits, rest) = self.0.split_first_chunk::<N>()?;
        self.0 = rest;
        digits.iter().try_fold(0, |sum, digit| {
            digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'))
        })
    }

    #[inline(always)]
    pub fn one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) =
            self.0.split_first().filter(|(first, _)| choices.iter().any(|c| c == *first))?;
        self.0 = rest;
        Some(first)
    }

    #[inline(always)]
    fn sign(&mut self) -> Option<i64> {
        self.one_of(b"+-").map(|sign| if sign == b'-' { -1 } else { 1 })
    }

    #[inline(always)]
    pub fn date(&mut self) -> Option<i64> {
        let year = match self.sign() {
            Some(sign) => sign * self.digits::<6>()?,
            None => self.digits::<4>()?,
        };
        self.one_of(b"-")?;
        let month = self.digits::<2>()?;
        self.one_of(b"-")?;
        to_days(year, month, self.digits::<2>()?)
    }

    /// Seconds since midnight, and nanoseconds.
    #[inline(always)]
    fn time(&mut self) -> Option<(i64, i64)> {
        let hour = self.digits::<2>()?;
        self.time_from(hour)
    }

    /// The same, once the hour is read.
    #[inline(always)]
    pub fn time_from(&mut self, hour: i64) -> Option<(i64, i64)> {
        self.one_of(b":")?;
        let minute = self.digits::<2>()?;
        let (mut second, mut nanos) = (0, 0);
        if self.one_of(b":").is_some() {
            second = self.digits::<2>()?;
            if self.one_of(b".,").is_some() {
                nanos = self.fraction()?;
            }
        }
        (hour < 24 && minute < 60 && second < 60)
            .then_some((hour * 3600 + minute * 60 + second, nanos))
    }

    #[inline(always)]
    fn fraction(&mut self) -> Option<i64> {
        let len = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(len);
        self.0 = rest;
        let value = || digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        (1..=9).contains(&len).then(|| value() * 10i64.pow(9 - len as u32))
    }

    /// Seconds ahead of UTC.
    #[inline(always)]
    pub fn offset(&mut self) -> Option<i64> {
        let Some(sign) = self.sign() else {
            self.one_of(b"Zz");
            return Some(0);
        };
        let hours = self.digits::<2>()?;
        let has_minutes = self.one_of(b":").is_some() || !self.0.is_empty();
        let minutes = if has_minutes { self.digits::<2>()? } else { 0 };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
    }
}

/// Reads `2031-03-30` as days since 1970.
pub fn parse_date(text: &[u8]) -> Option<i64> {
    let mut reader = Reader(text);
    reader.date().filter(|_| reader.0.is_empty())
}

/// A point in time, before it is fitted to a unit.
#[derive(Clone, Copy)]
pub struct Instant {
    pub(super) seconds: i64,
    pub(super) nanos: i64,
}

impl Instant {
    /// Reads a date, or a date and a time, which is in UTC unless it has an offset.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut reader = Reader(text);
        let mut instant = Self { seconds: reader.date()? * 86_400, nanos: 0 };
        if reader.one_of(b"Tt ").is_some() {
            let (seconds, nanos) = reader.time()?;
            instant = Self { seconds: instant.seconds + seconds - reader.offset()?, nanos };
        }
        reader.0.is_empty().then_some(instant)
    }

    /// Units since 1970, unless that would round or overflow.
    #[inline]
    pub fn in_unit(self, unit: TimeUnit) -> Option<i64> {
        let (fraction, lost) = match unit {
            TimeUnit::Ms => (self.nanos / 1_000_000, self.nanos % 1_000_000),
            TimeUnit::Us => (self.nanos / 1_000, self.nanos % 1_000),
            TimeUnit::Ns => (self.nanos, 0),
        };
        let units = i128::from(self.seconds) * i128::from(unit.per_second()) + i128::from(fraction);
        i64::try_from(units).ok().filter(|_| lost == 0)
    }
}

#[inline(always)]
fn put_part(out: &mut [u8], at: usize, separator: u8, value: i64, digits: usize) -> usize {
    out[at] = separator;
    put_fixed(out, at + 1, value.unsigned_abs(), digits)
}

/// Writes a date as `Date.prototype.toISOString` does, and returns the length.
pub fn put_date(out: &mut [u8], days: i64) -> usize {
    let (year, month, day) = to_calendar(days);
    let at = match year {
        0..=9999 => put_fixed(out, 0, year as u64, 4),
        _ => put_part(out, 0, if year < 0 { b'-' } else { b'+' }, year, 6),
    };
    let at = put_part(out, at, b'-', month, 2);
    put_part(out, at, b'-', day, 2)
}

/// Writes a time in UTC with all the digits of its unit, and returns the length.
pub fn put_timestamp(out: &mut [u8], value: i64, unit: TimeUnit) -> usize {
    let (seconds, fraction) =
        (value.div_euclid(unit.per_second()), value.rem_euclid(unit.per_second()));
    let in_day = seconds.rem_euclid(86_400);
    let mut at = put_date(out, seconds.div_euclid(86_400));
    at = put_part(out, at, b'T', in_day / 3600, 2);
    at = put_part(out, at, b':', in_day / 60 % 60, 2);
    at = put_part(out, at, b':', in_day % 60, 2);
    at = put_part(out, at, b'.', fraction / 10, unit.digits() as usize - 1);
    at = put_fixed(out, at, fraction as u64 % 10, 1);
    out[at] = b'Z';
    at + 1
}
