//! Finds the columns of NDJSON that has no schema.

use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_lock::Mutex;
use fearless_simd::{Level, Simd, dispatch};
use foldhash::HashMap;
use spillway_engine::{Context, Morsel, Producer, Stage};
use spillway_page::text::excerpt;
use spillway_page::{Code, Error, Field, Result, Span, error};

use super::document::claim_rows;
use super::members::Splitter;
use super::shape::{Shape, Workspace};
use crate::input::{InputFile, Inputs};
use crate::lines::chunk::{Chunk, Place};

const MAX_COLUMNS: usize = 10_000;
const MAX_NAME: usize = 1024;
const HEAD_BYTES: u64 = 1 << 20;

/// What all the rows show.
pub async fn of_all(
    context: &Arc<Context>,
    inputs: &Inputs,
    skips_bad_rows: bool,
) -> Result<Evidence> {
    let progress = &context.progress;
    progress.total_bytes.fetch_add(inputs.bytes().unwrap_or(0), Relaxed);
    let so_far = Arc::<Mutex<Evidence>>::default();
    for index in 0..inputs.len() {
        let (file, so_far) = (inputs.open(index).await?, so_far.clone());
        Inferring { file, end: u64::MAX, skips_bad_rows, so_far }.run(context).await?;
    }
    Ok(take(&mut *so_far.lock().await))
}

/// What the first rows show.
pub async fn of_head(context: &Arc<Context>, inputs: &Inputs) -> Result<Evidence> {
    let (progress, so_far) = (&context.progress, Arc::<Mutex<Evidence>>::default());
    let (file, read_before) = (inputs.open(0).await?, progress.bytes_read.load(Relaxed));
    let inferring =
        Inferring { file, end: HEAD_BYTES, skips_bad_rows: false, so_far: so_far.clone() };
    inferring.run(context).await?;
    progress.total_bytes.fetch_add(progress.bytes_read.load(Relaxed) - read_before, Relaxed);
    Ok(take(&mut *so_far.lock().await))
}

struct Inferring {
    file: Arc<InputFile>,
    /// No chunk starts past this offset.
    end: u64,
    skips_bad_rows: bool,
    so_far: Arc<Mutex<Evidence>>,
}

impl Inferring {
    async fn run(self, context: &Arc<Context>) -> Result<()> {
        Stage::new(context, 0).drive(Arc::new(self), Place::TOP).await
    }
}

impl Producer for Inferring {
    type Cursor = Place;
    type Piece = Chunk;
    const ORDERED: bool = true;

    async fn claim(&self, place: &mut Place, morsel: &mut Morsel) -> Result<Option<Chunk>> {
        if place.offset > self.end {
            return Ok(None);
        }
        claim_rows(&self.file, place, morsel, None).await
    }

    async fn process(&self, chunk: Chunk, morsel: &Morsel) -> Result<()> {
        let mut lines = chunk.lines()?;
        let weigh = |lines: &_| dispatch!(Level::new(), simd => Evidence::of(simd, &chunk, lines));
        let mut outcome = weigh(&lines);
        // Part of a bad row has been weighed by the time that it is found, so this starts again.
        if outcome.is_err() && self.skips_bad_rows {
            dispatch!(Level::new(), simd => blank_bad_lines(simd, &chunk, &mut lines));
            outcome = weigh(&lines);
        }
        let in_file = |error: Error| error.in_file(&self.file.name);
        let evidence = outcome.map_err(in_file)?;
        morsel.turn().await;
        self.so_far.lock().await.merge(evidence).map_err(in_file)
    }
}

#[inline(always)]
fn blank_bad_lines<S: Simd>(simd: S, chunk: &Chunk, lines: &mut [Span]) {
    let mut splitter = Splitter::new(&chunk.text);
    for line in lines {
        let outcome = splitter.split(simd, *line, &mut |_| Ok(0), |_| Ok(()));
        if outcome.is_err_and(|error| error.code() == Code::BadInput) {
            *line = Span::new(line.range().end, 0);
        }
    }
}

/// What some rows have shown.
#[derive(Default)]
pub struct Evidence {
    names: Names,
    /// One for each name.
    pub shapes: Vec<Shape>,
    pub rows: u64,
    room: Workspace,
}

impl Evidence {
    /// In the order in which their names first appear.
    pub fn columns(&self) -> Vec<Field> {
        let named = self.names.in_order.iter().zip(&self.shapes);
        named.map(|(name, shape)| shape.column(name, self.rows)).collect()
    }

    #[inline(always)]
    fn of<S: Simd>(simd: S, chunk: &Chunk, lines: &[Span]) -> Result<Self> {
        let Self { mut names, mut shapes, mut rows, mut room } = Self::default();
        let (text, mut splitter) = (&chunk.text[..], Splitter::new(&chunk.text));
        for (&line, number) in lines.iter().zip(chunk.start.line..) {
            let outcome = splitter.split(
                simd,
                line,
                &mut |name| names.slot_of(name),
                #[inline(always)]
                |member| {
                    let value = &text[member.value.range()];
                    shape_in(&mut shapes, member.slot).weigh(
                        rows + 1,
                        member.kind,
                        value,
                        &mut room,
                    )
                },
            );
            rows += u64::from(outcome.map_err(|error| error.at_line(number))?);
        }
        Ok(Self { names, shapes, rows, room })
    }

    fn merge(&mut self, later: Self) -> Result<()> {
        self.rows += later.rows;
        for (name, shape) in later.names.in_order.iter().zip(later.shapes) {
            shape_in(&mut self.shapes, self.names.slot_of(name)?).merge(shape, &mut self.room);
        }
        Ok(())
    }
}

#[inline(always)]
fn shape_in(shapes: &mut Vec<Shape>, slot: usize) -> &mut Shape {
    if slot == shapes.len() {
        shapes.push(Shape::default());
    }
    &mut shapes[slot]
}

#[derive(Default)]
struct Names {
    in_order: Vec<Arc<[u8]>>,
    slots: HashMap<Arc<[u8]>, usize>,
}

impl Names {
    fn slot_of(&mut self, name: &[u8]) -> Result<usize> {
        if let Some(&slot) = self.slots.get(name) {
            return Ok(slot);
        }
        let (slot, advice) = (self.in_order.len(), "give a schema that names the wanted columns");
        if slot == MAX_COLUMNS {
            return Err(error!(Limit, "the rows have over {MAX_COLUMNS} different keys; {advice}"));
        } else if name.len() > MAX_NAME {
            let key = excerpt(name);
            return Err(error!(Limit, "the key {key} is over {MAX_NAME} bytes long; {advice}"));
        }
        self.in_order.push(name.into());
        self.slots.insert(self.in_order[slot].clone(), slot);
        Ok(slot)
    }
}
