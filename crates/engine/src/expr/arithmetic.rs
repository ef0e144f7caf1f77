//! Arithmetic. Exact types fail rather than wrap or round.

use std::sync::Arc;

use spillway_page::{Buffer, Column, Result, Values, error};

use super::kernel::{Nulls, collect, collect_exact, either_null, show, with_exact};
use super::{Expr, Operation};

/// Both operands have the layout of `call`'s type.
pub fn binary(operation: Operation, a: &Column, b: &Column, call: &Expr) -> Result<Column> {
    let mut nulls = either_null(&a.nulls, &b.nulls)?;
    if call.ty.is_float() {
        return floats(operation, a.floats(), b.floats(), nulls);
    }
    if operation == Operation::Mod {
        let by_zero =
            with_exact!(b, |divisors| Buffer::collect(divisors.map(|by| u8::from(by == 0))))?;
        if by_zero.contains(&1) {
            nulls = either_null(&nulls, &Some(Arc::new(by_zero)))?;
        }
    }
    let overflow = |row| {
        let [a, b] = [(a, 0), (b, 1)].map(|(column, at)| show(column, call.operands[at].ty, row));
        error!(Overflow, "{operation} of {a} and {b} does not fit {}", call.ty)
            .in_column(&call.subject())
    };
    macro_rules! each_pair {
        ($a:expr, $b:expr) => {{
            let pairs = $a.iter().zip($b.iter());
            match operation {
                Operation::Add => collect_exact(
                    pairs.map(|(a, b)| a.checked_add(*b).map(i128::from)),
                    call.ty,
                    nulls,
                    overflow,
                ),
                Operation::Sub => collect_exact(
                    pairs.map(|(a, b)| a.checked_sub(*b).map(i128::from)),
                    call.ty,
                    nulls,
                    overflow,
                ),
                Operation::Mul => collect_exact(
                    pairs.map(|(a, b)| a.checked_mul(*b).map(i128::from)),
                    call.ty,
                    nulls,
                    overflow,
                ),
                _ => collect_exact(
                    pairs.map(|(a, b)| Some(a.checked_rem(*b).map_or(0, i128::from))),
                    call.ty,
                    nulls,
                    overflow,
                ),
            }
        }};
    }
    match &a.values {
        Values::Wides(wides) => each_pair!(wides, b.wides()),
        _ => each_pair!(a.ints(), b.ints()),
    }
}

fn floats(operation: Operation, a: &[f64], b: &[f64], nulls: Nulls) -> Result<Column> {
    let pairs = a.iter().zip(b);
    match operation {
        Operation::Add => collect(pairs.map(|(a, b)| a + b), nulls),
        Operation::Sub => collect(pairs.map(|(a, b)| a - b), nulls),
        Operation::Mul => collect(pairs.map(|(a, b)| a * b), nulls),
        Operation::Div => collect(pairs.map(|(a, b)| a / b), nulls),
        Operation::Mod => collect(pairs.map(|(a, b)| a % b), nulls),
        _ => collect(pairs.map(|(a, b)| a.powf(*b)), nulls),
    }
}

pub fn unary(operation: Operation, column: &Column, call: &Expr) -> Result<Column> {
    let nulls = column.nulls.clone();
    match operation {
        Operation::Sqrt => collect(column.floats().iter().map(|value| value.sqrt()), nulls),
        _ if call.ty.is_float() => collect(column.floats().iter().map(|value| value.abs()), nulls),
        _ => with_exact!(column, |values| {
            collect_exact(values.map(i128::checked_abs), call.ty, nulls, |row| {
                call.overflow(operation, column, row)
            })
        }),
    }
}

impl Expr {
    /// The error for a row of its operand that an operation of one operand cannot fit.
    pub(super) fn overflow(
        &self,
        operation: Operation,
        operand: &Column,
        row: usize,
    ) -> spillway_page::Error {
        let value = show(operand, self.operands[0].ty, row);
        error!(Overflow, "{operation} of {value} does not fit {}", self.ty)
            .in_column(&self.subject())
    }
}
