//! Sorts a chunk's rows into good and bad, for `onBadRow`.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_engine::Morsel;
use spillway_page::{Batch, Buffer, Column, Result};

use super::cells::Cells;
use super::field::FieldReader;
use super::files::{Files, Sheet};
use crate::{BadRow, BadRows};

/// Bad rows are handed over in groups, since their messages are outside the pool.
const GROUP_ROWS: usize = 256;
/// In place of the reader that fails on a row.
const GOOD: u32 = u32::MAX;

pub struct Sieve<'a> {
    pub files: &'a Files,
    pub sheet: &'a Sheet,
    pub cells: &'a Cells,
    pub morsel: &'a Morsel,
}

impl Sieve<'_> {
    /// The first `outputs` columns of the rows that all `readers` can read, and those rows' numbers.
    pub async fn keep_good(
        &self,
        readers: &[Arc<FieldReader>],
        outputs: usize,
        bad_rows: &BadRows,
    ) -> Result<(Batch, Buffer<u32>)> {
        let (at, count) = ((self.sheet, self.cells), self.cells.rows());
        let (mut culprits, mut whole) = (Buffer::filled(GOOD, count as usize)?, Vec::new());
        for (index, reader) in readers.iter().enumerate() {
            let column = reader.read(self.files, at, 0..count)?.ok();
            if column.is_none() {
                reader.learn(self.files, at, self.morsel).await?;
                self.blame(reader, index as u32, &mut culprits).await?;
            }
            whole.extend((index < outputs).then_some(column));
        }
        let good = Buffer::indexes_of(&culprits, |culprit| culprit == GOOD)?;
        if good.len() < culprits.len() || !self.cells.flaws().is_empty() {
            self.report(readers, &culprits, bad_rows).await?;
        }
        let keep = |(column, reader): (Option<Column>, &Arc<FieldReader>)| match column {
            Some(column) if good.len() == culprits.len() => Ok(column),
            Some(column) => column.take(&good),
            None => reader.read(self.files, at, good.iter().copied())?.map_err(|bad| bad.error),
        };
        let columns = whole.into_iter().zip(readers).map(keep).collect::<Result<_>>()?;
        Ok((Batch { rows: good.len(), columns }, good))
    }

    /// Marks the rows that a reader fails on. A read stops at one such row, so it is given stretches
    /// about as long as those between them, which keeps the time linear.
    async fn blame(&self, reader: &FieldReader, index: u32, culprits: &mut [u32]) -> Result<()> {
        let (mut start, mut len, mut after_last, mut failures) = (0, culprits.len(), 0, 0);
        while start < culprits.len() {
            let rows = start as u32..culprits.len().min(start + len) as u32;
            if culprits[start] != GOOD {
                start += 1;
                continue;
            }
            match reader.read(self.files, (self.sheet, self.cells), rows)? {
                Ok(_) => (start, len) = (start + len, 2 * len),
                // A null before the row may have gone unseen, so only a first row is certain.
                Err(misfit) if misfit.row > 0 => len = misfit.row,
                Err(_) => {
                    culprits[start] = index;
                    (len, after_last) = (2 * (start - after_last) + 1, start + 1);
                    start += 1;
                    failures += 1;
                    // Wording errors is slow, so a chunk of many gives way to an abort.
                    if failures % GROUP_ROWS == 0 {
                        yield_now().await;
                    }
                }
            }
        }
        Ok(())
    }

    /// Reports the flawed rows and those with a culprit, in the order of their lines.
    async fn report(
        &self,
        readers: &[Arc<FieldReader>],
        culprits: &[u32],
        bad_rows: &BadRows,
    ) -> Result<()> {
        let Self { files, sheet, cells, morsel } = *self;
        let misfits = Buffer::indexes_of(culprits, |culprit| culprit != GOOD)?;
        if let BadRows::Skip = bad_rows {
            morsel.turn().await;
            BadRows::count(morsel, misfits.len() + cells.flaws().len());
            return Ok(());
        }
        let (mut flaws, mut line_at) = (cells.flaws().iter().peekable(), cells.line_counter());
        let (mut misfits, mut group) = (misfits.iter().copied().peekable(), Vec::new());
        loop {
            let next_misfit = misfits.peek().map_or(usize::MAX, |&row| cells.position(row, 0));
            if let Some(flaw) = flaws.next_if(|flaw| flaw.position() < next_misfit) {
                let error = sheet.flaw_error(cells, flaw, line_at(flaw.position()));
                group.push(BadRow::new(error, &cells.text()[flaw.range()]));
            } else if let Some(row) = misfits.next() {
                let reader = &readers[culprits[row as usize] as usize];
                let misfit = reader.read(files, (sheet, cells), row..row + 1)?.err();
                let (error, column) =
                    (misfit.expect("it failed before").error, reader.column(sheet));
                let error = sheet.placed(error, line_at(cells.position(row, column)), Some(column));
                group.push(BadRow::new(error, &cells.written(row)));
            } else {
                return bad_rows.reject(morsel, group).await;
            }
            if group.len() == GROUP_ROWS {
                bad_rows.reject(morsel, std::mem::take(&mut group)).await?;
            }
        }
    }
}
