//! Some rows, column by column: what operators pass to each other.

use std::ops::Range;

use crate::{Buffer, Column, Result, Texts, Values};

/// What [`Batch::pieces`] counts for a cell beside its text.
const CELL_BYTES: usize = 8;

#[derive(Clone)]
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<Column>,
}

impl Batch {
    /// The given rows, in the given order.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let columns = self.columns.iter().map(|column| column.take(rows)).collect::<Result<_>>()?;
        Ok(Self { rows: rows.len(), columns })
    }

    /// The given rows, which ascend without repeats.
    pub fn keep(&self, rows: &[u32]) -> Result<Self> {
        if rows.len() == self.rows { Ok(self.clone()) } else { self.take(rows) }
    }

    pub fn slice(&self, rows: Range<usize>) -> Result<Self> {
        if rows.len() == self.rows {
            return Ok(self.clone());
        }
        self.take(&Buffer::collect(rows.start as u32..rows.end as u32)?)
    }

    /// The rows of one batch or more, which have the same types.
    pub fn concat(mut parts: Vec<Self>) -> Result<Self> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let column = |at: usize| {
            Column::concat(&parts.iter().map(|part| &part.columns[at]).collect::<Vec<_>>())
        };
        let columns = (0..parts[0].columns.len()).map(column).collect::<Result<_>>()?;
        Ok(Self { rows: parts.iter().map(|part| part.rows).sum(), columns })
    }

    /// The given columns, in the given order.
    pub fn pick(&self, columns: &[usize]) -> Self {
        Self {
            rows: self.rows,
            columns: columns.iter().map(|&at| self.columns[at].clone()).collect(),
        }
    }

    /// About what the values would take if they were copied together.
    pub fn copied_len(&self) -> usize {
        self.rows * self.columns.len() * CELL_BYTES
            + self.texts().map(Texts::total_len).sum::<usize>()
    }

    /// Cuts the batch into pieces of at most `max_rows` rows that would copy to about `max_bytes`,
    /// or are a single row. Text is shared, not copied, so a small batch can stand for any amount.
    pub fn pieces(self, max_rows: usize, max_bytes: usize) -> impl Iterator<Item = Result<Self>> {
        let row_bytes = (self.columns.len() * CELL_BYTES).max(1);
        let is_small = max_bytes == usize::MAX || self.copied_len() <= max_bytes;
        let (mut start, mut whole) = (0, Some(self));
        std::iter::from_fn(move || {
            // The last piece does not keep the whole batch in memory.
            let batch = whole.take().filter(|batch| batch.rows > 0)?;
            let mut end = batch.rows.min(start + max_rows.min(max_bytes / row_bytes).max(1));
            let bytes = |rows: Range<usize>| {
                let spans = batch.texts().flat_map(|texts| &texts.spans[rows.clone()]);
                rows.len() * row_bytes + spans.map(|span| span.len as usize).sum::<usize>()
            };
            while !is_small && end > start + 1 && bytes(start..end) > max_bytes {
                end = start + (end - start).div_ceil(2);
            }
            let piece = batch.slice(std::mem::replace(&mut start, end)..end);
            whole = (end < batch.rows).then_some(batch);
            Some(piece)
        })
    }

    fn texts(&self) -> impl Iterator<Item = &Texts> {
        self.columns.iter().filter_map(|column| match &column.values {
            Values::Texts(texts) => Some(texts),
            _ => None,
        })
    }
}
