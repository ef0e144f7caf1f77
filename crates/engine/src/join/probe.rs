//! Looks rows up in the build side's tables, and emits what the kind of join asks for.

use futures_lite::future::yield_now;
use parking_lot::Mutex;
use spillway_page::record::{Layout, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, Column, Result};

use super::table::{BLOCK, NO_ROW, Table};
use crate::hash::Partitioning;
use crate::{Morsel, Sink};

/// Which rows of a side appear once in the result, without a partner.
#[derive(Clone, Copy, PartialEq)]
pub enum Lone {
    Matched,
    Unmatched,
}

#[derive(Clone)]
pub struct Role {
    pub layout: Layout,
    pub lone: Option<Lone>,
    pub is_left: bool,
}

#[derive(Clone)]
pub struct Roles {
    pub build: Role,
    pub probe: Role,
    /// Whether each matching pair is a row of the result.
    pub pairs: bool,
}

impl Roles {
    pub fn swapped(self) -> Self {
        Self { build: self.probe, probe: self.build, pairs: self.pairs }
    }

    /// Sends rows on, with nulls for a side that is missing.
    async fn emit(
        &self,
        build: Option<Batch>,
        probe: Option<Batch>,
        morsel: &Morsel,
        sink: &dyn Sink,
    ) -> Result<()> {
        let rows = build.as_ref().or(probe.as_ref()).map_or(0, |batch| batch.rows);
        if rows == 0 {
            return Ok(());
        }
        let columns = |side: Option<Batch>, role: &Role| match side {
            Some(batch) => Ok(batch.columns),
            None => role.layout.kept_types().map(|ty| Column::all_null(ty, rows)).collect(),
        };
        let (build, probe): (Vec<_>, _) =
            (columns(build, &self.build)?, columns(probe, &self.probe)?);
        let (mut columns, right) = if self.build.is_left { (build, probe) } else { (probe, build) };
        columns.extend(right);
        sink.push(morsel, Batch { rows, columns }).await?;
        yield_now().await;
        Ok(())
    }

    /// How many rows of the result make a batch.
    fn batch_rows(&self, morsel: &Morsel) -> usize {
        let width = self.build.layout.kept().len() + self.probe.layout.kept().len();
        (morsel.stage.sizes.batch_bytes / (4 * width.max(4))).max(1)
    }
}

/// A probe row's match: the table, and the first record there with its key, or [`NO_ROW`].
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Hit {
    row: u32,
    table: u32,
    first: u32,
}

pub struct Prober {
    pub roles: Roles,
    pub partitioning: Partitioning,
    /// `None` for a partition that is on disk.
    tables: Vec<Option<Table>>,
    /// For each table, which records have been matched. Empty unless the build side has lone rows.
    marks: Mutex<Vec<Buffer<u8>>>,
}

impl Prober {
    pub fn new(
        roles: Roles,
        partitioning: Partitioning,
        tables: Vec<Option<Table>>,
    ) -> Result<Self> {
        let unmarked = |table: &Option<Table>| {
            Buffer::filled(0, table.as_ref().map_or(0, |table| table.records.view().len()))
        };
        let marks = tables
            .iter()
            .filter(|_| roles.build.lone.is_some())
            .map(unmarked)
            .collect::<Result<_>>()?;
        Ok(Self { roles, partitioning, tables, marks: Mutex::new(marks) })
    }

    #[inline(always)]
    pub fn has_table_for(&self, hash: u64) -> bool {
        self.tables[self.partitioning.partition_of(hash)].is_some()
    }

    #[inline(always)]
    fn table(&self, index: u32) -> &Table {
        self.tables[index as usize].as_ref().expect("only rows with a table are looked up")
    }

    /// Finds the matches of some rows of `keys`.
    pub fn look_up(
        &self,
        keys: RecordsView,
        hashes: &[u64],
        rows: impl ExactSizeIterator<Item = u32>,
    ) -> Result<Buffer<Hit>> {
        let hit = |row: u32| Hit {
            row,
            table: self.partitioning.partition_of(hashes[row as usize]) as u32,
            first: NO_ROW,
        };
        let mut hits = Buffer::collect(rows.map(hit))?;
        for block in hits.chunks_mut(BLOCK) {
            for hit in block.iter() {
                self.table(hit.table).index.prefetch(hashes[hit.row as usize]);
            }
            for hit in block.iter_mut() {
                let table = self.table(hit.table);
                hit.first = table.index.find(hashes[hit.row as usize], |_| true).unwrap_or(NO_ROW);
                table.records.view().prefetch_start(hit.first as usize);
            }
            for hit in block.iter() {
                self.table(hit.table).records.view().prefetch(hit.first as usize);
            }
            for hit in block.iter_mut().filter(|hit| hit.first != NO_ROW) {
                let (table, key) = (self.table(hit.table), keys.key_range(hit.row as usize));
                let is_match = |other| table.records.view().has_key(other, keys.bytes, key.clone());
                if !is_match(hit.first as usize) {
                    hit.first =
                        table.index.find(hashes[hit.row as usize], is_match).unwrap_or(NO_ROW);
                }
            }
        }
        Ok(hits)
    }

    /// Emits the rows that `hits` give. `probe` has the probe side's kept columns.
    pub async fn emit(
        &self,
        hits: &[Hit],
        probe: Batch,
        morsel: &Morsel,
        sink: &dyn Sink,
    ) -> Result<()> {
        if self.roles.build.lone.is_some() {
            self.mark(hits);
        }
        let batch_rows = self.roles.batch_rows(morsel);
        if self.roles.pairs {
            let mut pairs = Pairs { prober: self, hits, next: None };
            while let Some((partners, rows)) =
                pairs.next_batch(batch_rows, morsel.stage.sizes.batch_bytes)?
            {
                let build = self.roles.build.layout.decode_all(&partners.finish())?;
                self.roles.emit(Some(build), Some(probe.take(&rows)?), morsel, sink).await?;
            }
        }
        if let Some(lone) = self.roles.probe.lone {
            let mut rows = Buffer::indexes_where(hits.len(), |at| {
                (hits[at].first != NO_ROW) == (lone == Lone::Matched)
            })?;
            rows.iter_mut().for_each(|at| *at = hits[*at as usize].row);
            for rows in rows.chunks(batch_rows) {
                self.roles.emit(None, Some(probe.keep(rows)?), morsel, sink).await?;
            }
        }
        Ok(())
    }

    fn mark(&self, hits: &[Hit]) {
        let mut marks = self.marks.lock();
        for hit in hits {
            let (marks, mut row) = (&mut marks[hit.table as usize], hit.first);
            while row != NO_ROW && marks[row as usize] == 0 {
                marks[row as usize] = 1;
                row = self.table(hit.table).next(row);
            }
        }
    }

    /// Emits the lone rows of one table, once every probe row has been seen.
    pub async fn emit_lone(
        &self,
        partition: usize,
        morsel: &Morsel,
        sink: &dyn Sink,
    ) -> Result<()> {
        let (Some(table), Some(lone)) = (&self.tables[partition], self.roles.build.lone) else {
            return Ok(());
        };
        let marks = std::mem::take(&mut self.marks.lock()[partition]);
        let batch_rows = self.roles.batch_rows(morsel);
        for (index, marks) in marks.chunks(batch_rows).enumerate() {
            let rows = Buffer::indexes_where(marks.len(), |at| {
                (marks[at] == 1) == (lone == Lone::Matched)
            })?;
            let rows = rows.iter().map(|row| row + (index * batch_rows) as u32);
            let build = self.roles.build.layout.decode(&table.records, rows)?;
            self.roles.emit(Some(build), None, morsel, sink).await?;
        }
        Ok(())
    }
}

/// The matching pairs of some hits. One hit can have any number.
struct Pairs<'a> {
    prober: &'a Prober,
    hits: &'a [Hit],
    /// Where the first hit's chain was left.
    next: Option<u32>,
}

impl Pairs<'_> {
    /// Copies of the next build records, and the probe row of each.
    fn next_batch(
        &mut self,
        max_rows: usize,
        max_bytes: usize,
    ) -> Result<Option<(RecordsBuilder, Buffer<u32>)>> {
        if self.hits.is_empty() {
            return Ok(None);
        }
        let expected = self.hits.len().min(max_rows);
        let mut partners = RecordsBuilder::with_capacity(expected, (64 * expected).min(max_bytes))?;
        let mut rows = Buffer::with_capacity(expected)?;
        while let [hit, rest @ ..] = self.hits {
            let (table, mut partner) =
                (self.prober.table(hit.table), self.next.take().unwrap_or(hit.first));
            while partner != NO_ROW {
                if partners.len() == max_rows || partners.byte_len() >= max_bytes {
                    self.next = Some(partner);
                    return Ok(Some((partners, rows)));
                }
                partners.push(table.records.view(), partner as usize)?;
                rows.push(hit.row)?;
                partner = table.next(partner);
            }
            self.hits = rest;
        }
        Ok(Some((partners, rows)))
    }
}
