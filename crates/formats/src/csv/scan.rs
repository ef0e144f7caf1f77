//! A pass over the rows of a source.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use spillway_engine::{Morsel, Producer, Screen, Sink, Source, Stage, Stop, decode_screened};
use spillway_page::text::Misfit;
use spillway_page::{Batch, Error, Result, error};

use super::cells::Cells;
use super::census::Census;
use super::chunk::{Chunk, Place, Read, SAMPLE_BYTES};
use super::field::FieldReader;
use super::files::{Files, Sheet};
use super::rejects::Sieve;

pub struct Pass {
    pub files: Arc<Files>,
    /// The first `outputs` make the batch. Any others are only checked, for `onBadRow`.
    pub readers: Vec<Arc<FieldReader>>,
    pub outputs: usize,
    pub census: Option<Arc<Census>>,
    /// Whether it is the query's own pass, which counts the rows and reports the bad ones.
    pub is_final: bool,
}

impl Pass {
    pub fn into_source(self) -> Box<dyn Source> {
        let pass = Arc::new(self);
        pass.files.inputs.clone().scan(move |file, index| {
            let pass = pass.clone();
            async move {
                let sheet = pass.files.sheet_of(file, index).await?;
                let is_last = index + 1 == pass.files.inputs.len();
                let readers = pass.readers_of(&sheet).await?;
                let scan = Scan { pass, sheet, readers, is_last, screens: Vec::new() };
                Ok(Box::new(scan) as Box<dyn Source>)
            }
        })
    }

    /// The files of a list may come from anywhere, so none tells how another spells its values.
    async fn readers_of(&self, sheet: &Sheet) -> Result<Vec<Arc<FieldReader>>> {
        if !self.files.is_list() || self.readers.is_empty() {
            return Ok(self.readers.clone());
        }
        let head = sheet.head(SAMPLE_BYTES, self.files.sizes).await;
        let mut readers = Vec::new();
        for reader in &self.readers {
            let mut reader = reader.afresh(&self.files);
            if let Some(head) = &head {
                reader.start(&self.files, (sheet, head)).await?;
            }
            readers.push(reader.into());
        }
        Ok(readers)
    }
}

/// A pass over one of the files.
struct Scan {
    pass: Arc<Pass>,
    sheet: Sheet,
    readers: Vec<Arc<FieldReader>>,
    is_last: bool,
    screens: Vec<Arc<dyn Screen>>,
}

#[async_trait]
impl Source for Scan {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let (start, census) = (self.sheet.layout.start, self.pass.census.clone());
        let completed = census.filter(|_| self.is_last);
        self.sheet.chunker.file.pass(0..start.offset);
        stage.drive(Arc::new(Scanning { scan: *self, sink }), start).await?;
        completed.inspect(|census| census.is_complete.store(true, Relaxed));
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
        let (chunker, sizes) = (&self.scan.sheet.chunker, morsel.stage.sizes);
        let mut extent = sizes.chunk_bytes().into();
        loop {
            match chunker.read(*place, extent, false).await? {
                Read::Rows(chunk) => {
                    chunker.file.pass(place.offset..chunk.end.offset);
                    *place = chunk.end;
                    return Ok(Some(chunk));
                }
                Read::LongRow => extent = chunker.measure_row(*place, extent, sizes).await?,
                Read::End => return Ok(None),
            }
            morsel.make_room(extent.len, &*self.sink).await?;
        }
    }

    /// The rows before a fault go on first, since a `limit` may want no others.
    async fn process(&self, chunk: Chunk, morsel: &Morsel) -> Result<()> {
        let cells = self.scan.sheet.cut(chunk)?;
        let (batch, outcome) = self.scan.decode(cells, morsel).await?;
        if batch.rows > 0 {
            self.sink.push(morsel, batch).await?;
        }
        outcome
    }
}

/// What is wrong with a row that has the right cells.
struct Fault {
    /// The reader that it came from, unless that was a screen.
    reader: Option<usize>,
    error: Error,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { reader: None, error }
    }
}

impl Scan {
    /// The rows up to the first fault that is not to be skipped, and that fault.
    async fn decode(&self, cells: Cells, morsel: &Morsel) -> Result<(Batch, Result<()>)> {
        let (Pass { files, census, is_final, .. }, Self { sheet, readers, .. }) =
            (&*self.pass, self);
        self.refuse_unnamed_values(&cells)?;
        if let Some(census) = census {
            census.take(sheet, &cells, &files.conventions)?;
        }
        for reader in readers {
            if reader.is_wary() {
                reader.learn(files, (sheet, &cells), morsel).await?;
            }
        }
        let (rows, decoded) = match &files.bad_rows {
            None => self.decode_strictly(&cells, morsel).await?,
            Some(_) if !is_final => (0, (Batch { rows: 0, columns: Vec::new() }, Ok(()))),
            Some(bad_rows) => {
                let sieve = Sieve { files, sheet, cells: &cells, morsel };
                let (good, rows) = sieve.keep_good(readers, self.pass.outputs, bad_rows).await?;
                (good.rows, self.screen(&good, morsel, &|row| cells.line_of(rows[row], 0))?)
            }
        };
        if *is_final {
            morsel.stage.context.progress.rows_read.fetch_add(rows as u64, Relaxed);
        }
        Ok(decoded)
    }

    /// Also gives the number of rows that were read.
    async fn decode_strictly(
        &self,
        cells: &Cells,
        morsel: &Morsel,
    ) -> Result<(usize, (Batch, Result<()>))> {
        let (files, Self { sheet, readers, .. }) = (&self.pass.files, self);
        let mut outcome = cells.flaws().first().map_or(Ok(()), |flaw| {
            Err(sheet.flaw_error(cells, flaw, cells.line_counter()(flaw.position())))
        });
        let (mut count, mut retried) = (cells.rows() as usize, Vec::new());
        loop {
            let read = |at: usize, rows: Option<&[u32]>| {
                let read = match rows {
                    Some(rows) => readers[at].read(files, (sheet, cells), rows.iter().copied())?,
                    None => readers[at].read(files, (sheet, cells), 0..count as u32)?,
                };
                read.map_err(|Misfit { row, error }| {
                    Stop::AtRow(row, Fault { reader: Some(at), error })
                })
            };
            match decode_screened(&self.screens, morsel, (count, readers.len()), read) {
                Ok(batch) => return Ok((count, (batch, outcome))),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::AtRow(_, Fault { reader: Some(at), .. })) if !retried.contains(&at) => {
                    retried.push(at);
                    readers[at].learn(files, (sheet, cells), morsel).await?;
                }
                Err(Stop::AtRow(row, Fault { reader, error })) => {
                    let column = reader.map(|at| readers[at].column(sheet));
                    let line = cells.line_of(row as u32, column.unwrap_or(0));
                    (count, outcome) = (row, Err(sheet.placed(error, line, column)));
                }
            }
        }
    }

    /// Screens rows that are all decoded already.
    fn screen(
        &self,
        batch: &Batch,
        morsel: &Morsel,
        line_of: &dyn Fn(usize) -> u64,
    ) -> Result<(Batch, Result<()>)> {
        let pick = |at: usize, rows: Option<&[u32]>| match rows {
            Some(rows) => Ok(batch.columns[at].take(rows)?),
            None => Ok(batch.columns[at].clone()),
        };
        match decode_screened(&self.screens, morsel, (batch.rows, batch.columns.len()), pick) {
            Ok(passing) => Ok((passing, Ok(()))),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::AtRow(row, error)) => {
                let fault = Err(self.sheet.placed(error, line_of(row), None));
                let (before, earlier) = self.screen(&batch.slice(0..row)?, morsel, line_of)?;
                Ok((before, earlier.and(fault)))
            }
        }
    }

    /// With no schema, a value would be lost unseen in a column that was dropped as unused.
    fn refuse_unnamed_values(&self, cells: &Cells) -> Result<()> {
        let Sheet { layout, columns, .. } = &self.sheet;
        let dropped = (layout.used_width..layout.width()).filter(|at| !columns.contains(at));
        for column in dropped.filter(|_| !self.pass.files.has_schema) {
            let texts = cells.texts(column, 0..cells.rows())?;
            if let Some(row) = texts.iter().position(|text| !text.trim_ascii().is_empty()) {
                let cause =
                    "the row has a value in a column with no name; name it, or give a schema";
                let line = cells.line_of(row as u32, column);
                return Err(self.sheet.placed(error!(BadInput, "{cause}"), line, None));
            }
        }
        Ok(())
    }
}
