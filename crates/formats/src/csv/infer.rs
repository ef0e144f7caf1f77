//! Finds the narrowest type that keeps every value of a column of text.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use async_trait::async_trait;
use spillway_engine::{Context, Morsel, Sink, Source, Stage};
use spillway_page::text::number::{parse_float, parse_short_float, parse_short_int};
use spillway_page::text::time::{Instant, parse_date};
use spillway_page::{Batch, Column, MAX_SAFE_INTEGER, Result, Span, TimeUnit, Type};

/// Each bit is a claim about a whole column, which any one cell can refute.
type Claims = u16;

const BOOLEAN: Claims = 1;
const INT: Claims = 1 << 1;
const BIGINT: Claims = 1 << 2;
const FLOAT: Claims = 1 << 3;
const DATE: Claims = 1 << 4;
const MILLISECONDS: Claims = 1 << 5;
const MICROSECONDS: Claims = 1 << 6;
const NANOSECONDS: Claims = 1 << 7;
const ALL_BLANK: Claims = 1 << 8;
const ALL_NULL: Claims = 1 << 9;
const NO_BLANK: Claims = 1 << 10;
const NO_NULL: Claims = 1 << 11;

const NUMBER: Claims = INT | BIGINT | FLOAT;
const TIME: Claims = DATE | MILLISECONDS | MICROSECONDS | NANOSECONDS;
const ANY_TYPE: Claims = BOOLEAN | NUMBER | TIME | ALL_BLANK | ALL_NULL;

/// The first whose claim stands is the column's type.
const PREFERENCE: [(Claims, Type); 10] = [
    (ALL_NULL, Type::Null),
    (ALL_BLANK, Type::String),
    (BOOLEAN, Type::Boolean),
    (INT, Type::Int),
    (BIGINT, Type::BigInt),
    (FLOAT, Type::Float),
    (DATE, Type::Date),
    (MILLISECONDS, Type::TIMESTAMP),
    (MICROSECONDS, Type::Timestamp { unit: TimeUnit::Us }),
    (NANOSECONDS, Type::Timestamp { unit: TimeUnit::Ns }),
];

/// The type of each column of `texts`, and whether it is nullable.
pub async fn types(
    context: &Arc<Context>,
    texts: Box<dyn Source>,
    columns: usize,
) -> Result<Vec<(Type, bool)>> {
    let standing = Arc::new(Standing((0..columns).map(|_| Claims::MAX.into()).collect()));
    texts.run(&Stage::new(context, 0), standing.clone()).await?;
    let verdict = |claims: Claims| {
        let ty = PREFERENCE
            .iter()
            .find(|(claim, _)| claims & claim != 0)
            .map_or(Type::String, |&(_, ty)| ty);
        let never_null = if ty == Type::String { NO_NULL } else { NO_BLANK };
        (ty, ty == Type::Null || claims & never_null == 0)
    };
    Ok(standing.0.iter().map(|claims| verdict(claims.load(Relaxed))).collect())
}

struct Standing(Vec<AtomicU16>);

#[async_trait]
impl Sink for Standing {
    async fn push(&self, _: &Morsel, batch: Batch) -> Result<()> {
        for (claims, column) in self.0.iter().zip(&batch.columns) {
            let mut evidence = Evidence(claims.load(Relaxed));
            evidence.weigh(column);
            claims.fetch_and(evidence.0, Relaxed);
        }
        Ok(())
    }
}

/// The claims about a column that its cells so far have left standing.
pub struct Evidence(Claims);

impl Default for Evidence {
    fn default() -> Self {
        Self(Claims::MAX)
    }
}

impl Evidence {
    /// Takes in more cells, and gives the row at which the column can only be text, if any.
    pub fn weigh(&mut self, column: &Column) -> Option<usize> {
        let (texts, nulls) = (column.texts(), column.null_flags());
        let (data, mut claims) = (texts.data.padded(), self.0);
        if column.nulls.is_some() {
            claims &= !(NO_NULL | NO_BLANK);
        }
        let mut last_straw = None;
        for (row, &span) in texts.spans.iter().enumerate() {
            if !nulls.at(row) {
                claims &= short_number(claims, data, span)
                    .unwrap_or_else(|| allowed_by(claims, data[span.range()].trim_ascii()));
            }
            if claims & ANY_TYPE == 0 {
                last_straw = Some(row);
                break;
            }
        }
        self.0 = claims;
        last_straw
    }
}

/// Whether a cell is neither blank nor a value of another type.
pub fn is_text(cell: &[u8]) -> bool {
    allowed_by(Claims::MAX, cell) & ANY_TYPE == 0
}

/// The usual case of [`allowed_by`].
#[inline(always)]
fn short_number(claims: Claims, padded: &[u8], span: Span) -> Option<Claims> {
    let (at, len) = (span.start as usize, span.len as usize);
    if claims & NUMBER == 0 || len > 15 || !has_plain_start(&padded[span.range()]) {
        None
    } else if claims & (INT | BIGINT) == 0 && parse_short_float(padded, at, len).is_some() {
        Some(FLOAT | !ANY_TYPE)
    } else {
        parse_short_int(padded, at, len)
            .filter(|&value| value != 0 || len == 1)
            .map(|_| NUMBER | !ANY_TYPE)
    }
}

/// The claims that a cell, which is not null, leaves standing. It tests only those in `claims`.
fn allowed_by(claims: Claims, text: &[u8]) -> Claims {
    if text.is_empty() {
        return !(ALL_NULL | NO_BLANK);
    }
    let is_boolean = text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false");
    let number = if claims & NUMBER == 0 { 0 } else { as_number(text) };
    let time = if claims & TIME == 0 { 0 } else { as_time(claims, text) };
    holds(is_boolean, BOOLEAN) | number | time | !ANY_TYPE
}

fn holds(condition: bool, claim: Claims) -> Claims {
    if condition { claim } else { 0 }
}

/// A plus sign or a leading zero marks a code, such as a telephone number.
#[inline(always)]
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
            if value.unsigned_abs() <= MAX_SAFE_INTEGER as u64 { NUMBER } else { BIGINT }
        })
    } else {
        holds(parse_float::<f64>(text).is_some_and(|value| keeps_digits(value, text)), FLOAT)
    }
}

/// Whether `value`, printed to as many digits as `text` has, gives them back.
fn keeps_digits(value: f64, text: &[u8]) -> bool {
    fn significant(text: &[u8]) -> impl Iterator<Item = &u8> {
        let mantissa = text.iter().take_while(|&byte| byte | 0x20 != b'e');
        mantissa.filter(|byte| byte.is_ascii_digit()).skip_while(|&&digit| digit == b'0')
    }
    /// No float has more.
    const MAX_DIGITS: usize = 767;
    match significant(text).count() {
        0 => value == 0.0,
        1..=15 if value.is_normal() => true,
        count @ ..=MAX_DIGITS => {
            let gives_back = |printed: &str| significant(printed.as_bytes()).eq(significant(text));
            gives_back(zmij::Buffer::new().format(value))
                || gives_back(&format!("{value:.0$e}", count - 1))
        }
        _ => false,
    }
}

fn as_time(claims: Claims, text: &[u8]) -> Claims {
    let Some(instant) = Instant::parse(text) else { return 0 };
    let fits = |unit| {
        let (least, most) = Type::Timestamp { unit }.range();
        instant.in_unit(unit).is_some_and(|value| (least..=most).contains(&value.into()))
    };
    holds(claims & DATE != 0 && parse_date(text).is_some() && fits(TimeUnit::Ms), DATE)
        | holds(fits(TimeUnit::Ms), MILLISECONDS)
        | holds(fits(TimeUnit::Us), MICROSECONDS)
        | holds(fits(TimeUnit::Ns), NANOSECONDS)
}
