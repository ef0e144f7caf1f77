//! Columns into text.

use super::{binary, number, time};
use crate::nested::{self, Dialect};
use crate::{Column, Result, TextsBuilder, TimeUnit, Type};

/// The room that [`Scalars::put`] needs.
pub const MAX_SCALAR_LEN: usize = 48;

/// A column whose values have a short spelling.
#[derive(Clone, Copy)]
pub enum Scalars<'a> {
    Booleans(&'a [i64]),
    Ints(&'a [i64]),
    Floats32(&'a [f64]),
    Floats(&'a [f64]),
    Decimals(&'a [i128], u8),
    Dates(&'a [i64]),
    Timestamps(&'a [i64], TimeUnit),
}

impl<'a> Scalars<'a> {
    /// `None` for what is stored as text.
    pub fn of(column: &'a Column, ty: Type) -> Option<Self> {
        Some(match ty {
            _ if ty.is_text() => return None,
            Type::Float32 | Type::Float => Self::of_floats(column.floats(), ty),
            Type::Decimal { scale, .. } => Self::Decimals(column.wides(), scale),
            _ => Self::of_ints(column.ints(), ty),
        })
    }

    pub(crate) fn of_ints(values: &'a [i64], ty: Type) -> Self {
        match ty {
            Type::Boolean => Self::Booleans(values),
            Type::Date => Self::Dates(values),
            Type::Timestamp { unit } => Self::Timestamps(values, unit),
            _ => Self::Ints(values),
        }
    }

    pub(crate) fn of_floats(values: &'a [f64], ty: Type) -> Self {
        if ty == Type::Float32 { Self::Floats32(values) } else { Self::Floats(values) }
    }

    /// Writes a row's value at the start of `out`, and returns its length.
    #[inline(always)]
    pub fn put(&self, out: &mut [u8], row: usize) -> usize {
        let out = &mut out[..MAX_SCALAR_LEN];
        match *self {
            Self::Booleans(values) => {
                number::put_str(out, if values[row] == 0 { "false" } else { "true" })
            }
            Self::Ints(values) => number::put_int(out, values[row]),
            Self::Floats32(values) => number::put_shortest(out, values[row] as f32),
            Self::Floats(values) => number::put_float(out, values[row]),
            Self::Decimals(values, scale) => number::put_scaled(out, values[row], scale),
            Self::Dates(values) => time::put_date(out, values[row]),
            Self::Timestamps(values, unit) => time::put_timestamp(out, values[row], unit),
        }
    }
}

/// The column's values as strings.
pub fn format_column(column: &Column, ty: Type) -> Result<Column> {
    if matches!(ty, Type::String | Type::Json) {
        return Ok(column.clone());
    }
    if ty.is_nested() {
        return nested::format_column(column, ty, Dialect::Plain);
    }
    let (scalars, nulls) = (Scalars::of(column, ty), column.null_flags());
    let mut texts = TextsBuilder::with_capacity(column.rows(), 0)?;
    for row in 0..column.rows() {
        match scalars {
            _ if nulls.at(row) => texts.push(&[])?,
            Some(scalars) => texts.push_with(MAX_SCALAR_LEN, |out| scalars.put(out, row))?,
            None => {
                let bytes = column.texts().get(row);
                texts.push_with(binary::escaped_len(bytes), |out| binary::escape(out, bytes))?;
            }
        }
    }
    Ok(Column::new(texts.finish(), column.nulls.clone()))
}
