//! Filters that a source applies before it decodes the other columns.

use std::sync::Arc;

use spillway_page::{Batch, Buffer, Column, Error, Result};

use super::Morsel;
use crate::expr::first_fault;

/// Rejects rows by a few of their columns.
pub trait Screen: Send + Sync {
    fn columns(&self) -> &[usize];

    /// The rows that pass, of a batch that has just [`Screen::columns`].
    fn passing(&self, morsel: &Morsel, batch: &Batch) -> Result<Buffer<u32>>;

    /// Screens a batch that has all its columns.
    fn apply(&self, morsel: &Morsel, batch: &Batch) -> Result<Batch> {
        batch.keep(&self.passing(morsel, &batch.pick(self.columns()))?)
    }
}

/// Why a source could not make a batch.
pub enum Stop<Fault> {
    /// One of its rows is at fault. Those before it may go on, since a `limit` may want no others.
    AtRow(usize, Fault),
    Failed(Error),
}

impl<Fault> From<Error> for Stop<Fault> {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Makes a batch of `width` columns from `rows` rows, decoding each column only for the rows that
/// the screens before it have let through. `decode` takes those rows, or `None` for all, and counts
/// a row at fault among them.
pub fn decode_screened<Fault: From<Error>>(
    screens: &[Arc<dyn Screen>],
    morsel: &Morsel,
    (rows, width): (usize, usize),
    decode: impl FnMut(usize, Option<&[u32]>) -> Result<Column, Stop<Fault>>,
) -> Result<Batch, Stop<Fault>> {
    let mut survivors = Survivors { count: rows, rows: None, decoded: vec![None; width], decode };
    for screen in screens {
        let batch = survivors.batch_of(screen.columns().iter().copied())?;
        let passing = screen.passing(morsel, &batch).or_else(|error| {
            let (row, error) = first_fault(&batch, error, |rows| screen.passing(morsel, &rows))?;
            Err(survivors.placed(Stop::AtRow(row, error.into())))
        })?;
        if passing.is_empty() {
            return Ok(Batch { rows: 0, columns: Vec::new() });
        } else if passing.len() < survivors.count {
            survivors.keep(passing)?;
        }
    }
    survivors.batch_of(0..width)
}

struct Survivors<F> {
    count: usize,
    rows: Option<Buffer<u32>>,
    decoded: Vec<Option<Column>>,
    decode: F,
}

impl<Fault, F: FnMut(usize, Option<&[u32]>) -> Result<Column, Stop<Fault>>> Survivors<F> {
    fn batch_of(&mut self, columns: impl Iterator<Item = usize>) -> Result<Batch, Stop<Fault>> {
        let column = |at: usize| match &mut self.decoded[at] {
            Some(column) => Ok(column.clone()),
            none => Ok(none.insert((self.decode)(at, self.rows.as_deref())?).clone()),
        };
        let columns = columns.map(column).collect::<Result<_, _>>();
        Ok(Batch { rows: self.count, columns: columns.map_err(|stop| self.placed(stop))? })
    }

    /// Counts a row among all the rows, not among the survivors.
    fn placed(&self, stop: Stop<Fault>) -> Stop<Fault> {
        match (stop, &self.rows) {
            (Stop::AtRow(row, fault), Some(rows)) => Stop::AtRow(rows[row] as usize, fault),
            (stop, _) => stop,
        }
    }

    fn keep(&mut self, passing: Buffer<u32>) -> Result<()> {
        for column in self.decoded.iter_mut().flatten() {
            *column = column.take(&passing)?;
        }
        self.count = passing.len();
        self.rows = Some(match &self.rows {
            Some(rows) => Buffer::collect(passing.iter().map(|&at| rows[at as usize]))?,
            None => passing,
        });
        Ok(())
    }
}
