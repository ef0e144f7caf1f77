//! Writing. Lanes convert their batches and queue them in order. Once those fill a row group, its
//! columns are encoded on all lanes.

use std::cmp::Reverse;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{FieldRef, SchemaRef};
use async_lock::Mutex;
use async_trait::async_trait;
use futures_lite::future::yield_now;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use spillway_engine::{Context, Morsel, Producer, Sink, Sizes, Source, Stage};
use spillway_page::{Batch, Field, Result};

use super::assembly::Assembly;
use super::pooled::Pooled;
use super::schema::to_parquet;
use crate::Target;
use crate::columnar::{schema_of, to_batch, written};

const MAX_GROUP_BYTES: usize = 64 << 20;
/// Small, so that a reader with little memory can open many columns.
const PAGE_BYTES: usize = 64 << 10;
const DICTIONARY_BYTES: usize = 64 << 10;
/// What an array takes beside its buffers.
const ARRAY_BYTES: usize = 512;

pub struct ParquetWriter {
    context: Arc<Context>,
    fields: Vec<Field>,
    schema: SchemaRef,
    factory: ArrowRowGroupWriterFactory,
    state: Mutex<State>,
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
        Ok(Self { context, fields, schema, factory, state })
    }

    pub async fn write(self, rows: Box<dyn Source>) -> Result<u64> {
        let (stage, writer) = (Stage::new(&self.context, rows.holders()), Arc::new(self));
        rows.run(&stage, writer.clone()).await?;
        let mut state = writer.state.lock().await;
        writer.write_group(&mut state).await?;
        state.file.finish().await?;
        Ok(writer.context.progress.rows_written.load(Relaxed))
    }

    async fn write_group(&self, State { file, queued, queued_bytes }: &mut State) -> Result<()> {
        if queued.is_empty() {
            return Ok(());
        }
        let mut tasks = self.tasks(file, &std::mem::take(queued))?;
        *queued_bytes = 0;
        // The largest go first, so that the lanes end together.
        tasks.sort_by_cached_key(|task| Reverse(task.arrays.iter().map(weight).sum::<usize>()));
        let encoded = Arc::new(Encoded::default());
        Stage::new(&self.context, 1).drive(encoded.clone(), tasks.into_iter()).await?;

        let mut chunks = std::mem::take(&mut *encoded.0.lock().await);
        chunks.sort_by_key(|(leaf, _)| *leaf);
        file.add(chunks.into_iter().map(|(_, chunk)| chunk)).await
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

fn weight(array: &ArrayRef) -> usize {
    array.get_buffer_memory_size() + ARRAY_BYTES
}

#[async_trait]
impl Sink for ParquetWriter {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let sizes = self.context.sizes;
        for piece in batch.pieces(usize::MAX, 4 * sizes.batch_bytes) {
            let batch = to_batch(piece?, &self.fields, &self.schema)?;
            morsel.turn().await;
            self.context.progress.rows_written.fetch_add(batch.num_rows() as u64, Relaxed);
            let mut state = self.state.lock().await;
            state.queued_bytes += batch.columns().iter().map(weight).sum::<usize>();
            state.queued.push(batch);
            if state.queued_bytes >= group_bytes(sizes) {
                self.write_group(&mut state).await?;
            }
        }
        Ok(())
    }
}

/// One column of a row group, and a writer for each of its leaves.
struct Task {
    field: FieldRef,
    arrays: Vec<ArrayRef>,
    writers: Vec<(usize, ArrowColumnWriter)>,
}

/// The chunks of the leaves that are done.
#[derive(Default)]
struct Encoded(Mutex<Vec<(usize, ArrowColumnChunk)>>);

impl Producer for Encoded {
    type Cursor = std::vec::IntoIter<Task>;
    type Piece = Task;
    const ORDERED: bool = false;

    async fn claim(&self, tasks: &mut Self::Cursor, _: &mut Morsel) -> Result<Option<Task>> {
        Ok(tasks.next())
    }

    async fn process(&self, Task { field, arrays, mut writers }: Task, _: &Morsel) -> Result<()> {
        for (count, array) in (1..).zip(arrays) {
            let leaves = compute_leaves(&field, &array).map_err(written)?;
            for ((_, writer), leaf) in writers.iter_mut().zip(leaves) {
                writer.write(&leaf).map_err(written)?;
            }
            if count % 16 == 0 {
                yield_now().await;
            }
        }
        for (leaf, writer) in writers {
            let chunk = writer.close().map_err(written)?;
            self.0.lock().await.push((leaf, chunk));
        }
        Ok(())
    }
}
