//! A table: a tree of its rows, and for each index, a tree of the indexed columns and the key.

mod catalog;
mod definition;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::pager::Pager;
use crate::tree::{Tree, TreeReader};
pub use catalog::Catalog;
pub use definition::{Definition, IndexSpec, Layer, StoredColumn, TableSpec};

/// Random, so that a handle of a table that was dropped or undone finds no other, in any process.
pub type TableId = u32;

/// The place of the rows among a table's trees. Its indexes follow.
pub const ROWS: usize = 0;

#[derive(Clone)]
pub struct Table {
    pub id: TableId,
    pub definition: Arc<Definition>,
    pub(crate) trees: Vec<Tree>,
    /// For each serial column, the greatest value that it has had.
    pub(crate) serials: Vec<i64>,
}

impl Table {
    pub fn rows(&self) -> u64 {
        self.trees[ROWS].rows()
    }

    pub fn bytes(&self) -> u64 {
        self.trees[ROWS].root.bytes
    }

    pub fn pages(&self) -> u64 {
        if self.rows() == 0 { 0 } else { self.trees[ROWS].root.leaves }
    }

    pub fn describe(&self) -> Value {
        let mut description = json!(self.definition.spec);
        (description["id"], description["rows"], description["pages"]) =
            (self.id.into(), self.rows().into(), self.pages().into());
        description
    }

    #[inline]
    pub(crate) fn tree<'a>(&'a self, layer: usize, pager: &'a Pager) -> TreeReader<'a> {
        TreeReader { tree: &self.trees[layer], pager, shape: &self.definition.layers[layer].shape }
    }
}
