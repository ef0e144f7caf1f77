//! A query's rows a page at a time, for a caller that can go back. The query runs only as far as it
//! is read, and only what follows a mark is kept.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use serde::Deserialize;
use spillway_engine::{Backtracking, Context, Morsel, Sink, Source, Stage};
use spillway_formats::frames::FrameEncoder;
use spillway_formats::{Encoder, Outlet};
use spillway_page::record::Layout;
use spillway_page::{Batch, Field, Result};

use crate::exchange::Exchange;

/// Each is answered by a page, or by nothing at the end of the block.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Move {
    Next,
    /// Marks the last answer, and goes on to the next.
    Mark,
    /// Repeats the marked answer.
    Reset,
    /// Goes to the first page of the next block.
    Block,
}

/// Answers moves until the job is cancelled. A block is `morsels` morsels, or else all the rows.
pub async fn serve(
    context: &Arc<Context>,
    exchange: Arc<Exchange>,
    (rows, fields): (Box<dyn Source>, Vec<Field>),
    morsels: Option<NonZero<u64>>,
) -> Result<u64> {
    let cursor = Arc::new(Cursor {
        context: context.clone(),
        exchange,
        layout: Layout::keyless(fields.iter().map(|field| field.ty).collect()),
        encoder: FrameEncoder { fields },
        morsels: morsels.unwrap_or(NonZero::<u64>::MAX),
        place: Place { block: morsels.is_none().then_some(0), ..Place::default() }.into(),
    });
    let stage = Stage::new(context, rows.holders());
    rows.run(&stage, cursor.clone()).await?;
    let place = &mut *cursor.place.lock().await;
    loop {
        cursor.offer(place, None).await?;
    }
}

struct Cursor {
    context: Arc<Context>,
    exchange: Arc<Exchange>,
    layout: Layout,
    encoder: FrameEncoder,
    morsels: NonZero<u64>,
    place: async_lock::Mutex<Place>,
}

#[derive(Default)]
struct Place {
    pages: Backtracking,
    block: Option<u64>,
    /// Whether a [`Move::Block`] awaits its answer.
    is_leaving: bool,
}

#[async_trait]
impl Sink for Cursor {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        for piece in batch.pieces(usize::MAX, morsel.stage.sizes.batch_bytes) {
            let fresh = (piece?, morsel.ticket / self.morsels);
            morsel.turn().await;
            self.context.progress.rows_written.fetch_add(fresh.0.rows as u64, Relaxed);
            self.offer(&mut *self.place.lock().await, Some(fresh)).await?;
        }
        Ok(())
    }
}

impl Cursor {
    /// Answers moves until one takes or passes over `fresh`: the query's next page and its block, or
    /// its end.
    async fn offer(&self, place: &mut Place, fresh: Option<(Batch, u64)>) -> Result<()> {
        let (fresh, block) = fresh.unzip();
        let is_in_block = block.is_some() && block == place.block;
        while !place.is_leaving {
            let page = match self.exchange.next_move().await {
                Move::Block => {
                    *place = Place { block: place.block, is_leaving: true, ..Place::default() };
                    break;
                }
                Move::Reset => place.pages.reset()?,
                next => {
                    if next == Move::Mark {
                        place.pages.mark();
                    }
                    match place.pages.next_page()? {
                        None if is_in_block => return self.pass(place, fresh).await,
                        replayed => replayed,
                    }
                }
            };
            self.answer(page.map(|page| self.layout.decode_all(&page)).transpose()?).await?;
        }
        if is_in_block {
            return Ok(());
        }
        (place.block, place.is_leaving) = (block, false);
        self.pass(place, fresh).await
    }

    async fn pass(&self, place: &mut Place, fresh: Option<Batch>) -> Result<()> {
        if let Some(rows) = &fresh {
            place.pages.pass(&self.context, Arc::new(self.layout.encode(rows)?.finish()))?;
        }
        self.answer(fresh).await
    }

    async fn answer(&self, rows: Option<Batch>) -> Result<()> {
        let frames = rows.map(|rows| self.encoder.encode(rows)).transpose()?;
        self.exchange.send(&frames.unwrap_or_default()).await
    }
}
