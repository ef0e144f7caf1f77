//! Rows on their way to being leaves.

use std::collections::{BTreeMap, VecDeque};

use spillway_page::{Batch, Result};

use crate::tree::{LEAF_BYTES, Part};

/// Rows in key order, gathered until they fill a leaf.
#[derive(Default)]
pub struct Gathered {
    batches: VecDeque<Batch>,
    /// How many of the last batches still point into the buffers that they came in.
    uncopied: usize,
}

impl Gathered {
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        // A few rows can keep a whole chunk of a file alive.
        const MAX_UNCOPIED: usize = 8;
        if self.uncopied.min(self.batches.len()) == MAX_UNCOPIED {
            let loose = self.batches.split_off(self.batches.len() - MAX_UNCOPIED);
            self.batches.push_back(Batch::concat(loose.into())?);
            self.uncopied = 0;
        }
        self.batches.push_back(batch);
        self.uncopied += 1;
        Ok(())
    }

    pub fn last_row(&self) -> Option<(&Batch, usize)> {
        self.batches.back().map(|batch| (batch, batch.rows - 1))
    }

    pub fn drop_last_row(&mut self) -> Result<()> {
        if let Some(batch) = self.batches.pop_back().filter(|batch| batch.rows > 1) {
            self.batches.push_back(batch.slice(0..batch.rows - 1)?);
        }
        Ok(())
    }

    /// Rows for one leaf, if more than that are here. The last row stays, to compare with the next.
    pub fn take_leaf(&mut self, max_rows: usize) -> Result<Option<Vec<Batch>>> {
        let (mut rows, mut bytes) = (0, 0);
        for (index, batch) in self.batches.iter().enumerate() {
            bytes += batch.copied_len();
            let fitting =
                if bytes > LEAF_BYTES && index > 0 { 0 } else { batch.rows.min(max_rows - rows) };
            if fitting < batch.rows {
                let (head, tail) = (batch.slice(0..fitting)?, batch.slice(fitting..batch.rows)?);
                let leaf =
                    self.batches.drain(..index).chain((fitting > 0).then_some(head)).collect();
                self.batches[0] = tail;
                return Ok(Some(leaf));
            }
            rows += fitting;
        }
        Ok(None)
    }

    pub fn take_rest(&mut self) -> Vec<Batch> {
        std::mem::take(&mut self.batches).into()
    }
}

/// Leaves that any lane may encode, and that come out in the order they went in.
///
/// Lanes take rows in turn, so one that encoded a leaf would hold up the rest. Instead, leaves
/// wait until there are enough for all lanes to work on at once.
#[derive(Default)]
pub struct LeafQueue {
    waiting: VecDeque<(usize, Vec<Batch>)>,
    waiting_bytes: usize,
    is_draining: bool,
    written: BTreeMap<usize, Part>,
    pushed: usize,
    taken: usize,
}

impl LeafQueue {
    pub fn push(&mut self, rows: Vec<Batch>, max_bytes: usize) {
        self.waiting_bytes += rows.iter().map(Batch::copied_len).sum::<usize>().max(LEAF_BYTES / 2);
        self.is_draining |= self.waiting_bytes >= max_bytes;
        self.waiting.push_back((self.pushed, rows));
        self.pushed += 1;
    }

    pub fn drain(&mut self) {
        self.is_draining = true;
    }

    /// A leaf to encode, and its number.
    pub fn claim(&mut self) -> Option<(usize, Vec<Batch>)> {
        let claimed = if self.is_draining { self.waiting.pop_front() } else { None };
        if self.waiting.is_empty() {
            (self.is_draining, self.waiting_bytes) = (false, 0);
        }
        claimed
    }

    pub fn finish(&mut self, number: usize, leaf: Part) {
        self.written.insert(number, leaf);
    }

    /// The encoded leaves that have none missing before them.
    pub fn take_ready(&mut self) -> Vec<Part> {
        std::iter::from_fn(|| self.written.remove(&self.taken).inspect(|_| self.taken += 1))
            .collect()
    }
}
