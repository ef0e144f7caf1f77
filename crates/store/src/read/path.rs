//! The ways to a view's rows, and what each costs.

use std::sync::Arc;

use spillway_engine::sort::sort;
use spillway_engine::{Context, Source};
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Result, error};

use super::View;
use super::fetch::Fetch;
use super::restriction::{Interval, MAX_INTERVALS};
use super::scan::Scan;
use crate::table::{Layer, ROWS, Table};
use crate::tree::KeyRange;

/// What a row costs by an index, where one by a scan costs 1. It must be sorted into key order
/// and, unless the index has all that is wanted, looked up.
const COVERED_COST: u64 = 6;
const FETCHED_COST: u64 = 32;
/// The most rows that are read on the caller's thread.
const MAX_INLINE_ROWS: u64 = 512;

/// Some ranges of one of the table's trees.
#[derive(Clone)]
pub struct Path {
    pub(super) layer: usize,
    /// In key order.
    pub(super) ranges: Vec<KeyRange>,
    /// How many of the tree's first key columns have only one value.
    pub(super) fixed_parts: usize,
    pub(super) is_reversed: bool,
    pub rows: u64,
}

impl Path {
    fn whole(layer: usize, rows: u64) -> Self {
        Self { layer, ranges: vec![KeyRange::all()], fixed_parts: 0, is_reversed: false, rows }
    }

    /// Stands for about `rows` rows whose ranges are not known yet.
    pub(super) fn scattered(layer: usize, rows: u64) -> Self {
        Self { ranges: Vec::new(), ..Self::whole(layer, rows) }
    }

    /// The index that it goes through, if any.
    pub fn index<'a>(&self, table: &'a Table) -> Option<&'a str> {
        self.layer.checked_sub(ROWS + 1).map(|index| &*table.definition.spec.indexes[index].name)
    }

    pub fn is_whole(&self, table: &Table) -> bool {
        !self.ranges.is_empty() && self.rows == table.rows()
    }
}

impl View {
    /// A path through each tree.
    pub fn paths(&self) -> Result<Vec<Path>> {
        (0..self.table.trees.len()).map(|layer| self.path(layer)).collect()
    }

    fn path(&self, layer: usize) -> Result<Path> {
        let (mut path, tree) = (Path::whole(layer, 0), self.table.tree(layer, &self.pager));
        for column in self.layer(layer).key() {
            let intervals = self.restriction(column).map(|restriction| restriction.intervals());
            let Some(intervals) =
                intervals.filter(|intervals| intervals.len() * path.ranges.len() <= MAX_INTERVALS)
            else {
                break;
            };
            let ty = self.table.definition.field(column).ty;
            let narrowed = path.ranges.iter().flat_map(|range| {
                intervals.iter().map(|interval| interval.keys(&range.start.prefix, ty))
            });
            path.ranges = narrowed.collect();
            if !intervals.iter().map(Interval::as_point).all(|point| point.is_some()) {
                break;
            }
            path.fixed_parts += usize::from(path.ranges.len() == 1);
        }
        path.rows = path.ranges.iter().map(|range| tree.count(range)).sum::<Result<_>>()?;
        Ok(path)
    }

    pub(super) fn layer(&self, layer: usize) -> &Layer {
        &self.table.definition.layers[layer]
    }

    /// Where a tree has the table's `columns`, if it has them all.
    fn positions(&self, layer: usize, columns: &[usize]) -> Option<Vec<usize>> {
        columns.iter().map(|&column| self.layer(layer).position(column)).collect()
    }

    pub fn cost(&self, path: &Path, wanted: &[usize]) -> u64 {
        path.rows * self.row_cost(path.layer, wanted)
    }

    pub(super) fn row_cost(&self, layer: usize, wanted: &[usize]) -> u64 {
        match layer {
            ROWS => 1,
            _ if self.positions(layer, wanted).is_some() => COVERED_COST,
            _ => FETCHED_COST,
        }
    }

    /// Fails if a query on the caller's thread would read more than a few rows, or a few leaves' worth.
    pub(super) fn check_size(&self, context: &Context, rows: u64) -> Result<()> {
        let few_leaves = 4 * self.table.rows() / self.table.pages().max(1);
        if context.is_inline() && rows > MAX_INLINE_ROWS.min(few_leaves) {
            return Err(error!(Limit, "too many rows to read on the caller's thread"));
        }
        Ok(())
    }

    /// The `wanted` columns of all the rows.
    pub fn scan_all(&self, context: &Context, wanted: Vec<usize>) -> Box<dyn Source> {
        Box::new(Scan::new(context, self, Path::whole(ROWS, self.table.rows()), wanted))
    }

    /// The `wanted` columns of a path's rows: in the table's order if `keeps_order`.
    pub async fn open(
        &self,
        context: &Arc<Context>,
        path: Path,
        wanted: Vec<usize>,
        keeps_order: bool,
    ) -> Result<Box<dyn Source>> {
        self.read(context, path, wanted, keeps_order, |scan| Box::new(scan)).await
    }

    /// `drive` makes a source of the scan of the path's own tree.
    pub(super) async fn read(
        &self,
        context: &Arc<Context>,
        path: Path,
        wanted: Vec<usize>,
        keeps_order: bool,
        drive: impl FnOnce(Scan) -> Box<dyn Source>,
    ) -> Result<Box<dyn Source>> {
        self.check_size(context, path.rows)?;
        let (layer, rows, covered) = (path.layer, path.rows, self.positions(path.layer, &wanted));
        let key = self
            .positions(layer, &self.table.definition.spec.key)
            .expect("every tree has the table's key");
        let is_in_order = layer == ROWS
            || (path.ranges.len() == 1
                && self.layer(layer).key().skip(path.fixed_parts).eq(self.layer(ROWS).key()));
        let kept = covered.clone().unwrap_or_else(|| key.clone());
        let source: Box<dyn Source> = if is_in_order || (covered.is_some() && !keeps_order) {
            drive(Scan::new(context, self, path, kept))
        } else {
            let shape = &self.layer(layer).shape;
            let layout = Layout::new(
                shape.types.clone(),
                key.into_iter().map(KeyPart::ascending).collect(),
                kept,
            );
            sort(context, drive(Scan::new(context, self, path, shape.all_columns())), layout, None)
                .await?
        };
        Ok(if covered.is_some() {
            source
        } else {
            Box::new(Fetch::new(context, self, (source, rows), wanted))
        })
    }
}
