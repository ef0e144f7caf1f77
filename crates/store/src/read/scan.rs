//! A pass over some ranges of one tree. Each leaf is a morsel.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{
    Context, Morsel, Producer, Screen, Sink, Source, Stage, Stop, decode_screened,
};
use spillway_page::{Batch, Buffer, Column, Figure, Result};

use super::{Path, View};
use crate::tree::{Leaf, Selection, Visit, Walk};

/// Filling the cache with more would cost a scan more than the next one could save.
const MAX_CACHED_BYTES: u64 = 4 << 20;

pub struct Scan {
    view: View,
    path: Path,
    /// Among the tree's columns.
    columns: Vec<usize>,
    screens: Vec<Arc<dyn Screen>>,
}

impl Scan {
    pub fn new(context: &Context, view: &View, path: Path, columns: Vec<usize>) -> Self {
        let root = view.table.trees[path.layer].root;
        let share = path.rows as f64 / root.rows.max(1) as f64 * columns.len() as f64
            / view.layer(path.layer).columns.len() as f64;
        Self {
            view: view.for_reading(context, (share * root.bytes as f64) as u64, MAX_CACHED_BYTES),
            path,
            columns,
            screens: Vec::new(),
        }
    }

    pub(super) fn next_leaf(&self, walk: &mut Walk) -> Result<Option<Visit>> {
        walk.next(&self.view.table.trees[self.path.layer], &self.view.pager)
    }

    /// The leaf's rows that pass the screens, and the fault in the row after them, if there is one.
    pub(super) fn read(&self, visit: Visit, morsel: &Morsel) -> Result<(Vec<Batch>, Result<()>)> {
        morsel.stage.context.count(Figure::PagesRead, 1);
        let (pager, layer) = (&self.view.pager, self.view.layer(self.path.layer));
        let node = visit.leaf.node(pager)?;
        let (mut leaf, edits) = (Leaf::new(node.clone(), pager, &layer.shape), visit.edits(&node));
        let mut restrictions = self.view.restrictions.iter();
        let may_pass = restrictions.all(|own| {
            layer.position(own.column).is_none_or(|column| own.may_pass(leaf.zone(column)))
        });
        let rows = if may_pass { visit.stored_rows(&mut leaf)? } else { 0..0 };
        let count_read =
            |rows: usize| morsel.stage.context.progress.rows_read.fetch_add(rows as u64, Relaxed);

        if edits.is_empty() && !rows.is_empty() && !self.path.is_reversed {
            count_read(rows.len());
            let start = rows.start;
            let (batch, fault) = self.screened(morsel, rows.len(), |output, count, passing| {
                let mut decode = |rows: Selection| leaf.column(self.columns[output], &rows);
                match passing {
                    None => decode(Selection::Range(start..start + count)),
                    Some(passing) if start == 0 => decode(Selection::Listed(passing)),
                    Some(passing) => decode(Selection::Listed(&Buffer::collect(
                        passing.iter().map(|row| start as u32 + row),
                    )?)),
                }
            })?;
            return Ok((vec![batch], fault));
        }
        let mut picks = leaf.picks(rows, &edits)?;
        if self.path.is_reversed {
            picks.reverse();
        }
        count_read(picks.len());
        let mut batches = Vec::new();
        for segment in leaf.segments(&picks, &edits) {
            let all = leaf.assemble(segment, &edits, &self.columns)?;
            let (batch, fault) =
                self.screened(morsel, all.rows, |output, count, passing| match passing {
                    Some(passing) => all.columns[output].take(passing),
                    None => Ok(all.pick(&[output]).slice(0..count)?.columns.remove(0)),
                })?;
            batches.push(batch);
            if fault.is_err() {
                return Ok((batches, fault));
            }
        }
        Ok((batches, Ok(())))
    }

    /// `decode` gives an output column for some rows, or else for so many of the first.
    fn screened(
        &self,
        morsel: &Morsel,
        mut rows: usize,
        mut decode: impl FnMut(usize, usize, Option<&[u32]>) -> Result<Column>,
    ) -> Result<(Batch, Result<()>)> {
        let mut fault = Ok(());
        loop {
            match decode_screened(
                &self.screens,
                morsel,
                (rows, self.columns.len()),
                |output, passing| Ok(decode(output, rows, passing)?),
            ) {
                Ok(batch) => return Ok((batch, fault)),
                Err(Stop::AtRow(row, error)) => (rows, fault) = (row, Err(error)),
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
    }
}

#[async_trait]
impl Source for Scan {
    async fn run(mut self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let is_reversed = self.path.is_reversed;
        let mut walks: Vec<_> =
            self.path.ranges.drain(..).map(|range| Walk::new(range, is_reversed)).collect();
        if !is_reversed {
            walks.reverse();
        }
        stage.drive(Arc::new(Scanning { scan: *self, sink }), walks).await
    }

    fn accept(&mut self, screen: &Arc<dyn Screen>) -> bool {
        self.screens.push(screen.clone());
        true
    }
}

struct Scanning {
    scan: Scan,
    sink: Arc<dyn Sink>,
}

impl Producer for Scanning {
    /// The next is last.
    type Cursor = Vec<Walk>;
    type Piece = Visit;
    const ORDERED: bool = true;

    async fn claim(&self, walks: &mut Vec<Walk>, morsel: &mut Morsel) -> Result<Option<Visit>> {
        while let Some(walk) = walks.last_mut() {
            let Some(visit) = self.scan.next_leaf(walk)? else {
                walks.pop();
                continue;
            };
            morsel.make_room(visit.leaf.root.bytes as usize, &*self.sink).await?;
            return Ok(Some(visit));
        }
        Ok(None)
    }

    async fn process(&self, visit: Visit, morsel: &Morsel) -> Result<()> {
        let (batches, fault) = self.scan.read(visit, morsel)?;
        for batch in batches.into_iter().filter(|batch| batch.rows > 0) {
            self.sink.push(morsel, batch).await?;
        }
        fault
    }
}
