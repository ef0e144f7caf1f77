//! Decoding one column of one row group, a batch of rows at a time.

use std::sync::{Arc, OnceLock};

use arrow_schema::FieldRef;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as LibraryResult};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use spillway_page::{Error, Result};

use super::pages::Chunk;
use super::schema::Root;
use crate::columnar::{Array, damaged, guarded};

/// The library turns the errors that pass through it into text, so ours are kept aside.
type Failure = Arc<OnceLock<Error>>;

pub struct Decoder {
    reader: ParquetRecordBatchReader,
    field: FieldRef,
    failure: Failure,
    batch_rows: usize,
    rows_left: usize,
}

impl Decoder {
    /// `group` has just the one row group, and `chunks` are those of the column's leaves there.
    pub fn new(
        root: &Root,
        group: &ParquetMetaData,
        chunks: &[Chunk],
        batch_rows: usize,
    ) -> Result<Self> {
        let source = Leaves { group, chunks, failure: Failure::default() };
        let reader = guarded(|| {
            ParquetRecordBatchReader::try_new_with_row_groups(
                &root.levels,
                &source,
                batch_rows,
                None,
            )
            .map_err(damaged)
        })?;
        let (field, rows_left) = (root.field.clone(), source.num_rows());
        Ok(Self { reader, field, failure: source.failure, batch_rows, rows_left })
    }

    /// The next batch, of which there must be one.
    pub fn decode(&mut self) -> Result<Array> {
        let rows = self.batch_rows.min(self.rows_left);
        self.rows_left -= rows;
        let outcome = guarded(|| {
            let batch = self.reader.next().transpose().map_err(damaged)?;
            match batch.filter(|batch| batch.num_rows() == rows) {
                Some(batch) if self.rows_left > 0 || self.reader.next().is_none() => {
                    Ok(Array::in_memory(&self.field, &batch.column(0).to_data()))
                }
                _ => Err(damaged("a column and its row group differ in length")),
            }
        });
        outcome.map_err(|error| self.failure.get().cloned().unwrap_or(error))
    }
}

struct Leaves<'a> {
    group: &'a ParquetMetaData,
    chunks: &'a [Chunk],
    failure: Failure,
}

impl RowGroups for Leaves<'_> {
    fn num_rows(&self) -> usize {
        self.group.row_group(0).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> LibraryResult<Box<dyn PageIterator>> {
        let pages =
            Pages { chunk: self.chunks[leaf].clone(), next: 0, failure: self.failure.clone() };
        Ok(Box::new(OneChunk(Some(pages))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.group.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.group
    }
}

struct OneChunk(Option<Pages>);

impl PageIterator for OneChunk {}

impl Iterator for OneChunk {
    type Item = LibraryResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

struct Pages {
    chunk: Chunk,
    next: usize,
    failure: Failure,
}

impl Iterator for Pages {
    type Item = LibraryResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        let page = self.chunk.load(self.chunk.pages.get(self.next)?);
        self.next += 1;
        Some(
            page.map_err(|error| {
                ParquetError::General(self.failure.get_or_init(|| error).to_string())
            }),
        )
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> LibraryResult<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> LibraryResult<Option<PageMetadata>> {
        Ok(self.chunk.pages.get(self.next).map(|header| PageMetadata {
            num_rows: header.rows(),
            num_levels: header.page.is_data_page().then(|| header.page.num_values() as usize),
            is_dict: header.page.is_dictionary_page(),
        }))
    }

    fn skip_next_page(&mut self) -> LibraryResult<()> {
        self.next += 1;
        Ok(())
    }
}
