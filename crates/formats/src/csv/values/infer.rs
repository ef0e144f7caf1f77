//! Finds the narrowest type that keeps every value of a column of text, and its spelling.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use spillway_page::text::number::{keeps_digits, parse_float};
use spillway_page::text::time::Instant;
use spillway_page::text::{DateFormat, DecimalMark, LocalTime, PlainNumber};
use spillway_page::{Column, MAX_SAFE_INTEGER, TimeUnit, Type};

use super::short_numbers::{Allowed, are_short_numbers};
use super::{Conventions, Spelling};

/// Each bit is a claim about a whole column, which any one cell can refute.
type Claims = u32;

const INT: Claims = 1;
const BIGINT: Claims = 1 << 1;
const FLOAT: Claims = 1 << 2;
/// Those three are for a decimal point. This many bits up are the same for a decimal comma.
const TO_COMMA: u32 = 3;
const BOOLEAN: Claims = 1 << 6;
const DATE: Claims = 1 << 7;
const MILLISECONDS: Claims = 1 << 8;
const MICROSECONDS: Claims = 1 << 9;
const NANOSECONDS: Claims = 1 << 10;
/// Each cell is blank or a word for a missing value.
const ALL_MISSING: Claims = 1 << 11;
const ALL_NULL: Claims = 1 << 12;
const NO_MISSING: Claims = 1 << 13;
const NO_NULL: Claims = 1 << 14;
/// A column of nothing but `NO` is as likely to be Norway.
const ALL_NO: Claims = 1 << 15;
const NO_POINT: Claims = 1 << 16;
const NO_COMMA: Claims = 1 << 17;
const DAY_FIRST: Claims = 1 << 18;
const MONTH_FIRST: Claims = 1 << 19;
const SAME_IN_EITHER_ORDER: Claims = 1 << 20;

const POINT_NUMBER: Claims = INT | BIGINT | FLOAT;
const COMMA_NUMBER: Claims = POINT_NUMBER << TO_COMMA;
const NUMBER: Claims = POINT_NUMBER | COMMA_NUMBER;
const TIME: Claims = DATE | MILLISECONDS | MICROSECONDS | NANOSECONDS;
const ANY_TYPE: Claims = BOOLEAN | NUMBER | TIME | ALL_MISSING | ALL_NULL;

/// The first whose claim stands is the column's type. Only a compact `dateFormat` makes a cell both
/// a time and a number.
const PREFERENCE: [(Claims, Type); 10] = [
    (ALL_NULL, Type::Null),
    (ALL_MISSING, Type::String),
    (BOOLEAN, Type::Boolean),
    (DATE, Type::Date),
    (MILLISECONDS, Type::TIMESTAMP),
    (MICROSECONDS, Type::Timestamp { unit: TimeUnit::Us }),
    (NANOSECONDS, Type::Timestamp { unit: TimeUnit::Ns }),
    (INT, Type::Int),
    (BIGINT, Type::BigInt),
    (FLOAT, Type::Float),
];

#[derive(Clone, Copy, PartialEq)]
pub struct Verdict {
    pub ty: Type,
    pub nullable: bool,
    /// `None` if two spellings read every cell, and differently.
    pub spelling: Option<Spelling>,
}

/// The claims about a column that its cells so far have left standing.
#[derive(Clone, Copy)]
pub struct Evidence(Claims);

/// The same, for all lanes to add to.
pub struct SharedEvidence(AtomicU32);

impl SharedEvidence {
    pub fn new(evidence: Evidence) -> Self {
        Self(evidence.0.into())
    }

    pub fn get(&self) -> Evidence {
        Evidence(self.0.load(Relaxed))
    }

    /// Takes in more cells, and gives what then stands.
    pub fn weigh(&self, column: &Column, conventions: &Conventions) -> Evidence {
        let mut evidence = self.get();
        evidence.weigh(column, conventions);
        Evidence(self.0.fetch_and(evidence.0, Relaxed) & evidence.0)
    }
}

impl Evidence {
    pub fn new(conventions: &Conventions) -> Self {
        Self(match conventions.mark {
            Some(DecimalMark::Point) => !COMMA_NUMBER,
            Some(DecimalMark::Comma) => !POINT_NUMBER,
            None => Claims::MAX,
        })
    }

    /// Whether no cell can change the verdict.
    pub fn is_final(self) -> bool {
        !self.has(ANY_TYPE | NO_NULL)
    }

    /// Takes in more cells, and gives the row at which the column can only be text, if any.
    pub fn weigh(&mut self, column: &Column, conventions: &Conventions) -> Option<usize> {
        let (texts, nulls) = (column.texts(), column.null_flags());
        if column.nulls.is_some() {
            self.0 &= !(NO_NULL | NO_MISSING);
        }
        let mut may_be_usual = true;
        for (row, text) in texts.iter().enumerate() {
            if let Some(allowed) = self.unmoved_by().filter(|_| may_be_usual) {
                if are_short_numbers(texts, allowed) {
                    break;
                }
                may_be_usual = false;
            }
            if !nulls.at(row) {
                self.0 &= allowed_by(self.0, text.trim_ascii(), conventions);
            }
            if !self.has(ANY_TYPE) {
                return Some(row);
            }
        }
        None
    }

    /// With `trusts_points`, a column of nothing but the likes of `1.234` has a decimal point.
    pub fn verdict(self, conventions: &Conventions, trusts_points: bool) -> Verdict {
        let has_point = self.has(POINT_NUMBER);
        let mut claims = self.0 | if has_point { 0 } else { (self.0 & COMMA_NUMBER) >> TO_COMMA };
        claims &= !holds(self.has(ALL_NO), BOOLEAN);
        // Two lanes may each have ruled out one order.
        claims &= !holds(!self.has(DAY_FIRST | MONTH_FIRST), TIME);
        let standing = PREFERENCE.iter().find(|(claim, _)| claims & claim != 0);
        let ty = standing.map_or(Type::String, |&(_, ty)| ty);

        let spelling = if ty.is_number() {
            let is_plain = self.has(NO_COMMA) && (trusts_points || self.has(NO_POINT));
            let mark = if has_point { DecimalMark::Point } else { DecimalMark::Comma };
            (!has_point || !self.has(COMMA_NUMBER) || is_plain).then_some(Spelling::Number(mark))
        } else if !ty.is_time() || self.has(SAME_IN_EITHER_ORDER) {
            Some(conventions.spelling(ty))
        } else {
            match (self.has(DAY_FIRST), self.has(MONTH_FIRST)) {
                (true, true) => None,
                (true, false) => Some(Spelling::Date(DateFormat::DAY_FIRST)),
                _ => Some(Spelling::Date(DateFormat::MONTH_FIRST)),
            }
        };
        let never_null = if ty == Type::String { NO_NULL } else { NO_MISSING };
        Verdict { ty, nullable: ty == Type::Null || !self.has(never_null), spelling }
    }

    fn has(self, any_of: Claims) -> bool {
        self.0 & any_of != 0
    }

    /// The short numbers that would refute nothing more, if the column is down to numbers.
    fn unmoved_by(self) -> Option<Allowed> {
        let fraction = self.has(FLOAT) && !self.has(INT | BIGINT | COMMA_NUMBER);
        (self.has(NUMBER) && !self.has(ANY_TYPE & !NUMBER))
            .then_some(Allowed { fraction, blank: !self.has(NO_MISSING) })
    }
}

/// Whether a cell is neither blank nor a value of another type.
pub fn is_text(cell: &[u8]) -> bool {
    allowed_by(Claims::MAX, cell, &Conventions::default()) & ANY_TYPE == 0
}

/// The claims that a cell, which is not null, leaves standing. It tests only those in `claims`.
fn allowed_by(claims: Claims, text: &[u8], conventions: &Conventions) -> Claims {
    const WITH_A_VALUE: Claims = !(ANY_TYPE | ALL_NO);
    let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
    if !text.first().is_some_and(u8::is_ascii_digit) {
        if text.is_empty() || conventions.is_missing(text) {
            return !(ALL_NULL | NO_MISSING);
        } else if ["true", "false", "yes", "no"].into_iter().any(is) {
            return WITH_A_VALUE | BOOLEAN | holds(is("no"), ALL_NO);
        }
    }
    let number = if claims & NUMBER == 0 { 0 } else { as_local_number(claims, text) };
    let time = if claims & TIME == 0 { 0 } else { as_time(claims, text, conventions) };
    let details = NO_POINT | NO_COMMA | DAY_FIRST | MONTH_FIRST | SAME_IN_EITHER_ORDER;
    WITH_A_VALUE & !details | number | time
}

fn holds(condition: bool, claim: Claims) -> Claims {
    if condition { claim } else { 0 }
}

fn as_local_number(claims: Claims, text: &[u8]) -> Claims {
    if claims & COMMA_NUMBER == 0
        && let plain @ 1.. = as_number(text)
    {
        return plain;
    }
    let count = |mark| text.iter().filter(|&&byte| byte == mark).count();
    let (points, commas) = (count(b'.'), count(b','));
    let with = |mark| PlainNumber::new(text, mark).map_or(0, |plain| as_number(plain.text()));
    let plain = if commas == 0 { as_number(text) } else { 0 };
    let with_point = if plain == 0 { with(DecimalMark::Point) } else { plain };
    let with_comma = match (points, commas) {
        (0, 0) => with_point,
        // An address, like 192.168.100.200.
        (3, 0) => 0,
        _ if claims & COMMA_NUMBER == 0 => 0,
        _ => with(DecimalMark::Comma),
    };
    let marks = holds(points == 0, NO_POINT) | holds(commas == 0, NO_COMMA);
    with_point | with_comma << TO_COMMA | marks
}

/// A plus sign or a leading zero marks a code, such as a telephone number.
fn has_plain_start(text: &[u8]) -> bool {
    !matches!(text, [b'+', ..] | [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..])
}

fn as_number(text: &[u8]) -> Claims {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if !has_plain_start(text) {
        0
    } else if text == b"-0" || matches!(digits, b"NaN" | b"nan" | b"Infinity" | b"inf") {
        FLOAT
    } else if digits.iter().all(u8::is_ascii_digit) {
        let value = str::from_utf8(text).ok().and_then(|text| text.parse::<i64>().ok());
        value.map_or(0, |value| {
            if value.unsigned_abs() <= MAX_SAFE_INTEGER as u64 { POINT_NUMBER } else { BIGINT }
        })
    } else {
        holds(parse_float::<f64>(text).is_some_and(|value| keeps_digits(value, text)), FLOAT)
    }
}

fn as_time(claims: Claims, text: &[u8], conventions: &Conventions) -> Claims {
    const EITHER_ORDER: Claims = DAY_FIRST | MONTH_FIRST | SAME_IN_EITHER_ORDER;
    if let Some(instant) = Instant::parse(text) {
        return time_types(instant, text.len() <= "+275760-09-13".len()) | EITHER_ORDER;
    }
    let parse = |format| LocalTime::parse(text, conventions.date_format.unwrap_or(format));
    let (day_first, month_first) = (parse(DateFormat::DAY_FIRST), parse(DateFormat::MONTH_FIRST));
    let orders = holds(day_first.is_some(), DAY_FIRST) | holds(month_first.is_some(), MONTH_FIRST);
    let Some(local) = day_first.or(month_first).filter(|_| claims & orders != 0) else { return 0 };
    let types = time_types(local.at_offset(local.offset.unwrap_or(0)), local.time.is_none());
    types | if day_first == month_first { EITHER_ORDER } else { orders }
}

#[inline(always)]
fn time_types(instant: Instant, is_date: bool) -> Claims {
    let (least, most) = Type::TIMESTAMP.range();
    let in_ms = instant.in_unit(TimeUnit::Ms).filter(|&ms| (least..=most).contains(&ms.into()));
    if in_ms.is_some_and(|ms| ms.abs() < i64::MAX / 1_000_000) {
        return TIME & !holds(!is_date, DATE);
    }
    holds(in_ms.is_some(), MILLISECONDS | holds(is_date, DATE))
        | holds(instant.in_unit(TimeUnit::Us).is_some(), MICROSECONDS)
        | holds(instant.in_unit(TimeUnit::Ns).is_some(), NANOSECONDS)
}
