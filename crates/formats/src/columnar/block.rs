//! Cutting stored rows into batches, however many and however large they are.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use spillway_engine::{Morsel, Sink, Sizes};
use spillway_page::{Batch, Field, Result};

use super::{Cells, Fault};
use crate::input::InputFile;

/// Some rows of a file's wanted columns.
pub struct Block<'a> {
    pub file: &'a InputFile,
    /// Each has its cells, and the place in those of the block's first row.
    pub columns: Vec<(&'a Field, &'a dyn Cells, usize)>,
    /// How many rows of the file come before.
    pub first_row: u64,
}

impl Block<'_> {
    /// As many of `rows` as make a batch, and their weight.
    pub fn fitting(&self, rows: Range<usize>, sizes: Sizes) -> Result<(Range<usize>, usize)> {
        let mut count =
            rows.len().min((sizes.batch_bytes / 8 / self.columns.len().max(1)).max(1) * 2);
        loop {
            let rows = rows.start..rows.start + count;
            let weight = self.columns.iter().try_fold(0usize, |sum, &(field, cells, start)| {
                let weight = cells.weigh(&(start + rows.start..start + rows.end), field.ty);
                weight
                    .map(|weight| sum.saturating_add(weight))
                    .map_err(|error| error.in_column(&field.name))
            });
            match weight.map_err(|error| error.in_file(&self.file.name))? {
                weight if count > 1 && weight > 4 * sizes.batch_bytes => count = count.div_ceil(2),
                weight if weight > sizes.max_row_bytes() => {
                    let row = self.first_row + rows.end as u64;
                    return Err(sizes
                        .oversized_row(weight.min(usize::MAX / 4))
                        .in_file(&self.file.name)
                        .at_row(row));
                }
                weight => return Ok((rows, weight)),
            }
        }
    }

    /// The rows before a fault still go on, since a `limit` may want no others.
    pub async fn push(
        &self,
        mut rows: Range<usize>,
        morsel: &Morsel,
        sink: &dyn Sink,
    ) -> Result<()> {
        let mut outcome = Ok(());
        while !rows.is_empty() {
            match self.batch(&rows) {
                Ok(batch) => {
                    let rows_read = &morsel.stage.context.progress.rows_read;
                    rows_read.fetch_add(batch.rows as u64, Relaxed);
                    return sink.push(morsel, batch).await.and(outcome);
                }
                Err((field, fault)) => {
                    rows.end = rows.start + fault.row.unwrap_or(0);
                    let error = fault.placed(self.first_row + rows.start as u64, &field.name);
                    outcome = Err(error.in_file(&self.file.name));
                }
            }
        }
        outcome
    }

    fn batch(&self, rows: &Range<usize>) -> Result<Batch, (&Field, Fault)> {
        let columns = self.columns.iter().map(|&(field, cells, start)| {
            cells
                .column(&(start + rows.start..start + rows.end), field)
                .map_err(|fault| (field, fault))
        });
        Ok(Batch { rows: rows.len(), columns: columns.collect::<Result<_, _>>()? })
    }
}
