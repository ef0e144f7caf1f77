//! Writing. Lanes convert their batches and queue them in order. Those that fill a row group are
//! encoded while the next one fills, so that no lane waits for the group's largest column.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use arrow_schema::{FieldRef, SchemaRef};
use async_lock::{Mutex, RwLock};
use async_trait::async_trait;
use parquet::arrow::arrow_writer::ArrowRowGroupWriterFactory;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use spillway_engine::{Context, Morsel, Sink, Sizes, Source, Stage};
use spillway_page::{Batch, Field, Result};

use super::assembly::Assembly;
use super::encoding::{Encoding, Task, weight};
use super::pooled::Pooled;
use super::schema::to_parquet;
use crate::Target;
use crate::columnar::{schema_of, to_batch, written};

const MAX_GROUP_BYTES: usize = 64 << 20;
/// Small, so that a reader with little memory can open many columns.
const PAGE_BYTES: usize = 64 << 10;
const DICTIONARY_BYTES: usize = 64 << 10;
/// Bytes that are encoded for each that is queued. One group is then gone before the next is large.
const ENCODING_PACE: usize = 3;

pub struct ParquetWriter {
    context: Arc<Context>,
    fields: Vec<Field>,
    schema: SchemaRef,
    factory: ArrowRowGroupWriterFactory,
    state: Mutex<State>,
    /// The last group that filled, until it is written. A lane reads this while it advances it.
    encoding: RwLock<Option<Arc<Encoding>>>,
}

struct State {
    file: Assembly,
    queued: Vec<RecordBatch>,
    queued_bytes: usize,
}

/// A row group's rows wait in the part of the budget that operators do not plan for.
fn group_bytes(sizes: Sizes) -> usize {
    (sizes.budget / 8).min(MAX_GROUP_BYTES)
}

impl ParquetWriter {
    pub fn new(Target { context, outlet, .. }: Target, fields: Vec<Field>) -> Result<Self> {
        let schema = Arc::new(schema_of(&fields));
        let notes =
            schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_data_page_size_limit(PAGE_BYTES)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_key_value_metadata(Some(notes.collect()))
            .build();
        // The library makes column writers only on behalf of a file writer.
        let model =
            SerializedFileWriter::new(io::sink(), to_parquet(&schema)?, Arc::new(properties));
        let model = model.map_err(written)?;
        let leaves = Arc::new(model.schema_descr().clone());
        let file = Assembly::new(&context, outlet, leaves, model.properties().clone())?;
        let factory =
            ArrowRowGroupWriterFactory::try_new(&model, schema.clone()).map_err(written)?;
        let factory = factory.with_page_store_factory(Arc::new(Pooled::default()));
        let state = Mutex::new(State { file, queued: Vec::new(), queued_bytes: 0 });
        Ok(Self { context, fields, schema, factory, state, encoding: RwLock::default() })
    }

    pub async fn write(self, rows: Box<dyn Source>) -> Result<u64> {
        let (stage, writer) = (Stage::new(&self.context, rows.holders()), Arc::new(self));
        rows.run(&stage, writer.clone()).await?;
        let mut state = writer.state.lock().await;
        writer.start_group(&mut state).await?;
        writer.write_group(&mut state.file).await?;
        state.file.finish().await?;
        Ok(writer.context.progress.rows_written.load(Relaxed))
    }

    /// Starts to encode the queued rows, once the group before them is written.
    async fn start_group(&self, State { file, queued, queued_bytes }: &mut State) -> Result<()> {
        self.write_group(file).await?;
        if !queued.is_empty() {
            let tasks = self.tasks(file, &std::mem::take(queued))?;
            *queued_bytes = 0;
            *self.encoding.write().await = Some(Encoding::new(tasks));
        }
        Ok(())
    }

    async fn write_group(&self, file: &mut Assembly) -> Result<()> {
        let Some(encoding) = self.encoding.write().await.take() else { return Ok(()) };
        file.add(encoding.finish(&self.context).await?).await
    }

    /// Says whether there is now a group that is ready to be written.
    async fn encode(&self, bytes: usize) -> Result<bool> {
        let shared = self.encoding.read().await;
        let Some(encoding) = &*shared else { return Ok(false) };
        encoding.advance(bytes)?;
        Ok(encoding.is_done())
    }

    fn tasks(&self, file: &Assembly, batches: &[RecordBatch]) -> Result<Vec<Task>> {
        let task = |(at, field): (usize, &FieldRef)| Task {
            field: field.clone(),
            arrays: batches.iter().map(|batch| batch.column(at).clone()).collect(),
            writers: Vec::new(),
        };
        let mut tasks: Vec<_> = self.schema.fields().iter().enumerate().map(task).collect();
        let writers = self.factory.create_column_writers(file.groups);
        for (leaf, writer) in writers.map_err(written)?.into_iter().enumerate() {
            tasks[file.schema.get_column_root_idx(leaf)].writers.push((leaf, writer));
        }
        Ok(tasks)
    }
}

#[async_trait]
impl Sink for ParquetWriter {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let sizes = self.context.sizes;
        for piece in batch.pieces(usize::MAX, 4 * sizes.batch_bytes) {
            let batch = to_batch(piece?, &self.fields, &self.schema)?;
            let bytes: usize = batch.columns().iter().map(weight).sum();
            let mut is_due = self.encode(ENCODING_PACE * bytes).await?;
            morsel.turn().await;
            self.context.progress.rows_written.fetch_add(batch.num_rows() as u64, Relaxed);
            let mut state = self.state.lock().await;
            state.queued_bytes += bytes;
            state.queued.push(batch);
            if state.queued_bytes >= group_bytes(sizes) {
                // There may be no room for one huge row beside the next.
                is_due = bytes > group_bytes(sizes) / 4;
                self.start_group(&mut state).await?;
            }
            if is_due {
                self.write_group(&mut state.file).await?;
            }
        }
        Ok(())
    }
}
