//! The best rows of each group: a shortlist, a sort by group and order, and then a count.

use std::sync::Arc;

use spillway_page::padded::load;
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Batch, Buffer, Result, Type};

use super::boundaries::{continues, last_row, starts, stretches};
use super::groups::Groups;
use crate::flow::{PerLane, Streaming, stream};
use crate::{Context, Morsel, Sink, Source};

/// Past this, keeping each group's best in order costs more than it saves.
const MAX_SHORTLIST_ROWS: usize = 32;

/// Drops many of the rows that `count` others of their group are sure to come before.
pub fn shortlist(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    types: Vec<Type>,
    (keys, order): (Vec<usize>, Vec<KeyPart>),
    count: usize,
) -> Box<dyn Source> {
    if !(1..=MAX_SHORTLIST_ROWS).contains(&count) || order.is_empty() {
        return input;
    }
    let parts = keys.iter().copied().map(KeyPart::ascending).collect();
    let shortlist = Shortlist {
        key_layout: Layout::new(types.clone(), parts, Vec::new()).of_key_columns(),
        order: Layout::new(types, order, Vec::new()),
        lanes: PerLane::new(context.sizes, || Lane::Unused),
        keys,
        count,
    };
    stream(input, shortlist)
}

struct Shortlist {
    keys: Vec<usize>,
    key_layout: Layout,
    order: Layout,
    count: usize,
    lanes: PerLane<Lane>,
}

enum Lane {
    Unused,
    Listing(Box<Leaders>),
    /// The groups have proved too many or too small.
    GivenUp,
}

struct Leaders {
    groups: Groups,
    /// For each group, the first eight bytes of its `count` best keys, in order.
    heads: Buffer<u64>,
    dropped: usize,
}

impl Streaming for Shortlist {
    const HOLDS: bool = true;

    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        for piece in batch.pieces(8192, 4 * morsel.stage.sizes.batch_bytes) {
            let listed = self.sift(morsel, piece?)?;
            if listed.rows > 0 {
                next.push(morsel, listed).await?;
            }
        }
        Ok(())
    }
}

impl Shortlist {
    fn sift(&self, morsel: &Morsel, batch: Batch) -> Result<Batch> {
        let lane = &mut *self.lanes.get(morsel.lane);
        if matches!(lane, Lane::Unused) {
            let groups = Groups::with_capacity(0, 0)?;
            *lane =
                Lane::Listing(Box::new(Leaders { groups, heads: Buffer::default(), dropped: 0 }));
        }
        let Lane::Listing(leaders) = lane else { return Ok(batch) };
        let groups = leaders.groups.of_batch(&self.key_layout, &batch.pick(&self.keys))?;
        leaders.heads.grow(leaders.groups.len() * self.count, u64::MAX)?;
        let keys = self.order.encode(&batch)?;
        let (keys, heads) = (keys.view(), &mut leaders.heads[..]);
        let listed = Buffer::indexes_where(batch.rows, |row| {
            let key = keys.key_range(row);
            let beyond_key = u64::MAX.unbounded_shr(8 * key.len() as u32);
            let head = u64::from_be_bytes(load(keys.bytes, key.start)) & !beyond_key;
            enter(&mut heads[groups[row] as usize * self.count..][..self.count], head)
        })?;
        leaders.dropped += batch.rows - listed.len();
        // Growing would need both the old table and the new.
        if leaders.groups.footprint() + leaders.heads.footprint() > morsel.stage.lane_portion() / 2
        {
            *lane =
                if leaders.dropped > leaders.groups.len() { Lane::Unused } else { Lane::GivenUp };
        }
        batch.keep(&listed)
    }
}

/// Returns whether a key that starts with `head` may be among the best.
#[inline(always)]
fn enter(best: &mut [u64], head: u64) -> bool {
    let worst = best[best.len() - 1];
    if head < worst {
        best.iter_mut()
            .fold(head, |carried, kept| std::mem::replace(kept, carried.min(*kept)).max(carried));
    }
    head <= worst
}

/// The first `count` rows of each group of an input that is sorted by `keys`.
pub fn first_of_each(input: Box<dyn Source>, keys: Vec<usize>, count: usize) -> Box<dyn Source> {
    stream(input, FirstOfEach { keys, count, last: Default::default() })
}

struct FirstOfEach {
    keys: Vec<usize>,
    count: usize,
    /// The last row so far, and how many its group has had.
    last: parking_lot::Mutex<Option<(Batch, usize)>>,
}

impl Streaming for FirstOfEach {
    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        let starts = starts(&batch, &self.keys)?;
        morsel.turn_even_if_unordered().await;
        let before = self.last.lock().take().filter(|(row, _)| continues(row, &batch, &self.keys));
        let (mut kept, mut seen) = (Buffer::default(), before.map_or(0, |(_, seen)| seen));
        for rows in stretches(&starts, batch.rows) {
            seen = if rows.start == 0 { seen } else { 0 };
            let mut wanted = rows.clone().take(self.count.saturating_sub(seen));
            wanted.try_for_each(|row| kept.push(row as u32))?;
            seen += rows.len();
        }
        *self.last.lock() = Some((last_row(&batch)?, seen));
        if kept.is_empty() { Ok(()) } else { next.push(morsel, batch.keep(&kept)?).await }
    }
}
