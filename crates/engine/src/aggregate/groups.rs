//! Numbers the distinct keys that it is shown.

use spillway_page::record::{Layout, Records, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, Result};

use super::memo::{self, Memo, ShortKeys};
use crate::hash::{KeyIndex, Partitioning};

/// How many rows ahead a slot is fetched.
const LOOKAHEAD: usize = 12;

pub struct Groups {
    hasher: Partitioning,
    index: KeyIndex,
    keys: RecordsBuilder,
    memo: Option<Memo>,
    /// Rows that the memo has found, less those that it has not. Far below zero, it is given up.
    memo_balance: isize,
}

impl Groups {
    /// The memory that a group takes beside its key's bytes.
    pub const OVERHEAD: usize = KeyIndex::BYTES_PER_KEY + 4;

    pub fn with_capacity(groups: usize, key_bytes: usize) -> Result<Self> {
        Ok(Self {
            hasher: Partitioning::new(1),
            index: KeyIndex::with_capacity(groups)?,
            keys: RecordsBuilder::with_capacity(groups, key_bytes)?,
            memo: None,
            memo_balance: 0,
        })
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.byte_len()
    }

    pub fn footprint(&self) -> usize {
        self.index.footprint()
            + self.keys.footprint()
            + self.memo.as_ref().map_or(0, Memo::footprint)
    }

    pub fn into_keys(self) -> Records {
        self.keys.finish()
    }

    /// Each row's group, which is made if it is new. The batch has just the layout's key columns.
    pub fn of_batch(&mut self, layout: &Layout, keys: &Batch) -> Result<Buffer<u32>> {
        let suits_memo =
            self.len() <= memo::MAX_GROUPS && self.memo_balance > -2 * memo::MAX_GROUPS as isize;
        match keys.columns.len() {
            0 if self.len() == 1 => Buffer::filled(0, keys.rows),
            1..=memo::MAX_KEY_COLUMNS if suits_memo && self.len() > 0 => self.recall(layout, keys),
            _ => {
                self.memo = None;
                self.of_records(layout.encode(keys)?.view())
            }
        }
    }

    /// Like [`Groups::of_records`], which it leaves only the keys that the memo lacks.
    fn recall(&mut self, layout: &Layout, keys: &Batch) -> Result<Buffer<u32>> {
        let kept = self.memo.take().filter(|memo| !memo.is_too_small_for(self.len()));
        let mut memo = kept.map_or_else(|| Memo::new(keys.columns.len(), self.len()), Ok)?;
        let short_keys = ShortKeys::of(&keys.columns)?;
        let (mut groups, missed) = memo.look_up(&short_keys)?;
        if !missed.is_empty() {
            let found = self.of_records(layout.encode(&keys.keep(&missed)?)?.view())?;
            for (&row, &group) in missed.iter().zip(found.iter()) {
                groups[row as usize] = group;
                memo.note(&short_keys, row as usize, group);
            }
        }
        self.memo_balance += keys.rows as isize - 2 * missed.len() as isize;
        self.memo = Some(memo);
        Ok(groups)
    }

    /// Each key's group, which is made if it is new.
    pub fn of_records(&mut self, keys: RecordsView) -> Result<Buffer<u32>> {
        self.index.reserve(keys.len())?;
        let hashes = self.hasher.hashes(keys)?;
        let hashes = &hashes[..];
        Buffer::try_collect(hashes.iter().enumerate().map(|(row, &hash)| {
            if let Some(&ahead) = hashes.get(row + LOOKAHEAD) {
                self.index.prefetch(ahead);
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
