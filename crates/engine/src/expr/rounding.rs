//! `round`, `floor` and `ceil`. A half rounds away from zero, as in SQL.

use spillway_page::{Column, Result};

use super::kernel::{collect, collect_exact, with_exact};
use super::{Expr, Operation};

pub fn round(operation: Operation, column: &Column, call: &Expr) -> Result<Column> {
    let (digits, nulls) = (call.digits()?, column.nulls.clone());
    let Some(scale) = call.operands[0].ty.exact_scale() else {
        let values = column.floats().iter();
        return match operation {
            Operation::Floor => collect(values.map(|value| value.floor()), nulls),
            Operation::Ceil => collect(values.map(|value| value.ceil()), nulls),
            _ => collect(values.map(|&value| round_float(value, digits)), nulls),
        };
    };
    let step = 10i128.checked_pow((i32::from(scale) - digits).max(0) as u32);
    let whole_zeros = 10i128.pow((-digits).max(0) as u32);
    let rounded = |value: i128| {
        let Some(step) = step else { return Some(0) };
        let (steps, rest) = (value / step, value % step);
        let goes_outward = match operation {
            Operation::Floor => rest < 0,
            Operation::Ceil => rest > 0,
            _ => rest.abs() >= step - rest.abs(),
        };
        (steps + rest.signum() * i128::from(goes_outward)).checked_mul(whole_zeros)
    };
    let overflow = |row| call.overflow(operation, column, row);
    with_exact!(column, |values| collect_exact(values.map(rounded), call.ty, nulls, overflow))
}

fn round_float(value: f64, digits: i32) -> f64 {
    /// From here up, every float is a whole number.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let power = 10f64.powi(digits.abs());
    if digits < 0 {
        (value / power).round() * power
    } else if (value * power).abs() < WHOLE {
        (value * power).round() / power
    } else {
        value
    }
}
