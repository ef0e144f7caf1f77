//! Reading one row group: how many rows make a batch, and which columns must go through disk.

use std::ops::Range;

use async_lock::Mutex;
use futures_lite::future::yield_now;
use parquet::file::metadata::ParquetMetaData;
use spillway_engine::{Morsel, Sink};
use spillway_page::{Error, Result};

use super::column::Decoder;
use super::footer::ParquetFile;
use super::need::{Need, choose_stashed};
use super::pages::Chunk;
use super::stash::{Stash, Stasher};
use crate::columnar::{Array, Block, Cells, Pick};

pub struct Group {
    pub rows: usize,
    pub batch_rows: usize,
    /// About what a batch takes where the rows are largest.
    pub batch_bytes: usize,
    /// How many rows of the file come before.
    first_row: u64,
    columns: Vec<Feed>,
}

enum Feed {
    Direct(Mutex<Queue>),
    Stashed(Stash),
}

/// A column decodes in order, but lanes come for their batches in any.
struct Queue {
    decoder: Decoder,
    decoded: usize,
    waiting: Vec<(usize, Array)>,
    failure: Option<Error>,
}

impl Queue {
    fn take(&mut self, batch: usize) -> Result<Array> {
        while self.decoded <= batch && self.failure.is_none() {
            match self.decoder.decode() {
                Ok(array) => self.waiting.push((self.decoded, array)),
                Err(error) => self.failure = Some(error),
            }
            self.decoded += 1;
        }
        match self.waiting.iter().position(|(index, _)| *index == batch) {
            Some(at) => Ok(self.waiting.swap_remove(at).1),
            None => Err(self.failure.clone().expect("each batch is taken once")),
        }
    }
}

/// What a row group is opened with.
pub struct Opening<'a> {
    pub file: &'a ParquetFile,
    pub picks: &'a [Pick],
    pub metadata: &'a ParquetMetaData,
    pub first_row: u64,
}

impl Opening<'_> {
    /// Call while claiming a morsel.
    pub async fn open(self, morsel: &Morsel, sink: &dyn Sink) -> Result<Group> {
        let Self { file, picks, metadata, first_row } = self;
        let (group, sizes) = (metadata.row_group(0), file.sizes);
        let rows = group.num_rows() as usize;
        let survey = |pick: &Pick| {
            let chunks = file
                .root(pick)
                .leaves
                .clone()
                .map(|leaf| Chunk::survey(file, group.column(leaf), rows));
            let chunks = chunks
                .collect::<Result<Vec<_>>>()
                .map_err(|error| error.in_column(&pick.field.name))?;
            let need =
                chunks.iter().map(|chunk| Need::of(chunk, rows)).fold(Need::default(), Need::and);
            if need.row_bytes > sizes.max_row_bytes() {
                return Err(sizes
                    .oversized_row(need.row_bytes.min(usize::MAX / 4))
                    .in_column(&pick.field.name));
            }
            Ok((chunks, need))
        };
        let (chunks, needs): (Vec<_>, Vec<_>) = picks.iter().map(survey).collect::<Result<_>>()?;
        let (are_stashed, held) = choose_stashed(&needs, sizes);
        morsel.set_aside(held, sink).await?;

        let all = needs.iter().copied().fold(Need::default(), Need::and);
        let (batch_rows, mut stasher) =
            (all.batch_rows(sizes), Stasher::new(&morsel.stage.context));
        let mut columns = Vec::new();
        for (at, pick) in picks.iter().enumerate() {
            let decoder = |rows| Decoder::new(file.root(pick), metadata, &chunks[at], rows);
            columns.push(if are_stashed[at] {
                let decoder = decoder(needs[at].batch_rows(sizes))?;
                Feed::Stashed(
                    stasher
                        .stash(
                            decoder,
                            &file.input,
                            &pick.field,
                            first_row..first_row + rows as u64,
                        )
                        .await?,
                )
            } else {
                Feed::Direct(Mutex::new(Queue {
                    decoder: decoder(batch_rows)?,
                    decoded: 0,
                    waiting: Vec::new(),
                    failure: None,
                }))
            });
        }
        Ok(Group { rows, batch_rows, batch_bytes: batch_rows * all.row_bytes, first_row, columns })
    }
}

impl Group {
    fn rows_of(&self, batch: usize) -> Range<usize> {
        batch * self.batch_rows..self.rows.min((batch + 1) * self.batch_rows)
    }

    /// A batch of each column that is not stashed. A lane first takes the columns that are free, so
    /// that lanes unpack different pages at once.
    async fn decode(&self, batch: usize) -> Vec<Option<Result<Array>>> {
        let if_free = |feed: &Feed| match feed {
            Feed::Direct(queue) => queue.try_lock().map(|mut queue| queue.take(batch)),
            Feed::Stashed(_) => None,
        };
        let mut arrays: Vec<_> = self.columns.iter().map(if_free).collect();
        for (feed, array) in self.columns.iter().zip(&mut arrays) {
            if let (Feed::Direct(queue), None) = (feed, &array) {
                *array = Some(queue.lock().await.take(batch));
            }
        }
        arrays
    }

    pub async fn push(
        &self,
        batch: usize,
        (file, picks): (&ParquetFile, &[Pick]),
        morsel: &Morsel,
        sink: &dyn Sink,
    ) -> Result<()> {
        let (arrays, rows) = (self.decode(batch).await, self.rows_of(batch));
        let first_row = self.first_row + rows.start as u64;
        let mut block = Block { file: &file.input, columns: Vec::new(), first_row };
        for ((Pick { field, .. }, feed), array) in picks.iter().zip(&self.columns).zip(&arrays) {
            block.columns.push(match (feed, array) {
                (Feed::Stashed(stash), _) => (field, stash as &dyn Cells, rows.start),
                (_, Some(Ok(array))) => (field, array, 0),
                (_, Some(Err(error))) => {
                    return Err(error.clone().in_column(&field.name).in_file(&file.input.name));
                }
                (_, None) => unreachable!("every direct column is decoded"),
            });
        }
        let mut left = 0..rows.len();
        while !left.is_empty() {
            let (piece, _) = block.fitting(left.clone(), file.sizes)?;
            left.start = piece.end;
            block.push(piece, morsel, sink).await?;
            if !left.is_empty() {
                yield_now().await;
            }
        }
        Ok(())
    }
}
