//! One lane at a time finds the next rows, and all read and convert theirs at once.

use std::ops::Range;
use std::sync::Arc;

use arrow_ipc::{DictionaryBatch, RecordBatch};
use async_trait::async_trait;
use futures_lite::future::yield_now;
use spillway_engine::{Context, Morsel, Producer, Sink, Source, Stage};
use spillway_page::Result;

use super::body::{Body, Dictionaries, Layout};
use super::messages::{ArrowFile, Place};
use super::unpack::Unpacker;
use crate::columnar::{Array, Block, Cells, Dictionary, Pick, damaged};

pub struct Scan {
    pub file: ArrowFile,
    pub picks: Vec<Pick>,
}

#[async_trait]
impl Source for Scan {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { file, picks } = *self;
        let cursor = Cursor {
            place: file.start.clone(),
            dictionaries: Dictionaries::new(),
            left: Piece { arrays: Arc::default(), first_row: 0, rows: 0..0 },
            passed: 0,
        };
        stage.drive(Arc::new(Running { file, picks, sink }), cursor).await
    }
}

struct Running {
    file: ArrowFile,
    picks: Vec<Pick>,
    sink: Arc<dyn Sink>,
}

struct Cursor {
    place: Place,
    dictionaries: Dictionaries,
    /// What is unclaimed of the current batch.
    left: Piece,
    passed: u64,
}

#[derive(Clone)]
struct Piece {
    /// The wanted columns of a batch.
    arrays: Arc<[Array]>,
    /// How many rows of the file come before the batch.
    first_row: u64,
    rows: Range<usize>,
}

impl Producer for Running {
    type Cursor = Cursor;
    type Piece = Piece;
    const ORDERED: bool = true;

    async fn claim(&self, cursor: &mut Cursor, morsel: &mut Morsel) -> Result<Option<Piece>> {
        while cursor.left.rows.is_empty() {
            let has_more = self.advance(cursor, &morsel.stage.context).await;
            if !has_more.map_err(|error| error.in_file(&self.file.input.name))? {
                self.file.input.pass(cursor.passed..self.file.len);
                return Ok(None);
            }
        }
        let left = &mut cursor.left;
        let (rows, weight) = self.block(left).fitting(left.rows.clone(), self.file.sizes)?;
        morsel.make_room(weight, &*self.sink).await?;
        left.rows.start = rows.end;
        Ok(Some(Piece { rows, ..left.clone() }))
    }

    async fn process(&self, piece: Piece, morsel: &Morsel) -> Result<()> {
        self.block(&piece).push(piece.rows.clone(), morsel, &*self.sink).await
    }
}

impl Running {
    fn block<'a>(&'a self, piece: &'a Piece) -> Block<'a> {
        let columns = self.picks.iter().zip(piece.arrays.iter());
        let columns = columns.map(|(pick, array)| (&pick.field, array as &dyn Cells, 0)).collect();
        Block { file: &self.file.input, columns, first_row: piece.first_row }
    }

    /// Takes in the next message, if there is one.
    async fn advance(&self, cursor: &mut Cursor, context: &Context) -> Result<bool> {
        let Some(envelope) = self.file.next(&mut cursor.place)? else { return Ok(false) };
        let (message, body) = (envelope.message()?, envelope.body()?);
        let passed = cursor.passed.max(body.start);
        self.file.input.pass(std::mem::replace(&mut cursor.passed, passed)..passed);
        if let Some(batch) = message.header_as_record_batch() {
            let mut body = Body::new(&self.file.input, body, batch, &cursor.dictionaries);
            let mut wanted: Vec<_> = self.picks.iter().map(|_| None).collect();
            for (in_file, layout) in self.file.layouts.iter().enumerate() {
                let array = body.column(layout)?;
                if let Some(at) = self.picks.iter().position(|pick| pick.in_file == in_file) {
                    wanted[at] = Some(array);
                }
            }
            let mut arrays: Vec<_> = wanted.into_iter().flatten().collect();
            unpack(context, batch, &mut arrays).await?;
            let first_row = cursor.left.first_row + cursor.left.rows.end as u64;
            cursor.left =
                Piece { arrays: arrays.into(), first_row, rows: 0..batch.length() as usize };
        } else if let Some(batch) = message.header_as_dictionary_batch() {
            self.add_dictionary(batch, body, &mut cursor.dictionaries, context).await?;
        } else {
            return Err(damaged("a message is not a batch"));
        }
        if cursor.left.rows.is_empty() {
            yield_now().await;
        }
        Ok(true)
    }

    async fn add_dictionary(
        &self,
        message: DictionaryBatch<'_>,
        body: Range<u64>,
        dictionaries: &mut Dictionaries,
        context: &Context,
    ) -> Result<()> {
        let mut wanted = self.picks.iter().map(|pick| &self.file.layouts[pick.in_file]);
        let Some(layout) = wanted.find_map(|layout| Layout::of_dictionary(layout, message.id()))
        else {
            return Ok(());
        };
        let batch = message.data().ok_or_else(|| damaged("a dictionary has no values"))?;
        let mut values = [Body::new(&self.file.input, body, batch, dictionaries).column(layout)?];
        unpack(context, batch, &mut values).await?;
        let earlier = dictionaries.remove(&message.id()).filter(|_| message.isDelta());
        let mut parts = earlier.map(|earlier| earlier.parts.clone()).unwrap_or_default();
        parts.extend(values.map(Arc::new));
        dictionaries.insert(message.id(), Dictionary::new(parts, context.sizes));
        Ok(())
    }
}

async fn unpack(context: &Context, batch: RecordBatch<'_>, arrays: &mut [Array]) -> Result<()> {
    let Some(compression) = batch.compression() else { return Ok(()) };
    let mut unpacker = Unpacker::new(context, compression.codec());
    for array in arrays {
        unpacker.unpack(array).await?;
    }
    Ok(())
}
