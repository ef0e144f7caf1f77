//! Group-by.
//!
//! Every aggregate comes down to sums, minimums and maximums, whose partial results fold exactly
//! as their inputs do. So a row and a partly aggregated group have one shape: key columns, then a
//! column for each [`Fold`]. Each lane folds rows in a table, and empties it into partitions when
//! it is full. Then each partition is folded alone, and partitioned again if it does not fit.
//!
//! What needs all of a group at once, such as a median or its best rows, works on sorted rows.

mod boundaries;
mod fold;
mod function;
mod grouper;
mod groups;
mod short_keys;
mod table;
mod top;
mod whole;

use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Batch, Column, Result, Run, Type};

use crate::flow::PerLane;
use crate::hash::{Partitioning, combine_lanes};
use crate::{Context, Morsel, Producer, Sink, Source, Stage};
pub use fold::Fold;
pub use function::{Folds, Function};
use grouper::{Grouper, Shape};
pub use top::{first_of_each, shortlist};
pub use whole::{Whole, annotate};

/// A larger table would miss the cache more than it would save in partitioning.
const MAX_TABLE_BYTES: usize = 32 << 20;

/// Groups by the columns before the last `folds.len()`, and folds those. With no key columns,
/// there is one row even for no input.
pub async fn aggregate(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    types: Vec<Type>,
    folds: Vec<Fold>,
) -> Result<Box<dyn Source>> {
    let keys = types.len() - folds.len();
    let key = (0..keys).map(KeyPart::ascending).collect();
    let layout = Layout::new(types.clone(), key, (keys..types.len()).collect());
    let shape = Arc::new(Shape { keys_only: layout.keys_only(), layout, folds });

    let stage = Stage::new(context, input.holders() + 1);
    let partitioning = Partitioning::for_bytes(&stage, usize::MAX);
    let lanes = PerLane::new(stage.sizes, || Grouper::new(&stage, &shape, &partitioning));
    let grouping = Arc::new(Grouping { stage: stage.clone(), lanes });
    input.run(&stage, grouping.clone()).await?;

    let mut partitions = grouping.finish().await?;
    partitions.retain(|run| run.rows() > 0);
    if keys == 0 && partitions.is_empty() {
        // An empty run stands for the one group of no rows.
        partitions.push(Run::default());
    }
    Ok(Box::new(Grouped { shape, partitions }))
}

struct Grouping {
    stage: Arc<Stage>,
    lanes: PerLane<Grouper>,
}

impl Grouping {
    async fn finish(self: Arc<Self>) -> Result<Vec<Run>> {
        // Few groups need few partitions, if no lane has begun to fill the many.
        if let Some(bytes) = self.lanes.iter().map(|lane| lane.unpartitioned_bytes()).sum() {
            let partitioning = Partitioning::for_bytes(&self.stage, bytes);
            self.lanes.iter().for_each(|mut lane| lane.partition_by(&partitioning));
        }
        let keepable = self.stage.keepable() / self.stage.sizes.lanes;
        let flush = |lane| {
            let grouping = self.clone();
            async move { grouping.lanes.get(lane).flush(keepable) }
        };
        self.stage.context.on_each_lane(flush).await?;
        combine_lanes(self.lanes.iter().map(|mut lane| lane.finish(keepable)))
    }
}

#[async_trait]
impl Sink for Grouping {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let mut lane = self.lanes.get(morsel.lane);
        for piece in batch.pieces(8192, 4 * self.stage.sizes.batch_bytes) {
            let portion = self.stage.lane_portion();
            lane.add_batch(&piece?, (portion / 3).min(MAX_TABLE_BYTES), portion / 2)?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.lanes.iter().try_for_each(|mut lane| lane.trim(self.stage.lane_portion()))
    }
}

struct Grouped {
    shape: Arc<Shape>,
    partitions: Vec<Run>,
}

#[async_trait]
impl Source for Grouped {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Finishing { shape: self.shape, sink }), self.partitions).await
    }

    fn holders(&self) -> usize {
        1
    }
}

struct Finishing {
    shape: Arc<Shape>,
    sink: Arc<dyn Sink>,
}

/// A run that has gone whole into one partition this many times running has one key.
const SPLITS_IN_VAIN: u8 = 4;

impl Producer for Finishing {
    type Cursor = Vec<Run>;
    type Piece = Run;
    const ORDERED: bool = false;

    async fn claim(&self, partitions: &mut Vec<Run>, morsel: &mut Morsel) -> Result<Option<Run>> {
        let Some(run) = partitions.pop() else { return Ok(None) };
        morsel.make_room(run.widest_page(), &*self.sink).await?;
        Ok(Some(run))
    }

    async fn process(&self, run: Run, morsel: &Morsel) -> Result<()> {
        if run.rows() == 0 {
            let columns = self.shape.layout.kept_types().map(|ty| Column::all_null(ty, 1));
            return self
                .sink
                .push(morsel, Batch { rows: 1, columns: columns.collect::<Result<_>>()? })
                .await;
        }
        let stage = &morsel.stage;
        let mut pending = vec![(run, 0)];
        while let Some((mut run, splits_in_vain)) = pending.pop() {
            let limit = if splits_in_vain < SPLITS_IN_VAIN {
                stage.lane_portion() * 2 / 3
            } else {
                usize::MAX
            };
            let mut grouper =
                Grouper::new(stage, &self.shape, &Partitioning::splitting(stage, run.bytes()));
            grouper.expect(&run, limit)?;
            while let Some(records) = run.read(stage.sizes.batch_bytes / 2)? {
                grouper.add_records(records, limit)?;
                yield_now().await;
            }
            if grouper.unpartitioned_bytes().is_some() {
                for batch in grouper.drain() {
                    self.sink.push(morsel, batch?).await?;
                    yield_now().await;
                }
            } else {
                let mut parts = grouper.finish(0)?;
                parts.retain(|part| part.rows() > 0);
                let splits_in_vain = if parts.len() == 1 { splits_in_vain + 1 } else { 0 };
                pending.extend(parts.into_iter().map(|part| (part, splits_in_vain)));
            }
        }
        Ok(())
    }
}
