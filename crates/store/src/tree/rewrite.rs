//! Changing a tree, by writing new nodes in place of the old.

use std::sync::Arc;

use spillway_page::{Batch, Result};

use super::encode::{Encoded, encode};
use super::node::{Link, StoredChunk};
use super::{Child, Edit, Effect, Leaf, Node, Shape, Tree, edit};
use crate::file::Extent;
use crate::pager::Caching;
use crate::transaction::{Editor, Transaction};

/// Larger leaves scan faster, and smaller ones give a row that is not cached sooner.
pub const LEAF_ROWS: usize = 4096;
pub const LEAF_BYTES: usize = 512 << 10;
/// Each commit writes the root's edits again, and each move down costs a node: this balances them.
const PENDING_BYTES: usize = 30 << 10;
/// With few children, many edits move down at once.
const MAX_CHILDREN: usize = 48;

/// A node that is not yet stored, and the least key that it may hold.
pub struct Part {
    separator: Vec<u8>,
    node: Node,
}

/// Stores rows, which are in key order and fit one leaf, as its chunks. Any thread may do this.
pub fn write_leaf(transaction: &Transaction, shape: &Shape, rows: &Batch) -> Result<Part> {
    let store = |column| {
        let Encoded { head, tail, zone } = encode(column)?;
        Ok(StoredChunk { extent: transaction.store(&[&head, tail])?, zone })
    };
    let columns: Vec<_> = rows.columns.iter().map(store).collect::<Result<_>>()?;
    Ok(Part { separator: shape.key_of(rows, 0), node: Node::leaf(rows.rows, &columns, &[]) })
}

type Links = Vec<(Vec<u8>, Child)>;

pub struct Rewriter<'a> {
    pub editor: &'a mut Editor,
    pub shape: &'a Shape,
}

impl Rewriter<'_> {
    /// Applies edits, which are in key order.
    pub fn apply(&mut self, tree: &mut Tree, edits: &[Edit]) -> Result<()> {
        if !edits.is_empty() {
            let parts = self.push(tree, edits)?;
            *tree = self.root_over(parts)?;
        }
        Ok(())
    }

    /// Adds leaves whose keys all lie above the tree's ceiling.
    pub fn append(&mut self, tree: &mut Tree, leaves: Vec<Part>) -> Result<()> {
        if !leaves.is_empty() {
            let parts = self.extend(tree, leaves)?;
            *tree = self.root_over(parts)?;
        }
        Ok(())
    }

    /// Takes a node out of its tree.
    fn detach(&mut self, tree: &Tree) -> Result<Arc<Node>> {
        let node = tree.node(self.editor.pager())?;
        self.editor.free(tree.root.extent)?;
        Ok(node)
    }

    fn root_over(&mut self, mut parts: Vec<Part>) -> Result<Tree> {
        while parts.len() > 1 {
            let links = self.store_all(parts)?;
            parts = self.branches(links, &[])?;
        }
        let root = |Part { node, .. }| Tree {
            root: node.as_child(Extent::default()),
            unsaved: Some(Arc::new(node)),
        };
        Ok(parts.pop().map(root).unwrap_or_default())
    }

    /// Stores the parts that have rows, and frees the others.
    fn store_all(&mut self, parts: Vec<Part>) -> Result<Links> {
        let mut links = Vec::new();
        for Part { separator, node } in parts {
            match node.as_child(Extent::default()) {
                empty @ Child { rows: 0, .. } => {
                    self.editor.free_tree(Tree { root: empty, unsaved: Some(Arc::new(node)) })?
                }
                _ => links.push((separator, self.editor.transaction().store_node(&node)?)),
            }
        }
        Ok(links)
    }

    /// What a subtree becomes with `later` edits.
    fn push(&mut self, tree: &Tree, later: &[Edit]) -> Result<Vec<Part>> {
        let node = self.detach(tree)?;
        let mut edits = edit::merge(node.edits(), later.iter().copied());
        if node.is_leaf() {
            return self.patch_leaf(&node, &edits);
        }
        let mut links = owned_links(&node);
        for (index, range) in busiest_children(&node, &edits) {
            let parts = self.push(&links[index].1.into(), &edits[range.clone()])?;
            edits.drain(range);
            self.replace(&mut links, index, parts)?;
        }
        self.branches(links, &edits)
    }

    fn replace(&mut self, links: &mut Links, index: usize, mut parts: Vec<Part>) -> Result<()> {
        if let Some(first) = parts.first_mut() {
            first.separator = std::mem::take(&mut links[index].0);
        }
        links.splice(index..=index, self.store_all(parts)?);
        Ok(())
    }

    fn extend(&mut self, tree: &Tree, leaves: Vec<Part>) -> Result<Vec<Part>> {
        let node = self.detach(tree)?;
        let edits: Vec<_> = node.edits().collect();
        if node.is_leaf() {
            let same = Part {
                separator: Vec::new(),
                node: Node::leaf(node.stored_rows(), node.columns(), &edits).with_chunks_of(&node),
            };
            return Ok(std::iter::once(same).chain(leaves).collect());
        }
        let (mut links, last) = (owned_links(&node), node.children().len() - 1);
        let parts = self.extend(&links[last].1.into(), leaves)?;
        self.replace(&mut links, last, parts)?;
        self.branches(links, &edits)
    }

    /// As many nodes as some children need, with the edits that wait above them.
    fn branches(&mut self, links: Links, mut edits: &[Edit]) -> Result<Vec<Part>> {
        if links.len() < 2 {
            return self
                .push(&links.first().map(|&(_, only)| only.into()).unwrap_or_default(), edits);
        }
        let count = links.len().div_ceil(MAX_CHILDREN);
        let part = |index: usize| {
            let (start, end) = (links.len() * index / count, links.len() * (index + 1) / count);
            let own_edits = links.get(end).map_or(edits.len(), |(next, _)| {
                edits.partition_point(|edit| edit.key < &next[..])
            });
            let own_links: Vec<Link> = links[start..end]
                .iter()
                .map(|(separator, child)| (&separator[..], *child))
                .collect();
            let node = Node::branch(&own_links, edits.split_off(..own_edits).unwrap_or_default());
            Part { separator: links[start].0.clone(), node }
        };
        Ok((0..count).map(part).collect())
    }

    /// Keeps the edits beside a leaf's chunks, or if they are too many, makes new chunks.
    fn patch_leaf(&mut self, node: &Arc<Node>, edits: &[Edit]) -> Result<Vec<Part>> {
        let dead_rows = edits.iter().filter(|edit| edit.effect != Effect::Insert).count();
        if Node::weight(edits) <= PENDING_BYTES && dead_rows <= node.stored_rows() / 2 {
            return Ok(vec![Part {
                separator: Vec::new(),
                node: Node::leaf(node.stored_rows(), node.columns(), edits).with_chunks_of(node),
            }]);
        }
        let (pager, transaction) =
            (self.editor.pager().with(Caching::Bypass), self.editor.transaction());
        let mut leaf = Leaf::new(node.clone(), &pager, self.shape);
        let picks = leaf.picks(0..node.stored_rows(), edits)?;
        // Keys that only rise leave full leaves behind them. Others need room in each.
        let only_rises =
            picks.iter().take(node.stored_rows()).copied().eq(0..node.stored_rows() as u32);
        let (mut parts, mut keeps_chunks) = (Vec::new(), false);
        for segment in leaf.segments(&picks, edits) {
            if leaf.is_oversized_row(segment[0]) {
                parts.push(Part {
                    separator: leaf.key_of(0)?,
                    node: Node::leaf(1, node.columns(), &[]),
                });
                keeps_chunks = true;
                continue;
            }
            let rows = leaf.assemble(segment, edits, &self.shape.all_columns())?;
            let leaves = rows.rows.div_ceil(LEAF_ROWS).max(rows.copied_len().div_ceil(LEAF_BYTES));
            let leaf_rows = if only_rises { LEAF_ROWS } else { rows.rows.div_ceil(leaves) };
            for piece in rows.pieces(leaf_rows, LEAF_BYTES) {
                parts.push(write_leaf(transaction, self.shape, &piece?)?);
            }
        }
        if !keeps_chunks {
            node.columns().iter().try_for_each(|column| self.editor.free(column.extent))?;
        }
        Ok(parts)
    }
}

fn owned_links(node: &Node) -> Links {
    node.links().map(|(separator, child)| (separator.to_vec(), child)).collect()
}

/// The children whose edits must move down for the rest to fit, with those edits, the last first.
fn busiest_children(node: &Node, edits: &[Edit]) -> Vec<(usize, std::ops::Range<usize>)> {
    let mut excess = Node::weight(edits).saturating_sub(PENDING_BYTES);
    if excess == 0 {
        return Vec::new();
    }
    let children = node.children().len();
    let start_of = |child| match child {
        0 => 0,
        _ if child == children => edits.len(),
        _ => edits.partition_point(|edit| edit.key < node.separator(child)),
    };
    let mut groups: Vec<_> =
        (0..children).map(|child| (child, start_of(child)..start_of(child + 1))).collect();
    groups.sort_by_cached_key(|(_, range)| std::cmp::Reverse(Node::weight(&edits[range.clone()])));
    groups.retain(|(_, range)| {
        let must_move = excess > 0;
        excess = excess.saturating_sub(Node::weight(&edits[range.clone()]));
        must_move
    });
    groups.sort_by_key(|&(child, _)| std::cmp::Reverse(child));
    groups
}
