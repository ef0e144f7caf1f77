//! A pass over the row groups that may hold wanted rows. All lanes work on one at a time, so memory
//! does not grow with their number.

use std::sync::Arc;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use parquet::file::metadata::RowGroupMetaData;
use spillway_engine::{Morsel, Producer, Sink, Source, Stage};
use spillway_page::Result;

use super::footer::ParquetFile;
use super::group::{Group, Opening};
use super::statistics::extent;
use crate::Sieve;
use crate::columnar::Pick;

pub struct Scan {
    pub file: ParquetFile,
    pub picks: Vec<Pick>,
    pub sieve: Option<Sieve>,
}

#[async_trait]
impl Source for Scan {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        stage.drive(Arc::new(Running { scan: *self, sink }), Cursor::default()).await
    }
}

impl Scan {
    fn may_pass(&self, group: &RowGroupMetaData) -> bool {
        let Some(sieve) = &self.sieve else { return true };
        self.picks.iter().filter(|pick| !pick.field.ty.is_nested()).all(|pick| {
            let root = self.file.root(pick);
            let order = self.file.head.file_metadata().column_order(root.leaves.start);
            group.column(root.leaves.start).statistics().is_none_or(|statistics| {
                sieve(pick.in_reader, &extent(statistics, order, &root.field, pick.field.ty))
            })
        })
    }
}

struct Running {
    scan: Scan,
    sink: Arc<dyn Sink>,
}

#[derive(Default)]
struct Cursor {
    /// The row group that has batches left, and the next of those.
    open: Option<(Arc<Group>, usize)>,
    next_group: usize,
    rows_before: u64,
    passed: u64,
}

impl Running {
    async fn open_next(&self, cursor: &mut Cursor, morsel: &Morsel) -> Result<Option<Arc<Group>>> {
        let Scan { file, picks, .. } = &self.scan;
        loop {
            let passed = match file.groups.len() as u64 {
                all if cursor.next_group as u64 == all => file.len,
                all => file.len / all * cursor.next_group as u64,
            };
            file.input.pass(std::mem::replace(&mut cursor.passed, passed)..passed);
            if cursor.next_group == file.groups.len() {
                return Ok(None);
            }
            let (metadata, first_row) = (file.group(cursor.next_group)?, cursor.rows_before);
            let rows = metadata.row_group(0).num_rows() as u64;
            (cursor.next_group, cursor.rows_before) = (cursor.next_group + 1, first_row + rows);
            if rows > 0 && self.scan.may_pass(metadata.row_group(0)) {
                let opening = Opening { file, picks, metadata: &metadata, first_row };
                return Ok(Some(Arc::new(opening.open(morsel, &*self.sink).await?)));
            }
            yield_now().await;
        }
    }
}

impl Producer for Running {
    type Cursor = Cursor;
    type Piece = (Arc<Group>, usize);
    const ORDERED: bool = true;

    async fn claim(&self, cursor: &mut Cursor, morsel: &mut Morsel) -> Result<Option<Self::Piece>> {
        let (group, batch) = match cursor.open.take() {
            Some(open) => open,
            None => match self.open_next(cursor, morsel).await {
                Ok(Some(group)) => (group, 0),
                Ok(None) => return Ok(None),
                Err(error) => return Err(error.in_file(&self.scan.file.input.name)),
            },
        };
        morsel.make_room(group.batch_bytes, &*self.sink).await?;
        if (batch + 1) * group.batch_rows < group.rows {
            cursor.open = Some((group.clone(), batch + 1));
        }
        Ok(Some((group, batch)))
    }

    async fn process(&self, (group, batch): Self::Piece, morsel: &Morsel) -> Result<()> {
        group.push(batch, (&self.scan.file, &self.scan.picks), morsel, &*self.sink).await
    }
}
