//! Builds the tables that fit in memory, and streams the probe side past them.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use parking_lot::Mutex;
use spillway_page::record::Layout;
use spillway_page::{Batch, Buffer, Result, Run};

use super::probe::{Hit, Prober};
use super::spilled::{Pair, SpilledJoin};
use super::table::Table;
use crate::flow::PerLane;
use crate::hash::{PartitionSink, Partitioner, Partitioning, combine_lanes};
use crate::join::roles::Roles;
use crate::{Context, Morsel, Producer, Sink, Source, Stage};

/// Taken for a side whose size nothing tells. Partitions that turn out large are split again.
const UNKNOWN_BYTES: usize = 8 << 20;

pub async fn build(
    context: &Arc<Context>,
    roles: Roles,
    build: Box<dyn Source>,
    build_bytes: Option<usize>,
    probe: Box<dyn Source>,
) -> Result<Box<dyn Source>> {
    let stage = Stage::new(context, build.holders() + 1);
    let partitioning = Partitioning::for_bytes(&stage, build_bytes.unwrap_or(UNKNOWN_BYTES));
    let runs = PartitionSink::consume(&stage, build, &roles.build.layout, &partitioning).await?;

    let (mut room, mut spiller) = (stage.keepable(), context.spiller());
    let (mut resident, mut spilled) = (Vec::new(), Vec::new());
    for (partition, mut run) in runs.into_iter().enumerate() {
        if run.is_in_memory() && Table::cost(&run) <= room.min(u32::MAX as usize / 2) {
            room -= Table::cost(&run);
            resident.push((partition, run));
        } else {
            run.spill(&mut spiller)?;
            spilled.push((partition, run));
            yield_now().await;
        }
    }
    let tables = build_tables(context, &partitioning, resident).await?;
    Ok(Box::new(HybridJoin { prober: Prober::new(roles, partitioning, tables)?, spilled, probe }))
}

async fn build_tables(
    context: &Context,
    partitioning: &Partitioning,
    runs: Vec<(usize, Run)>,
) -> Result<Vec<Option<Table>>> {
    let tables = Arc::new(Mutex::new((0..partitioning.fanout()).map(|_| None).collect::<Vec<_>>()));
    let runs = Arc::new(Mutex::new(runs));
    let lane = |_| {
        let (runs, tables, partitioning) = (runs.clone(), tables.clone(), partitioning.clone());
        async move {
            let next = || runs.lock().pop();
            while let Some((partition, mut run)) = next() {
                let table = Table::new(run.read(usize::MAX)?.unwrap_or_default(), &partitioning)?;
                tables.lock()[partition] = Some(table);
                yield_now().await;
            }
            Ok(())
        }
    };
    context.on_each_lane(lane).await?;
    Ok(std::mem::take(&mut tables.lock()))
}

struct HybridJoin {
    prober: Prober,
    /// The build side's partitions that have no table.
    spilled: Vec<(usize, Run)>,
    probe: Box<dyn Source>,
}

#[async_trait]
impl Source for HybridJoin {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { prober, spilled, probe } = *self;
        let roles = prober.roles.clone();
        let layout = if spilled.is_empty() {
            roles.probe.layout.keys_only()
        } else {
            roles.probe.layout.clone()
        };
        let deferred = PerLane::new(stage.sizes, || Partitioner::new(stage, &prober.partitioning));
        let probing = Arc::new(Probing {
            stage: stage.clone(),
            prober,
            layout,
            deferred,
            sink: sink.clone(),
        });
        probe.run(stage, probing.clone()).await?;

        let mut probe_runs = combine_lanes(probing.deferred.iter().map(|mut lane| lane.finish()))?;
        if roles.build.lone.is_some() {
            stage.drive(probing.clone(), 0..probe_runs.len()).await?;
        }
        drop(probing);
        let pair =
            |(partition, build)| Pair::new(build, std::mem::take(&mut probe_runs[partition]));
        let pairs: Vec<_> = spilled.into_iter().map(pair).collect();
        if pairs.is_empty() {
            return Ok(());
        }
        stage.drive(Arc::new(SpilledJoin { roles, sink }), pairs).await
    }

    fn holders(&self) -> usize {
        self.probe.holders() + 1
    }
}

struct Probing {
    stage: Arc<Stage>,
    prober: Prober,
    /// The probe side's records: whole if some must spill, else just their keys.
    layout: Layout,
    deferred: PerLane<Partitioner>,
    sink: Arc<dyn Sink>,
}

impl Probing {
    /// Looks up the rows whose partition has a table, and spills the others.
    fn look_up_or_defer(&self, lane: usize, batch: &Batch) -> Result<Buffer<Hit>> {
        let records = self.layout.encode(batch)?;
        let hashes = self.prober.partitioning.hashes(records.view())?;
        let hashes = &hashes[..];
        let now = Buffer::indexes_where(batch.rows, |row| self.prober.has_table_for(hashes[row]))?;
        if now.len() < batch.rows {
            let later =
                Buffer::indexes_where(batch.rows, |row| !self.prober.has_table_for(hashes[row]))?;
            let mut deferred = self.deferred.get(lane);
            deferred.shrink_to(0)?;
            deferred.add_rows(records.view(), hashes, later.iter().map(|&row| row as usize))?;
        }
        self.prober.look_up(records.view(), hashes, now.iter().copied())
    }
}

#[async_trait]
impl Sink for Probing {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let morsel = morsel.unordered();
        for piece in batch.pieces(MAX_PROBE_ROWS, 4 * self.stage.sizes.batch_bytes) {
            let piece = piece?;
            let hits = self.look_up_or_defer(morsel.lane, &piece)?;
            let kept = piece.pick(self.prober.roles.probe.layout.kept());
            self.prober.emit(&hits, kept, &morsel, &*self.sink).await?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.deferred.iter().try_for_each(|mut lane| lane.trim(self.stage.lane_portion()))?;
        self.sink.trim()
    }
}

/// Bounds the keys, hashes and hits that each join of a pipeline holds on each lane.
const MAX_PROBE_ROWS: usize = 8192;

/// After the probe side has passed, each table's lone rows are a morsel.
impl Producer for Probing {
    type Cursor = Range<usize>;
    type Piece = usize;
    const ORDERED: bool = false;

    async fn claim(&self, partitions: &mut Range<usize>, _: &mut Morsel) -> Result<Option<usize>> {
        Ok(partitions.next())
    }

    async fn process(&self, partition: usize, morsel: &Morsel) -> Result<()> {
        self.prober.emit_lone(partition, morsel, &*self.sink).await
    }
}
