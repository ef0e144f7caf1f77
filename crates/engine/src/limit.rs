//! `offset` and `limit`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use async_trait::async_trait;
use spillway_page::{Batch, Code, Result, error};

use crate::{Morsel, Sink, Source, Stage};

/// Passes over `skip` rows, and stops its input after `take` more.
pub fn limit(input: Box<dyn Source>, skip: u64, take: Option<u64>) -> Box<dyn Source> {
    Box::new(Limited { input, skip, take })
}

struct Limited {
    input: Box<dyn Source>,
    skip: u64,
    take: Option<u64>,
}

#[async_trait]
impl Source for Limited {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { input, skip, take } = *self;
        if take == Some(0) {
            return Ok(());
        }
        let end = take.map(|take| skip.saturating_add(take));
        let window =
            Arc::new(Window { skip, end, seen: 0.into(), one_at_a_time: Default::default(), sink });
        match input.run(stage, window.clone()).await {
            Err(error) if error.code() == Code::Enough && window.is_full() => Ok(()),
            outcome => outcome,
        }
    }

    fn holders(&self) -> usize {
        self.input.holders()
    }
}

struct Window {
    skip: u64,
    end: Option<u64>,
    /// Counts a batch only once it is delivered, so that nothing is in flight when the input stops.
    seen: AtomicU64,
    one_at_a_time: async_lock::Mutex<()>,
    sink: Arc<dyn Sink>,
}

impl Window {
    fn is_full(&self) -> bool {
        self.end.is_some_and(|end| self.seen.load(SeqCst) >= end)
    }
}

#[async_trait]
impl Sink for Window {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        if self.end.is_none() && self.seen.load(SeqCst) >= self.skip {
            return self.sink.push(morsel, batch).await;
        }
        morsel.turn().await;
        let _only_lane = self.one_at_a_time.lock().await;
        let (seen, rows) = (self.seen.load(SeqCst), batch.rows as u64);
        let in_batch = |row: u64| row.saturating_sub(seen).min(rows) as usize;
        let wanted = in_batch(self.skip)..in_batch(self.end.unwrap_or(u64::MAX));
        if !wanted.is_empty() {
            self.sink.push(morsel, batch.slice(wanted)?).await?;
        }
        self.seen.fetch_add(rows, SeqCst);
        if self.is_full() { Err(error!(Enough, "the limit is met")) } else { Ok(()) }
    }

    fn trim(&self) -> Result<()> {
        self.sink.trim()
    }
}
