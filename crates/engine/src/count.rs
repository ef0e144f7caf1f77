//! Counting a source's rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use async_trait::async_trait;
use spillway_page::{Batch, Result};

use crate::{Context, Morsel, Sink, Source, Stage};

pub async fn count(context: &Arc<Context>, input: Box<dyn Source>) -> Result<u64> {
    let (stage, counter) = (Stage::new(context, input.holders()), Arc::new(Counter(0.into())));
    input.run(&stage, counter.clone()).await?;
    Ok(counter.0.load(Relaxed))
}

struct Counter(AtomicU64);

#[async_trait]
impl Sink for Counter {
    async fn push(&self, _: &Morsel, batch: Batch) -> Result<()> {
        self.0.fetch_add(batch.rows as u64, Relaxed);
        Ok(())
    }
}
