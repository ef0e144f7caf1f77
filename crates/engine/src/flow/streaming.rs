//! What every operator between a source and a sink has in common.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::{Batch, Result};

use super::{Morsel, Sink, Source, Stage, once};

/// An operator that passes rows on as they come.
pub trait Streaming: Send + Sync + 'static {
    /// Whether it needs a portion of its stage's memory.
    const HOLDS: bool = false;

    /// Called by all lanes at once.
    fn push(
        &self,
        morsel: &Morsel,
        batch: Batch,
        next: &dyn Sink,
    ) -> impl Future<Output = Result<()>> + Send;

    /// The rows that it has held back until the input's end.
    fn finish(&self) -> Result<Option<Batch>> {
        Ok(None)
    }
}

pub fn stream<S: Streaming>(input: Box<dyn Source>, operator: S) -> Box<dyn Source> {
    Box::new(Streamed { input, operator })
}

struct Streamed<S> {
    input: Box<dyn Source>,
    operator: S,
}

#[async_trait]
impl<S: Streaming> Source for Streamed<S> {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, next: Arc<dyn Sink>) -> Result<()> {
        let link = Arc::new(Link { operator: self.operator, next: next.clone() });
        self.input.run(stage, link.clone()).await?;
        match link.operator.finish()? {
            None => Ok(()),
            last => once(last).run(stage, next).await,
        }
    }

    fn holders(&self) -> usize {
        self.input.holders() + usize::from(S::HOLDS)
    }
}

struct Link<S> {
    operator: S,
    next: Arc<dyn Sink>,
}

#[async_trait]
impl<S: Streaming> Sink for Link<S> {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        self.operator.push(morsel, batch, &*self.next).await
    }

    fn trim(&self) -> Result<()> {
        self.next.trim()
    }
}
