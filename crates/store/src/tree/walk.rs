//! Going through a range of a tree, a leaf at a time, in either direction.

use std::ops::Range;
use std::sync::Arc;

use spillway_page::{Batch, Result};

use super::{Cut, Edit, KeyRange, Leaf, Node, Tree, TreeReader, edit};
use crate::pager::Pager;

/// It holds no page between leaves: each is found from the root, whose branches are cached.
pub struct Walk {
    /// What is left.
    range: KeyRange,
    is_reversed: bool,
}

/// The part of a range that one leaf covers.
pub struct Visit {
    pub leaf: Tree,
    /// From the root down.
    branches: Vec<Arc<Node>>,
    range: KeyRange,
    /// Whether the range starts and ends with the leaf's own, so that no key need be searched for.
    is_whole: [bool; 2],
}

impl Walk {
    pub fn new(range: KeyRange, is_reversed: bool) -> Self {
        Self { range, is_reversed }
    }

    pub fn next(&mut self, tree: &Tree, pager: &Pager) -> Result<Option<Visit>> {
        if self.range.is_empty() {
            return Ok(None);
        }
        let KeyRange { start, end } = &self.range;
        let (mut leaf, mut branches, mut covered) = (tree.clone(), Vec::new(), KeyRange::all());
        while !leaf.root.is_leaf() {
            let node = leaf.node(pager)?;
            let index = match self.is_reversed {
                true => node.route(|separator| end.follows(separator)),
                false => {
                    node.route(|separator| start.follows(separator) || separator == start.prefix)
                }
            };
            if index > 0 {
                covered.start = Cut::before(node.separator(index));
            }
            if index + 1 < node.children().len() {
                covered.end = Cut::before(node.separator(index + 1));
            }
            leaf = node.children()[index].into();
            branches.push(node);
        }
        let is_whole = [!start.is_later_than(&covered.start), !covered.end.is_later_than(end)];
        let mut range = covered.clone();
        range.resume_at(start.clone(), false);
        range.resume_at(end.clone(), true);
        self.range.resume_at(
            if self.is_reversed { covered.start } else { covered.end },
            self.is_reversed,
        );
        Ok(Some(Visit { leaf, branches, range, is_whole }))
    }
}

impl Visit {
    /// The edits of the range, from `leaf` and all above it.
    pub fn edits<'a>(&'a self, leaf: &'a Node) -> Vec<Edit<'a>> {
        let own = leaf.edits_in(&self.range).collect();
        self.branches.iter().rev().fold(own, |earlier: Vec<_>, branch| {
            match branch.edits_in(&self.range) {
                later if later.len() == 0 => earlier,
                later => edit::merge(earlier.into_iter(), later),
            }
        })
    }

    /// The stored rows of the range.
    pub fn stored_rows(&self, leaf: &mut Leaf) -> Result<Range<usize>> {
        let start = if self.is_whole[0] { 0 } else { leaf.rows_before(&self.range.start)? };
        Ok(start..if self.is_whole[1] {
            leaf.node.stored_rows()
        } else {
            leaf.rows_before(&self.range.end)?
        })
    }
}

impl TreeReader<'_> {
    /// Some columns of up to `most` rows of the walk's next leaf, in the walk's direction.
    pub fn read_leaf(
        self,
        walk: &mut Walk,
        most: usize,
        columns: &[usize],
    ) -> Result<Option<Vec<Batch>>> {
        let Some(visit) = walk.next(self.tree, self.pager)? else { return Ok(None) };
        let node = visit.leaf.node(self.pager)?;
        let (mut leaf, edits) =
            (Leaf::new(node.clone(), self.pager, self.shape), visit.edits(&node));
        let rows = visit.stored_rows(&mut leaf)?;
        let mut picks = leaf.picks(rows, &edits)?;
        if walk.is_reversed {
            picks.reverse();
        }
        picks.truncate(most);
        let segments = leaf.segments(&picks, &edits).into_iter();
        segments
            .map(|segment| leaf.assemble(segment, &edits, columns))
            .collect::<Result<_>>()
            .map(Some)
    }

    /// Calls `each` with some columns of the first `most` rows of a walk.
    pub fn read(
        self,
        mut walk: Walk,
        mut most: usize,
        columns: &[usize],
        mut each: impl FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        while most > 0
            && let Some(batches) = self.read_leaf(&mut walk, most, columns)?
        {
            most -= batches.iter().map(|batch| batch.rows).sum::<usize>();
            batches.into_iter().try_for_each(&mut each)?;
        }
        Ok(())
    }
}
