//! Each row's place in its input, as a column, for operators that lose the order.

use spillway_page::{Batch, Buffer, Column, Result};

use crate::flow::{Numbering, PerLane, Streaming, stream};
use crate::{Context, Morsel, Sink, Source};

/// Adds a `bigint` column that rises in input order, with gaps.
pub fn number(context: &Context, input: Box<dyn Source>) -> Box<dyn Source> {
    stream(input, Numbered(PerLane::new(context.sizes, Numbering::default)))
}

struct Numbered(PerLane<Numbering>);

impl Streaming for Numbered {
    async fn push(&self, morsel: &Morsel, mut batch: Batch, next: &dyn Sink) -> Result<()> {
        let first = self.0.get(morsel.lane).advance(morsel, batch.rows);
        let first = ((first.morsel << 32) + first.row) as i64;
        let positions = Buffer::collect((0..batch.rows).map(|row| first + row as i64))?;
        batch.columns.push(Column::new(positions, None));
        next.push(morsel, batch).await
    }
}
