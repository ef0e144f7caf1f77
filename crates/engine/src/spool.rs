//! Rows that are set aside in runs, and read back in any order.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::record::{Layout, RecordsBuilder};
use spillway_page::{Batch, Result, Run, RunWriter, Spiller, Type};

use crate::hash::{PartitionSink, Partitioning};
use crate::{Context, Morsel, Producer, Sink, Source, Stage};

/// Takes batches as they come. It holds little memory, so an operator may have many.
pub struct Spool {
    layout: Layout,
    writer: RunWriter,
    spiller: Spiller,
}

impl Spool {
    pub fn new(context: &Context, types: Vec<Type>) -> Self {
        Self {
            layout: keyless(types),
            writer: RunWriter::new(context.sizes.page_bytes),
            spiller: context.spiller(),
        }
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        const KEPT_BYTES: usize = 128 << 10;
        let records = self.layout.encode(batch)?;
        if self.writer.footprint() + records.byte_len() > KEPT_BYTES {
            self.writer.spill(&mut self.spiller)?;
        }
        (0..records.len())
            .try_for_each(|row| self.writer.push(records.view(), row, &mut self.spiller))
    }

    /// `None` if there are no rows.
    pub fn finish(mut self) -> Result<Option<Box<dyn Source>>> {
        let run = self.writer.finish(&mut self.spiller)?;
        Ok((run.rows() > 0).then(|| Box::new(Spooled { layout: self.layout, run }) as _))
    }
}

fn keyless(types: Vec<Type>) -> Layout {
    let kept = (0..types.len()).collect();
    Layout::new(types, Vec::new(), kept)
}

/// Cuts a long pipeline in two: it gives the same rows from a source that holds no memory.
pub async fn spool(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    types: Vec<Type>,
) -> Result<Box<dyn Source>> {
    let layout = keyless(types);
    let stage = Stage::new(context, input.holders() + 1);
    let mut runs = PartitionSink::consume(&stage, input, &layout, &Partitioning::new(1)).await?;
    let mut run = runs.pop().unwrap_or_default();
    if run.footprint() > stage.keepable() {
        run.spill(&mut context.spiller())?;
    }
    Ok(Box::new(Spooled { layout, run }))
}

struct Spooled {
    layout: Layout,
    run: Run,
}

#[async_trait]
impl Source for Spooled {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Reader { layout: self.layout, sink }), self.run).await
    }
}

struct Reader {
    layout: Layout,
    sink: Arc<dyn Sink>,
}

impl Producer for Reader {
    type Cursor = Run;
    type Piece = RecordsBuilder;
    const ORDERED: bool = false;

    async fn claim(&self, run: &mut Run, morsel: &mut Morsel) -> Result<Option<RecordsBuilder>> {
        morsel.make_room(run.next_page_len().unwrap_or(0), &*self.sink).await?;
        run.read(morsel.stage.sizes.batch_bytes)
    }

    async fn process(&self, records: RecordsBuilder, morsel: &Morsel) -> Result<()> {
        let batch = self.layout.decode_all(&records.finish())?;
        self.sink.push(morsel, batch).await
    }
}
