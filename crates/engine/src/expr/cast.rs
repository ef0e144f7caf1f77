//! Casts. A value that the new type cannot hold is an error, except that floats take the nearest
//! and a timestamp gives its date.

use spillway_page::text::{format_column, parse_column};
use spillway_page::{Column, Error, Result, Type, error};

use super::Expr;
use super::exact::{from_float, nearest_float, rescale};
use super::kernel::{collect, collect_checked, collect_exact, show, with_exact};
use super::nested::{self, is_composite};

/// Casts the value of `operand`.
pub fn cast(column: &Column, operand: &Expr, to: Type) -> Result<Column> {
    let (from, nulls) = (operand.ty, column.nulls.clone());
    let misfit = |row| misfit(column, operand, to, row);
    match (from, to) {
        (Type::Null, _) => Column::all_null(to, column.rows()),
        (Type::String, _) => from_text(column, operand, to),
        _ if is_composite(from) || is_composite(to) => {
            nested::cast(column, from, to).map_err(|error| error.in_column(&operand.subject()))
        }
        (_, Type::String) => format_column(column, from),
        (Type::Boolean | Type::Int32, Type::Int)
        | (Type::Int32 | Type::Int, Type::BigInt)
        | (Type::Float32, Type::Float) => Ok(column.clone()),
        (Type::Float, Type::Float32) => {
            let narrowed = |&value: &f64| {
                Some(f64::from(value as f32)).filter(|near| near.is_finite() == value.is_finite())
            };
            collect_checked(column.floats().iter().map(narrowed), nulls, misfit)
        }
        (Type::Float32, Type::Decimal { .. }) => {
            parse_column(&format_column(column, from)?, to)?.map_err(|failed| misfit(failed.row))
        }
        (Type::Float32 | Type::Float, _) => {
            collect_exact(column.floats().iter().copied().map(from_float(to)), to, nulls, misfit)
        }
        (Type::Decimal { scale, .. }, Type::Float) => {
            collect(column.wides().iter().copied().map(nearest_float(scale)), nulls)
        }
        (Type::Decimal { .. }, Type::Float32) => {
            from_text(&format_column(column, from)?, operand, to)
        }
        (_, Type::Float) => collect(column.ints().iter().map(|&value| value as f64), nulls),
        (_, Type::Float32) => {
            collect(column.ints().iter().map(|&value| f64::from(value as f32)), nulls)
        }
        (Type::Timestamp { unit }, Type::Date) => {
            collect(column.ints().iter().map(|value| value.div_euclid(unit.per_day())), nulls)
        }
        _ => with_exact!(column, |values| match rescaling(from, to) {
            (1, 1) => collect_exact(values.map(Some), to, nulls, misfit),
            _ => collect_exact(values.map(rescale(from, to)), to, nulls, misfit),
        }),
    }
}

/// What a stored value is multiplied and divided by. At least one of the two is 1.
pub fn rescaling(from: Type, to: Type) -> (i128, i128) {
    let units = |ty: Type| match ty {
        Type::Timestamp { unit } if from.is_time() && to.is_time() => unit.per_day().into(),
        _ => 10i128.pow(ty.exact_scale().unwrap_or(0).into()),
    };
    ((units(to) / units(from)).max(1), (units(from) / units(to)).max(1))
}

fn from_text(texts: &Column, operand: &Expr, to: Type) -> Result<Column> {
    let parsed =
        parse_column(texts, to)?.map_err(|misfit| misfit.error.in_column(&operand.subject()))?;
    if parsed.nulls.is_some() && !operand.nullable {
        return Err(error!(BadInput, "expected {to}, found a blank").in_column(&operand.subject()));
    }
    Ok(parsed)
}

fn misfit(column: &Column, operand: &Expr, to: Type, row: usize) -> Error {
    error!(Overflow, "{} does not fit {to}", show(column, operand.ty, row))
        .in_column(&operand.subject())
}
