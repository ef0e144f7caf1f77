//! Writing: all lanes make record batches, and each writes its own in its turn.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use arrow_ipc::MetadataVersion;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, SchemaRef};
use async_lock::Mutex;
use async_trait::async_trait;
use serde::Deserialize;
use spillway_engine::{Morsel, Sink, Source, Stage};
use spillway_page::{Batch, Field, Result};

use crate::columnar::{Spout, schema_of, to_batch, written};
use crate::{Outlet, Target};

#[derive(Deserialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub enum ArrowStyle {
    File,
    Stream,
}

enum Messages {
    File(FileWriter<Spout>),
    Stream(StreamWriter<Spout>),
}

impl Messages {
    fn new(style: ArrowStyle, schema: &SchemaRef) -> Result<Self, ArrowError> {
        let (spout, options) =
            (Spout::default(), IpcWriteOptions::try_new(16, false, MetadataVersion::V5)?);
        Ok(match style {
            ArrowStyle::File => {
                Self::File(FileWriter::try_new_with_options(spout, schema, options)?)
            }
            ArrowStyle::Stream => {
                Self::Stream(StreamWriter::try_new_with_options(spout, schema, options)?)
            }
        })
    }

    /// Writes a batch, or with `None`, the end.
    fn write(&mut self, batch: Option<RecordBatch>) -> Result<&mut Spout> {
        match (&mut *self, batch) {
            (Self::File(file), Some(batch)) => file.write(&batch),
            (Self::File(file), None) => file.finish(),
            (Self::Stream(stream), Some(batch)) => stream.write(&batch),
            (Self::Stream(stream), None) => stream.finish(),
        }
        .map_err(written)?;
        Ok(match self {
            Self::File(file) => file.get_mut(),
            Self::Stream(stream) => stream.get_mut(),
        })
    }
}

struct Writer {
    fields: Vec<Field>,
    schema: SchemaRef,
    messages: Mutex<Messages>,
    outlet: Arc<dyn Outlet>,
}

pub async fn write(
    target: Target,
    style: ArrowStyle,
    fields: Vec<Field>,
    rows: Box<dyn Source>,
) -> Result<u64> {
    let (Target { context, outlet, .. }, schema) = (target, Arc::new(schema_of(&fields)));
    let messages = Mutex::new(Messages::new(style, &schema).map_err(written)?);
    let writer = Arc::new(Writer { fields, schema, messages, outlet });
    let stage = Stage::new(&context, rows.holders());
    rows.run(&stage, writer.clone()).await?;
    writer.send(None).await?;
    Ok(context.progress.rows_written.load(Relaxed))
}

impl Writer {
    async fn send(&self, batch: Option<RecordBatch>) -> Result<()> {
        self.messages.lock().await.write(batch)?.pour(&*self.outlet).await
    }
}

#[async_trait]
impl Sink for Writer {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        for piece in batch.pieces(usize::MAX, 4 * morsel.stage.sizes.batch_bytes) {
            let batch = to_batch(piece?, &self.fields, &self.schema)?;
            let rows = batch.num_rows() as u64;
            morsel.turn().await;
            self.send(Some(batch)).await?;
            morsel.stage.context.progress.rows_written.fetch_add(rows, Relaxed);
        }
        Ok(())
    }
}
