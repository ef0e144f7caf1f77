//! The first phase of a sort: from batches to sorted runs.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::padded::prefetch;
use spillway_page::record::{Layout, Position, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, Result, Run, RunWriter, Spiller};

use super::order::{Entry, LOOKAHEAD, order};
use super::threshold::Threshold;
use crate::flow::{Numbering, PerLane};
use crate::{Context, Morsel, Screen, Sink, Source, Stage};

/// A larger buffer would miss the cache more than it would save in merging.
const MAX_BUFFER_BYTES: usize = 16 << 20;
/// What a buffered record takes beside its bytes: its end, with room to grow, and its entry.
const ROW_OVERHEAD: usize = 8 + size_of::<Entry>();
/// Top-k lets at least this many rows gather before it drops the losers.
const MIN_TOP_ROWS: usize = 256;

pub async fn sorted_runs(
    context: &Arc<Context>,
    mut input: Box<dyn Source>,
    layout: Layout,
    top: Option<u64>,
) -> Result<Vec<Run>> {
    let top = top.map(|rows| {
        let threshold = Arc::new(Threshold::new(&layout));
        let screened_by_input = input.accept(&(threshold.clone() as _));
        Top { rows: rows.clamp(1, u32::MAX.into()) as usize, threshold, screened_by_input }
    });
    let stage = Stage::new(context, input.holders() + 1);
    let lanes = PerLane::new(stage.sizes, || Lane {
        buffer: RecordsBuilder::default(),
        numbering: Numbering::default(),
        runs: Vec::new(),
        kept_bytes: 0,
        spiller: context.spiller(),
    });
    let collector = Arc::new(Collector { stage: stage.clone(), layout, top, lanes });
    input.run(&stage, collector.clone()).await?;

    let finish = |lane| {
        let collector = collector.clone();
        async move { collector.write_run(&mut collector.lanes.get(lane)) }
    };
    context.on_each_lane(finish).await?;
    Ok(collector.lanes.iter().flat_map(|mut lane| std::mem::take(&mut lane.runs)).collect())
}

struct Collector {
    stage: Arc<Stage>,
    layout: Layout,
    top: Option<Top>,
    lanes: PerLane<Lane>,
}

struct Top {
    rows: usize,
    threshold: Arc<Threshold>,
    screened_by_input: bool,
}

struct Lane {
    buffer: RecordsBuilder,
    numbering: Numbering,
    runs: Vec<Run>,
    /// The memory that `runs` take.
    kept_bytes: usize,
    spiller: Spiller,
}

#[async_trait]
impl Sink for Collector {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let lane = &mut *self.lanes.get(morsel.lane);
        for piece in batch.pieces(usize::MAX, 4 * self.stage.sizes.batch_bytes) {
            let mut piece = piece?;
            if let Some(top) = self.top.as_ref().filter(|top| !top.screened_by_input) {
                piece = top.threshold.apply(morsel, &piece)?;
            }
            let first = lane.numbering.advance(morsel, piece.rows);
            self.add(lane, &piece, first)?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.lanes.iter().try_for_each(|mut lane| self.shrink(&mut lane, self.stage.lane_portion()))
    }
}

impl Collector {
    fn add(&self, lane: &mut Lane, batch: &Batch, first: Position) -> Result<()> {
        let portion = self.stage.lane_portion();
        self.shrink(lane, portion)?;
        // Top-k needs room beside the buffer for a copy of the winners.
        let limit = if self.top.is_some() { portion / 3 * 2 } else { portion };
        self.reserve(lane, batch, limit.min(MAX_BUFFER_BYTES))?;
        self.layout.append(batch, Some(first), &mut lane.buffer)?;
        match &self.top {
            Some(top) if lane.buffer.len() >= MIN_TOP_ROWS.max(2 * top.rows) => {
                self.drop_losers(lane)
            }
            _ => Ok(()),
        }
    }

    /// Makes room for `batch` in a buffer that, with its entries, takes at most `limit`.
    fn reserve(&self, lane: &mut Lane, batch: &Batch, limit: usize) -> Result<()> {
        let incoming = self.layout.encoded_len(batch);
        let (bytes, rows) = (lane.buffer.byte_len() + incoming, lane.buffer.len() + batch.rows);
        let most_bytes = limit * bytes / (bytes + rows * ROW_OVERHEAD).max(1);
        let is_worth_growing = bytes <= most_bytes && lane.buffer.byte_capacity() < most_bytes / 2;
        if bytes <= lane.buffer.byte_capacity() && bytes <= most_bytes {
            Ok(())
        } else if is_worth_growing {
            lane.buffer.reserve_bytes(if bytes < most_bytes / 16 { 4 * bytes } else { most_bytes })
        } else {
            self.write_run(lane)
        }
    }

    /// Gives memory back if the lane holds more than `portion`.
    fn shrink(&self, lane: &mut Lane, portion: usize) -> Result<()> {
        if lane.kept_bytes > 0 && lane.kept_bytes + lane.buffer.footprint() > portion {
            lane.runs.iter_mut().try_for_each(|run| run.spill(&mut lane.spiller))?;
            lane.kept_bytes = 0;
        }
        if lane.buffer.footprint() > portion + portion / 4 {
            self.write_run(lane)?;
            lane.buffer = RecordsBuilder::default();
        }
        Ok(())
    }

    /// The records that may be in the result, in order.
    fn contenders(&self, records: RecordsView) -> Result<Buffer<Entry>> {
        let mut entries = order(records)?;
        if let Some(top) = self.top.as_ref().filter(|top| top.rows <= entries.len()) {
            entries.truncate(top.rows);
            top.threshold.tighten(records.key(entries[top.rows - 1].row as usize));
        }
        Ok(entries)
    }

    fn drop_losers(&self, lane: &mut Lane) -> Result<()> {
        let records = lane.buffer.view();
        let entries = self.contenders(records)?;
        let bytes = entries.iter().map(|entry| records.range(entry.row as usize).len()).sum();
        if lane.buffer.footprint() + bytes > self.stage.lane_portion() {
            drop(entries);
            return self.write_run(lane);
        }
        let mut winners = RecordsBuilder::with_capacity(entries.len(), bytes)?;
        prefetched(records, &entries).try_for_each(|row| winners.push(records, row))?;
        lane.buffer = winners;
        Ok(())
    }

    fn write_run(&self, lane: &mut Lane) -> Result<()> {
        if lane.buffer.is_empty() {
            return Ok(());
        }
        let sizes = self.stage.sizes;
        let beside_buffer = self.stage.lane_portion().saturating_sub(lane.buffer.footprint());
        let room = beside_buffer.min(self.stage.keepable() / sizes.lanes);
        let mut writer = RunWriter::new(sizes.page_bytes);
        if lane.kept_bytes + lane.buffer.byte_len() + 4 * lane.buffer.len() > room {
            writer.spill(&mut lane.spiller)?;
        }
        let records = lane.buffer.view();
        let entries = self.contenders(records)?;
        prefetched(records, &entries)
            .try_for_each(|row| writer.push(records, row, &mut lane.spiller))?;
        let run = writer.finish(&mut lane.spiller)?;
        lane.kept_bytes += run.footprint();
        lane.runs.push(run);
        lane.buffer.clear();
        Ok(())
    }
}

/// The rows of `entries`, whose records are fetched a little before they are reached.
#[inline(always)]
fn prefetched(records: RecordsView, entries: &[Entry]) -> impl Iterator<Item = usize> {
    entries.iter().enumerate().map(move |(index, entry)| {
        if let Some(ahead) = entries.get(index + LOOKAHEAD) {
            records.prefetch_start(ahead.row as usize);
            prefetch(records.bytes, ahead.start as usize);
            prefetch(records.bytes, ahead.start as usize + 63);
        }
        entry.row as usize
    })
}
