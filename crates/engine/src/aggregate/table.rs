//! Groups in memory: their keys, and a column of states for each fold.

use std::sync::Arc;

use spillway_page::record::{RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, Result};

use super::fold::States;
use super::grouper::Shape;
use super::memo::{self, Memo, ShortKeys};
use crate::hash::{KeyIndex, Partitioning};

/// How many rows ahead a slot is fetched.
const LOOKAHEAD: usize = 12;

pub struct GroupTable {
    hasher: Partitioning,
    index: KeyIndex,
    keys: RecordsBuilder,
    states: Vec<States>,
    rows_folded: usize,
    memo: Option<Memo>,
    /// Rows that the memo has found, less those that it has not. Far below zero, it is given up.
    memo_balance: isize,
}

impl GroupTable {
    /// The memory that a group takes beside its key's bytes.
    pub fn overhead(shape: &Shape) -> usize {
        let states = shape.folds.iter().zip(shape.layout.kept_types());
        KeyIndex::BYTES_PER_KEY
            + 4
            + states.map(|(&fold, ty)| States::width(fold, ty)).sum::<usize>()
    }

    pub fn new(shape: &Shape, groups: usize, key_bytes: usize) -> Result<Self> {
        let states = shape.folds.iter().zip(shape.layout.kept_types());
        Ok(Self {
            hasher: Partitioning::new(1),
            index: KeyIndex::with_capacity(groups)?,
            keys: RecordsBuilder::with_capacity(groups, key_bytes)?,
            states: states
                .map(|(&fold, ty)| States::new(fold, ty, groups))
                .collect::<Result<_>>()?,
            rows_folded: 0,
            memo: None,
            memo_balance: 0,
        })
    }

    pub fn groups(&self) -> usize {
        self.keys.len()
    }

    pub fn rows_folded(&self) -> usize {
        self.rows_folded
    }

    pub fn footprint(&self) -> usize {
        self.index.footprint()
            + self.keys.footprint()
            + self.memo.as_ref().map_or(0, Memo::footprint)
            + self.states.iter().map(States::footprint).sum::<usize>()
    }

    /// About what the groups would take as records.
    pub fn record_bytes(&self) -> usize {
        self.keys.byte_len() + self.states.iter().map(States::footprint).sum::<usize>() / 2
    }

    /// Folds rows, given as their keys and a column for each fold, into their groups.
    pub fn fold_records(&mut self, keys: RecordsView, values: &Batch) -> Result<()> {
        let groups = self.find_groups(keys)?;
        self.fold(&groups, values)
    }

    /// The same, for rows that have their key columns and then a column for each fold.
    pub fn fold_batch(&mut self, shape: &Shape, batch: &Batch) -> Result<()> {
        let keys =
            Batch { rows: batch.rows, columns: batch.columns[..shape.layout.key().len()].to_vec() };
        let suits_memo =
            self.groups() <= memo::MAX_GROUPS && self.memo_balance > -2 * memo::MAX_GROUPS as isize;
        let groups = match keys.columns.len() {
            0 if self.groups() == 1 => Buffer::filled(0, keys.rows)?,
            1..=memo::MAX_KEY_COLUMNS if suits_memo && self.groups() > 0 => {
                self.recall_groups(shape, &keys)?
            }
            _ => {
                self.memo = None;
                self.find_groups(shape.keys_only.encode(&keys)?.view())?
            }
        };
        self.fold(&groups, &batch.pick(shape.layout.kept()))
    }

    fn fold(&mut self, groups: &[u32], values: &Batch) -> Result<()> {
        self.rows_folded += groups.len();
        for (states, column) in self.states.iter_mut().zip(&values.columns) {
            states.fold(self.keys.len(), groups, column)?;
        }
        Ok(())
    }

    /// Like [`GroupTable::find_groups`], which it leaves only the keys that the memo lacks.
    fn recall_groups(&mut self, shape: &Shape, keys: &Batch) -> Result<Buffer<u32>> {
        let kept = self.memo.take().filter(|memo| !memo.is_too_small_for(self.groups()));
        let mut memo = kept.map_or_else(|| Memo::new(keys.columns.len(), self.groups()), Ok)?;
        let short_keys = ShortKeys::of(&keys.columns)?;
        let (mut groups, missed) = memo.look_up(&short_keys)?;
        if !missed.is_empty() {
            let found = self.find_groups(shape.keys_only.encode(&keys.keep(&missed)?)?.view())?;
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
    fn find_groups(&mut self, keys: RecordsView) -> Result<Buffer<u32>> {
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

    pub fn into_batches(
        self,
        shape: Arc<Shape>,
        batch_bytes: usize,
    ) -> impl Iterator<Item = Result<Batch>> {
        let groups = self.groups();
        let row_bytes = self.keys.byte_len() / groups.max(1)
            + 8 * (shape.layout.key().len() + shape.folds.len());
        let batch_rows = (batch_bytes / row_bytes.max(1)).max(1);
        let keys = self.keys.finish();
        let states =
            Batch { rows: groups, columns: self.states.into_iter().map(States::finish).collect() };
        (0..groups).step_by(batch_rows).map(move |start| {
            let rows = start..groups.min(start + batch_rows);
            let mut columns = shape.layout.decode_key(&keys, rows.start as u32..rows.end as u32)?;
            columns.extend(states.slice(rows.clone())?.columns);
            Ok(Batch { rows: rows.len(), columns })
        })
    }
}
