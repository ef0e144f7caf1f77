//! Reads of a few rows by their keys, for the caller's own thread.

use spillway_page::{Batch, Cell, Code, Result};

use crate::pager::Caching;
use crate::store::Snapshot;
use crate::table::{ROWS, Table};
use crate::tree::{Cut, KeyRange, Lookup, Walk};

/// Past these, a range is left to the engine's threads.
const MAX_RANGE_ROWS: usize = 2048;
const MAX_RANGE_BYTES: usize = 1 << 20;

impl Snapshot {
    /// Calls `each` with some columns of the row that has `key`.
    #[inline]
    pub fn get(
        &self,
        table: &Table,
        key: &[u8],
        columns: &[usize],
        mut each: impl FnMut(usize, Cell),
    ) -> Result<Lookup> {
        let infallible = |at, cell: Cell| {
            each(at, cell);
            Ok(())
        };
        table.tree(ROWS, &self.pager).finder()?.get(key, columns, infallible)
    }

    /// The number of rows whose keys start with `prefix`.
    pub fn count(&self, table: &Table, prefix: &[u8]) -> Result<u64> {
        table.tree(ROWS, &self.pager).count(&KeyRange::starting_with(prefix))
    }

    /// Some columns of the first `most` rows from one prefix to another, both included, or of the
    /// last. `None` if they are many, or are not all in the cache.
    pub fn range(
        &self,
        table: &Table,
        [from, to]: [Vec<u8>; 2],
        (most, is_reversed): (usize, bool),
        columns: &[usize],
    ) -> Result<Option<Vec<Batch>>> {
        let (pager, mut walk) = (
            self.pager.with(Caching::Only),
            Walk::new(KeyRange { start: Cut::before(from), end: Cut::after(to) }, is_reversed),
        );
        let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < most {
            match table.tree(ROWS, &pager).read_leaf(
                &mut walk,
                most.min(MAX_RANGE_ROWS + 1) - rows,
                columns,
            ) {
                Ok(None) => break,
                Ok(Some(some)) => batches.extend(some.into_iter().inspect(|batch| {
                    (rows, bytes) = (rows + batch.rows, bytes + batch.copied_len())
                })),
                Err(error) if error.code() == Code::Uncached => return Ok(None),
                Err(error) => return Err(error),
            }
            if rows > MAX_RANGE_ROWS || bytes > MAX_RANGE_BYTES {
                return Ok(None);
            }
        }
        Ok(Some(batches))
    }
}
