//! A table of groups in front of partitions.

use std::sync::Arc;

use spillway_page::record::{Layout, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Result, Run};

use super::Fold;
use super::table::GroupTable;
use crate::Stage;
use crate::hash::{Partitioner, Partitioning};

/// When a full table has not even halved its rows, this many times as many go around it before it
/// is tried again.
const BYPASS_FACTOR: usize = 32;

/// What rows and groups look like.
pub struct Shape {
    pub layout: Layout,
    pub keys_only: Layout,
    pub folds: Vec<Fold>,
}

pub struct Grouper {
    stage: Arc<Stage>,
    shape: Arc<Shape>,
    partitioning: Partitioning,
    table: Option<GroupTable>,
    partitioner: Option<Partitioner>,
    rows_to_bypass: usize,
}

impl Grouper {
    pub fn new(stage: &Arc<Stage>, shape: &Arc<Shape>, partitioning: &Partitioning) -> Self {
        let (stage, shape, partitioning) = (stage.clone(), shape.clone(), partitioning.clone());
        Self { stage, shape, partitioning, table: None, partitioner: None, rows_to_bypass: 0 }
    }

    /// Sizes the table for a run whose keys may all differ, so that it need not grow.
    pub fn expect(&mut self, run: &Run, limit: usize) -> Result<()> {
        let key_bytes = (run.bytes() / run.rows()).min(64);
        let affordable = limit.min(4 << 20) / (key_bytes + GroupTable::overhead(&self.shape));
        let groups = run.rows().min(affordable * 3 / 4);
        self.table = Some(GroupTable::new(&self.shape, groups, groups * key_bytes)?);
        Ok(())
    }

    /// The size of the groups, if none has gone to a partition.
    pub fn unpartitioned_bytes(&self) -> Option<usize> {
        self.partitioner.is_none().then(|| self.table.as_ref().map_or(0, GroupTable::record_bytes))
    }

    pub fn partition_by(&mut self, partitioning: &Partitioning) {
        self.partitioning = partitioning.clone();
    }

    pub fn add_batch(
        &mut self,
        batch: &Batch,
        table_limit: usize,
        partition_limit: usize,
    ) -> Result<()> {
        let shape = self.shape.clone();
        let is_just_full = |table: &GroupTable| {
            (table_limit + 1..=table_limit * 3 / 2).contains(&table.footprint())
        };
        // The keys that came first are mostly the common ones, so a full table is worth keeping.
        if let Some(table) = self.table.as_mut().filter(|table| is_just_full(table))
            && let Some(others) = table.fold_known(&shape, batch)?
        {
            return self.partition(shape.layout.encode(&others)?.view(), partition_limit);
        }
        if !self.admits(batch.rows, batch.copied_len(), table_limit, partition_limit)? {
            return self.partition(shape.layout.encode(batch)?.view(), partition_limit);
        }
        self.table()?.fold_batch(&shape, batch)
    }

    /// Adds records of a partition. What the table cannot hold goes to disk.
    pub fn add_records(&mut self, records: RecordsBuilder, table_limit: usize) -> Result<()> {
        if !self.admits(records.len(), records.byte_len(), table_limit, 0)? {
            return self.partition(records.view(), 0);
        }
        let records = records.finish();
        let values = self.shape.layout.decode_all(&records)?;
        self.table()?.fold_records(records.view(), &values)
    }

    /// Whether rows should go into the table, which is first emptied if it is full.
    fn admits(
        &mut self,
        rows: usize,
        bytes: usize,
        table_limit: usize,
        partition_limit: usize,
    ) -> Result<bool> {
        if let Some(table) = self.table.as_ref().filter(|table| table.footprint() > table_limit) {
            if table.rows_folded() < 2 * table.groups() {
                self.rows_to_bypass = BYPASS_FACTOR * table.rows_folded();
            }
            self.flush(partition_limit)?;
        }
        let is_bypassed = self.rows_to_bypass > 0;
        self.rows_to_bypass = self.rows_to_bypass.saturating_sub(rows);
        Ok(!is_bypassed && bytes / rows.max(1) <= table_limit)
    }

    fn table(&mut self) -> Result<&mut GroupTable> {
        Ok(match &mut self.table {
            Some(table) => table,
            none => none.insert(GroupTable::new(&self.shape, 0, 0)?),
        })
    }

    fn partition(&mut self, records: RecordsView, limit: usize) -> Result<()> {
        self.partitioner
            .get_or_insert_with(|| Partitioner::new(&self.stage, &self.partitioning))
            .add(records, limit)
    }

    /// Empties the table, as batches of whole rows.
    pub fn drain(&mut self) -> impl Iterator<Item = Result<Batch>> + use<> {
        let (shape, batch_bytes) = (self.shape.clone(), self.stage.sizes.batch_bytes);
        self.table
            .take()
            .into_iter()
            .flat_map(move |table| table.into_batches(shape.clone(), batch_bytes))
    }

    /// Empties the table into the partitions.
    pub fn flush(&mut self, partition_limit: usize) -> Result<()> {
        for batch in self.drain() {
            for piece in batch?.pieces(usize::MAX, 4 * self.stage.sizes.batch_bytes) {
                self.partition(self.shape.layout.encode(&piece?)?.view(), partition_limit)?;
            }
        }
        Ok(())
    }

    pub fn trim(&mut self, limit: usize) -> Result<()> {
        if self.table.as_ref().is_some_and(|table| table.footprint() > limit / 2) {
            self.flush(0)?;
        }
        self.partitioner.as_mut().map_or(Ok(()), |partitioner| partitioner.trim(limit / 2))
    }

    /// One run for each partition, of which at most `keepable` bytes are in memory.
    pub fn finish(&mut self, keepable: usize) -> Result<Vec<Run>> {
        self.flush(keepable)?;
        let Some(partitioner) = &mut self.partitioner else { return Ok(Vec::new()) };
        partitioner.shrink_to(keepable)?;
        partitioner.finish()
    }
}
