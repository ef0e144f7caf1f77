//! A value behind its row's position, so that the least of them is the first and the greatest the
//! last. A value of 64 bits shares one wide integer with the position, and others follow it in bytes.

use std::sync::Arc;

use spillway_page::{Buffer, Column, Result, Span, Texts, TextsBuilder, Type, Values};

use super::kernel::collect;
use super::{Expr, Kind};

const POSITION_BYTES: usize = size_of::<i64>();

impl Expr {
    /// `position` must not be negative.
    pub(crate) fn stamped(self, position: Self) -> Self {
        let is_long = self.ty.is_text() || matches!(self.ty, Type::Decimal { .. });
        let ty = if is_long { Type::Bytes } else { Type::decimal(0) };
        Self::over(Kind::Stamped, ty, vec![self, position])
    }

    /// The value of type `ty` that was stamped.
    pub(crate) fn unstamped(self, ty: Type) -> Self {
        Self::over(Kind::Unstamped, ty, vec![self])
    }
}

pub fn stamp(column: &Column, positions: &[i64]) -> Result<Column> {
    let nulls = column.nulls.clone();
    let join = |(bits, &position): (u64, &i64)| i128::from(position) << 64 | i128::from(bits);
    match &column.values {
        Values::Ints(values) => {
            collect(values.iter().map(|&value| value as u64).zip(positions).map(join), nulls)
        }
        Values::Floats(values) => {
            collect(values.iter().map(|value| value.to_bits()).zip(positions).map(join), nulls)
        }
        Values::Wides(values) => {
            let bytes = size_of_val(&values[..]);
            stamp_bytes(column, values.iter().map(bytemuck::bytes_of), bytes, positions)
        }
        Values::Texts(texts) => stamp_bytes(column, texts.iter(), texts.total_len(), positions),
    }
}

fn stamp_bytes<'a>(
    column: &Column,
    values: impl Iterator<Item = &'a [u8]>,
    bytes: usize,
    positions: &[i64],
) -> Result<Column> {
    let (rows, nulls) = (positions.len(), column.null_flags());
    let mut stamped = TextsBuilder::with_capacity(rows, bytes + POSITION_BYTES * rows)?;
    for (row, (value, position)) in values.zip(positions).enumerate() {
        let len = POSITION_BYTES + value.len();
        stamped.push_with(len, |out| {
            out[..POSITION_BYTES].copy_from_slice(&position.to_be_bytes());
            out[POSITION_BYTES..len].copy_from_slice(value);
            if nulls.at(row) { 0 } else { len }
        })?;
    }
    Ok(Column::new(stamped.finish(), column.nulls.clone()))
}

pub fn unstamp(column: &Column, ty: Type) -> Result<Column> {
    let nulls = column.nulls.clone();
    match (&column.values, ty) {
        (Values::Texts(texts), Type::Decimal { .. }) => {
            let value = |text: &[u8]| text.last_chunk().map_or(0, |&end| i128::from_ne_bytes(end));
            collect(texts.iter().map(value), nulls)
        }
        (Values::Texts(texts), _) => {
            let value = |&Span { start, len }: &Span| {
                let skipped = len.min(POSITION_BYTES as u32);
                Span { start: start + skipped, len: len - skipped }
            };
            let spans = Buffer::collect(texts.spans.iter().map(value))?;
            Ok(Column::new(Texts::new(spans, Arc::clone(&texts.data)), nulls))
        }
        _ if ty.is_float() => {
            collect(column.wides().iter().map(|&wide| f64::from_bits(wide as u64)), nulls)
        }
        _ => collect(column.wides().iter().map(|&wide| wide as i64), nulls),
    }
}
