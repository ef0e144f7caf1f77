//! The one stored structure: rows in key order, in a copy-on-write tree.
//!
//! A leaf keeps up to a few thousand rows as a [`Chunk`] for each column, so a scan reads only the
//! columns that it wants. Rewriting that for each small write would cost too much, so every node
//! also holds some pending [`Edit`]s, newer than all below it. A write adds to the root's. When a
//! node has too many, those of its busiest child move down. So a commit writes a few nodes, however
//! large the tree and however scattered its keys, and there is no log to replay.

mod chunk;
mod edit;
mod encode;
mod find;
mod leaf;
mod node;
mod packed;
mod range;
mod rewrite;
mod row_copy;
mod shape;
mod walk;
mod zone;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use spillway_page::Result;

use crate::file::Extent;
use crate::pager::Pager;
pub use chunk::Chunk;
pub use edit::{Edit, Effect, merge};
pub use find::Lookup;
pub use leaf::Leaf;
pub use node::Node;
pub use packed::Selection;
pub use range::{Cut, KeyRange};
pub use rewrite::{LEAF_BYTES, LEAF_ROWS, Part, Rewriter, write_leaf};
pub use row_copy::RowCopy;
pub use shape::Shape;
pub use walk::{Visit, Walk};
pub use zone::Zone;

/// A stored node, and the totals of all that is in and under it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Child {
    pub extent: Extent,
    pub rows: u64,
    pub leaves: u64,
    /// The length of the chunks.
    pub bytes: u64,
}

impl Child {
    /// A branch has at least two children.
    pub fn is_leaf(&self) -> bool {
        self.leaves <= 1
    }
}

/// A tree or a subtree. The default has no rows and is not stored.
#[derive(Clone, Default)]
pub struct Tree {
    pub root: Child,
    /// A root that has changed since it was stored. It is stored when its transaction commits.
    pub unsaved: Option<Arc<Node>>,
}

/// A tree, with all that it takes to read it.
#[derive(Clone, Copy)]
pub struct TreeReader<'a> {
    pub tree: &'a Tree,
    pub pager: &'a Pager,
    pub shape: &'a Shape,
}

impl From<Child> for Tree {
    fn from(root: Child) -> Self {
        Self { root, unsaved: None }
    }
}

impl Tree {
    pub fn rows(&self) -> u64 {
        self.root.rows
    }

    #[inline]
    pub fn node(&self, pager: &Pager) -> Result<Arc<Node>> {
        match &self.unsaved {
            Some(node) => Ok(node.clone()),
            None if self.root.extent.len == 0 => Ok(Arc::new(Node::leaf(0, &[], &[]))),
            None => pager.node(&self.root),
        }
    }

    /// Goes through the extents of some trees a node at a time: it takes one from `pending`, puts its
    /// children there, and gives its own extent and those of its chunks.
    pub fn next_extents(pending: &mut Vec<Self>, pager: &Pager) -> Result<Option<Vec<Extent>>> {
        let Some(tree) = pending.pop() else { return Ok(None) };
        let node = tree.node(pager)?;
        pending.extend(node.children().iter().rev().map(|&child| child.into()));
        let extents = node.columns().iter().map(|column| column.extent).chain([tree.root.extent]);
        Ok(Some(extents.filter(|extent| extent.len > 0).collect()))
    }
}
