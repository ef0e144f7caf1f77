//! One piece of a source, and its place among the others.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use event_listener::Event;
use futures_lite::future::yield_now;
use parking_lot::Mutex;
use spillway_page::record::Position;
use spillway_page::{Batch, Result};

use super::{Sink, Stage};

/// Which morsels of a source are finished.
#[derive(Default)]
pub(super) struct Turns {
    /// The first unfinished morsel, and the finished ones after it.
    finished: Mutex<(u64, BTreeSet<u64>)>,
    advanced: Event,
}

impl Turns {
    pub fn finish(&self, ticket: u64) {
        let (first_unfinished, later) = &mut *self.finished.lock();
        later.insert(ticket);
        while later.remove(first_unfinished) {
            *first_unfinished += 1;
        }
        self.advanced.notify(usize::MAX);
    }

    async fn wait_for(&self, ticket: u64) {
        loop {
            let advanced = self.advanced.listen();
            if self.finished.lock().0 >= ticket {
                return;
            }
            advanced.await;
        }
    }
}

/// Numbers the rows that one lane sees, in source order.
#[derive(Default)]
pub struct Numbering(Position);

impl Numbering {
    /// The position of the first of the morsel's next `rows` rows.
    pub fn advance(&mut self, morsel: &Morsel, rows: usize) -> Position {
        let row = if self.0.morsel == morsel.index { self.0.row } else { 0 };
        self.0 = Position { morsel: morsel.index, row: row + rows as u64 };
        Position { row, ..self.0 }
    }
}

#[derive(Clone)]
pub struct Morsel {
    pub stage: Arc<Stage>,
    pub lane: usize,
    /// Rises in source order, and is unique in the query.
    pub index: u64,
    /// How many morsels of its source come before it.
    pub ticket: u64,
    pub(super) turns: Arc<Turns>,
    pub(super) ordered: bool,
    /// Whether the other lanes wait until this morsel is finished.
    pub(super) alone: bool,
}

impl Morsel {
    /// Waits until all earlier morsels are finished, if order matters.
    pub async fn turn(&self) {
        if self.ordered {
            self.turns.wait_for(self.ticket).await;
        }
    }

    /// Waits in any case, for a sink whose rows must come in the order of their morsels.
    pub async fn turn_even_if_unordered(&self) {
        self.turns.wait_for(self.ticket).await;
    }

    /// Pushes rows that an operator has multiplied. They may share one text, and so stand for any
    /// amount of work, which must not go without a pause.
    pub async fn push_in_pieces(&self, batch: Batch, sink: &dyn Sink) -> Result<()> {
        for piece in batch.pieces(usize::MAX, 8 * self.stage.sizes.batch_bytes) {
            sink.push(self, piece?).await?;
            yield_now().await;
        }
        Ok(())
    }

    /// The same morsel, for output whose order is not promised.
    pub fn unordered(&self) -> Self {
        Self { ordered: false, ..self.clone() }
    }

    /// Call while claiming, before the source comes to hold `bytes` across morsels. The operators
    /// do with that much less for the rest of the stage.
    pub async fn set_aside(&self, bytes: usize, sink: &dyn Sink) -> Result<()> {
        if bytes <= self.stage.set_aside.load(Relaxed) {
            return Ok(());
        }
        self.turns.wait_for(self.ticket).await;
        self.stage.set_aside.store(bytes, Relaxed);
        sink.trim()
    }

    /// Call while claiming, before loading a piece of `bytes` that cannot be cut. If it is large,
    /// the morsel runs alone, and the operators first spill to make room for copies of it.
    pub async fn make_room(&mut self, bytes: usize, sink: &dyn Sink) -> Result<()> {
        self.alone |= self.make_room_in_turn(bytes, sink).await?;
        Ok(())
    }

    /// The same for an operator that is about to add `bytes` of its own. Other lanes must not reach
    /// `sink` before their turn. Returns whether the piece is large.
    pub async fn make_room_in_turn(&self, bytes: usize, sink: &dyn Sink) -> Result<bool> {
        if !self.stage.is_wide(bytes) {
            return Ok(false);
        }
        self.turns.wait_for(self.ticket).await;
        self.stage.widen(bytes);
        sink.trim().map(|()| true)
    }
}
