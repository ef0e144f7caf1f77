//! One piece of a source, and its place among the others.

use std::collections::BTreeSet;
use std::sync::Arc;

use event_listener::Event;
use parking_lot::Mutex;
use spillway_page::Result;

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

#[derive(Clone)]
pub struct Morsel {
    pub stage: Arc<Stage>,
    pub lane: usize,
    /// Rises in source order, and is unique in the query.
    pub index: u64,
    pub(super) ticket: u64,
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

    /// The same morsel, for output whose order is not promised.
    pub fn unordered(&self) -> Self {
        Self { ordered: false, ..self.clone() }
    }

    /// Call while claiming, before loading a piece of `bytes` that cannot be cut. If it is large,
    /// the morsel runs alone, and the operators first spill to make room for copies of it.
    pub async fn make_room(&mut self, bytes: usize, sink: &dyn Sink) -> Result<()> {
        if !self.stage.is_wide(bytes) {
            return Ok(());
        }
        self.turns.wait_for(self.ticket).await;
        self.alone = true;
        self.stage.widen(bytes);
        sink.trim()
    }
}
