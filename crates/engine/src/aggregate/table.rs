//! Groups in memory: their keys, and a column of states for each fold.

use std::sync::Arc;

use spillway_page::record::RecordsView;
use spillway_page::{Batch, Buffer, Result};

use super::fold::States;
use super::grouper::Shape;
use super::groups::Groups;
use super::short_keys::NO_GROUP;

/// A smaller batch says too little of how well a table suits its input.
const TELLING_ROWS: usize = 128;

pub struct GroupTable {
    groups: Groups,
    states: Vec<States>,
    rows_folded: usize,
    /// Those of them that were free to make a group.
    rows_offered: usize,
}

impl GroupTable {
    /// The memory that a group takes beside its key's bytes.
    pub fn overhead(shape: &Shape) -> usize {
        let states = shape.folds.iter().zip(shape.layout.kept_types());
        Groups::OVERHEAD + states.map(|(&fold, ty)| States::width(fold, ty)).sum::<usize>()
    }

    pub fn new(shape: &Shape, groups: usize, key_bytes: usize) -> Result<Self> {
        let states = shape.folds.iter().zip(shape.layout.kept_types());
        Ok(Self {
            groups: Groups::with_capacity(groups, key_bytes)?,
            states: states
                .map(|(&fold, ty)| States::new(fold, ty, groups))
                .collect::<Result<_>>()?,
            rows_folded: 0,
            rows_offered: 0,
        })
    }

    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    pub fn rows_folded(&self) -> usize {
        self.rows_folded
    }

    pub fn footprint(&self) -> usize {
        self.groups.footprint() + self.states.iter().map(States::footprint).sum::<usize>()
    }

    /// About what the groups would take as records.
    pub fn record_bytes(&self) -> usize {
        self.groups.key_bytes() + self.states.iter().map(States::footprint).sum::<usize>() / 2
    }

    /// Folds rows, given as their keys and a column for each fold, into their groups.
    pub fn fold_records(&mut self, keys: RecordsView, values: &Batch) -> Result<()> {
        let groups = self.groups.of_records(keys)?;
        self.fold(&groups, values)
    }

    /// The same, for rows that have their key columns and then a column for each fold.
    pub fn fold_batch(&mut self, shape: &Shape, batch: &Batch) -> Result<()> {
        let groups = self.groups.of_batch(&shape.keys_only, &keys_of(shape, batch))?;
        self.rows_offered += batch.rows;
        self.fold(&groups, &batch.pick(shape.layout.kept()))
    }

    /// Folds the rows whose groups it has, and gives the others. It declines if those are so many
    /// that a new table would do better.
    pub fn fold_known(&mut self, shape: &Shape, batch: &Batch) -> Result<Option<Batch>> {
        let Some(mut groups) = self.groups.glance(&keys_of(shape, batch))? else { return Ok(None) };
        let unknown = Buffer::indexes_of(&groups, |group| group == NO_GROUP)?;
        // A group that is made and then emptied costs about as much as two rows that go past.
        let tolerable =
            (2 * batch.rows * self.groups() / self.rows_offered.max(1)).min(batch.rows * 3 / 4);
        if unknown.len() > tolerable && batch.rows >= TELLING_ROWS {
            return Ok(None);
        }
        let known = Buffer::indexes_of(&groups, |group| group != NO_GROUP)?;
        groups.retain(|group| group != NO_GROUP);
        self.fold(&groups, &batch.pick(shape.layout.kept()).keep(&known)?)?;
        batch.keep(&unknown).map(Some)
    }

    fn fold(&mut self, groups: &[u32], values: &Batch) -> Result<()> {
        self.rows_folded += groups.len();
        for (states, column) in self.states.iter_mut().zip(&values.columns) {
            states.fold(self.groups.len(), groups, column)?;
        }
        Ok(())
    }

    pub fn into_batches(
        self,
        shape: Arc<Shape>,
        batch_bytes: usize,
    ) -> impl Iterator<Item = Result<Batch>> {
        let groups = self.groups();
        let row_bytes = self.groups.key_bytes() / groups.max(1)
            + 8 * (shape.layout.key().len() + shape.folds.len());
        let batch_rows = (batch_bytes / row_bytes.max(1)).max(1);
        let keys = self.groups.into_keys();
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

fn keys_of(shape: &Shape, batch: &Batch) -> Batch {
    Batch { rows: batch.rows, columns: batch.columns[..shape.layout.key().len()].to_vec() }
}
