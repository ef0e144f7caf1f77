//! The loops that every operation is made of.

use std::sync::Arc;

use bytemuck::Pod;
use spillway_page::text::format_column;
use spillway_page::{Buffer, Column, Error, Result, Type, Values};

pub type Nulls = Option<Arc<Buffer<u8>>>;

/// The rows that are null in either.
pub fn either_null(a: &Nulls, b: &Nulls) -> Result<Nulls> {
    Ok(match (a, b) {
        (Some(a), Some(b)) => {
            Some(Arc::new(Buffer::collect(a.iter().zip(b.iter()).map(|(a, b)| a | b))?))
        }
        _ => a.clone().or_else(|| b.clone()),
    })
}

/// The rows that are null in any.
pub fn any_null(columns: &[Column]) -> Result<Nulls> {
    columns.iter().try_fold(None, |nulls, column| either_null(&nulls, &column.nulls))
}

/// A column of `values`, which are computed for null rows too and then cleared.
#[inline(always)]
pub fn collect<T: Pod>(values: impl ExactSizeIterator<Item = T>, nulls: Nulls) -> Result<Column>
where
    Values: From<Buffer<T>>,
{
    let mut values = Buffer::collect(values)?;
    if let Some(nulls) = &nulls {
        for (value, &null) in values.iter_mut().zip(nulls.iter()) {
            *value = if null == 0 { *value } else { T::zeroed() };
        }
    }
    Ok(Column::new(values, nulls))
}

/// Like [`collect`], but a `None` in a row that is not null gives the error for that row.
#[inline(always)]
pub fn collect_checked<T: Pod>(
    values: impl ExactSizeIterator<Item = Option<T>>,
    nulls: Nulls,
    error: impl FnOnce(usize) -> Error,
) -> Result<Column>
where
    Values: From<Buffer<T>>,
{
    let (flags, mut failed) = (nulls.clone(), None);
    let values = values.enumerate().map(|(row, value)| {
        value.unwrap_or_else(|| {
            if flags.as_ref().is_none_or(|flags| flags[row] == 0) {
                failed.get_or_insert(row);
            }
            T::zeroed()
        })
    });
    let column = collect(values, nulls)?;
    failed.map_or(Ok(column), |row| Err(error(row)))
}

/// A column of an exact type from wide values, which must be in its range.
#[inline(always)]
pub fn collect_exact(
    values: impl ExactSizeIterator<Item = Option<i128>>,
    ty: Type,
    nulls: Nulls,
    error: impl FnOnce(usize) -> Error,
) -> Result<Column> {
    let (least, most) = ty.range();
    let values = values.map(|value| value.filter(|value| (least..=most).contains(value)));
    match ty {
        Type::Decimal { .. } => collect_checked(values, nulls, error),
        _ => collect_checked(values.map(|value| Some(value? as i64)), nulls, error),
    }
}

/// Calls `$body` with `$values` bound to an exact column's values as `i128`s, whatever its layout.
macro_rules! with_exact {
    ($column:expr, |$values:ident| $body:expr) => {
        match &$column.values {
            spillway_page::Values::Wides(wides) => {
                let $values = wides.iter().copied();
                $body
            }
            _ => {
                let $values = $column.ints().iter().map(|&value| i128::from(value));
                $body
            }
        }
    };
}
pub(super) use with_exact;

/// One value as text, for an error message.
pub fn show(column: &Column, ty: Type, row: usize) -> String {
    let text = column.take(&[row as u32]).and_then(|value| format_column(&value, ty));
    text.map_or_else(
        |_| "a value".into(),
        |text| String::from_utf8_lossy(text.texts().get(0)).into(),
    )
}
