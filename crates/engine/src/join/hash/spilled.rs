//! Joins the partitions that went to disk.
//!
//! The smaller run of a pair becomes the table. If it does not fit, both are partitioned again. If
//! that no longer helps, they are mostly one key, and are joined by block nested loops.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_page::{Result, Run};

use super::probe::Prober;
use super::table::Table;
use crate::hash::{Partitioner, Partitioning};
use crate::join::roles::{Lone, Role, Roles};
use crate::{Morsel, Producer, Sink, Stage};

pub struct Pair {
    build: Run,
    probe: Run,
    splittable: bool,
}

impl Pair {
    pub fn new(build: Run, probe: Run) -> Self {
        Self { build, probe, splittable: true }
    }

    fn bytes(&self) -> usize {
        self.build.bytes() + self.probe.bytes()
    }
}

pub struct SpilledJoin {
    pub roles: Roles,
    pub sink: Arc<dyn Sink>,
}

impl Producer for SpilledJoin {
    type Cursor = Vec<Pair>;
    type Piece = Pair;
    const ORDERED: bool = false;

    async fn claim(&self, pairs: &mut Vec<Pair>, morsel: &mut Morsel) -> Result<Option<Pair>> {
        let Some(pair) = pairs.pop() else { return Ok(None) };
        morsel.make_room(pair.build.widest_page() + pair.probe.widest_page(), &*self.sink).await?;
        Ok(Some(pair))
    }

    async fn process(&self, pair: Pair, morsel: &Morsel) -> Result<()> {
        let mut pending = vec![pair];
        while let Some(pair) = pending.pop() {
            let has_no_result =
                |side: &Run, other: &Role| side.rows() == 0 && other.lone != Some(Lone::Unmatched);
            if has_no_result(&pair.build, &self.roles.probe)
                || has_no_result(&pair.probe, &self.roles.build)
            {
                continue;
            }
            let limit = morsel.stage.lane_portion();
            let smaller = Table::cost(&pair.build).min(Table::cost(&pair.probe));
            if smaller > limit && pair.splittable {
                pending.extend(split(&morsel.stage, pair, smaller).await?);
            } else if smaller == Table::cost(&pair.build) {
                self.join(self.roles.clone(), pair.build, pair.probe, limit, morsel).await?;
            } else {
                self.join(self.roles.clone().swapped(), pair.probe, pair.build, limit, morsel)
                    .await?;
            }
        }
        Ok(())
    }
}

impl SpilledJoin {
    async fn join(
        &self,
        mut roles: Roles,
        build: Run,
        probe: Run,
        limit: usize,
        morsel: &Morsel,
    ) -> Result<()> {
        // No one block knows whether a probe row is lone. So those rows get a pass of their own,
        // as the build side.
        if Table::cost(&build) > limit && roles.probe.lone.is_some() {
            let lone_only = roles.clone().lone_probe_only().swapped();
            roles.probe.lone = None;
            self.join_by_blocks(lone_only, probe.clone(), &build, limit, morsel).await?;
        }
        if roles.pairs || roles.build.lone.is_some() || roles.probe.lone.is_some() {
            self.join_by_blocks(roles, build, &probe, limit, morsel).await?;
        }
        Ok(())
    }

    /// Reads the whole probe run once for each block of the build run that fits in `limit`.
    async fn join_by_blocks(
        &self,
        roles: Roles,
        mut build: Run,
        probe: &Run,
        limit: usize,
        morsel: &Morsel,
    ) -> Result<()> {
        let blocks = Table::cost(&build).div_ceil(limit).max(1);
        let block_bytes = build.bytes() / blocks;
        let partitioning = Partitioning::new(1);
        loop {
            let table = Table::new(build.read(block_bytes)?.unwrap_or_default(), &partitioning)?;
            let prober = Prober::new(roles.clone(), partitioning.clone(), vec![Some(table)])?;
            let mut probe = probe.clone();
            while let Some(records) = probe.read(morsel.stage.sizes.batch_bytes / 2)? {
                let hashes = partitioning.hashes(records.view())?;
                let hits = prober.look_up(records.view(), &hashes, 0..records.len() as u32)?;
                let kept = roles.probe.layout.decode_all(&records.finish())?;
                prober.emit(&hits, kept, morsel, &*self.sink).await?;
                yield_now().await;
            }
            prober.emit_lone(0, morsel, &*self.sink).await?;
            if build.rows() == 0 {
                return Ok(());
            }
        }
    }
}

async fn split(
    stage: &Stage,
    pair: Pair,
    table_bytes: usize,
) -> Result<impl Iterator<Item = Pair> + use<>> {
    let (partitioning, whole) = (Partitioning::splitting(stage, table_bytes), pair.bytes());
    let builds = partition(stage, &partitioning, pair.build).await?;
    let probes = partition(stage, &partitioning, pair.probe).await?;
    Ok(builds.into_iter().zip(probes).map(move |(build, probe)| {
        let part = Pair::new(build, probe);
        Pair { splittable: part.bytes() < whole / 10 * 9, ..part }
    }))
}

async fn partition(stage: &Stage, partitioning: &Partitioning, mut run: Run) -> Result<Vec<Run>> {
    let mut partitioner = Partitioner::new(stage, partitioning);
    while let Some(records) = run.read(stage.sizes.batch_bytes)? {
        partitioner.add(records.view(), 0)?;
        yield_now().await;
    }
    partitioner.finish()
}
