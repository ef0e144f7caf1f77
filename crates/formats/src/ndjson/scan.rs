//! A pass over one input's rows.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use fearless_simd::{Level, dispatch};
use foldhash::HashMap;
use spillway_engine::{Morsel, Producer, Screen, Sink, Source, Stage, Stop, decode_screened};
use spillway_page::text::Misfit;
use spillway_page::{Batch, Code, Error, Field, Result, Span};

use super::cells::Cells;
use super::document::claim_rows;
use super::guess::{Trial, Weighing, wrong_guess};
use super::members::{Member, Splitter};
use crate::Guess;
use crate::bad_rows::{BadRow, BadRows};
use crate::input::InputFile;
use crate::lines::chunk::{Chunk, Place};

/// The most lines that are worked on at once, which bounds the faults that are held.
const MAX_GROUP: usize = 2048;

/// What is wrong with each bad line of a chunk, by its index.
type Faults = BTreeMap<usize, Error>;

/// What a pass reads, in every input.
pub struct Layout {
    /// The batch's columns, and then those that are only checked.
    fields: Vec<Field>,
    /// Which of the reader's columns each of those is.
    columns: Vec<usize>,
    outputs: usize,
    /// For all the reader's columns. Those that are not read share the slot after the fields.
    slots: HashMap<Vec<u8>, usize>,
    bad_rows: Option<BadRows>,
    trial: Option<Arc<Trial>>,
}

impl Layout {
    pub fn new(
        all: &[Field],
        (columns, outputs): (Vec<usize>, usize),
        bad_rows: Option<BadRows>,
        trial: Option<Arc<Trial>>,
    ) -> Self {
        let fields: Vec<_> = columns.iter().map(|&column| all[column].clone()).collect();
        let unread = all.iter().map(|field| (field, fields.len()));
        let slots = unread.chain(fields.iter().zip(0..));
        let slots = slots.map(|(field, slot)| (field.name.clone().into_bytes(), slot)).collect();
        Self { fields, columns, outputs, slots, bad_rows, trial }
    }
}

pub struct Scan {
    pub file: Arc<InputFile>,
    pub layout: Arc<Layout>,
    pub is_last: bool,
    pub screens: Vec<Arc<dyn Screen>>,
}

#[async_trait]
impl Source for Scan {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let completed = self.layout.trial.clone().filter(|_| self.is_last);
        stage.drive(Arc::new(Scanning { scan: *self, sink }), Place::TOP).await?;
        completed.inspect(|trial| trial.is_complete.store(true, Relaxed));
        Ok(())
    }

    fn accept(&mut self, screen: &Arc<dyn Screen>) -> bool {
        self.screens.push(screen.clone());
        true
    }
}

struct Scanning {
    scan: Scan,
    sink: Arc<dyn Sink>,
}

impl Producer for Scanning {
    type Cursor = Place;
    type Piece = Chunk;
    const ORDERED: bool = true;

    async fn claim(&self, place: &mut Place, morsel: &mut Morsel) -> Result<Option<Chunk>> {
        claim_rows(&self.scan.file, place, morsel, Some(&*self.sink)).await
    }

    /// The rows before a fault go on first, since a `limit` may want no others.
    async fn process(&self, chunk: Chunk, morsel: &Morsel) -> Result<()> {
        let Scan { file, layout, .. } = &self.scan;
        let (lines, mut splitter) = (chunk.lines()?, Splitter::new(&chunk.text));
        let placed = |index: usize, error: Error| {
            error.in_file(&file.name).at_line(chunk.start.line + index as u64)
        };
        // Missing members take room too, so a chunk's cells can be many times its size.
        let max_cells = 2 * morsel.stage.sizes.batch_bytes / size_of::<Span>();
        let group_len = (max_cells / layout.fields.len().max(1)).clamp(1, MAX_GROUP);
        for first in (0..lines.len()).step_by(group_len) {
            let group = first..lines.len().min(first + group_len);
            let mut cells = Cells::new(chunk.text.clone(), layout.fields.len(), group.len())?;
            let mut faults;
            if let Some(trial) = layout.trial.as_ref().filter(|trial| !trial.is_confirmed()) {
                let (text, mut weighing) = (&chunk.text[..], Weighing::new(trial, &layout.columns));
                let weigh = |line, member: &_| weighing.weigh(line, member, text);
                faults = self.scan.split(&mut splitter, (&lines, group), &mut cells, weigh);
                weighing.check(&layout.fields, cells.lines.len())?;
            } else {
                faults = self.scan.split(&mut splitter, (&lines, group), &mut cells, |_, _| Ok(()));
            }
            if let Some(bad_rows) = &layout.bad_rows {
                let skipped = self.scan.set_aside(&mut cells, &mut faults)?;
                let bad_row = |(index, error): (usize, Error)| {
                    BadRow::new(placed(index, error), &chunk.text[lines[index].range()])
                };
                if !skipped.is_empty() {
                    bad_rows.reject(morsel, skipped.into_iter().map(bad_row).collect()).await?;
                }
            }
            let batch = self.scan.decode_until_fault(cells, &mut faults, morsel)?;
            if batch.rows > 0 {
                self.sink.push(morsel, batch).await?;
            }
            if let Some((index, error)) = faults.pop_first() {
                return Err(placed(index, error));
            }
        }
        Ok(())
    }
}

impl Scan {
    /// Adds a group of lines to `cells`, and shows `inspect` each member with its line's index.
    fn split(
        &self,
        splitter: &mut Splitter,
        (lines, group): (&[Span], Range<usize>),
        cells: &mut Cells,
        mut inspect: impl FnMut(usize, &Member) -> Result<()>,
    ) -> Faults {
        let Layout { slots, fields, trial, .. } = &*self.layout;
        let mut slot_of = |name: &[u8]| match slots.get(name) {
            None if trial.is_some() => Err(wrong_guess()),
            slot => Ok(slot.copied().unwrap_or(fields.len())),
        };
        let mut faults = Faults::new();
        dispatch!(Level::new(), simd => for index in group {
            let (line, inspect) = ((index, lines[index]), |member: &_| inspect(index, member));
            if let Err(error) = cells.add(simd, splitter, line, &mut slot_of, inspect) {
                faults.insert(index, error);
            }
        });
        faults
    }

    /// Checks every cell, and takes out the bad rows. The faults that remain are not the input's.
    fn set_aside(&self, cells: &mut Cells, faults: &mut Faults) -> Result<Faults> {
        /// After a misfit others are likely, so few rows are checked at a time.
        const WARY: usize = 16;
        for (slot, field) in self.layout.fields.iter().enumerate() {
            let (rows, mut start, mut stride) = (cells.lines.len(), 0, MAX_GROUP);
            while start < rows {
                let end = rows.min(start + stride);
                (start, stride) = match cells.decode(slot, field, start as u32..end as u32)? {
                    Ok(_) => (end, 2 * stride),
                    Err(Misfit { row, error }) => {
                        let line = cells.lines[start + row] as usize;
                        faults.entry(line).or_insert_with(|| error.in_column(&field.name));
                        (start + row + 1, WARY)
                    }
                };
            }
        }
        let (skipped, fatal): (Faults, Faults) = std::mem::take(faults)
            .into_iter()
            .partition(|(_, error)| error.code() == Code::BadInput);
        if !skipped.is_empty() {
            cells.retain_lines(|line| !skipped.contains_key(&line));
        }
        *faults = fatal;
        if let Some(first_fatal) = faults.keys().next() {
            return Ok(skipped.into_iter().filter(|(line, _)| line < first_fatal).collect());
        }
        Ok(skipped)
    }

    /// The rows before the first fault, which this may be the one to find.
    fn decode_until_fault(
        &self,
        cells: Cells,
        faults: &mut Faults,
        morsel: &Morsel,
    ) -> Result<Batch> {
        loop {
            let end = faults.keys().next().copied().unwrap_or(usize::MAX);
            let rows = cells.lines.partition_point(|&line| (line as usize) < end);
            let decode = |slot: usize, passing: Option<&[u32]>| {
                let field = &self.layout.fields[slot];
                let decoded = match passing {
                    Some(passing) => cells.decode(slot, field, passing.iter().copied())?,
                    None => cells.decode(slot, field, 0..rows as u32)?,
                };
                decoded
                    .map_err(|Misfit { row, error }| Stop::AtRow(row, error.in_column(&field.name)))
            };
            match decode_screened(&self.screens, morsel, (rows, self.layout.outputs), decode) {
                Ok(batch) => {
                    morsel.stage.context.progress.rows_read.fetch_add(rows as u64, Relaxed);
                    return Ok(batch);
                }
                Err(Stop::AtRow(row, error)) => faults.insert(cells.lines[row] as usize, error),
                Err(Stop::Failed(error)) => return Err(error),
            };
        }
    }
}
