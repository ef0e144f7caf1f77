//! A leaf's rows: those in its chunks, as its own edits and those above it leave them.

use std::ops::Range;
use std::sync::Arc;

use spillway_page::record::key;
use spillway_page::{Batch, Buffer, Column, Result, Values};

use super::{Chunk, Cut, Edit, Effect, LEAF_BYTES, Node, Selection, Shape, Zone, edit};
use crate::pager::{Caching, Pager};

/// A leaf that is being read. It loads each chunk when first asked for it.
pub struct Leaf<'a> {
    pub node: Arc<Node>,
    /// Whether it has had to read a chunk from the file.
    pub has_loaded: bool,
    pager: &'a Pager,
    shape: &'a Shape,
    /// The chunks that have been read and are not cached.
    own: Vec<Option<Chunk>>,
}

/// Rows of a leaf, in key order: each is a stored row, or with [`EDITED`] set, an edit.
type Picks = Buffer<u32>;
const EDITED: u32 = 1 << 31;

impl<'a> Leaf<'a> {
    pub fn new(node: Arc<Node>, pager: &'a Pager, shape: &'a Shape) -> Self {
        Self { node, pager, shape, own: Vec::new(), has_loaded: false }
    }

    pub fn zone(&self, column: usize) -> Zone {
        self.node.columns().get(column).map_or(Zone::ALL_NULL, |stored| stored.zone)
    }

    #[inline(always)]
    pub fn chunk(&mut self, column: usize) -> Result<&Chunk> {
        if self.loaded(column).is_none() {
            self.load(column)?;
        }
        Ok(self.loaded(column).expect("the chunk has been loaded"))
    }

    #[inline(always)]
    fn loaded(&self, column: usize) -> Option<&Chunk> {
        self.node.cached_chunk(column).or_else(|| self.own.get(column)?.as_ref())
    }

    #[inline(never)]
    fn load(&mut self, column: usize) -> Result<()> {
        self.has_loaded |= column < self.node.columns().len();
        match self
            .node
            .columns()
            .get(column)
            .map_or_else(|| Ok(Chunk::of_nulls()), |stored| self.pager.load_chunk(stored.extent))?
        {
            chunk if chunk.is_cached() => self.node.cache_chunk(column, chunk),
            chunk => {
                self.own.resize(self.shape.types.len(), None);
                self.own[column] = Some(chunk);
            }
        }
        Ok(())
    }

    /// Whether it holds chunks that the cache does not.
    pub fn has_own_chunks(&self) -> bool {
        !self.own.is_empty()
    }

    /// The stored rows whose keys start with `prefix`, or the place for them.
    #[inline]
    pub fn rows_with(&mut self, mut prefix: &[u8]) -> Result<Range<usize>> {
        let mut rows = 0..self.node.stored_rows();
        for &column in &self.shape.key {
            if prefix.is_empty() || rows.is_empty() {
                break;
            }
            let value = key::split_first(&mut prefix, self.shape.types[column]);
            rows = self.chunk(column)?.equal_range(rows, value.cell());
        }
        Ok(rows)
    }

    pub fn key_of(&mut self, row: usize) -> Result<Vec<u8>> {
        let (mut bytes, shape) = (Vec::new(), self.shape);
        for &column in &shape.key {
            key::append(&mut bytes, self.chunk(column)?.cell(row), shape.types[column]);
        }
        Ok(bytes)
    }

    /// How many stored rows come before the cut.
    pub fn rows_before(&mut self, cut: &Cut) -> Result<usize> {
        let rows = self.rows_with(&cut.prefix)?;
        Ok(if cut.is_after { rows.end } else { rows.start })
    }

    /// One column of some stored rows.
    pub fn column(&mut self, column: usize, rows: &Selection) -> Result<Column> {
        let (ty, may_wait) = (self.shape.types[column], self.pager.caching != Caching::Only);
        let chunk = self.chunk(column)?;
        let decoded = chunk.decode(ty, rows)?;
        // A query that is parked could not give a cached chunk back.
        let pins_cache = chunk.is_cached() && matches!(decoded.values, Values::Texts(_));
        if pins_cache && may_wait { Column::concat(&[&decoded]) } else { Ok(decoded) }
    }

    /// What is left of the stored `rows` after `edits`, whose keys lie in the same range.
    pub fn picks(&mut self, rows: Range<usize>, edits: &[Edit]) -> Result<Picks> {
        let mut picks = Buffer::stale(rows.len() + edits.len())?;
        let (mut next, mut len) = (rows.start, 0);
        let mut pick = |row: usize| {
            picks[len] = row as u32;
            len += 1;
        };
        for (index, edit) in edits.iter().enumerate() {
            if next < rows.end {
                let same = self.rows_with(edit.key)?;
                (next..same.start.min(rows.end)).for_each(&mut pick);
                next = next.max(same.end);
            }
            if edit.effect != Effect::Delete {
                pick(index | EDITED as usize);
            }
        }
        (next..rows.end).for_each(pick);
        picks.truncate(len);
        Ok(picks)
    }

    /// Whether a pick is a stored row that is larger than a leaf should be, and so is alone in it.
    pub fn is_oversized_row(&self, pick: u32) -> bool {
        let bytes =
            || self.node.columns().iter().map(|stored| stored.extent.len as usize).sum::<usize>();
        pick & EDITED == 0 && self.node.stored_rows() == 1 && bytes() > LEAF_BYTES
    }

    /// Cuts picks so that an oversized row is never copied together with others.
    pub fn segments<'p>(&self, picks: &'p [u32], edits: &[Edit]) -> Vec<&'p [u32]> {
        let is_oversized = |pick: u32| match pick & EDITED {
            0 => self.is_oversized_row(pick),
            _ => edits[(pick & !EDITED) as usize].data_len() > LEAF_BYTES,
        };
        picks.chunk_by(|&a, &b| !is_oversized(a) && !is_oversized(b)).collect()
    }

    /// Some columns of the picked rows.
    pub fn assemble(&mut self, picks: &[u32], edits: &[Edit], columns: &[usize]) -> Result<Batch> {
        let mut stored = Buffer::collect(picks.iter().copied())?;
        stored.retain(|pick| pick & EDITED == 0);
        let mut parts = Vec::new();
        if !stored.is_empty() {
            let columns = columns
                .iter()
                .map(|&column| self.column(column, &Selection::Listed(&stored)))
                .collect::<Result<_>>()?;
            parts.push(Batch { rows: stored.len(), columns });
        }
        if stored.len() < picks.len() || picks.is_empty() {
            let edited = picks
                .iter()
                .filter(|&pick| pick & EDITED != 0)
                .map(|pick| edits[(pick & !EDITED) as usize]);
            parts.push(edit::decode(edited, self.shape)?.pick(columns));
        }
        if parts.len() == 1 {
            return Batch::concat(parts);
        }
        let mut next = [0, stored.len() as u32];
        let order = Buffer::collect(picks.iter().map(|pick| {
            let part = &mut next[usize::from(pick & EDITED != 0)];
            *part += 1;
            *part - 1
        }))?;
        Batch::concat(parts)?.take(&order)
    }
}
