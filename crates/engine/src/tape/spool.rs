//! A tape that is being written.

use spillway_page::record::{Layout, RecordsView};
use spillway_page::{Batch, Result, RunWriter, Spiller, Type};

use super::Tape;
use crate::{Context, Source};

/// What a spool keeps in memory, unless it is given more.
const KEPT_BYTES: usize = 128 << 10;

pub struct Spool {
    pub(super) layout: Layout,
    writer: RunWriter,
    spiller: Spiller,
    page_bytes: usize,
    room: usize,
}

impl Spool {
    /// It holds little memory, so an operator may have many.
    pub fn new(context: &Context, types: Vec<Type>) -> Self {
        Self::with_room(context, Layout::keyless(types), KEPT_BYTES, context.spiller())
    }

    pub(crate) fn with_room(
        context: &Context,
        layout: Layout,
        room: usize,
        spiller: Spiller,
    ) -> Self {
        let page_bytes = context.sizes.page_bytes;
        Self { layout, writer: RunWriter::new(page_bytes), spiller, page_bytes, room }
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.push_records(self.layout.encode(batch)?.view())
    }

    pub(crate) fn push_records(&mut self, records: RecordsView) -> Result<()> {
        if self.writer.footprint() + records.start(records.len()) > self.room {
            self.spill()?;
        }
        self.writer.extend(records, &mut self.spiller)
    }

    pub(crate) fn spill(&mut self) -> Result<()> {
        self.writer.spill(&mut self.spiller)
    }

    /// The rows so far. The next tape starts empty, in the same file.
    pub(crate) fn take_tape(&mut self) -> Result<Tape> {
        let writer = std::mem::replace(&mut self.writer, RunWriter::new(self.page_bytes));
        Ok(Tape { layout: self.layout.clone(), run: writer.finish(&mut self.spiller)? })
    }

    /// `None` if there are no rows.
    pub fn finish(mut self) -> Result<Option<Box<dyn Source>>> {
        let tape = self.take_tape()?;
        Ok((tape.rows() > 0).then(|| Box::new(tape) as _))
    }
}
