//! Changes to one index.

use std::collections::HashSet;

use spillway_page::{Batch, Result};

use crate::pager::Pager;
use crate::table::Table;
use crate::transaction::Editor;
use crate::tree::{Edit, Effect, KeyRange, Rewriter, Shape, merge};

/// Rows of an index's tree. Those removed are in it, and those added are not, or are removed first.
pub struct Entries {
    pub removed: Batch,
    pub added: Batch,
}

impl Entries {
    /// The other methods need the entries in order.
    pub fn sort(&mut self, shape: &Shape) -> Result<()> {
        for rows in [&mut self.removed, &mut self.added].into_iter().filter(|rows| rows.rows > 1) {
            *rows = rows.take(&shape.order_of(rows)?)?;
        }
        Ok(())
    }

    pub fn check_unique(&self, table: &Table, layer: usize, pager: &Pager) -> Result<()> {
        let Some(parts) = table.definition.layers[layer].unique_parts else { return Ok(()) };
        let (tree, added) = (table.tree(layer, pager), &self.added);
        let released: HashSet<_> = (0..self.removed.rows)
            .map(|row| tree.shape.key_prefix(&self.removed, row, parts))
            .collect();
        // A row with a null does not clash even with itself.
        for row in
            (0..added.rows).filter(|&row| tree.shape.clash(parts, (added, row), (added, row)))
        {
            let value = tree.shape.key_prefix(added, row, parts);
            let repeats = row > 0 && tree.shape.clash(parts, (added, row - 1), (added, row));
            if repeats
                || (!released.contains(&value) && tree.count(&KeyRange::starting_with(&value))? > 0)
            {
                return Err(table.definition.duplicate(layer, added, row));
            }
        }
        Ok(())
    }

    pub fn apply(&self, editor: &mut Editor, table: &mut Table, layer: usize) -> Result<()> {
        let shape = &table.definition.layers[layer].shape;
        let (removed, added) =
            (shape.keys_only.encode(&self.removed)?, shape.layout.encode(&self.added)?);
        let edits = merge(
            (0..removed.len()).map(|row| Edit::of(removed.view(), row, shape, Effect::Delete)),
            (0..added.len()).map(|row| Edit::of(added.view(), row, shape, Effect::Insert)),
        );
        Rewriter { editor, shape }.apply(&mut table.trees[layer], &edits)
    }
}
