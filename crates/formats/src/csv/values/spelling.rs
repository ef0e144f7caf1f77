//! Reads cells in the spellings that people use.

use spillway_engine::expr::Zone;
use spillway_page::text::number::{parse_short_float, parse_short_int};
use spillway_page::text::{
    DateFormat, DecimalMark, LocalTime, Misfit, PlainNumber, excerpt, misfit, parse_column,
    parse_scalar,
};
use spillway_page::{Cell, Column, ColumnBuilder, Error, Result, Type, error};

use super::literal;
use crate::csv::CsvOptions;

/// In any letter case. They are never values, except of text, where they stay as they are.
const USUAL_NULLS: [&str; 8] = ["na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n"];

/// How a column settles the cells that can be read in two ways.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    /// It has not had to. Numbers are read if they have no comma, and dates if they are in no doubt.
    Open,
    Number(DecimalMark),
    Date(DateFormat),
}

impl Spelling {
    /// The two that a column of this type has to choose between.
    pub fn rivals(ty: Type) -> Option<[Self; 2]> {
        if ty.is_number() {
            Some([DecimalMark::Point, DecimalMark::Comma].map(Self::Number))
        } else {
            ty.is_time().then(|| [DateFormat::MONTH_FIRST, DateFormat::DAY_FIRST].map(Self::Date))
        }
    }

    pub(super) fn number(self, text: &[u8]) -> Option<PlainNumber> {
        match self {
            Self::Number(mark) => PlainNumber::of_accounts(text, mark),
            _ if text.contains(&b',') => None,
            _ => PlainNumber::of_accounts(text, DecimalMark::Point),
        }
    }

    pub(super) fn time(self, text: &[u8]) -> Option<LocalTime> {
        match self {
            Self::Date(format) => LocalTime::parse(text, format),
            _ => LocalTime::parse(text, DateFormat::DAY_FIRST)
                .filter(|&time| LocalTime::parse(text, DateFormat::MONTH_FIRST) == Some(time)),
        }
    }
}

/// What the options say of all columns.
#[derive(Default)]
pub struct Conventions {
    pub mark: Option<DecimalMark>,
    pub date_format: Option<DateFormat>,
    zone: Option<Zone>,
    /// The unquoted cells that are null in any column, besides the empty one.
    pub nulls: Vec<String>,
    /// Those of them that are no number or boolean, and so are null in quotes too, except in text.
    /// `None` stands for the usual words.
    missing: Option<Vec<String>>,
}

impl Conventions {
    pub fn of(options: &CsvOptions) -> Result<Self> {
        let nulls = options.nulls.iter().flatten().filter(|text| !text.is_empty());
        let is_word = |text: &&String| {
            [Type::Float, Type::Boolean]
                .iter()
                .all(|&ty| parse_scalar(text.as_bytes(), ty).is_err())
        };
        Ok(Self {
            mark: options.decimal,
            date_format: options.date_format.as_deref().map(DateFormat::of_pattern).transpose()?,
            zone: options.time_zone.as_deref().map(Zone::named).transpose()?.flatten(),
            nulls: nulls.cloned().collect(),
            missing: options
                .nulls
                .as_ref()
                .map(|all| all.iter().filter(is_word).cloned().collect()),
        })
    }

    /// The spelling that the options give to a type.
    pub fn spelling(&self, ty: Type) -> Spelling {
        let number = self.mark.filter(|_| ty.is_number()).map(Spelling::Number);
        let date = self.date_format.filter(|_| ty.is_time()).map(Spelling::Date);
        number.or(date).unwrap_or(Spelling::Open)
    }

    /// Whether a cell that is no value is a word for a missing one.
    pub fn is_missing(&self, text: &[u8]) -> bool {
        match &self.missing {
            Some(words) => words.iter().any(|word| word.as_bytes() == text),
            None => USUAL_NULLS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())),
        }
    }

    /// Reads a string column as `ty`.
    pub fn parse(
        &self,
        texts: &Column,
        ty: Type,
        spelling: Spelling,
    ) -> Result<Result<Column, Misfit>> {
        let plain_would_misread = spelling == Spelling::Number(DecimalMark::Comma)
            || (self.zone.is_some() && matches!(ty, Type::Timestamp { .. }));
        if !plain_would_misread {
            match parse_column(texts, ty)? {
                Err(_) if ty.is_nested() => return literal::parse(texts, ty),
                Err(_) if !ty.is_text() => {}
                outcome => return Ok(outcome),
            }
        }
        let mut values = ColumnBuilder::new(ty, texts.rows())?;
        let (padded, (least, most)) = (texts.texts().data.padded(), ty.range());
        for (row, span) in texts.texts().spans.iter().enumerate() {
            let (at, len) = (span.start as usize, span.len as usize);
            let short = match ty {
                Type::Float if !plain_would_misread => {
                    parse_short_float(padded, at, len).map(Cell::Float)
                }
                _ if ty.is_integer() => parse_short_int(padded, at, len)
                    .filter(|&value| (least..=most).contains(&value.into()))
                    .map(Cell::Int),
                _ => None,
            };
            let text = padded[span.range()].trim_ascii();
            values.push(match short.or_else(|| self.value(text, ty, spelling)) {
                Some(value) => value,
                None if text.is_empty() || self.is_missing(text) => Cell::Null,
                None => return Ok(Err(Misfit { row, error: self.refusal(text, ty, spelling) })),
            })?;
        }
        Ok(Ok(values.finish()))
    }

    fn value(&self, text: &[u8], ty: Type, spelling: Spelling) -> Option<Cell<'static>> {
        // The check comes first, since a failed parse takes the time to word an error.
        let plain = |text: &[u8]| {
            let may_be_value = text.first().is_some_and(u8::is_ascii_digit)
                || !(text.is_empty() || self.is_missing(text));
            may_be_value.then(|| parse_scalar(text, ty).ok())?
        };
        match ty {
            _ if ty.is_number() => match spelling.number(text) {
                Some(number) => plain(number.text()),
                None if spelling == Spelling::Number(DecimalMark::Comma) => None,
                None => plain(text),
            },
            _ if ty.is_time() => {
                let (least, most) = ty.range();
                let value = self.time_value(spelling.time(text)?, ty)?;
                (least..=most).contains(&value.into()).then_some(Cell::Int(value))
            }
            Type::Boolean if text.eq_ignore_ascii_case(b"on") => Some(Cell::Int(1)),
            Type::Boolean if text.eq_ignore_ascii_case(b"off") => Some(Cell::Int(0)),
            _ => plain(text),
        }
    }

    fn time_value(&self, local: LocalTime, ty: Type) -> Option<i64> {
        let Type::Timestamp { unit } = ty else {
            let is_midnight = local.time.is_none_or(|time| time == (0, 0));
            return (is_midnight && local.offset.unwrap_or(0) == 0).then_some(local.days);
        };
        local.at_offset(self.offset(local)?).in_unit(unit)
    }

    /// `None` for a time that the zone's clocks skip. Of one that they repeat, it is the first.
    fn offset(&self, local: LocalTime) -> Option<i64> {
        let (None, Some(zone)) = (local.offset, &self.zone) else {
            return Some(local.offset.unwrap_or(0));
        };
        let instant = zone.first_instant_from(local.clock());
        let offset = local.clock() - instant;
        (local.time.is_none() || zone.offset_at(instant) == offset).then_some(offset)
    }

    #[cold]
    fn refusal(&self, text: &[u8], ty: Type, spelling: Spelling) -> Error {
        let has_digits = text.iter().any(u8::is_ascii_digit);
        let Some(rivals) = Spelling::rivals(ty).filter(|_| has_digits) else {
            return misfit(text, ty);
        };
        let found = excerpt(text);
        let is_read_by = |spelling: Spelling| match ty.is_time() {
            true => spelling.time(text).is_some(),
            false => spelling
                .number(text)
                .is_some_and(|number| parse_scalar(number.text(), Type::Float).is_ok()),
        };
        let cause = match spelling {
            _ if ty.is_time() && spelling.time(text).is_some_and(|t| self.offset(t).is_none()) => {
                return error!(BadInput, "{found} is a time that the clocks of timeZone skip");
            }
            _ if is_read_by(spelling) => return error!(BadInput, "{found} does not fit {ty}"),
            _ if ty.is_time() && !rivals.into_iter().any(is_read_by) => {
                let hint = "for another order of its parts, or a short year, set dateFormat";
                return error!(BadInput, "{}; {hint}", misfit(text, ty));
            }
            _ if !rivals.into_iter().any(is_read_by) => return misfit(text, ty),
            Spelling::Number(_) if self.mark.is_some() => "does not have the mark of decimal",
            Spelling::Date(_) if self.date_format.is_some() => "does not follow dateFormat",
            _ if ty.is_time() => "and the column's other dates differ in order; see dateFormat",
            _ => "and the column's other numbers differ in their decimal mark; see decimal",
        };
        error!(BadInput, "{found} {cause}")
    }
}
