//! A source of one batch, or of none.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::{Batch, Result};

use super::{Morsel, Producer, Sink, Source, Stage};

pub fn once(batch: Option<Batch>) -> Box<dyn Source> {
    Box::new(Once(batch))
}

struct Once(Option<Batch>);

#[async_trait]
impl Source for Once {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Giving(sink)), self.0).await
    }
}

struct Giving(Arc<dyn Sink>);

impl Producer for Giving {
    type Cursor = Option<Batch>;
    type Piece = Batch;
    const ORDERED: bool = true;

    async fn claim(&self, batch: &mut Option<Batch>, _: &mut Morsel) -> Result<Option<Batch>> {
        Ok(batch.take())
    }

    async fn process(&self, batch: Batch, morsel: &Morsel) -> Result<()> {
        self.0.push(morsel, batch).await
    }
}
