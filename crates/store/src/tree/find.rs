//! Rows by their keys, and counts of them.

use std::sync::Arc;

use spillway_page::{Batch, Cell, ColumnBuilder, Result};

use super::{Cut, Effect, KeyRange, Leaf, Node, Shape, TreeReader, edit};
use crate::pager::Pager;

/// Looks keys up in one tree. It keeps the last leaf open, which suits keys that come in order.
pub struct Finder<'a> {
    pager: &'a Pager,
    shape: &'a Shape,
    root: Arc<Node>,
    /// The leaf, and the number of its first block.
    last: Option<(u64, Leaf<'a>)>,
}

/// Where a row is.
pub enum Found {
    /// In the finder's last leaf.
    Stored(usize),
    Pending(Arc<Node>, usize),
}

impl<'a> Finder<'a> {
    #[inline]
    pub fn find(&mut self, key: &[u8]) -> Result<Option<Found>> {
        let (mut below, mut block) = (None, 0);
        let node = loop {
            let node = below.as_ref().unwrap_or(&self.root);
            // The edit that is nearest the root is the newest.
            if let Some(index) = node.find_edit(key) {
                return Ok((node.edit(index).effect != Effect::Delete)
                    .then(|| Found::Pending(node.clone(), index)));
            } else if node.is_leaf() {
                break below.unwrap_or_else(|| self.root.clone());
            }
            let child = &node.children()[node.route(|separator| separator <= key)];
            block = child.extent.block;
            below = Some(match &self.last {
                Some((last, leaf)) if *last == block => leaf.node.clone(),
                _ => self.pager.node(child)?,
            });
        };
        let (_, leaf) = match &mut self.last {
            Some(last) if last.0 == block => last,
            last => last.insert((block, Leaf::new(node, self.pager, self.shape))),
        };
        Ok(leaf.rows_with(key)?.next().map(Found::Stored))
    }

    /// Calls `each` with some columns of the row that was last found.
    #[inline]
    pub fn read(
        &mut self,
        found: &Found,
        columns: &[usize],
        mut each: impl FnMut(usize, Cell) -> Result<()>,
    ) -> Result<()> {
        match (found, &mut self.last) {
            _ if columns.is_empty() => Ok(()),
            (Found::Pending(node, index), _) => {
                let row = edit::decode(std::iter::once(node.edit(*index)), self.shape)?;
                columns
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, &column)| each(at, row.columns[column].cell(0)))
            }
            (&Found::Stored(row), last) => {
                let (_, leaf) = last.as_mut().expect("a stored row was found in a leaf");
                // Each column is a miss or two of the processor's cache, so all are started first.
                for depth in 0..2 {
                    columns.iter().try_for_each(|&column| {
                        leaf.chunk(column).map(|chunk| chunk.prefetch(row, depth))
                    })?;
                }
                columns
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, &column)| each(at, leaf.chunk(column)?.cell(row)))
            }
        }
    }

    /// Some columns of the rows with the next keys, as nulls where there is none, and whether each
    /// was there. It stops early once it has `max_bytes` of text.
    pub fn fetch<'k>(
        &mut self,
        keys: &mut impl ExactSizeIterator<Item = &'k [u8]>,
        columns: &[usize],
        max_bytes: usize,
    ) -> Result<(Batch, Vec<bool>)> {
        let builders =
            columns.iter().map(|&column| ColumnBuilder::new(self.shape.types[column], keys.len()));
        let mut builders: Vec<_> = builders.collect::<Result<_>>()?;
        let (mut exists, mut bytes) = (Vec::with_capacity(keys.len()), 0);
        while bytes <= max_bytes
            && let Some(key) = keys.next()
        {
            let found = self.find(key)?;
            exists.push(found.is_some());
            match found {
                Some(found) => self.read(&found, columns, |at, cell| {
                    bytes += if let Cell::Text(text) = cell { text.len() } else { 0 };
                    builders[at].push(cell)
                })?,
                None => builders.iter_mut().try_for_each(|builder| builder.push(Cell::Null))?,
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
}

impl<'a> TreeReader<'a> {
    #[inline]
    pub fn finder(self) -> Result<Finder<'a>> {
        Ok(Finder {
            pager: self.pager,
            shape: self.shape,
            root: self.tree.node(self.pager)?,
            last: None,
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
