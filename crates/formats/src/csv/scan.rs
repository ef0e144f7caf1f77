//! A pass over a file's rows.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{Morsel, Producer, Screen, Sink, Source, Stage, Stop, decode_screened};
use spillway_page::record::Rows;
use spillway_page::text::{Misfit, parse_column};
use spillway_page::{Batch, Buffer, Column, Field, Result, Span, Texts, Type, error};

use super::cells::{Cells, Fault};
use super::chunk::{Chunk, Chunker, Place, Read};
use super::names::Names;

/// What all passes over a file share.
pub struct Shared {
    pub chunker: Chunker,
    pub names: Names,
    /// The unquoted cells that mean null, besides the empty one.
    pub nulls: Vec<String>,
}

impl Shared {
    pub fn find_nulls(&self, cells: &Cells, texts: Texts) -> Result<Column> {
        let words = &self.nulls;
        let is_word =
            |span: Span| words.iter().any(|word| word.as_bytes() == &texts.data[span.range()]);
        let is_null =
            |&span: &Span| u8::from(((span.len == 0) | is_word(span)) & !cells.is_quoted(span));
        let nulls = Buffer::collect(texts.spans.iter().map(is_null))?;
        if words.is_empty() {
            return Ok(Column::with_flags(texts, nulls));
        }
        let spans = texts
            .spans
            .iter()
            .zip(nulls.iter())
            .map(|(&span, &null)| if null == 0 { span } else { Span::default() });
        Ok(Column::with_flags(Texts::new(Buffer::collect(spans)?, texts.data), nulls))
    }
}

pub struct Scan {
    pub shared: Arc<Shared>,
    pub start: Place,
    /// For each output, which of the file's columns it is, and how it is read.
    pub columns: Vec<(usize, Field)>,
    pub screens: Vec<Arc<dyn Screen>>,
    pub counts_rows: bool,
}

#[async_trait]
impl Source for Scan {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let start = self.start;
        self.shared.chunker.file.pass(0..start.offset);
        stage.drive(Arc::new(Scanning { scan: *self, sink }), start).await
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
        let (chunker, sizes) = (&self.scan.shared.chunker, morsel.stage.sizes);
        let mut len = sizes.chunk_bytes();
        loop {
            match chunker.read(*place, len).await? {
                Read::Rows(chunk) => {
                    chunker.file.pass(place.offset..chunk.end.offset);
                    *place = chunk.end;
                    return Ok(Some(chunk));
                }
                Read::LongRow => len = chunker.measure_row(*place, sizes).await?,
                Read::End => return Ok(None),
            }
            morsel.make_room(len, &*self.sink).await?;
        }
    }

    /// The rows before a fault go on first, since a `limit` may want no others.
    async fn process(&self, chunk: Chunk, morsel: &Morsel) -> Result<()> {
        let Shared { chunker, names: Names { unique: names, .. }, .. } = &*self.scan.shared;
        let mut cells = Cells::new(chunk, names.len())?;
        let batch = loop {
            match self.scan.decode(&cells, morsel) {
                Ok(batch) => break batch,
                Err(Stop::AtRow(row, fault)) => (cells.rows, cells.fault) = (row, Some(fault)),
                Err(Stop::Failed(error)) => return Err(error),
            }
        };
        if self.scan.counts_rows {
            morsel.stage.context.progress.rows_read.fetch_add(cells.rows as u64, Relaxed);
        }
        let outcome = cells.fault.take().map_or(Ok(()), |Fault { column, error }| {
            let error = error
                .in_file(&chunker.file.name)
                .at_line(cells.line_of(cells.rows, column.unwrap_or(0)));
            Err(column.into_iter().fold(error, |error, column| error.in_column(&names[column])))
        });
        drop(cells);
        if batch.rows > 0 {
            self.sink.push(morsel, batch).await?;
        }
        outcome
    }
}

impl Scan {
    fn decode(&self, cells: &Cells, morsel: &Morsel) -> Result<Batch, Stop<Fault>> {
        let parse = |output: usize, rows: Option<&[u32]>| {
            let (column, field) = &self.columns[output];
            let parsed = match rows {
                Some(rows) => self.parse(cells, *column, field, rows.iter().copied())?,
                None => self.parse(cells, *column, field, 0..cells.rows as u32)?,
            };
            parsed.map_err(|Misfit { row, error }| {
                Stop::AtRow(row, Fault { column: Some(*column), error })
            })
        };
        decode_screened(&self.screens, morsel, (cells.rows, self.columns.len()), parse)
    }

    fn parse(
        &self,
        cells: &Cells,
        column: usize,
        field: &Field,
        rows: impl Rows,
    ) -> Result<Result<Column, Misfit>> {
        let texts = cells.texts(column, rows)?;
        // Parsing makes an empty cell null by itself, in every type but these two.
        let has_nulls = match field.ty {
            Type::String | Type::Bytes => field.nullable,
            _ => !self.shared.nulls.is_empty(),
        };
        let texts = if has_nulls {
            self.shared.find_nulls(cells, texts)?
        } else {
            Column::new(texts, None)
        };
        Ok(parse_column(&texts, field.ty)?.and_then(|parsed| match parsed.first_null() {
            Some(row) if !field.nullable => Err(Misfit {
                row,
                error: error!(
                    BadInput,
                    "expected {}, found no value, and the column is not nullable", field.ty
                ),
            }),
            _ => Ok(parsed),
        }))
    }
}
