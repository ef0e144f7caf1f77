//! Three-valued logic, and the choices made with it.

use bytemuck::Pod;
use spillway_page::{Batch, Buffer, Column, Result, TextsBuilder, Values};

use super::Expr;
use super::kernel::collect;

pub fn is_null(column: &Column) -> Result<Column> {
    let nulls = column.null_flags();
    collect((0..column.rows()).map(|row| i64::from(nulls.at(row))), None)
}

pub fn not(column: &Column) -> Result<Column> {
    collect(column.ints().iter().map(|value| value ^ 1), column.nulls.clone())
}

/// `or` if `decisive` is true, else `and`: one decisive operand settles a row, even beside a null.
pub fn connect(decisive: bool, operands: &[Expr], batch: &Batch) -> Result<Column> {
    let (mut settled, mut unknown) =
        (Buffer::filled(0u8, batch.rows)?, Buffer::filled(0u8, batch.rows)?);
    for operand in operands {
        let column = operand.evaluate(batch)?;
        let (values, nulls) = (column.ints(), column.null_flags());
        for (row, (settled, unknown)) in settled.iter_mut().zip(unknown.iter_mut()).enumerate() {
            *settled |= u8::from(values[row] == i64::from(decisive) && !nulls.at(row));
            *unknown |= u8::from(nulls.at(row));
        }
    }
    unknown.iter_mut().zip(settled.iter()).for_each(|(unknown, settled)| *unknown &= !settled);
    let values = settled
        .iter()
        .zip(unknown.iter())
        .map(|(&settled, &unknown)| i64::from((settled == 1) == decisive && unknown == 0));
    Ok(Column::with_flags(Buffer::collect(values)?, unknown))
}

/// Each branch is evaluated only for its own rows, so the condition can guard it.
pub fn when(operands: &[Expr], batch: &Batch) -> Result<Column> {
    let condition = operands[0].evaluate(batch)?;
    let holds = condition.ints();
    let branch = |index: usize, wanted| -> Result<_> {
        let rows = Buffer::indexes_where(batch.rows, |row| holds[row] == wanted)?;
        operands[index].evaluate(&batch.keep(&rows)?)
    };
    interleave(&branch(1, 1)?, &branch(2, 0)?, |row| holds[row] == 1)
}

pub fn coalesce(operands: &[Expr], batch: &Batch) -> Result<Column> {
    let mut result = operands[0].evaluate(batch)?;
    for fallback in &operands[1..] {
        let Some(nulls) = result.nulls.clone() else { break };
        let present = result.take(&Buffer::indexes_where(batch.rows, |row| nulls[row] == 0)?)?;
        let missing = batch.keep(&Buffer::indexes_where(batch.rows, |row| nulls[row] != 0)?)?;
        result = interleave(&present, &fallback.evaluate(&missing)?, |row| nulls[row] == 0)?;
    }
    Ok(result)
}

/// Deals out the rows of two columns of one type: the next of `a` wherever `is_from_a`.
fn interleave(a: &Column, b: &Column, is_from_a: impl Fn(usize) -> bool) -> Result<Column> {
    fn deal<T: Pod>(
        sides: [&[T]; 2],
        picks: impl ExactSizeIterator<Item = (usize, usize)>,
    ) -> Result<Buffer<T>> {
        Buffer::collect(picks.map(|(side, row)| sides[side][row]))
    }
    let picks = || {
        let (mut taken, is_from_a) = ([0, 0], &is_from_a);
        (0..a.rows() + b.rows()).map(move |row| {
            let side = usize::from(!is_from_a(row));
            taken[side] += 1;
            (side, taken[side] - 1)
        })
    };
    let values: Values = match &a.values {
        Values::Ints(_) => deal([a.ints(), b.ints()], picks())?.into(),
        Values::Floats(_) => deal([a.floats(), b.floats()], picks())?.into(),
        Values::Wides(_) => deal([a.wides(), b.wides()], picks())?.into(),
        Values::Texts(_) => {
            let sides = [a.texts(), b.texts()];
            let mut texts = TextsBuilder::with_capacity(
                picks().len(),
                sides[0].total_len() + sides[1].total_len(),
            )?;
            picks().try_for_each(|(side, row)| texts.push(sides[side].get(row)))?;
            texts.finish().into()
        }
    };
    let nulls = [a.null_flags(), b.null_flags()];
    Ok(Column::with_flags(
        values,
        Buffer::collect(picks().map(|(side, row)| nulls[side].at(row).into()))?,
    ))
}
