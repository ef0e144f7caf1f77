//! Conversions that the query did not ask for, and which therefore may not change a value.
//!
//! Beside a decimal, a float stands for its shortest spelling, so `0.1` equals `0.10`.

use std::cmp::Ordering;

use spillway_page::record::key::float_rank;
use spillway_page::text::{MAX_SCALAR_LEN, number};
use spillway_page::{Buffer, Column, MAX_SAFE_INTEGER, Result, Type, error};

use super::Expr;
use super::cast::rescaling;
use super::kernel::{collect, collect_checked, collect_exact, either_null, show, with_exact};

/// Room for a number's text, and for the whole words in which it is written.
const TEXT_BYTES: usize = 2 * MAX_SCALAR_LEN;
/// No two decimals of up to 15 digits share a float.
const DISTINCT_AS_FLOATS: u128 = 10u128.pow(15);
/// The highest power of ten that a float holds exactly.
const MAX_EXACT_POWER: u8 = 22;

/// Whether floats cannot tell all the values of `ty` apart.
pub fn outdoes_floats(ty: Type) -> bool {
    matches!(ty, Type::BigInt | Type::Decimal { .. })
}

/// Gives the nearest float to a decimal of `scale`.
pub fn nearest_float(scale: u8) -> impl Fn(i128) -> f64 {
    let power = 10i128.pow(scale.into()) as f64;
    move |value| {
        if scale <= MAX_EXACT_POWER && value.unsigned_abs() <= MAX_SAFE_INTEGER as u128 {
            // Both sides are exact, so the quotient is the nearest float.
            return value as i64 as f64 / power;
        }
        let mut text = [0; TEXT_BYTES];
        let len = number::put_scaled(&mut text, value, scale);
        number::parse_float::<f64>(&text[..len]).expect("a decimal is in the range of floats")
    }
}

/// Gives how an integer or decimal type would store a float, if that loses no digit.
pub fn from_float(to: Type) -> impl Fn(f64) -> Option<i128> {
    let scale = to.exact_scale().unwrap_or(0);
    let power = 10i128.pow(scale.into()) as f64;
    move |value| {
        let scaled = (value * power + 0.5f64.copysign(value)) as i64;
        let is_short =
            scale <= MAX_EXACT_POWER && u128::from(scaled.unsigned_abs()) < DISTINCT_AS_FLOATS;
        if is_short && scaled as f64 / power == value {
            return Some(scaled.into());
        } else if !matches!(to, Type::Decimal { .. }) {
            return (value.fract() == 0.0).then_some(value as i128);
        }
        let mut text = [0; TEXT_BYTES];
        let len = number::put_shortest(&mut text, value);
        number::parse_scaled(&text[..len], scale)
    }
}

/// Gives how one exact type would store a value of another, if that loses no digit.
pub fn rescale(from: Type, to: Type) -> impl Fn(i128) -> Option<i128> {
    let (times, over) = rescaling(from, to);
    move |value| match over {
        1 => value.checked_mul(times),
        _ => (value % over == 0).then(|| value / over),
    }
}

/// Gives the order of a value of an integer or decimal type and a float.
pub fn order_with_float(ty: Type) -> impl Fn(i128, f64) -> Ordering {
    let nearest = nearest_float(ty.exact_scale().unwrap_or(0));
    move |value, float| {
        let near = if ty.is_integer() { value as i64 as f64 } else { nearest(value) };
        float_rank(near).cmp(&float_rank(float)).then_with(|| match value.unsigned_abs() {
            ..DISTINCT_AS_FLOATS => Ordering::Equal,
            _ => from_float(ty)(float).map_or(Ordering::Equal, |float| value.cmp(&float)),
        })
    }
}

/// The value of `operand` as floats. One that would be rounded is an error.
pub fn to_floats(column: &Column, operand: &Expr) -> Result<Column> {
    let ty = operand.ty;
    let (nearest, order) = (nearest_float(ty.exact_scale().unwrap_or(0)), order_with_float(ty));
    let unrounded = |value| Some(nearest(value)).filter(|&near| order(value, near).is_eq());
    let rounded = |row| {
        let value = show(column, ty, row);
        error!(Overflow, "{value} would be rounded beside a float; cast it to float to allow that")
            .in_column(&operand.subject())
    };
    with_exact!(column, |values| {
        collect_checked(values.map(unrounded), column.nulls.clone(), rounded)
    })
}

/// A column as the type `to`, with null for each value that `to` does not have.
pub fn equal_or_null(column: &Column, from: Type, to: Type) -> Result<Column> {
    if to == Type::Float32 {
        let is_absent = |&value: &f64| float_rank((value as f32).into()) != float_rank(value);
        let absent =
            Buffer::collect(column.floats().iter().map(|value| u8::from(is_absent(value))))?;
        let values =
            column.floats().iter().map(|value| if is_absent(value) { 0.0 } else { *value });
        return collect(values, either_null(&column.nulls, &Some(absent.into()))?);
    }
    let (least, most) = to.range();
    let (mut values, mut absent) = (Buffer::stale(column.rows())?, Buffer::stale(column.rows())?);
    let mut put = |(row, value): (usize, Option<i128>)| {
        let value = value.filter(|value| (least..=most).contains(value));
        (values[row], absent[row]) = (value.unwrap_or(0), u8::from(value.is_none()));
    };
    if from.is_float() {
        column.floats().iter().copied().map(from_float(to)).enumerate().for_each(put);
    } else {
        with_exact!(column, |values| values.map(rescale(from, to)).enumerate().for_each(&mut put));
    }
    let nulls = either_null(&column.nulls, &absent.contains(&1).then(|| absent.into()))?;
    collect_exact(values.iter().copied().map(Some), to, nulls, |_| unreachable!("all are in range"))
}
