//! Cuts a long pipeline in two, by writing its rows to runs and reading them back.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::record::{Layout, RecordsBuilder};
use spillway_page::{Result, Run, Type};

use crate::hash::{PartitionSink, Partitioning};
use crate::{Context, Morsel, Producer, Sink, Source, Stage};

/// The same rows in any order, from a source that holds no memory.
pub async fn spool(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    types: Vec<Type>,
) -> Result<Box<dyn Source>> {
    let layout = Layout::new(types.clone(), Vec::new(), (0..types.len()).collect());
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
