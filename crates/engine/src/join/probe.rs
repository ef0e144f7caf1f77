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
    partner: u32,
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
            partner: NO_ROW,
        };
        let mut hits = Buffer::collect(rows.map(hit))?;
        for block in hits.chunks_mut(BLOCK) {
            for hit in block.iter() {
                self.table(hit.table).index.prefetch(hashes[hit.row as usize]);
            }
            for hit in block.iter_mut() {
                let table = self.table(hit.table);
                hit.partner =
                    table.index.find(hashes[hit.row as usize], |_| true).unwrap_or(NO_ROW);
                table.records.view().prefetch_start(hit.partner as usize);
            }
            for hit in block.iter() {
                self.table(hit.table).records.view().prefetch(hit.partner as usize);
            }
            for hit in block.iter_mut().filter(|hit| hit.partner != NO_ROW) {
                let (table, key) = (self.table(hit.table), keys.key_range(hit.row as usize));
                let is_match = |other| table.records.view().has_key(other, keys.bytes, key.clone());
                if !is_match(hit.partner as usize) {
                    hit.partner =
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
            while let Some(matches) =
                pairs.next_batch(batch_rows, morsel.stage.sizes.batch_bytes)?
            {
                let rows = Buffer::collect(matches.iter().map(|hit| hit.row))?;
                let (build, probe) = (self.decode_partners(&matches)?, probe.take(&rows)?);
                drop((matches, rows));
                self.roles.emit(Some(build), Some(probe), morsel, sink).await?;
            }
        }
        if let Some(lone) = self.roles.probe.lone {
            let mut rows = Buffer::indexes_where(hits.len(), |at| {
                (hits[at].partner != NO_ROW) == (lone == Lone::Matched)
            })?;
            rows.iter_mut().for_each(|at| *at = hits[*at as usize].row);
            for rows in rows.chunks(batch_rows) {
                self.roles.emit(None, Some(probe.keep(rows)?), morsel, sink).await?;
            }
        }
        Ok(())
    }

    /// The build side's columns. Their text must lie in one buffer, so records from several tables
    /// are first copied together.
    fn decode_partners(&self, matches: &[Hit]) -> Result<Batch> {
        let (layout, first) = (&self.roles.build.layout, matches[0].table);
        if layout.kept().is_empty() || matches.iter().all(|hit| hit.table == first) {
            return layout
                .decode(&self.table(first).records, matches.iter().map(|hit| hit.partner));
        }
        let mut partners = RecordsBuilder::with_capacity(matches.len(), 48 * matches.len())?;
        for hit in matches {
            partners.push(self.table(hit.table).records.view(), hit.partner as usize)?;
        }
        layout.decode_all(&partners.finish())
    }

    fn mark(&self, hits: &[Hit]) {
        let mut marks = self.marks.lock();
        for hit in hits {
            let (marks, mut row) = (&mut marks[hit.table as usize], hit.partner);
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
    /// A hit for each of the next pairs, whose build records take `max_bytes` or are only one.
    fn next_batch(&mut self, max_rows: usize, max_bytes: usize) -> Result<Option<Buffer<Hit>>> {
        let mut matches = Buffer::with_capacity(self.hits.len().min(max_rows))?;
        let mut bytes = 0;
        while let [hit, rest @ ..] = self.hits {
            let table = self.prober.table(hit.table);
            let mut partner = self.next.take().unwrap_or(hit.partner);
            while partner != NO_ROW {
                bytes += table.records.view().range(partner as usize).len();
                if matches.len() == max_rows || (bytes > max_bytes && !matches.is_empty()) {
                    self.next = Some(partner);
                    return Ok(Some(matches));
                }
                matches.push(Hit { partner, ..*hit })?;
                partner = table.next(partner);
            }
            self.hits = rest;
        }
        Ok((!matches.is_empty()).then_some(matches))
    }
}
