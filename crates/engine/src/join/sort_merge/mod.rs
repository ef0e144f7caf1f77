//! Sort-merge join of inputs that ascend by their keys, nulls last. The result is in that order.
//!
//! The right side goes on a tape, and the left streams past it. Each lane has its own place on the
//! tape, and goes back over a run of equal keys for each left row that has that key.

mod place;

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_page::record::{KeyPart, Layout, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Buffer, NO_ROW, Result};

use super::roles::Roles;
use super::{Input, Join, JoinSide, with_room_for_join};
use crate::flow::{Streaming, stream};
use crate::sort::merge;
use crate::{Context, Morsel, Sink, Source, Tape};
use place::Place;

/// A semi or an anti join looks for a match among so many partners before it reads on.
const FIRST_TESTED: usize = 32;

pub async fn sort_merge_join(
    context: &Arc<Context>,
    join: Join,
    [left, right]: [Input; 2],
) -> Result<Box<dyn Source>> {
    let mut roles = join.roles(|column, _| Some(KeyPart::ascending(column)));
    let Some(lone_right) = roles.split_off_lone_build() else {
        let left = with_room_for_join(context, left.rows, join.left.types).await?;
        return merging(context, roles, left, right.rows, false).await;
    };
    // No lane knows that a right row is lone. A second join finds those, and a merge places them.
    let record =
        |rows, side: &JoinSide| Tape::record(context, rows, Layout::keyless(side.types.clone()));
    let (left, right) =
        (record(left.rows, &join.left).await?, record(right.rows, &join.right).await?);
    let kept = roles.probe.layout.kept_types().chain(roles.build.layout.kept_types());
    let mut types: Vec<_> = kept.collect();
    let width = types.len();
    types.extend(join.left.key.iter().map(|&column| join.left.types[column]));
    let key = (width..types.len()).map(KeyPart::ascending).collect();
    let parts = vec![
        merging(context, roles, left.play(), right.play(), true).await?,
        merging(context, lone_right, right.play(), left.play(), true).await?,
    ];
    merge(context, parts, Layout::new(types, key, (0..width).collect())).await
}

/// With `gives_keys`, the probe side's key columns follow the result's.
async fn merging(
    context: &Arc<Context>,
    roles: Roles,
    probe: Box<dyn Source>,
    build: Box<dyn Source>,
    gives_keys: bool,
) -> Result<Box<dyn Source>> {
    let tape = Tape::record(context, build, roles.build.layout.clone()).await?;
    let places = (0..context.sizes.lanes)
        .map(|_| Place::new(tape.pages(), context.sizes.page_bytes).into())
        .collect();
    let keys = roles.probe.layout.keys_only();
    Ok(stream(
        probe,
        Merging { roles, keys, places, widest_page: tape.run().widest_page(), gives_keys },
    ))
}

struct Merging {
    roles: Roles,
    keys: Layout,
    /// One for each lane.
    places: Vec<async_lock::Mutex<Place>>,
    widest_page: usize,
    gives_keys: bool,
}

impl Streaming for Merging {
    const HOLDS: bool = true;

    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        let is_alone = morsel.make_room_in_turn(self.widest_page, next).await?;
        let mut place = self.places[if is_alone { 0 } else { morsel.lane }].lock().await;
        for piece in batch.pieces(usize::MAX, 4 * morsel.stage.sizes.batch_bytes) {
            self.join(&mut place, &piece?, morsel, next).await?;
        }
        Ok(())
    }
}

impl Merging {
    async fn join(
        &self,
        place: &mut Place,
        batch: &Batch,
        morsel: &Morsel,
        next: &dyn Sink,
    ) -> Result<()> {
        let (keys, sizes) = (self.keys.encode(batch)?, morsel.stage.sizes);
        let key_columns =
            batch.pick(&self.keys.key().iter().map(|part| part.column).collect::<Vec<_>>());
        let probe = batch.pick(self.roles.probe.layout.kept());
        let batch_rows = self.roles.batch_rows(morsel);
        let mut candidates = Candidates::default();
        for row in 0..batch.rows {
            let key = keys.view().key(row);
            let has_null = key_columns.columns.iter().any(|column| column.null_flags().at(row));
            while !has_null && !place.seek(key)? {
                yield_now().await;
            }
            let mut tried = 0;
            while !has_null && let Some((page, partner)) = place.next_partner(key)? {
                candidates.add_pair(row, page, partner)?;
                tried += 1;
                // One match is enough for a row that is not given with its partners.
                if !self.roles.pairs && !self.roles.has_condition() {
                    break;
                }
                let is_time_to_test = !self.roles.pairs && tried == FIRST_TESTED;
                if is_time_to_test || candidates.is_full(batch_rows, sizes.batch_bytes) {
                    place.release_spent_page(key)?;
                    self.emit(&mut candidates, [&probe, &key_columns], morsel, next).await?;
                    if !self.roles.pairs && candidates.is_matched {
                        break;
                    }
                }
            }
            if self.roles.probe.lone.is_some() {
                candidates.end_row(row)?;
            }
            if candidates.is_full(batch_rows, sizes.batch_bytes) || row + 1 == batch.rows {
                self.emit(&mut candidates, [&probe, &key_columns], morsel, next).await?;
            }
        }
        Ok(())
    }

    async fn emit(
        &self,
        candidates: &mut Candidates,
        [probe, keys]: [&Batch; 2],
        morsel: &Morsel,
        next: &dyn Sink,
    ) -> Result<()> {
        let records = std::mem::take(&mut candidates.partners).finish();
        let mut build = self.roles.build.layout.decode_all(&records)?;
        let mut rows = std::mem::take(&mut candidates.rows);
        if self.roles.has_condition() || self.roles.probe.lone.is_some() {
            let all = Buffer::collect(0..build.rows as u32)?;
            let matching = self.roles.matching((&build, &all), (probe, &rows), morsel).await?;
            let partners;
            (rows, partners) = candidates.settle(&rows, &matching, &self.roles)?;
            let columns = build.columns.iter().map(|column| column.take_or_null(&partners));
            build = Batch { rows: rows.len(), columns: columns.collect::<Result<_>>()? };
        }
        let mut joined = self.roles.assemble(Some(build), Some(probe.take(&rows)?))?;
        if self.gives_keys {
            joined.columns.extend(keys.take(&rows)?.columns);
        }
        yield_now().await;
        morsel.push_in_pieces(joined, next).await
    }
}

/// Pairs with equal keys, in order.
#[derive(Default)]
struct Candidates {
    rows: Buffer<u32>,
    partners: RecordsBuilder,
    /// Each probe row that is finished, and how many pairs come before its end.
    ends: Buffer<[u32; 2]>,
    /// Whether the probe row that is not finished has had a match.
    is_matched: bool,
}

impl Candidates {
    #[inline(always)]
    fn add_pair(&mut self, row: usize, page: RecordsView, partner: usize) -> Result<()> {
        self.rows.push(row as u32)?;
        self.partners.push(page, partner)
    }

    fn end_row(&mut self, row: usize) -> Result<()> {
        self.ends.push([row as u32, self.rows.len() as u32])
    }

    #[inline(always)]
    fn is_full(&self, rows: usize, bytes: usize) -> bool {
        self.rows.len().max(self.ends.len()) >= rows || self.partners.byte_len() >= bytes
    }

    /// The result's probe rows and their partners: the matching pairs, with lone rows among them.
    fn settle(
        &mut self,
        rows: &[u32],
        mut matching: &[u32],
        roles: &Roles,
    ) -> Result<(Buffer<u32>, Buffer<u32>)> {
        let (mut given, mut partners) = (Buffer::default(), Buffer::default());
        let mut give = |row, partner| given.push(row).and_then(|()| partners.push(partner));
        let unfinished = [NO_ROW, rows.len() as u32];
        for &[row, end] in std::mem::take(&mut self.ends).iter().chain([&unfinished]) {
            while let [at, rest @ ..] = matching
                && *at < end
            {
                let at = *at;
                matching = rest;
                self.is_matched = true;
                if roles.pairs {
                    give(rows[at as usize], at)?;
                }
            }
            if let Some(lone) = roles.probe.lone.filter(|_| row != NO_ROW)
                && lone.includes(std::mem::take(&mut self.is_matched))
            {
                give(row, NO_ROW)?;
            }
        }
        Ok((given, partners))
    }
}
