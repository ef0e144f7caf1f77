//! Text into columns. Nothing is rounded or cut, except that floats take the nearest.

use bytemuck::Pod;

use super::time::{self, Instant};
use super::{binary, excerpt, number};
use crate::nested::{self, Dialect};
use crate::{Buffer, Cell, Column, Error, Result, Texts, TextsBuilder, Type, Value, Values, error};

/// The first text of a column that is not a value of the wanted type.
pub struct Misfit {
    pub row: usize,
    pub error: Error,
}

/// Reads a string column as `ty`. A blank is null in every type but strings and bytes.
pub fn parse_column(column: &Column, ty: Type) -> Result<Result<Column, Misfit>> {
    let texts = column.texts();
    let (least, most) = ty.range();
    let fitting = |value: i128| (least..=most).contains(&value).then_some(value);
    let (narrow_least, narrow_most) = (least as i64, most as i64);
    let narrow = |value: i64| (narrow_least..=narrow_most).contains(&value).then_some(value);
    let parsed = match ty {
        Type::String => Ok(column.clone()),
        Type::Bytes => parse_bytes(column)?,
        Type::Json
        | Type::List { .. }
        | Type::Tuple { .. }
        | Type::Struct { .. }
        | Type::Map { .. } => return nested::parse_column(column, ty, Dialect::Plain),
        Type::Null => parse_each(texts, no_shortcut::<i64>, |_| None)?,
        Type::Boolean => parse_each(texts, no_shortcut, parse_boolean)?,
        Type::Int32 | Type::Int | Type::BigInt => parse_each(
            texts,
            |padded, at, len| narrow(number::parse_short_int(padded, at, len)?),
            |text| fitting(number::parse_scaled(text, 0)?).map(|value| value as i64),
        )?,
        Type::Float32 => parse_each(texts, no_shortcut, number::parse_float::<f32>)?,
        Type::Float => parse_each(texts, number::parse_short_float, number::parse_float::<f64>)?,
        Type::Decimal { scale, .. } => {
            parse_each(texts, no_shortcut, |text| fitting(number::parse_scaled(text, scale)?))?
        }
        Type::Date => parse_each(texts, no_shortcut, |text| narrow(time::parse_date(text)?))?,
        Type::Timestamp { unit } => {
            parse_each(texts, no_shortcut, |text| narrow(Instant::parse(text)?.in_unit(unit)?))?
        }
    };
    Ok(parsed.map_err(|row| Misfit { row, error: misfit(texts.get(row), ty) }))
}

/// Reads one text as `ty`.
pub fn parse_value(text: &[u8], ty: Type) -> Result<Value> {
    let mut texts = TextsBuilder::with_capacity(1, text.len())?;
    texts.push(text)?;
    let parsed = parse_column(&Column::new(texts.finish(), None), ty)?;
    Ok(parsed.map_err(|misfit| misfit.error)?.cell(0).to_value())
}

/// Reads trimmed text as a type that is not stored as text, for a value that has no column.
#[inline(always)]
pub fn parse_scalar(text: &[u8], ty: Type) -> Result<Cell<'static>> {
    let (least, most) = ty.range();
    let exact = |value: Option<i128>| value.filter(|value| (least..=most).contains(value));
    let int = |value: Option<i64>| exact(value.map(i128::from)).and(value).map(Cell::Int);
    let cell = match ty {
        Type::Boolean => int(parse_boolean(text)),
        Type::Int32 | Type::Int | Type::BigInt => int(number::parse_int(text)),
        Type::Float32 => number::parse_float::<f32>(text).map(Cell::Float),
        Type::Float => number::parse_float::<f64>(text).map(Cell::Float),
        Type::Decimal { scale, .. } => exact(number::parse_scaled(text, scale)).map(Cell::Wide),
        Type::Date => int(time::parse_date(text)),
        Type::Timestamp { unit } => int(Instant::parse(text).and_then(|time| time.in_unit(unit))),
        _ => None,
    };
    cell.ok_or_else(|| misfit(text, ty))
}

fn no_shortcut<T>(_padded: &[u8], _at: usize, _len: usize) -> Option<T> {
    None
}

/// Tries `shortcut` on each value, then `parse` on its trimmed text. Fails with the row.
#[inline(always)]
fn parse_each<T: Pod>(
    texts: &Texts,
    shortcut: impl Fn(&[u8], usize, usize) -> Option<T>,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<Result<Column, usize>>
where
    Values: From<Buffer<T>>,
{
    let (data, rows) = (texts.data.padded(), texts.spans.len());
    let (mut values, mut nulls) = (Buffer::<T>::stale(rows)?, Buffer::filled(0, rows)?);
    for (row, (slot, span)) in values.iter_mut().zip(texts.spans.iter()).enumerate() {
        let value = shortcut(data, span.start as usize, span.len as usize).or_else(|| {
            let text = data[span.range()].trim_ascii();
            nulls[row] = text.is_empty().into();
            if text.is_empty() { Some(T::zeroed()) } else { parse(text) }
        });
        let Some(value) = value else { return Ok(Err(row)) };
        *slot = value;
    }
    Ok(Ok(Column::with_flags(values, nulls)))
}

fn parse_boolean(text: &[u8]) -> Option<i64> {
    let is_one_of =
        |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    if is_one_of(["true", "1", "t", "yes", "y"]) {
        Some(1)
    } else {
        is_one_of(["false", "0", "f", "no", "n"]).then_some(0)
    }
}

fn parse_bytes(column: &Column) -> Result<Result<Column, usize>> {
    let texts = column.texts();
    let mut bytes = TextsBuilder::with_capacity(column.rows(), texts.total_len())?;
    for (row, text) in texts.iter().enumerate() {
        let mut len = None;
        bytes.push_with(text.len(), |out| {
            len = binary::unescape(out, text);
            len.unwrap_or(0)
        })?;
        if len.is_none() {
            return Ok(Err(row));
        }
    }
    Ok(Ok(Column::new(bytes.finish(), column.nulls.clone())))
}

#[cold]
pub fn misfit(text: &[u8], ty: Type) -> Error {
    let found = excerpt(text);
    let is_right_kind = match ty {
        Type::Timestamp { .. } => Instant::parse(text.trim_ascii()).is_some(),
        _ => ty.is_number() && fast_float2::parse::<f64, _>(text.trim_ascii()).is_ok(),
    };
    let spelling = match ty {
        _ if is_right_kind => return error!(BadInput, "{found} does not fit {ty}"),
        Type::Boolean => " (true or false)",
        Type::Date => " (like 2031-03-30)",
        Type::Timestamp { .. } => " (like 2031-03-30T10:00:00Z)",
        Type::Bytes => " (with \\xHH escapes)",
        _ if ty.is_number() && text.contains(&b',') => {
            " (with a decimal point and no thousands separator)"
        }
        _ => "",
    };
    error!(BadInput, "expected {ty}{spelling}, found {found}")
}
