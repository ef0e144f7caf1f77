//! The end of a query: all lanes encode batches at once, and send them on in order.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{Context, Morsel, Sink, Source, Stage};
use spillway_page::{Batch, Buffer, Result};

/// Where encoded rows go.
#[async_trait]
pub trait Outlet: Send + Sync {
    async fn send(&self, bytes: &[u8]) -> Result<()>;
}

pub trait Encoder: Send + Sync + 'static {
    /// What comes before the first row.
    fn preamble(&self) -> Result<Buffer<u8>> {
        Ok(Buffer::default())
    }

    fn encode(&self, batch: Batch) -> Result<Buffer<u8>>;
}

/// Sends all of `input` to `outlet`, and returns the number of rows.
pub async fn write(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    encoder: impl Encoder,
    outlet: Arc<dyn Outlet>,
) -> Result<u64> {
    let preamble = encoder.preamble()?;
    if !preamble.is_empty() {
        outlet.send(&preamble).await?;
    }
    drop(preamble);
    let stage = Stage::new(context, input.holders());
    input.run(&stage, Arc::new(Writer { encoder, outlet, is_result: true })).await?;
    Ok(context.progress.rows_written.load(Relaxed))
}

/// A sink that does the same for rows that are not the query's result.
pub fn writer(encoder: impl Encoder, outlet: Arc<dyn Outlet>) -> Arc<dyn Sink> {
    Arc::new(Writer { encoder, outlet, is_result: false })
}

struct Writer<E> {
    encoder: E,
    outlet: Arc<dyn Outlet>,
    is_result: bool,
}

#[async_trait]
impl<E: Encoder> Sink for Writer<E> {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        for piece in batch.pieces(usize::MAX, 4 * morsel.stage.sizes.batch_bytes) {
            let piece = piece?;
            let (rows, bytes) = (piece.rows as u64, self.encoder.encode(piece)?);
            morsel.turn().await;
            self.outlet.send(&bytes).await?;
            if self.is_result {
                morsel.stage.context.progress.rows_written.fetch_add(rows, Relaxed);
            }
        }
        Ok(())
    }
}
