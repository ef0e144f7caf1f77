//! A row group that is being encoded, a column to a lane and a little at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::FieldRef;
use futures_lite::future::yield_now;
use parking_lot::Mutex;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use spillway_engine::{Context, Morsel, Producer, Stage};
use spillway_page::Result;

use crate::columnar::written;

/// What an array takes beside its buffers.
const ARRAY_BYTES: usize = 512;
const STEP_BYTES: usize = 1 << 20;

/// What is left of one column, and a writer for each of its leaves.
pub struct Task {
    pub field: FieldRef,
    pub arrays: VecDeque<ArrayRef>,
    pub writers: Vec<(usize, ArrowColumnWriter)>,
}

pub struct Encoding {
    /// A stack, so that few columns are under way at once: their writers are outside the budget.
    tasks: Mutex<Vec<Task>>,
    /// Of the leaves that are done.
    chunks: Mutex<Vec<(usize, ArrowColumnChunk)>>,
    leaves: usize,
}

pub fn weight(array: &ArrayRef) -> usize {
    array.get_buffer_memory_size() + ARRAY_BYTES
}

impl Encoding {
    pub fn new(mut tasks: Vec<Task>) -> Arc<Self> {
        // The largest go first, so that the lanes end together.
        tasks.sort_by_cached_key(|task| task.arrays.iter().map(weight).sum::<usize>());
        let leaves = tasks.iter().map(|task| task.writers.len()).sum();
        Arc::new(Self { tasks: tasks.into(), chunks: Mutex::default(), leaves })
    }

    /// Encodes about `bytes` of columns that no other lane has. Says whether there were so many.
    pub fn advance(&self, mut bytes: usize) -> Result<bool> {
        let claim = || self.tasks.lock().pop();
        while let Some(mut task) = claim() {
            while let Some(array) = task.arrays.pop_front() {
                let leaves = compute_leaves(&task.field, &array).map_err(written)?;
                for ((_, writer), leaf) in task.writers.iter_mut().zip(leaves) {
                    writer.write(&leaf).map_err(written)?;
                }
                bytes = bytes.saturating_sub(weight(&array));
                if bytes == 0 {
                    self.tasks.lock().push(task);
                    return Ok(true);
                }
            }
            for (leaf, writer) in task.writers {
                let chunk = writer.close().map_err(written)?;
                self.chunks.lock().push((leaf, chunk));
            }
        }
        Ok(false)
    }

    pub fn is_done(&self) -> bool {
        self.chunks.lock().len() == self.leaves
    }

    /// Encodes the rest on all lanes, and gives the chunks in order. No one else may be advancing.
    pub async fn finish(
        self: Arc<Self>,
        context: &Arc<Context>,
    ) -> Result<impl Iterator<Item = ArrowColumnChunk> + use<>> {
        if !self.is_done() {
            Stage::new(context, 1).drive(self.clone(), 0..context.sizes.lanes).await?;
        }
        let mut chunks = std::mem::take(&mut *self.chunks.lock());
        chunks.sort_by_key(|(leaf, _)| *leaf);
        Ok(chunks.into_iter().map(|(_, chunk)| chunk))
    }
}

impl Producer for Encoding {
    /// A piece for each lane.
    type Cursor = std::ops::Range<usize>;
    type Piece = ();
    const ORDERED: bool = false;

    async fn claim(&self, lanes: &mut Self::Cursor, _: &mut Morsel) -> Result<Option<()>> {
        Ok(lanes.next().map(drop))
    }

    async fn process(&self, (): (), _: &Morsel) -> Result<()> {
        while self.advance(STEP_BYTES)? {
            yield_now().await;
        }
        Ok(())
    }
}
