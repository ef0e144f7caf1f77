//! Rows that are set aside in order, to be read any number of times.

mod backtracking;
mod spool;

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use spillway_page::record::{Layout, RecordsBuilder};
use spillway_page::{Batch, Result, Run};

use crate::{Context, Morsel, Producer, Sink, Source, Stage};
pub use backtracking::{Backtracking, Page};
pub use spool::Spool;

/// Going back copies the list of the pages in memory, so a longer tape is better on disk.
const MAX_KEPT_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Tape {
    layout: Layout,
    run: Run,
}

impl Tape {
    /// A tape for the same query, which stays in memory if there is room.
    pub async fn record(
        context: &Arc<Context>,
        input: Box<dyn Source>,
        layout: Layout,
    ) -> Result<Self> {
        let stage = Stage::new(context, input.holders() + 1);
        let room = (stage.keepable() / 2).min(stage.lane_portion()).min(MAX_KEPT_BYTES);
        Self::fill(&stage, input, Spool::with_room(context, layout, room, context.spiller())).await
    }

    /// A tape that is all on disk, and so can outlive its query.
    pub async fn record_lasting(
        context: &Arc<Context>,
        input: Box<dyn Source>,
        layout: Layout,
    ) -> Result<Self> {
        let spool = Spool::with_room(context, layout, 0, context.spiller().shared());
        Self::fill(&Stage::new(context, input.holders()), input, spool).await
    }

    async fn fill(stage: &Arc<Stage>, input: Box<dyn Source>, spool: Spool) -> Result<Self> {
        let recorder =
            Arc::new(Recorder { layout: spool.layout.clone(), spool: Mutex::new(spool) });
        input.run(stage, recorder.clone()).await?;
        recorder.spool.lock().take_tape()
    }

    pub fn rows(&self) -> usize {
        self.run.rows()
    }

    /// Gives single rows by their indexes, which must ascend, in one pass.
    pub(crate) fn seeker(&self) -> impl FnMut(usize) -> Result<Batch> {
        let (mut pages, mut page, mut rows) = (self.pages(), None, 0..0);
        move |index| {
            while index >= rows.end {
                let next = pages.next_page()?.expect("the tape has the row");
                (rows, page) = (rows.end..rows.end + next.view().len(), Some(next));
            }
            let row = (index - rows.start) as u32;
            self.layout.decode(page.as_ref().expect("a page has been read"), row..row + 1)
        }
    }

    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// The layout's kept columns, in order.
    pub fn play(&self) -> Box<dyn Source> {
        Box::new(self.clone())
    }

    /// The same rows, for a reader that needs no lanes.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        let mut pages = self.pages();
        std::iter::from_fn(move || pages.next_page().transpose())
            .map(|page| self.layout.decode_all(&*page?))
    }

    pub fn pages(&self) -> Backtracking {
        Backtracking::over(self.run.clone())
    }
}

struct Recorder {
    layout: Layout,
    spool: Mutex<Spool>,
}

#[async_trait]
impl Sink for Recorder {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        for piece in batch.pieces(usize::MAX, 4 * morsel.stage.sizes.batch_bytes) {
            let records = self.layout.encode(&piece?)?;
            morsel.turn().await;
            self.spool.lock().push_records(records.view())?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.spool.lock().spill()
    }
}

#[async_trait]
impl Source for Tape {
    async fn run(mut self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        self.run.meter = self.run.meter.or_else(|| stage.context.meter.clone());
        stage.drive(Arc::new(Player { layout: self.layout, sink }), self.run).await
    }
}

struct Player {
    layout: Layout,
    sink: Arc<dyn Sink>,
}

impl Producer for Player {
    type Cursor = Run;
    type Piece = RecordsBuilder;
    const ORDERED: bool = true;

    async fn claim(&self, run: &mut Run, morsel: &mut Morsel) -> Result<Option<RecordsBuilder>> {
        morsel.make_room(run.next_page_len().unwrap_or(0), &*self.sink).await?;
        run.read(morsel.stage.sizes.batch_bytes / 2)
    }

    async fn process(&self, records: RecordsBuilder, morsel: &Morsel) -> Result<()> {
        let batch = self.layout.decode_all(&records.finish())?;
        self.sink.push(morsel, batch).await
    }
}
