//! Rows from JavaScript, as a source.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{Morsel, Producer, Sink, Source, Stage};
use spillway_page::text::Misfit;
use spillway_page::{Batch, Field, Result};

use super::decode::{FrameView, parse_texts};

/// Bytes that stay as they are until their inlet is asked for more.
pub type Frame = Box<dyn AsRef<[u8]> + Send + Sync>;

#[async_trait]
pub trait Inlet: Send + Sync {
    /// The next frame, or `None` at the end.
    async fn receive(&self) -> Option<Frame>;
}

/// A source of the `wanted` ones among `fields`.
pub fn frame_source(
    inlet: Box<dyn Inlet>,
    fields: Vec<Field>,
    wanted: Vec<usize>,
) -> Box<dyn Source> {
    Box::new(FrameSource { inlet, fields, wanted })
}

struct FrameSource {
    inlet: Box<dyn Inlet>,
    fields: Vec<Field>,
    wanted: Vec<usize>,
}

#[async_trait]
impl Source for FrameSource {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Receiving { source: *self, sink }), 0).await
    }
}

struct Receiving {
    source: FrameSource,
    sink: Arc<dyn Sink>,
}

impl Producer for Receiving {
    /// The rows received so far.
    type Cursor = u64;
    type Piece = Batch;
    const ORDERED: bool = true;

    async fn claim(&self, received: &mut u64, morsel: &mut Morsel) -> Result<Option<Batch>> {
        let FrameSource { inlet, fields, wanted } = &self.source;
        let Some(frame) = inlet.receive().await else { return Ok(None) };
        let frame = FrameView::new((*frame).as_ref(), fields);
        let placed = |Misfit { row, error }| error.at_row(*received + row as u64 + 1);
        let bytes = frame.text_len(0..frame.rows, morsel.stage.sizes).map_err(placed)?;
        morsel.make_room(bytes, &*self.sink).await?;
        let batch = parse_texts(frame.decode(0..frame.rows)?, fields)?.map_err(placed)?;
        *received += batch.rows as u64;
        morsel.stage.context.progress.rows_read.fetch_add(batch.rows as u64, Relaxed);
        Ok(Some(batch.pick(wanted)))
    }

    async fn process(&self, batch: Batch, morsel: &Morsel) -> Result<()> {
        self.sink.push(morsel, batch).await
    }
}
