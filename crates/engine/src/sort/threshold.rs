//! The key that a row must beat to be among the top k.

use std::sync::Arc;

use parking_lot::Mutex;
use spillway_page::padded::load;
use spillway_page::record::{Layout, Position, RecordsBuilder};
use spillway_page::{Batch, Buffer, Result};

use crate::{Morsel, Screen};

/// Only this much of a key is kept. A row that agrees with all of it passes.
const MAX_KEY_BYTES: usize = 1024;

pub struct Threshold {
    keys: Layout,
    columns: Vec<usize>,
    key: Mutex<Option<Arc<[u8]>>>,
}

impl Threshold {
    pub fn new(layout: &Layout) -> Self {
        let columns = layout.key().iter().map(|part| part.column).collect();
        Self { keys: layout.of_key_columns(), columns, key: Mutex::new(None) }
    }

    /// Takes note that k rows are at or before `key`.
    pub fn tighten(&self, key: &[u8]) {
        let key = &key[..key.len().min(MAX_KEY_BYTES)];
        let mut current = self.key.lock();
        if current.as_deref().is_none_or(|current| key < current) {
            *current = Some(key.into());
        }
    }
}

impl Screen for Threshold {
    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn passing(&self, morsel: &Morsel, batch: &Batch) -> Result<Buffer<u32>> {
        let Some(worst) = self.key.lock().clone() else {
            return Buffer::indexes_where(batch.rows, |_| true);
        };
        // With its position, a row that only ties with the threshold fails if it came later.
        let mut keys = RecordsBuilder::default();
        self.keys.append(batch, Some(Position { morsel: morsel.index, row: 0 }), &mut keys)?;
        let keys = keys.view();
        let head = worst.first_chunk().map_or(u64::MAX, |head| u64::from_be_bytes(*head));
        Buffer::indexes_where(batch.rows, |row| {
            u64::from_be_bytes(load(keys.bytes, keys.start(row))) <= head && {
                let key = keys.key(row);
                key[..key.len().min(worst.len())] <= *worst
            }
        })
    }
}
