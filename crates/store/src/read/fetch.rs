//! Rows by the keys that an index gave. They come in order, so each leaf is read once.

use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use spillway_engine::{Context, Morsel, Sink, Source, Stage};
use spillway_page::{Batch, Result};

use super::View;
use crate::table::ROWS;

/// Each key may cost a leaf, and a step should be short.
const KEYS_PER_STEP: usize = 512;

pub struct Fetch {
    view: View,
    keys: Box<dyn Source>,
    wanted: Vec<usize>,
}

impl Fetch {
    pub fn new(
        context: &Context,
        view: &View,
        (keys, count): (Box<dyn Source>, u64),
        wanted: Vec<usize>,
    ) -> Self {
        // A few rows are likely to be wanted again, whatever their leaves take.
        let bytes = if count <= KEYS_PER_STEP as u64 { 0 } else { view.table.bytes() / 3 };
        Self { view: view.for_reading(context, bytes, u64::MAX), keys, wanted }
    }
}

#[async_trait]
impl Source for Fetch {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { view, keys, wanted } = *self;
        keys.run(stage, Arc::new(Fetching { view, wanted, sink })).await
    }

    fn holders(&self) -> usize {
        self.keys.holders()
    }
}

struct Fetching {
    view: View,
    wanted: Vec<usize>,
    sink: Arc<dyn Sink>,
}

#[async_trait]
impl Sink for Fetching {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let tree = self.view.table.tree(ROWS, &self.view.pager);
        let keys = tree.shape.layout.of_key_columns().encode(&batch)?;
        drop(batch);
        let mut done = 0;
        while done < keys.len() {
            let some = (done..keys.len().min(done + KEYS_PER_STEP)).map(|row| keys.view().key(row));
            let (rows, _) =
                tree.finder()?.fetch(some, &self.wanted, morsel.stage.sizes.batch_bytes)?;
            done += rows.rows;
            self.sink.push(morsel, rows).await?;
            yield_now().await;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.sink.trim()
    }
}
