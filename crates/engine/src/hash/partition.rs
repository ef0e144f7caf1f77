//! Spreading records over runs by the hash of their keys.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use async_trait::async_trait;
use foldhash::quality::RandomState;
use spillway_page::record::{Layout, RecordsView};
use spillway_page::{Batch, Buffer, Result, Run, RunWriter, Spiller};

use crate::flow::PerLane;
use crate::{Morsel, Sink, Source, Stage};

const MAX_FANOUT: usize = 256;
/// Partitions of this size fit a core's cache, together with their hash table.
const IDEAL_PARTITION_BYTES: usize = 256 << 10;
const MIN_PAGE_BYTES: usize = 4 << 10;

/// A hash function and a number of partitions. Each has its own seed, so that the keys of one
/// partition spread again under the next, and no input can be made to collide.
#[derive(Clone)]
pub struct Partitioning {
    seed: RandomState,
    fanout: usize,
}

impl Partitioning {
    pub fn new(fanout: usize) -> Self {
        Self { seed: RandomState::default(), fanout }
    }

    /// As many partitions as `bytes` of records call for and the stage has pages for.
    pub fn for_bytes(stage: &Stage, bytes: usize) -> Self {
        let affordable = (stage.lane_portion() / (4 * MIN_PAGE_BYTES)).min(MAX_FANOUT);
        Self::new(bytes.div_ceil(IDEAL_PARTITION_BYTES).clamp(1, affordable))
    }

    /// Like [`Partitioning::for_bytes`], for records that have proved too many for one table.
    pub fn splitting(stage: &Stage, bytes: usize) -> Self {
        Self::for_bytes(stage, bytes.max(8 * IDEAL_PARTITION_BYTES))
    }

    pub fn fanout(&self) -> usize {
        self.fanout
    }

    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = self.seed.build_hasher();
        hasher.write(key);
        hasher.finish()
    }

    pub fn hashes(&self, records: RecordsView) -> Result<Buffer<u64>> {
        Buffer::collect((0..records.len()).map(|row| self.hash(records.key(row))))
    }

    /// Goes by the high half of the hash, and leaves the low half to the partition's table.
    #[inline(always)]
    pub fn partition_of(&self, hash: u64) -> usize {
        (((hash >> 32) * self.fanout as u64) >> 32) as usize
    }
}

/// One lane's partitions. They start in memory, and go to disk from the last down.
pub struct Partitioner {
    partitioning: Partitioning,
    writers: Vec<RunWriter>,
    in_memory: usize,
    spiller: Spiller,
}

impl Partitioner {
    pub fn new(stage: &Stage, partitioning: &Partitioning) -> Self {
        let fanout = partitioning.fanout;
        let affordable = (stage.lane_portion() / 2 / fanout).max(MIN_PAGE_BYTES);
        let page_bytes = stage.sizes.page_bytes.min(1 << affordable.ilog2());
        let writers = (0..fanout).map(|_| RunWriter::new(page_bytes)).collect();
        Self {
            partitioning: partitioning.clone(),
            writers,
            in_memory: fanout,
            spiller: stage.context.spiller(),
        }
    }

    /// Adds all the records, and keeps within `limit` bytes of memory.
    pub fn add(&mut self, records: RecordsView, limit: usize) -> Result<()> {
        self.shrink_to(limit.saturating_sub(records.start(records.len())))?;
        let hashes = self.partitioning.hashes(records)?;
        self.add_rows(records, &hashes, 0..records.len())
    }

    /// Adds some records whose hashes are known.
    pub fn add_rows(
        &mut self,
        records: RecordsView,
        hashes: &[u64],
        mut rows: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let writers = &mut self.writers[..];
        rows.try_for_each(|row| {
            writers[self.partitioning.partition_of(hashes[row])].push(
                records,
                row,
                &mut self.spiller,
            )
        })
    }

    /// Spills partitions until those left, and the open pages, take less than `limit`.
    pub fn shrink_to(&mut self, limit: usize) -> Result<()> {
        if self.in_memory == 0 {
            return Ok(());
        }
        let mut footprint: usize = self.writers.iter().map(RunWriter::footprint).sum();
        while footprint >= limit && self.in_memory > 0 {
            self.in_memory -= 1;
            let writer = &mut self.writers[self.in_memory];
            footprint -= writer.footprint();
            writer.spill(&mut self.spiller)?;
            footprint += writer.footprint();
        }
        Ok(())
    }

    /// Like [`Partitioner::shrink_to`], but gives up the open pages too if it must.
    pub fn trim(&mut self, limit: usize) -> Result<()> {
        self.shrink_to(limit)?;
        if self.writers.iter().map(RunWriter::footprint).sum::<usize>() > limit {
            self.writers.iter_mut().try_for_each(|writer| writer.close_page(&mut self.spiller))?;
        }
        Ok(())
    }

    /// One run for each partition.
    pub fn finish(&mut self) -> Result<Vec<Run>> {
        self.writers.drain(..).map(|writer| writer.finish(&mut self.spiller)).collect()
    }
}

/// Joins each partition's runs from all lanes.
pub fn combine_lanes(lanes: impl Iterator<Item = Result<Vec<Run>>>) -> Result<Vec<Run>> {
    let mut combined = Vec::new();
    for runs in lanes {
        let runs = runs?;
        combined.resize_with(combined.len().max(runs.len()), Run::default);
        combined.iter_mut().zip(runs).for_each(|(all, run)| all.absorb(run));
    }
    Ok(combined)
}

/// Partitions a whole source.
pub struct PartitionSink {
    stage: Arc<Stage>,
    layout: Layout,
    lanes: PerLane<Partitioner>,
}

impl PartitionSink {
    pub async fn consume(
        stage: &Arc<Stage>,
        input: Box<dyn Source>,
        layout: &Layout,
        partitioning: &Partitioning,
    ) -> Result<Vec<Run>> {
        let lanes = PerLane::new(stage.sizes, || Partitioner::new(stage, partitioning));
        let sink = Arc::new(Self { stage: stage.clone(), layout: layout.clone(), lanes });
        input.run(stage, sink.clone()).await?;
        combine_lanes(sink.lanes.iter().map(|mut lane| lane.finish()))
    }
}

#[async_trait]
impl Sink for PartitionSink {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let mut lane = self.lanes.get(morsel.lane);
        for piece in batch.pieces(usize::MAX, 4 * self.stage.sizes.batch_bytes) {
            lane.add(self.layout.encode(&piece?)?.view(), self.stage.lane_portion())?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.lanes.iter().try_for_each(|mut lane| lane.trim(self.stage.lane_portion()))
    }
}
