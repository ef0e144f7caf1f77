//! Looks rows up in the build side's tables, and emits what the kind of join asks for.

use parking_lot::Mutex;
use spillway_page::record::{RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, NO_ROW, Result};

use super::table::{BLOCK, Table};
use crate::hash::Partitioning;
use crate::join::roles::Roles;
use crate::{Morsel, Sink};

const UNMATCHED: u8 = 0;
const MATCHED: u8 = 1;
/// The mark of a record that is matched, as are all after it in its chain.
const ALL_MATCHED: u8 = 3;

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
            Buffer::filled(UNMATCHED, table.as_ref().map_or(0, |table| table.records.view().len()))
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
        let batch_rows = self.roles.batch_rows(morsel);
        let mut is_matched = Buffer::filled(0u8, probe.rows)?;
        if self.roles.pairs || self.roles.has_condition() {
            // Where one match settles a probe row, each round tries more partners for those left.
            let one_settles = !self.roles.pairs && self.roles.build.lone.is_none();
            let mut pairs = Pairs::new(self, hits, if one_settles { 1 } else { usize::MAX })?;
            while !pairs.open.is_empty() {
                let Some(pairs) = pairs.next_batch(batch_rows, morsel.stage.sizes.batch_bytes)?
                else {
                    pairs.next_round(&is_matched);
                    continue;
                };
                let rows = Buffer::collect(pairs.iter().map(|hit| hit.row))?;
                let mut sides = [self.decode_partners(&pairs)?, probe.take(&rows)?];
                if self.roles.has_condition() {
                    sides = self.sift(sides, &pairs, &mut is_matched, morsel).await?;
                }
                drop((pairs, rows));
                let [build, probe] = sides.map(|side| self.roles.pairs.then_some(side));
                self.roles.emit(build, probe, morsel, sink).await?;
            }
        }
        if !self.roles.has_condition() && self.roles.build.lone.is_some() {
            self.mark_chains(hits);
        }
        if let Some(lone) = self.roles.probe.lone {
            let mut rows = Buffer::indexes_where(hits.len(), |at| match hits[at] {
                Hit { row, .. } if self.roles.has_condition() => {
                    lone.includes(is_matched[row as usize] == 1)
                }
                Hit { partner, .. } => lone.includes(partner != NO_ROW),
            })?;
            rows.iter_mut().for_each(|at| *at = hits[*at as usize].row);
            for rows in rows.chunks(batch_rows) {
                self.roles.emit(None, Some(probe.keep(rows)?), morsel, sink).await?;
            }
        }
        Ok(())
    }

    /// Keeps the pairs that meet the condition, and marks their rows on both sides.
    async fn sift(
        &self,
        [build, probe]: [Batch; 2],
        pairs: &[Hit],
        is_matched: &mut [u8],
        morsel: &Morsel,
    ) -> Result<[Batch; 2]> {
        let all = Buffer::collect(0..pairs.len() as u32)?;
        let matching = self.roles.matching((&build, &all), (&probe, &all), morsel).await?;
        let mut marks = self.marks.lock();
        for hit in matching.iter().map(|&at| pairs[at as usize]) {
            is_matched[hit.row as usize] = 1;
            if let Some(marks) = marks.get_mut(hit.table as usize) {
                marks[hit.partner as usize] |= MATCHED;
            }
        }
        drop(marks);
        Ok([build.keep(&matching)?, probe.keep(&matching)?])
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

    fn mark_chains(&self, hits: &[Hit]) {
        let mut marks = self.marks.lock();
        for hit in hits {
            let (marks, mut row) = (&mut marks[hit.table as usize], hit.partner);
            while row != NO_ROW && marks[row as usize] == UNMATCHED {
                marks[row as usize] = MATCHED;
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
            let rows =
                Buffer::indexes_where(marks.len(), |at| lone.includes(marks[at] != UNMATCHED))?;
            let rows = rows.iter().map(|row| row + (index * batch_rows) as u32);
            let build = self.roles.build.layout.decode(&table.records, rows)?;
            self.roles.emit(Some(build), None, morsel, sink).await?;
        }
        Ok(())
    }
}

/// The pairs of some hits. One hit can have any number.
struct Pairs<'a> {
    prober: &'a Prober,
    /// Each hit, with the next partner that it has not been paired with.
    open: Buffer<Hit>,
    /// How many partners each hit gets in this round.
    quota: usize,
    /// The hit that is being paired, and how many partners it has had.
    at: usize,
    given: usize,
}

impl<'a> Pairs<'a> {
    fn new(prober: &'a Prober, hits: &[Hit], quota: usize) -> Result<Self> {
        Ok(Self { prober, open: Buffer::collect(hits.iter().copied())?, quota, at: 0, given: 0 })
    }

    /// A hit for each of the round's next pairs, whose build records take `max_bytes` or are only one.
    fn next_batch(&mut self, max_rows: usize, max_bytes: usize) -> Result<Option<Buffer<Hit>>> {
        let Prober { roles, marks, .. } = self.prober;
        // Where one match settles a build row, those that have had it are passed over.
        let mut settled = (!roles.pairs && roles.build.lone.is_some()).then(|| marks.lock());
        let mut pairs = Buffer::with_capacity(self.open.len().min(max_rows))?;
        let mut bytes = 0;
        for hit in &mut self.open[self.at..] {
            let (table, first) = (self.prober.table(hit.table), hit.partner);
            let mut marks = settled.as_mut().map(|marks| &mut marks[hit.table as usize][..]);
            while hit.partner != NO_ROW && self.given < self.quota {
                match marks.as_ref().map_or(UNMATCHED, |marks| marks[hit.partner as usize]) {
                    UNMATCHED => {
                        bytes += table.records.view().range(hit.partner as usize).len();
                        if pairs.len() == max_rows || (bytes > max_bytes && !pairs.is_empty()) {
                            return Ok(Some(pairs));
                        }
                        pairs.push(*hit)?;
                        (hit.partner, self.given) = (table.next(hit.partner), self.given + 1);
                    }
                    ALL_MATCHED => hit.partner = NO_ROW,
                    _ => hit.partner = table.next(hit.partner),
                }
            }
            if let Some(marks) = marks.as_mut().filter(|_| self.given == 0 && first != NO_ROW) {
                marks[first as usize] = ALL_MATCHED;
            }
            (self.at, self.given) = (self.at + 1, 0);
        }
        Ok((!pairs.is_empty()).then_some(pairs))
    }

    /// Goes on with the hits that have partners left and no match.
    fn next_round(&mut self, is_matched: &[u8]) {
        self.open.retain(|hit| hit.partner != NO_ROW && is_matched[hit.row as usize] == 0);
        (self.at, self.quota) = (0, self.quota.saturating_mul(4));
    }
}
