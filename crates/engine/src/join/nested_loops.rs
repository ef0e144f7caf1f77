//! Nested loops: every left row is tested against every right row, so any condition will do.
//!
//! The right side is read once for each block of the left. The simple, the page and the block
//! nested loop differ only in the size of that block. Rows come by left block, right page, left row
//! and right row; a block's lone rows follow it, and those of the right side come last.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use parking_lot::Mutex;
use spillway_page::{Batch, Buffer, Figure, Result, error};

use super::roles::Roles;
use super::{Input, Join};
use crate::tape::{Backtracking, Page};
use crate::{Context, Morsel, Producer, Sink, Source, Stage, Tape, concat};

/// Enough work that handing it to a lane costs nothing beside it.
const PAIRS_PER_MORSEL: usize = 1 << 19;

/// How much of the left side is in memory while the right side is read once.
#[derive(Clone, Copy)]
pub enum Block {
    Row,
    Pages(usize),
    /// As many pages as the budget allows.
    Largest,
}

/// The join's keys are not looked at: they must be part of its condition.
pub async fn nested_loop_join(
    context: &Arc<Context>,
    join: Join,
    [left, right]: [Input; 2],
    block: Block,
) -> Result<Box<dyn Source>> {
    let mut roles = join.roles(|_, _| None);
    let left = Tape::record(context, left.rows, roles.probe.layout.clone()).await?;
    let right = Tape::record(context, right.rows, roles.build.layout.clone()).await?;
    context.count(Figure::LeftPages, left.run().pages());
    context.count(Figure::RightPages, right.run().pages());
    let lone_right = roles.split_off_lone_build().map(|roles| {
        Box::new(Loops { roles, outer: right.clone(), inner: left.clone(), block: Block::Largest })
            as _
    });
    let loops = Box::new(Loops { roles, outer: left, inner: right, block }) as _;
    Ok(concat([loops].into_iter().chain(lone_right).collect()))
}

struct Loops {
    roles: Roles,
    outer: Tape,
    inner: Tape,
    block: Block,
}

#[async_trait]
impl Source for Loops {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { roles, outer, inner, block } = *self;
        // A page in memory also has its records' ends and marks, and its rounding.
        let cost = 2 * outer.run().widest_page().max(stage.sizes.page_bytes);
        let block_pages = match block {
            Block::Row => 1,
            Block::Largest => (stage.lane_portion() * stage.sizes.lanes / cost).max(1),
            Block::Pages(pages) => affordable(pages, outer.run().bytes(), stage)?,
        };
        let by_row = matches!(block, Block::Row);
        if roles.probe.is_left && !by_row {
            stage.context.count(Figure::BlockPages, block_pages);
        }
        let mut place = Place {
            outer: outer.pages(),
            inner: inner.pages(),
            unread: None,
            block: Vec::new(),
            pass: None,
        };
        place.inner.mark();
        stage.drive(Arc::new(Looping { roles, block_pages, by_row, sink }), place).await
    }

    fn holders(&self) -> usize {
        1
    }
}

fn affordable(pages: usize, side_bytes: usize, stage: &Stage) -> Result<usize> {
    let most = stage.sizes.budget / 4 / stage.sizes.page_bytes;
    if pages > most && side_bytes > stage.sizes.budget / 4 {
        return Err(error!(Limit, "blockPages is {pages}, and the budget allows at most {most}"));
    }
    Ok(pages)
}

/// Some rows of an outer page, and which of the page's rows have been matched.
#[derive(Clone)]
struct Slice {
    page: Page,
    rows: Range<usize>,
    marks: Arc<Mutex<Buffer<u8>>>,
}

impl Slice {
    fn split_front(&mut self, rows: usize) -> Self {
        let front = self.rows.start..self.rows.end.min(self.rows.start + rows);
        self.rows.start = front.end;
        Self { rows: front, ..self.clone() }
    }
}

struct Place {
    outer: Backtracking,
    inner: Backtracking,
    /// What is left of the outer page, when a block is a row.
    unread: Option<Slice>,
    block: Vec<Slice>,
    pass: Option<Pass>,
}

/// One pass over the block: against an inner page, or else for its lone rows.
struct Pass {
    inner: Option<Inner>,
    /// The next is last.
    remaining: Vec<Slice>,
}

type Inner = Arc<Batch>;

struct Looping {
    roles: Roles,
    block_pages: usize,
    by_row: bool,
    sink: Arc<dyn Sink>,
}

impl Producer for Looping {
    type Cursor = Place;
    type Piece = (Slice, Option<Inner>);
    const ORDERED: bool = true;

    async fn claim(&self, place: &mut Place, morsel: &mut Morsel) -> Result<Option<Self::Piece>> {
        loop {
            if let Some(Pass { inner, remaining }) = &mut place.pass
                && let Some(mut slice) = remaining.pop()
            {
                let rows = PAIRS_PER_MORSEL.div_ceil(inner.as_ref().map_or(1, |inner| inner.rows));
                let front = slice.split_front(rows);
                remaining.extend(Some(slice).filter(|rest| !rest.rows.is_empty()));
                return Ok(Some((front, inner.clone())));
            }
            let is_block_done = place.pass.take().is_none_or(|pass| pass.inner.is_none());
            if is_block_done && !self.read_block(place, morsel).await? {
                return Ok(None);
            }
            morsel.make_room(place.inner.next_page_len().unwrap_or(0), &*self.sink).await?;
            let decode = |page: Page| self.roles.build.layout.decode_all(&page).map(Arc::new);
            let inner = place.inner.next_page()?.map(decode).transpose()?;
            let has_work = inner.is_some() || self.roles.probe.lone.is_some();
            let remaining = place.block.iter().rev().filter(|_| has_work).cloned().collect();
            place.pass = Some(Pass { inner, remaining });
            yield_now().await;
        }
    }

    async fn process(&self, (slice, inner): Self::Piece, morsel: &Morsel) -> Result<()> {
        match inner {
            Some(inner) => self.test_pairs(slice, &inner, morsel).await,
            None => {
                // All the block's pairs have been tested by then.
                morsel.turn().await;
                let lone = self.roles.probe.lone.expect("only then is there such a pass");
                let (_, outer) = self.decode(&slice, |is_matched| lone.includes(is_matched))?;
                self.roles.emit(None, Some(outer), morsel, &*self.sink).await
            }
        }
    }
}

impl Looping {
    /// Returns whether there is another block.
    async fn read_block(&self, place: &mut Place, morsel: &mut Morsel) -> Result<bool> {
        place.block.clear();
        place.inner.reset()?;
        while place.block.len() < self.block_pages {
            let mut slice = match place.unread.take().filter(|slice| !slice.rows.is_empty()) {
                Some(slice) => slice,
                None => {
                    morsel.make_room(place.outer.next_page_len().unwrap_or(0), &*self.sink).await?;
                    let Some(page) = place.outer.next_page()? else { break };
                    let rows = 0..page.view().len();
                    Slice { marks: Arc::new(Buffer::filled(0, rows.len())?.into()), page, rows }
                }
            };
            place.block.push(slice.split_front(if self.by_row { 1 } else { slice.rows.len() }));
            place.unread = Some(slice);
        }
        Ok(!place.block.is_empty())
    }

    /// The slice's rows whose marks `is_wanted` accepts, and their values.
    fn decode(
        &self,
        slice: &Slice,
        is_wanted: impl Fn(bool) -> bool,
    ) -> Result<(Buffer<u32>, Batch)> {
        let mut rows = Buffer::collect(slice.rows.start as u32..slice.rows.end as u32)?;
        let marks = slice.marks.lock();
        rows.retain(|row| is_wanted(marks[row as usize] == 1));
        drop(marks);
        let values = self.roles.probe.layout.decode(&slice.page, rows.iter().copied())?;
        Ok((rows, values))
    }

    async fn test_pairs(&self, slice: Slice, inner: &Batch, morsel: &Morsel) -> Result<()> {
        // One match is enough for a row that is not given with its partners.
        let (rows, outer) = self.decode(&slice, |is_matched| self.roles.pairs || !is_matched)?;
        let (batch_rows, pairs) = (self.roles.batch_rows(morsel), outer.rows * inner.rows);
        // Matches are gathered first, since sending them on may have to wait for the morsel's turn.
        let (mut outer_matches, mut inner_matches) = (Buffer::default(), Buffer::default());
        for start in (0..pairs).step_by(batch_rows) {
            let end = pairs.min(start + batch_rows);
            let (outer_rows, inner_rows) = product(start..end, inner.rows)?;
            let matching =
                self.roles.matching((inner, &inner_rows), (&outer, &outer_rows), morsel).await?;
            for &at in matching.iter() {
                outer_matches.push(outer_rows[at as usize])?;
                inner_matches.push(inner_rows[at as usize])?;
            }
            if outer_matches.len() < batch_rows / 2 && end < pairs {
                continue;
            }
            let mark = |marks: &mut [u8]| {
                outer_matches.iter().for_each(|&at| marks[rows[at as usize] as usize] = 1)
            };
            mark(&mut slice.marks.lock());
            if self.roles.pairs {
                let (inner, outer) = (inner.take(&inner_matches)?, outer.take(&outer_matches)?);
                self.roles.emit(Some(inner), Some(outer), morsel, &*self.sink).await?;
            }
            outer_matches.truncate(0);
            inner_matches.truncate(0);
        }
        Ok(())
    }
}

/// The outer and the inner row of some of the pairs, which are counted outer row by outer row.
fn product(pairs: Range<usize>, inner_rows: usize) -> Result<(Buffer<u32>, Buffer<u32>)> {
    let (mut outer, mut inner) = (Buffer::stale(pairs.len())?, Buffer::stale(pairs.len())?);
    let mut done = 0;
    while done < pairs.len() {
        let (row, first) = ((pairs.start + done) / inner_rows, (pairs.start + done) % inner_rows);
        let stretch = done..pairs.len().min(done + inner_rows - first);
        done = stretch.end;
        outer[stretch.clone()].fill(row as u32);
        inner[stretch].iter_mut().enumerate().for_each(|(at, slot)| *slot = (first + at) as u32);
    }
    Ok((outer, inner))
}
