//! Three-valued logic, and the choices made with it.

use bytemuck::Pod;
use spillway_page::{Batch, Buffer, Column, Result, Span, Texts, Values};

use super::kernel::collect;
use super::{Expr, Kind, Operation};

/// What is wanted of a condition.
#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    Value,
    /// Null will do for false and false for null, so either ends an `and`.
    WhetherTrue,
}

pub fn test(condition: &Expr, batch: &Batch, asked: Asked) -> Result<Column> {
    match condition.kind {
        Kind::Call(operation @ (Operation::And | Operation::Or)) => {
            connect(operation, &condition.operands, batch, asked)
        }
        _ => condition.evaluate(batch),
    }
}

pub fn is_null(column: &Column) -> Result<Column> {
    let nulls = column.null_flags();
    collect((0..column.rows()).map(|row| i64::from(nulls.at(row))), None)
}

pub fn not(column: &Column) -> Result<Column> {
    collect(column.ints().iter().map(|value| value ^ 1), column.nulls.clone())
}

/// `and` or `or`. One decisive operand settles a row, even beside a null, and guards those after it.
pub fn connect(
    operation: Operation,
    operands: &[Expr],
    batch: &Batch,
    asked: Asked,
) -> Result<Column> {
    let decisive = operation == Operation::Or;
    let (mut settled, mut unknown) =
        (Buffer::filled(0u8, batch.rows)?, Buffer::filled(0u8, batch.rows)?);
    for operand in operands {
        // Picking out the open rows costs more than testing the settled ones, where that is safe.
        let open = (operand.can_fail() && settled.contains(&1))
            .then(|| Buffer::indexes_where(batch.rows, |row| settled[row] == 0))
            .transpose()?;
        let column = match &open {
            Some(rows) => test(operand, &batch.take(rows)?, asked)?,
            None => test(operand, batch, asked)?,
        };
        let (values, nulls) = (column.ints(), column.null_flags());
        let note = |at: usize, settled: &mut u8, unknown: &mut u8| {
            let is_unknown = nulls.at(at) && asked == Asked::Value;
            *settled |= u8::from(values[at] == i64::from(decisive) && !is_unknown);
            *unknown |= u8::from(is_unknown);
        };
        match &open {
            Some(rows) => rows.iter().enumerate().for_each(|(at, &row)| {
                note(at, &mut settled[row as usize], &mut unknown[row as usize])
            }),
            None => (settled.iter_mut().zip(unknown.iter_mut()).enumerate())
                .for_each(|(row, (settled, unknown))| note(row, settled, unknown)),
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
    let condition = test(&operands[0], batch, Asked::WhetherTrue)?;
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
            let len = |texts: &Texts| texts.total_len().min(texts.data.len());
            let mut data = Buffer::with_capacity(len(a.texts()) + len(b.texts()))?;
            let spans = [append(a.texts(), &mut data)?, append(b.texts(), &mut data)?];
            Texts::new(deal([&spans[0], &spans[1]], picks())?, data.into()).into()
        }
    };
    let nulls = [a.null_flags(), b.null_flags()];
    Ok(Column::with_flags(
        values,
        Buffer::collect(picks().map(|(side, row)| nulls[side].at(row).into()))?,
    ))
}

/// Copies texts to the end of `data`, and gives their spans there. Rows that share their bytes, as
/// those of a literal do, still share them.
fn append(texts: &Texts, data: &mut Buffer<u8>) -> Result<Buffer<Span>> {
    if texts.data.len() <= texts.total_len() {
        let base = data.len() as u32;
        data.extend(&texts.data)?;
        let moved = |&span: &Span| Span { start: base + span.start, ..span };
        return Buffer::collect(texts.spans.iter().map(moved));
    }
    Buffer::try_collect(texts.iter().map(|text| {
        let span = Span::new(data.len(), text.len());
        data.extend(text).map(|()| span)
    }))
}
