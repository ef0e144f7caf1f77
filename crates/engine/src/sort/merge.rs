//! The second phase of a sort: from runs to rows in order, in as many passes as memory demands.
//!
//! All lanes merge at once, each its own range of keys. A range is ordered by the same routine as
//! a buffer, whose comparisons of single words cost less than a tournament's of whole keys.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use spillway_page::record::{Layout, RecordsBuilder};
use spillway_page::{Batch, Figure, Result, Run, RunWriter, Spiller};

use super::order::order;
use super::ranges::{Ranges, Slice, gather};
use crate::{Morsel, Producer, Sink, Sizes, Source, Stage};

/// Past this many runs, cutting them into ranges costs more than another pass.
const MAX_FAN_IN: usize = 512;

pub struct Merge {
    pub layout: Layout,
    pub runs: Vec<Run>,
}

#[async_trait]
impl Source for Merge {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let mut runs = self.runs;
        let room = || stage.lane_portion() * stage.sizes.lanes;
        let (context, sizes) = (&stage.context, stage.sizes);
        let costliest = runs.iter().map(|run| cost(run, room(), sizes)).max();
        context.count(Figure::Runs, runs.len());
        context.count(Figure::FanIn, (room() / costliest.unwrap_or(room())).max(2));
        while runs.len() > 1 && total_cost(&runs, room(), sizes) > room() {
            runs = merge_pass(stage, &sink, runs, room()).await?;
            context.count(Figure::Passes, 1);
        }
        context.count(Figure::Passes, usize::from(runs.len() > 1));
        let merger = Merger { output: Output::Rows(self.layout), sink };
        stage.drive(Arc::new(merger), Ranges::new(runs)).await
    }

    fn holders(&self) -> usize {
        1
    }
}

/// The part of `room` that a run takes in a merge: one page, with its ends and rounding.
fn cost(run: &Run, room: usize, sizes: Sizes) -> usize {
    (run.widest_page().max(sizes.page_bytes) * 3 / 2).max(room / MAX_FAN_IN)
}

fn total_cost(runs: &[Run], room: usize, sizes: Sizes) -> usize {
    runs.iter().map(|run| cost(run, room, sizes)).sum()
}

/// Merges runs into longer ones, but no more of them than the next merge needs.
async fn merge_pass(
    stage: &Arc<Stage>,
    sink: &Arc<dyn Sink>,
    runs: Vec<Run>,
    room: usize,
) -> Result<Vec<Run>> {
    let spiller = stage.context.spiller();
    let open_run = Arc::new(Mutex::new((RunWriter::new(stage.sizes.page_bytes), spiller)));
    let mut total = total_cost(&runs, room, stage.sizes);
    let mut runs = VecDeque::from(runs);
    let mut merged = Vec::new();
    while total > room && runs.len() > 1 {
        let (mut group, mut taken, mut widest) = (Vec::new(), 0, 0);
        while let Some(next) = runs.front().map(|run| cost(run, room, stage.sizes))
            && (group.len() < 2 || (taken + next <= room && total - taken + widest > room))
        {
            group.extend(runs.pop_front());
            (taken, widest) = (taken + next, widest.max(next));
        }
        total = total - taken + widest;
        let merger = Merger { output: Output::Run(open_run.clone()), sink: sink.clone() };
        stage.drive(Arc::new(merger), Ranges::new(group)).await?;
        let (writer, spiller) = &mut *open_run.lock();
        merged.push(
            std::mem::replace(writer, RunWriter::new(stage.sizes.page_bytes)).finish(spiller)?,
        );
    }
    Ok(runs.into_iter().chain(merged).collect())
}

struct Merger {
    output: Output,
    sink: Arc<dyn Sink>,
}

enum Output {
    Rows(Layout),
    Run(Arc<Mutex<(RunWriter, Spiller)>>),
}

impl Producer for Merger {
    type Cursor = Ranges;
    type Piece = Vec<Slice>;
    const ORDERED: bool = true;

    async fn claim(&self, ranges: &mut Ranges, morsel: &mut Morsel) -> Result<Option<Vec<Slice>>> {
        ranges.next(morsel, &*self.sink).await
    }

    async fn process(&self, range: Vec<Slice>, morsel: &Morsel) -> Result<()> {
        let records = gather(range)?;
        match &self.output {
            Output::Rows(layout) => self.sink.push(morsel, decode_in_order(layout, records)?).await,
            Output::Run(open_run) => {
                let entries = order(records.view())?;
                morsel.turn().await;
                let (writer, spiller) = &mut *open_run.lock();
                writer.spill(spiller)?;
                entries
                    .iter()
                    .try_for_each(|entry| writer.push(records.view(), entry.row as usize, spiller))
            }
        }
    }
}

fn decode_in_order(layout: &Layout, records: RecordsBuilder) -> Result<Batch> {
    let entries = order(records.view())?;
    layout.decode(&records.finish(), entries.iter().map(|entry| entry.row))
}
