//! Rows by their keys, and counts of them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use spillway_page::{Batch, Cell, ColumnBuilder, Result};

use super::range::compare_keys;
use super::{Cut, Effect, KeyRange, Leaf, Node, Shape, TreeReader, edit};
use crate::pager::Pager;

/// This many keys are looked up before any of their rows is read, so that their misses of the
/// processor's cache overlap.
const BLOCK_KEYS: usize = 32;

/// Looks keys up in one tree.
pub struct Finder<'a> {
    pager: &'a Pager,
    shape: &'a Shape,
    root: Arc<Node>,
    /// The leaves of the rows found and not yet read, each with the number of its first block. The
    /// last stays open, which suits keys that come in order.
    leaves: Vec<(u64, Leaf<'a>)>,
    /// The last leaf's parent, which stays open for the same reason.
    parent: Option<(u64, Arc<Node>)>,
}

pub struct Lookup {
    pub exists: bool,
    pub was_cached: bool,
}

/// Where a row is.
enum Found {
    Stored { leaf: usize, row: usize },
    Pending(Arc<Node>, usize),
}

impl Finder<'_> {
    /// Calls `each` with some columns of the row that has `key`.
    #[inline]
    pub fn get(
        mut self,
        key: &[u8],
        columns: &[usize],
        each: impl FnMut(usize, Cell) -> Result<()>,
    ) -> Result<Lookup> {
        let found = self.find(key, columns)?;
        if let Some(Found::Stored { leaf, row }) = found
            && let Some(rows) = self.leaves[leaf].1.node.row_copy()
        {
            rows.prefetch_guess(row);
        }
        if let Some(found) = &found {
            self.prefetch_rest(found, columns)?;
            self.read(found, columns, each)?;
        }
        Ok(Lookup {
            exists: found.is_some(),
            was_cached: self.leaves.iter().all(|(_, leaf)| !leaf.has_loaded),
        })
    }

    /// Some columns of the rows with the first of `keys`, as nulls where there is none, and whether
    /// each was there. It stops early once it has `max_bytes` of text.
    pub fn fetch<'k>(
        mut self,
        mut keys: impl ExactSizeIterator<Item = &'k [u8]>,
        columns: &[usize],
        max_bytes: usize,
    ) -> Result<(Batch, Vec<bool>)> {
        let builders =
            columns.iter().map(|&column| ColumnBuilder::new(self.shape.types[column], keys.len()));
        let mut builders: Vec<_> = builders.collect::<Result<_>>()?;
        let (mut exists, mut block, mut bytes) =
            (Vec::with_capacity(keys.len()), Vec::with_capacity(BLOCK_KEYS), 0);
        while bytes <= max_bytes && keys.len() > 0 {
            self.leaves.drain(..self.leaves.len().saturating_sub(1));
            for key in keys.by_ref().take(BLOCK_KEYS) {
                block.push(self.find(key, columns)?);
                // Leaves that the cache has no room for must not pile up here.
                if self.leaves.last().is_some_and(|(_, leaf)| leaf.has_own_chunks()) {
                    break;
                }
            }
            block.iter().flatten().try_for_each(|found| self.prefetch_rest(found, columns))?;
            for found in block.drain(..) {
                match &found {
                    _ if bytes > max_bytes => break,
                    Some(found) => self.read(found, columns, |at, cell| {
                        bytes += if let Cell::Text(text) = cell { text.len() } else { 0 };
                        builders[at].push(cell)
                    })?,
                    None => builders.iter_mut().try_for_each(|builder| builder.push(Cell::Null))?,
                }
                exists.push(found.is_some());
            }
        }
        Ok((
            Batch {
                rows: exists.len(),
                columns: builders.into_iter().map(ColumnBuilder::finish).collect(),
            },
            exists,
        ))
    }

    /// Finds a row, and starts to fetch its `columns`.
    #[inline(always)]
    fn find(&mut self, key: &[u8], columns: &[usize]) -> Result<Option<Found>> {
        let (mut below, mut block) = (None, 0);
        let node = loop {
            let open = self.parent.as_ref().filter(|(own, _)| *own == block).map(|(_, node)| node);
            let node = open.or(below.as_ref()).unwrap_or(&self.root);
            // The edit that is nearest the root is the newest.
            if let Some(index) = node.find_edit(key) {
                return Ok((node.edit(index).effect != Effect::Delete)
                    .then(|| Found::Pending(node.clone(), index)));
            } else if node.is_leaf() {
                break below.unwrap_or_else(|| self.root.clone());
            }
            let child =
                node.children()[node.route(|separator| compare_keys(separator, key).is_le())];
            if child.is_leaf()
                && let Some(parent) = below.take()
            {
                self.parent = Some((block, parent));
            }
            block = child.extent.block;
            below = match self.leaves.last() {
                Some((last, leaf)) if *last == block => Some(leaf.node.clone()),
                _ if self.parent.as_ref().is_some_and(|(own, _)| *own == block) => None,
                _ => Some(self.pager.node(&child)?),
            };
        };
        if self.leaves.last().is_none_or(|(last, _)| *last != block) {
            self.leaves.push((block, Leaf::new(node, self.pager, self.shape)));
        }
        let place = self.leaves.len() - 1;
        let (_, leaf) = &mut self.leaves[place];
        let Some(row) = leaf.rows_with(key)?.next() else { return Ok(None) };
        if let Some(rows) = leaf.node.row_copy() {
            rows.prefetch_start(row);
        } else if !columns.is_empty() {
            self.shape.is_looked_up.store(true, Relaxed);
            columns
                .iter()
                .try_for_each(|&column| leaf.chunk(column).map(|chunk| chunk.prefetch(row)))?;
        }
        Ok(Some(Found::Stored { leaf: place, row }))
    }

    #[inline(always)]
    fn prefetch_rest(&mut self, found: &Found, columns: &[usize]) -> Result<()> {
        let &Found::Stored { leaf, row } = found else { return Ok(()) };
        let (_, leaf) = &mut self.leaves[leaf];
        if let Some(rows) = leaf.node.row_copy() {
            rows.prefetch(row);
            return Ok(());
        }
        columns
            .iter()
            .try_for_each(|&column| leaf.chunk(column).map(|chunk| chunk.prefetch_text(row)))
    }

    #[inline(always)]
    fn read(
        &mut self,
        found: &Found,
        columns: &[usize],
        mut each: impl FnMut(usize, Cell) -> Result<()>,
    ) -> Result<()> {
        let mut columns = columns.iter().copied().enumerate();
        match *found {
            _ if columns.len() == 0 => Ok(()),
            Found::Pending(ref node, index) => {
                let row = edit::decode(std::iter::once(node.edit(index)), self.shape)?;
                columns.try_for_each(|(at, column)| each(at, row.columns[column].cell(0)))
            }
            Found::Stored { leaf, row } => {
                let (_, leaf) = &mut self.leaves[leaf];
                if let Some(rows) = leaf.node.row_copy() {
                    let (mut cells, mut next) = (rows.cells(row, &self.shape.types), 0);
                    return columns.try_for_each(|(at, column)| {
                        // Columns are nearly always asked for in their own order.
                        if column < next {
                            (cells, next) = (rows.cells(row, &self.shape.types), 0);
                        }
                        each(
                            at,
                            cells
                                .nth(column - std::mem::replace(&mut next, column + 1))
                                .unwrap_or(Cell::Null),
                        )
                    });
                }
                columns.try_for_each(|(at, column)| each(at, leaf.chunk(column)?.cell(row)))
            }
        }
    }
}

impl<'a> TreeReader<'a> {
    #[inline]
    pub fn finder(self) -> Result<Finder<'a>> {
        Ok(Finder {
            pager: self.pager,
            shape: self.shape,
            root: self.tree.node(self.pager)?,
            leaves: Vec::new(),
            parent: None,
        })
    }

    /// The rows in a range, from the totals in the branches: it reads at most two leaves.
    pub fn count(self, range: &KeyRange) -> Result<u64> {
        Ok(self.rows_before(&range.end)?.saturating_sub(self.rows_before(&range.start)?))
    }

    fn rows_before(self, cut: &Cut) -> Result<u64> {
        if cut.prefix.is_empty() {
            return Ok(if cut.is_after { self.tree.rows() } else { 0 });
        }
        let (mut node, mut rows) = (self.tree.node(self.pager)?, 0);
        loop {
            rows += node.rows_added(0..node.edits_before(cut));
            if node.is_leaf() {
                return Ok(
                    (rows + Leaf::new(node, self.pager, self.shape).rows_before(cut)? as i64)
                        as u64,
                );
            }
            let (earlier, rest) =
                node.children().split_at(node.route(|separator| cut.follows(separator)));
            rows += earlier.iter().map(|child| child.rows as i64).sum::<i64>();
            node = self.pager.node(&rest[0])?;
        }
    }

    /// The greatest key that is anywhere in the tree, even as a deletion. Empty if there is none.
    pub fn ceiling(self) -> Result<Vec<u8>> {
        let node = self.tree.node(self.pager)?;
        let below = match node.links().last() {
            Some((separator, child)) => {
                TreeReader { tree: &child.into(), ..self }.ceiling()?.max(separator.to_vec())
            }
            None if node.stored_rows() == 0 => Vec::new(),
            None => {
                Leaf::new(node.clone(), self.pager, self.shape).key_of(node.stored_rows() - 1)?
            }
        };
        Ok(node.edits().next_back().map(|edit| edit.key.to_vec()).unwrap_or_default().max(below))
    }
}
