//! Numbers the distinct keys that it is shown.

use spillway_page::record::{Layout, Records, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, Result};

use super::short_keys::{Found, LOOKAHEAD, ShortIndex, ShortKeys};
use crate::hash::{KeyIndex, Partitioning};

/// Past this many groups, their keys are fetched ahead too.
const CACHED_GROUPS: usize = 1 << 14;

/// Its keys come either as batches or as records, never as both.
pub struct Groups {
    hasher: Partitioning,
    index: KeyIndex,
    /// Takes the place of `index` for the keys of batches that fit it.
    short: ShortIndex,
    keys: RecordsBuilder,
}

impl Groups {
    /// The memory that a group takes beside its key's bytes.
    pub const OVERHEAD: usize = KeyIndex::BYTES_PER_KEY + 4;

    pub fn with_capacity(groups: usize, key_bytes: usize) -> Result<Self> {
        Ok(Self {
            hasher: Partitioning::new(1),
            index: KeyIndex::with_capacity(groups)?,
            keys: RecordsBuilder::with_capacity(groups, key_bytes)?,
            short: ShortIndex::new(),
        })
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.byte_len()
    }

    pub fn footprint(&self) -> usize {
        self.index.footprint() + self.keys.footprint() + self.short.footprint()
    }

    pub fn into_keys(self) -> Records {
        self.keys.finish()
    }

    /// Each row's group, which is made if it is new. The batch has just the layout's key columns.
    pub fn of_batch(&mut self, layout: &Layout, keys: &Batch) -> Result<Buffer<u32>> {
        if keys.columns.is_empty() && self.len() == 1 {
            return Buffer::filled(0, keys.rows);
        }
        let Some(short_keys) = ShortKeys::of(&keys.columns)? else {
            return self.of_records(layout.encode(keys)?.view());
        };
        let Found { mut groups, firsts, long } =
            self.short.look_up(&short_keys, self.len() as u32)?;
        if !firsts.is_empty() {
            self.keys.extend(layout.encode(&keys.keep(&firsts)?)?.view(), 0..firsts.len())?;
        }
        if !long.is_empty() {
            let found = self.of_records(layout.encode(&keys.keep(&long)?)?.view())?;
            long.iter().zip(found.iter()).for_each(|(&row, &group)| groups[row as usize] = group);
        }
        Ok(groups)
    }

    /// The groups that are quickly found for the rows of such a batch, with no new ones made.
    pub fn glance(&self, keys: &Batch) -> Result<Option<Buffer<u32>>> {
        let short_keys = ShortKeys::of(&keys.columns)?.filter(|_| self.short.footprint() > 0);
        short_keys.map(|short_keys| self.short.glance(&short_keys)).transpose()
    }

    /// Each key's group, which is made if it is new.
    pub fn of_records(&mut self, keys: RecordsView) -> Result<Buffer<u32>> {
        self.index.reserve(keys.len())?;
        let hashes = self.hasher.hashes(keys)?;
        let (hashes, is_large) = (&hashes[..], self.len() > CACHED_GROUPS);
        Buffer::try_collect(hashes.iter().enumerate().map(|(row, &hash)| {
            if let Some(&ahead) = hashes.get(row + LOOKAHEAD) {
                self.index.prefetch(ahead);
                if is_large {
                    let likely = |ahead: usize| self.index.first_at(hashes[row + ahead]);
                    self.keys.view().prefetch_start(likely(LOOKAHEAD * 2 / 3));
                    self.keys.view().prefetch(likely(LOOKAHEAD / 3));
                }
            }
            let fresh = self.keys.len() as u32;
            let is_same = |group| self.keys.view().has_key(group, keys.bytes, keys.key_range(row));
            match self.index.find_or_insert(hash, fresh, is_same) {
                Some(group) => Ok(group),
                None => self.keys.push_key(keys, row).map(|()| fresh),
            }
        }))
    }
}
