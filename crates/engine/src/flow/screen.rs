//! Filters that a source applies before it decodes the other columns.

use std::sync::Arc;

use spillway_page::{Batch, Buffer, Column, Error, Result};

use super::Morsel;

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

/// Makes a batch of `width` columns from `rows` rows, decoding each column only for the rows that
/// the screens before it have let through. `decode` takes those rows, or `None` for all.
pub fn decode_screened<E: From<Error>>(
    screens: &[Arc<dyn Screen>],
    morsel: &Morsel,
    (rows, width): (usize, usize),
    decode: impl FnMut(usize, Option<&[u32]>) -> Result<Column, E>,
) -> Result<Batch, E> {
    let mut survivors = Survivors { count: rows, rows: None, decoded: vec![None; width], decode };
    for screen in screens {
        let passing =
            screen.passing(morsel, &survivors.batch_of(screen.columns().iter().copied())?)?;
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

impl<E, F: FnMut(usize, Option<&[u32]>) -> Result<Column, E>> Survivors<F> {
    fn batch_of(&mut self, columns: impl Iterator<Item = usize>) -> Result<Batch, E> {
        let column = |at: usize| match &mut self.decoded[at] {
            Some(column) => Ok(column.clone()),
            none => Ok(none.insert((self.decode)(at, self.rows.as_deref())?).clone()),
        };
        Ok(Batch { rows: self.count, columns: columns.map(column).collect::<Result<_, E>>()? })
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
