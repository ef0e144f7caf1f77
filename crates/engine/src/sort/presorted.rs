//! Merging inputs that are sorted already. Each becomes a run, as the sort would have made it.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use spillway_page::record::{Layout, RecordsBuilder, RecordsView};
use spillway_page::{Batch, Result, error};

use super::merge::Merge;
use crate::flow::{Numbering, PerLane};
use crate::{Context, Morsel, Sink, Source, Spool, Stage};

/// Ties go by input. An input that is out of order is an error.
pub async fn merge(
    context: &Arc<Context>,
    inputs: Vec<Box<dyn Source>>,
    layout: Layout,
) -> Result<Box<dyn Source>> {
    let room = Stage::new(context, 1).keepable() / 2 / inputs.len();
    let spool = Spool::with_room(context, layout.clone(), room, context.spiller());
    let checker = Arc::new(Checker {
        layout: layout.clone(),
        numbering: PerLane::new(context.sizes, Numbering::default),
        checked: Mutex::new(Checked { spool, input: 1, rows: 0, last: RecordsBuilder::default() }),
    });
    let mut runs = Vec::new();
    for input in inputs {
        let stage = Stage::new(context, input.holders() + 1);
        input.run(&stage, checker.clone()).await?;
        let checked = &mut *checker.checked.lock();
        let mut run = checked.spool.take_tape()?.run().clone();
        if run.footprint() > room {
            run.spill(&mut context.spiller().shared())?;
        }
        runs.push(run);
        (checked.input, checked.rows) = (checked.input + 1, 0);
    }
    Ok(Box::new(Merge { layout, runs }))
}

struct Checker {
    layout: Layout,
    numbering: PerLane<Numbering>,
    checked: Mutex<Checked>,
}

struct Checked {
    spool: Spool,
    /// Which input this is, from 1, and how many of its rows have come.
    input: usize,
    rows: u64,
    /// The key of the last of them.
    last: RecordsBuilder,
}

#[async_trait]
impl Sink for Checker {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        for piece in batch.pieces(usize::MAX, 4 * morsel.stage.sizes.batch_bytes) {
            let (piece, mut records) = (piece?, RecordsBuilder::default());
            let first = self.numbering.get(morsel.lane).advance(morsel, piece.rows);
            self.layout.append(&piece, Some(first), &mut records)?;
            morsel.turn_even_if_unordered().await;
            self.checked.lock().add(records.view())?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.checked.lock().spool.spill()
    }
}

impl Checked {
    fn add(&mut self, records: RecordsView) -> Result<()> {
        let before = |row: usize| match row {
            0 if self.rows == 0 => &[][..],
            0 => self.last.view().key(0),
            _ => records.key(row - 1),
        };
        if let Some(row) = (0..records.len()).find(|&row| records.key(row) < before(row)) {
            let cause = error!(BadInput, "input {} of merge is not in the given order", self.input);
            return Err(cause.at_row(self.rows + row as u64 + 1));
        }
        self.rows += records.len() as u64;
        self.last.clear();
        self.last.push_key(records, records.len() - 1)?;
        self.spool.push_records(records)
    }
}
