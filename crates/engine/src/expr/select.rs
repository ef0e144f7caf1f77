//! The commonest filter, a column of numbers against a constant, with no column made on the way.

use fearless_simd::{Level, dispatch};
use spillway_page::{Batch, Buffer, Cell, Column, Result, Values};

use super::cast::rescaling;
use super::{Expr, Kind, Operation};

/// The rows that pass, if the condition is of that kind.
pub fn against_constant(condition: &Expr, batch: &Batch) -> Result<Option<Buffer<u32>>> {
    use Operation::*;
    let (Kind::Call(operation @ (Eq | Ne | Lt | Lte | Gt | Gte)), [subject, other]) =
        (&condition.kind, &condition.operands[..])
    else {
        return Ok(None);
    };
    let is_constant = other.as_constant().is_some()
        || (other.kind == Kind::Cast && other.operands[0].as_constant().is_some());
    let Some(column) = subject.as_column().filter(|_| is_constant && batch.rows > 0) else {
        return Ok(None);
    };
    let (column, constant) =
        (&batch.columns[column], other.evaluate(&Batch { rows: 1, columns: Vec::new() })?);
    Ok(Some(match (&column.values, constant.cell(0)) {
        (Values::Ints(values), Cell::Int(constant))
            if rescaling(subject.ty, other.ty) == (1, 1) =>
        {
            select(column, values, *operation, constant)?
        }
        (Values::Floats(values), Cell::Float(constant)) if !constant.is_nan() => {
            select(column, values, *operation, constant)?
        }
        _ => return Ok(None),
    }))
}

#[inline(always)]
fn select<T: PartialOrd + Copy>(
    column: &Column,
    values: &[T],
    operation: Operation,
    constant: T,
) -> Result<Buffer<u32>> {
    // NaN is above every number, so "greater" is whatever is not "at most".
    let is_negated = matches!(operation, Operation::Ne | Operation::Gt | Operation::Gte);
    match operation {
        Operation::Eq | Operation::Ne => {
            present_where(column, values, |value| (value == constant) != is_negated)
        }
        Operation::Lt | Operation::Gte => {
            present_where(column, values, |value| (value < constant) != is_negated)
        }
        _ => present_where(column, values, |value| (value <= constant) != is_negated),
    }
}

#[inline(never)]
fn present_where<T: Copy>(
    column: &Column,
    values: &[T],
    test: impl Fn(T) -> bool,
) -> Result<Buffer<u32>> {
    let mut rows = dispatch!(Level::new(), _simd => Buffer::indexes_of(values, test))?;
    if let Some(nulls) = column.nulls.as_deref().map(|nulls| &nulls[..]) {
        rows.retain(|row| nulls[row as usize] == 0);
    }
    Ok(rows)
}
