//! The source `lines`. Its strings point into the chunks that they were read in.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{Morsel, Producer, Sink, Source, Stage};
use spillway_page::{Batch, Buffer, Column, Field, Result, Span, Texts};

use super::chunk::{Chunk, Place, check_utf8};
use crate::input::InputFile;
use crate::{Inputs, Opening, Reader};

/// The field that has the text. The other has the offset.
const LINE: usize = 0;
const USUAL_LINE_BYTES: u64 = 80;

pub struct LinesReader {
    inputs: Inputs,
    fields: Vec<Field>,
}

impl LinesReader {
    pub fn new(opening: Opening) -> Self {
        Self { inputs: opening.inputs, fields: opening.columns.expect("the facade names them") }
    }
}

#[async_trait]
impl Reader for LinesReader {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimate(&self) -> Option<u64> {
        self.inputs.bytes().map(|bytes| bytes / USUAL_LINE_BYTES)
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        let wanted = wanted.to_vec();
        self.inputs.scan(move |file, _| {
            let scan: Box<dyn Source> = Box::new(Scan { file, wanted: wanted.clone() });
            std::future::ready(Ok(scan))
        })
    }
}

struct Scan {
    file: Arc<InputFile>,
    wanted: Vec<usize>,
}

#[async_trait]
impl Source for Scan {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Scanning { scan: *self, sink }), Place::TOP).await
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
        Chunk::claim(&self.scan.file, place, morsel, Some(&*self.sink)).await
    }

    /// The lines before a fault go on first, since a `limit` may want no others.
    async fn process(&self, chunk: Chunk, morsel: &Morsel) -> Result<()> {
        let mut lines = chunk.lines()?;
        let outcome = check_utf8(&chunk.text).map_err(|(at, error)| {
            lines.truncate(lines.partition_point(|line| line.range().end <= at));
            error.in_file(&self.scan.file.name).at_line(chunk.start.line + lines.len() as u64)
        });
        morsel.stage.context.progress.rows_read.fetch_add(lines.len() as u64, Relaxed);
        // Short lines would otherwise make a batch many times the size of their chunk.
        for lines in lines.chunks(morsel.stage.sizes.batch_bytes / size_of::<Span>()) {
            let columns = self.scan.wanted.iter().map(|&field| column(field, &chunk, lines));
            let batch = Batch { rows: lines.len(), columns: columns.collect::<Result<_>>()? };
            self.sink.push(morsel, batch).await?;
        }
        outcome
    }
}

fn column(field: usize, chunk: &Chunk, lines: &[Span]) -> Result<Column> {
    Ok(if field == LINE {
        Column::new(Texts::new(Buffer::collect(lines.iter().copied())?, chunk.text.clone()), None)
    } else {
        let offset = |line: &Span| chunk.start.offset as i64 + i64::from(line.start);
        Column::new(Buffer::collect(lines.iter().map(offset))?, None)
    })
}
