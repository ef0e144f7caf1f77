//! The hash table of one partition of the build side.

use spillway_page::record::{Records, RecordsBuilder};
use spillway_page::{Buffer, NO_ROW, Result, Run};

use crate::hash::{KeyIndex, Partitioning};

/// The index holds the first record of each key, and the others hang from it in a chain. So a key
/// with a million records costs the other keys nothing.
pub struct Table {
    pub records: Records,
    pub index: KeyIndex,
    /// Each record's successor in its chain. Empty when all keys are distinct.
    next: Buffer<u32>,
}

impl Table {
    /// The most memory that a table of this run takes.
    pub fn cost(run: &Run) -> usize {
        run.bytes() + run.rows() * (KeyIndex::BYTES_PER_KEY + 8)
    }

    pub fn new(records: RecordsBuilder, partitioning: &Partitioning) -> Result<Self> {
        let records = records.finish();
        let view = records.view();
        let (mut index, mut next) = (KeyIndex::with_capacity(view.len())?, Buffer::default());
        for rows in (0..view.len()).step_by(BLOCK).map(|start| start..view.len().min(start + BLOCK))
        {
            let hashes = rows.clone().map(|row| partitioning.hash(view.key(row)));
            let hashes = Buffer::collect(hashes.inspect(|&hash| index.prefetch(hash)))?;
            for (row, &hash) in rows.zip(hashes.iter()) {
                let is_same = |other| view.has_key(other, view.bytes, view.key_range(row));
                if let Some(first) = index.find_or_insert(hash, row as u32, is_same) {
                    if next.is_empty() {
                        next = Buffer::filled(NO_ROW, view.len())?;
                    }
                    next[row] = std::mem::replace(&mut next[first as usize], row as u32);
                }
            }
        }
        Ok(Self { records, index, next })
    }

    #[inline(always)]
    pub fn next(&self, row: u32) -> u32 {
        self.next.get(row as usize).copied().unwrap_or(NO_ROW)
    }
}

/// Keys are looked up this many at a time, each step's memory being fetched for all before use.
pub const BLOCK: usize = 128;
