//! A table that is read by key, and that fits in the cache, is brought in whole in the background,
//! so that its readers do not each wait for a leaf.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use spillway_page::memory::Slab;
use spillway_page::{Batch, Result};

use crate::pager::Caching;
use crate::store::Store;
use crate::table::TableId;
use crate::tree::{KeyRange, Leaf, Node, RowCopy, Selection, TreeReader, Visit, Walk};

/// One or two reads may be all that a program wants.
const FIRST_AT_MISSES: u64 = 4;
/// A smaller table would leave too much of its last slab empty.
const FEWEST_SLABS: u64 = 3;

#[derive(Default)]
pub struct ReadAhead {
    misses: HashMap<TableId, u64>,
    /// For each tree that is being read: its table, its layer and what is left of it.
    walks: Vec<(TableId, usize, Walk)>,
}

impl Store {
    /// Notes a read that the cache could not answer. Returns whether there is now reading to do.
    pub fn note_miss(&self, id: TableId) -> bool {
        let ReadAhead { misses, walks } = &mut *self.read_ahead.lock();
        let misses = misses.entry(id).or_default();
        *misses += 1;
        // Ever less often, since the misses may be of a kind that this does not cure.
        if *misses < FIRST_AT_MISSES
            || !misses.is_power_of_two()
            || walks.iter().any(|walk| walk.0 == id)
        {
            return false;
        }
        let Ok(table) = self.snapshot(false).and_then(|snapshot| snapshot.table(id).cloned())
        else {
            return false;
        };
        let fits = table.trees.iter().map(|tree| tree.root.bytes).sum::<u64>()
            <= self.cache.pool.budget() as u64 / 4 * 3;
        if fits {
            walks.extend(
                (0..table.trees.len()).map(|layer| (id, layer, Walk::new(KeyRange::all(), false))),
            );
        }
        fits
    }

    /// Reads one leaf ahead. Returns whether there was one to read.
    pub fn read_ahead(&self) -> bool {
        let Some((id, layer, mut walk)) = self.read_ahead.lock().walks.pop() else { return false };
        // Whoever needs a leaf that cannot be read will be told why.
        if self.cache.has_free_room() && self.cache_next_leaf(id, layer, &mut walk).unwrap_or(false)
        {
            self.read_ahead.lock().walks.push((id, layer, walk));
        }
        true
    }

    fn cache_next_leaf(&self, id: TableId, layer: usize, walk: &mut Walk) -> Result<bool> {
        let snapshot = self.snapshot(false)?;
        let table = snapshot.table(id)?;
        if layer >= table.trees.len() {
            return Ok(false);
        }
        let tree = table.tree(layer, &snapshot.pager);
        let Some(Visit { leaf: stored, .. }) = walk.next(tree.tree, tree.pager)? else {
            return Ok(false);
        };
        let mut node = stored.node(tree.pager)?;
        // Rows take more room than chunks.
        let suits_rows = tree.shape.is_looked_up.load(Relaxed)
            && table.bytes() <= self.cache.pool.budget() as u64 / 2;
        if suits_rows && node.row_copy().is_none() && node.stored_rows() > 0 {
            node = self.with_row_copy(node, tree)?;
            self.cache.insert(stored.root.extent, node.clone());
        }
        let columns = if node.row_copy().is_some() {
            tree.shape.key.clone()
        } else {
            tree.shape.all_columns()
        };
        let mut leaf = Leaf::new(node, tree.pager, tree.shape);
        columns.into_iter().try_for_each(|column| leaf.chunk(column).map(drop))?;
        Ok(true)
    }

    /// The leaf with its rows in place of its chunks, or as it was if the cache has no room.
    fn with_row_copy(&self, node: Arc<Node>, tree: TreeReader) -> Result<Arc<Node>> {
        let (pager, rows) = (tree.pager.with(Caching::Bypass), node.stored_rows());
        let mut leaf = Leaf::new(node.clone(), &pager, tree.shape);
        let decode = |(column, &ty)| leaf.chunk(column)?.decode(ty, &Selection::Range(0..rows));
        let columns = tree.shape.types.iter().enumerate().map(decode).collect::<Result<_>>()?;
        let room_for = |len| match tree.tree.root.bytes >= FEWEST_SLABS * Slab::BYTES as u64 {
            true => self.cache.room_in_slab(len),
            false => self.cache.room_for(len),
        };
        let copies = RowCopy::of(&Batch { rows, columns }, &tree.shape.types, room_for)?
            .zip(node.copy_for(&self.cache));
        Ok(copies.map_or(node.clone(), |(rows, copy)| {
            Arc::new(copy.with_rows(rows, &node, &tree.shape.key))
        }))
    }
}
