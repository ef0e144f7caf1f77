//! Dates and times as people write them: `31/01/2031`, `Jan 31, 2031 3:04 PM` and the like.

use super::excerpt;
use super::local_number::split_digits;
use super::time::{Instant, Reader, to_days};
use crate::{Result, error};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

#[derive(Clone, Copy, Debug, PartialEq)]
enum FirstPart {
    Day,
    Month,
    Year,
}

/// What a date's own text cannot tell. Its separators and its time can, and so are not here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DateFormat {
    first: FirstPart,
    has_short_year: bool,
    /// Whether nothing separates the parts, as in `20310131`.
    pub is_compact: bool,
}

impl DateFormat {
    pub const DAY_FIRST: Self =
        Self { first: FirstPart::Day, has_short_year: false, is_compact: false };
    pub const MONTH_FIRST: Self = Self { first: FirstPart::Month, ..Self::DAY_FIRST };

    /// Reads a pattern like `DD/MM/YYYY` or `%d/%m/%Y`, which a time may follow, or like `dmy`.
    pub fn of_pattern(pattern: &str) -> Result<Self> {
        let expanded = [("%Y", "yyyy"), ("%y", "yy"), ("%d", "dd"), ("%m", "mm"), ("%e", "d")]
            .into_iter()
            .chain([("%-d", "d"), ("%-m", "m"), ("%b", "mmm"), ("%B", "mmm"), ("%F", "y-m-d")])
            .fold(pattern.to_owned(), |pattern, (code, letters)| pattern.replace(code, letters))
            .to_ascii_lowercase();
        let runs = expanded.as_bytes().chunk_by(|a, b| a == b);
        let is_part = |run: &&[u8]| run[0].is_ascii_alphabetic();
        let parts: Vec<_> = runs.clone().filter(is_part).take(3).collect();
        let first = match parts[..] {
            [[b'd', ..], [b'm', ..], [b'y', ..]] => FirstPart::Day,
            [[b'm', ..], [b'd', ..], [b'y', ..]] => FirstPart::Month,
            [[b'y', ..], [b'm', ..], [b'd', ..]] => FirstPart::Year,
            _ => {
                let found = excerpt(pattern.as_bytes());
                return Err(error!(
                    Range,
                    "dateFormat must start with a date like \"DD/MM/YYYY\", \"MM/DD/YY\" or \
                     \"%Y%m%d\", not {found}"
                ));
            }
        };
        let is_compact = runs.take(3).all(|run| is_part(&run) && matches!(run.len(), 2 | 4));
        Ok(Self { first, has_short_year: parts.contains(&&b"yy"[..]), is_compact })
    }
}

/// A time as a clock showed it.
#[derive(Clone, Copy, PartialEq)]
pub struct LocalTime {
    /// Since 1970.
    pub days: i64,
    /// Seconds since midnight, and nanoseconds.
    pub time: Option<(i64, i64)>,
    /// Seconds ahead of UTC.
    pub offset: Option<i64>,
}

impl LocalTime {
    /// ISO 8601 and dates that name their month are read in any `format`.
    pub fn parse(text: &[u8], format: DateFormat) -> Option<Self> {
        let mut reader = Reader(text);
        let days = reader
            .attempt(Reader::date)
            .or_else(|| reader.attempt(|reader| reader.compact_date(format)))
            .or_else(|| reader.local_date(format))?;
        if reader.0.is_empty() {
            return Some(Self { days, time: None, offset: None });
        }
        let is_set_apart = reader.one_of(b"Tt").is_some() || !reader.run_of(b", ").is_empty();
        let time = reader
            .attempt(|reader| reader.local_time().filter(|_| is_set_apart))
            .or_else(|| reader.compact_time().filter(|_| format.is_compact))?;
        let offset = if reader.0.is_empty() { None } else { Some(reader.named_offset()?) };
        reader.0.is_empty().then_some(Self { days, time: Some(time), offset })
    }

    /// Seconds since 1970 on that clock.
    pub fn clock(self) -> i64 {
        self.days * 86_400 + self.time.map_or(0, |(seconds, _)| seconds)
    }

    /// The instant, if the clock was `offset` seconds ahead of UTC.
    pub fn at_offset(self, offset: i64) -> Instant {
        Instant { seconds: self.clock() - offset, nanos: self.time.map_or(0, |(_, nanos)| nanos) }
    }
}

#[derive(Clone, Copy)]
enum Part {
    /// A number of one or two digits.
    Short(i64),
    Year(i64),
    NamedMonth(i64),
}

impl<'a> Reader<'a> {
    /// Reads nothing if `read` fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = Reader(self.0);
        read(&mut ahead).inspect(|_| self.0 = ahead.0)
    }

    fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| is_wanted(byte)).count());
        taken
    }

    fn run_of(&mut self, choices: &[u8]) -> &'a [u8] {
        self.take_while(|byte| choices.contains(byte))
    }

    /// Which of `words` comes next, whole or cut to `shortest` letters or more.
    fn word_among(&mut self, words: &str, shortest: usize) -> Option<i64> {
        self.attempt(|reader| {
            let found = reader.take_while(u8::is_ascii_alphabetic);
            let starts = |word: &str| {
                word.as_bytes().get(..found.len()).is_some_and(|s| s.eq_ignore_ascii_case(found))
            };
            (found.len() >= shortest).then(|| words.split(' ').position(starts))?
        })
        .map(|index| index as i64)
    }

    fn short_number(&mut self) -> Option<i64> {
        match split_digits(self.0).0.len() {
            1 => self.digits::<1>(),
            2 => self.digits::<2>(),
            _ => None,
        }
    }

    fn part(&mut self) -> Option<Part> {
        match split_digits(self.0).0.len() {
            0 => self.word_among(MONTHS, 3).map(|index| Part::NamedMonth(index + 1)),
            4 => self.digits::<4>().map(Part::Year),
            _ => self.short_number().map(Part::Short),
        }
    }

    fn part_and_separator(&mut self) -> Option<(Part, &'a [u8])> {
        let part = self.part()?;
        self.word_among("st nd rd th", 2);
        Some((part, self.run_of(b"/-., ")))
            .filter(|(_, separator)| matches!(separator.len(), 1 | 2))
    }

    fn local_date(&mut self, format: DateFormat) -> Option<i64> {
        use Part::{NamedMonth, Short, Year};
        if self.word_among(WEEKDAYS, 3).is_some() {
            self.run_of(b", ");
        }
        let (first, separator) = self.part_and_separator()?;
        let (second, next_separator) = self.part_and_separator()?;
        let mut parts = [first, second, self.part()?];
        let year_at = if format.first == FirstPart::Year { 0 } else { 2 };
        let has_year = parts.iter().any(|part| matches!(part, Year(_)));
        if let (Short(year), false, true) = (parts[year_at], has_year, format.has_short_year) {
            parts[year_at] = Year(in_century(year));
        }
        match (parts, format.first) {
            ([Year(year), NamedMonth(month), Short(day)], _)
            | ([Short(day), NamedMonth(month), Year(year)], _)
            | ([NamedMonth(month), Short(day), Year(year)], _) => to_days(year, month, day),
            _ if separator != next_separator || b", ".contains(&separator[0]) => None,
            ([Year(year), Short(month), Short(day)], _)
            | ([Short(day), Short(month), Year(year)], FirstPart::Day)
            | ([Short(month), Short(day), Year(year)], FirstPart::Month) => {
                to_days(year, month, day)
            }
            _ => None,
        }
    }

    fn compact_date(&mut self, format: DateFormat) -> Option<i64> {
        let year = |reader: &mut Self| match format.has_short_year {
            true => reader.digits::<2>().map(in_century),
            false => reader.digits::<4>(),
        };
        match format.first {
            _ if !format.is_compact => None,
            FirstPart::Year => to_days(year(self)?, self.digits::<2>()?, self.digits::<2>()?),
            first_part => {
                let (first, second) = (self.digits::<2>()?, self.digits::<2>()?);
                let (day, month) =
                    if first_part == FirstPart::Day { (first, second) } else { (second, first) };
                to_days(year(self)?, month, day)
            }
        }
    }

    fn local_time(&mut self) -> Option<(i64, i64)> {
        const HOUR: i64 = 3600;
        let hour = self.short_number()?;
        let (seconds, nanos) = self.time_from(hour)?;
        self.0 = self.0.strip_prefix("\u{202F}".as_bytes()).unwrap_or(self.0);
        self.run_of(b" ");
        match self.word_among("am pm", 2) {
            None => Some((seconds, nanos)),
            Some(half) => {
                (1..=12).contains(&hour).then(|| (seconds % (12 * HOUR) + half * 12 * HOUR, nanos))
            }
        }
    }

    fn compact_time(&mut self) -> Option<(i64, i64)> {
        let (hour, minute) = (self.digits::<2>()?, self.digits::<2>()?);
        let second = self.attempt(Self::digits::<2>).unwrap_or(0);
        (hour < 24 && minute < 60 && second < 60).then_some((hour * 3600 + minute * 60 + second, 0))
    }

    fn named_offset(&mut self) -> Option<i64> {
        self.run_of(b" ");
        self.word_among("utc gmt", 3);
        self.offset()
    }
}

/// The year that two digits stand for, by the rule of POSIX.
fn in_century(year: i64) -> i64 {
    year + if year < 69 { 2000 } else { 1900 }
}
