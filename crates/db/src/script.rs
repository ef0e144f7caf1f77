//! Steps that JavaScript runs. It reads the step's input from a tap, and answers through an inlet.

use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::{or, pending, zip};
use spillway_engine::{Morsel, Sink, Source, Stage, Streaming, stream};
use spillway_formats::frames::{FrameEncoder, Inlet, frame_source};
use spillway_formats::{Encoder, Outlet, writer};
use spillway_page::{Batch, Buffer, Field, Result};

use crate::exchange::{Event, Exchange};
use crate::plan::Script;

/// `fields` are those of the input, and `wanted` those of the script's output that are read.
pub fn run_script(
    exchange: &Arc<Exchange>,
    input: Box<dyn Source>,
    script: Script,
    fields: Vec<Field>,
    wanted: Vec<usize>,
) -> Box<dyn Source> {
    let (tap, inlet) = (exchange.tap(script.inlet), exchange.inlet(script.inlet));
    tap.announce(Event::Schema(fields.clone()));
    let encoder = FrameEncoder { fields };
    match script.columns {
        Some(columns) => Box::new(Transform {
            input,
            encoder,
            tap,
            output: frame_source(inlet, columns, wanted),
        }),
        None => stream(input, Filter { encoder, tap, verdicts: inlet.into() }),
    }
}

struct Transform {
    input: Box<dyn Source>,
    encoder: FrameEncoder,
    tap: Arc<Exchange>,
    output: Box<dyn Source>,
}

#[async_trait]
impl Source for Transform {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { input, encoder, tap, output } = *self;
        // A fault in the input reaches the script in its place among the rows, if it reads so far.
        let feeding = async {
            let outcome = input.run(stage, writer(encoder, tap.clone())).await;
            tap.end(outcome.map_or_else(Event::Error, |()| Event::Done { rows: 0 }));
            pending().await
        };
        or(output.run(stage, sink), feeding).await
    }

    fn holders(&self) -> usize {
        self.input.holders() + 1
    }
}

/// The rows stay here, and only a byte for each comes back.
struct Filter {
    encoder: FrameEncoder,
    tap: Arc<Exchange>,
    verdicts: async_lock::Mutex<Box<dyn Inlet>>,
}

impl Streaming for Filter {
    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        for piece in batch.pieces(usize::MAX, 2 * morsel.stage.sizes.batch_bytes) {
            let piece = piece?;
            let frames = self.encoder.encode(piece.clone())?;
            morsel.turn().await;
            let inlet = self.verdicts.lock().await;
            let (sent, verdicts) = zip(self.tap.send(&frames), inlet.receive()).await;
            let verdicts = sent.map(|()| verdicts.expect("a filter answers every output"))?;
            let kept =
                Buffer::indexes_of(&(*verdicts).as_ref()[..piece.rows], |verdict| verdict != 0)?;
            drop((frames, inlet));
            if !kept.is_empty() {
                next.push(morsel, piece.keep(&kept)?).await?;
            }
        }
        Ok(())
    }
}
