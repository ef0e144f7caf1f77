//! Putting row groups together as a file. The library would keep the metadata of them all until the
//! end, so each one's is encoded at once, and spilled once there is much.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::arrow_writer::ArrowColumnChunk;
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::SchemaDescPtr;
use spillway_engine::Context;
use spillway_page::{Buffer, Result, Spiller, error};

use super::footer::{MAGIC, Outline};
use super::thrift::list_of_structs;
use crate::Outlet;
use crate::columnar::{Region, Spout, written};

const PIECE_BYTES: usize = 256 << 10;

pub struct Assembly {
    pub schema: SchemaDescPtr,
    pub groups: usize,
    properties: WriterPropertiesPtr,
    outlet: Arc<dyn Outlet>,
    out: TrackedWrite<Spout>,
    rows: i64,
    last: Option<RowGroupMetaData>,
    /// The encoded metadata of the row groups: the earlier on disk, and the later in memory.
    spilled: Region,
    recent: Buffer<u8>,
    spiller: Spiller,
}

impl Assembly {
    pub fn new(
        context: &Context,
        outlet: Arc<dyn Outlet>,
        schema: SchemaDescPtr,
        properties: WriterPropertiesPtr,
    ) -> Result<Self> {
        let mut out = TrackedWrite::new(Spout::default());
        out.write_all(MAGIC).map_err(written)?;
        let (spilled, recent, spiller) =
            (Region::Memory(Bytes::new()), Buffer::default(), context.spiller());
        Ok(Self {
            schema,
            groups: 0,
            properties,
            outlet,
            out,
            rows: 0,
            last: None,
            spilled,
            recent,
            spiller,
        })
    }

    pub async fn add(&mut self, mut chunks: impl Iterator<Item = ArrowColumnChunk>) -> Result<()> {
        let (schema, properties) = (self.schema.clone(), self.properties.clone());
        let group = {
            let mut group = SerializedRowGroupWriter::new(
                schema,
                properties,
                &mut self.out,
                self.groups as i32,
                None,
            );
            chunks.try_for_each(|chunk| chunk.append_to_row_group(&mut group)).map_err(written)?;
            Arc::unwrap_or_clone(group.close().map_err(written)?)
        };
        (self.groups, self.rows) = (self.groups + 1, self.rows + group.num_rows());
        let [_, encoded, _] = self.footer(Some(group.clone()))?;
        // A list of one has a header of one byte.
        self.recent.extend(&encoded[1..])?;
        self.last = Some(group);
        if self.recent.len() >= PIECE_BYTES {
            let len = (self.spilled.len() + self.recent.len()) as u64;
            self.spilled = Region::Spilled(self.spiller.append(&self.recent)?, 0..len);
            self.recent.truncate(0);
        }
        self.pour().await
    }

    pub async fn finish(&mut self) -> Result<()> {
        // The library counts a file's rows from its row groups, so one stands in for them all.
        let all = self.last.take().map(|last| last.into_builder().set_num_rows(self.rows).build());
        let [before, _, after] = self.footer(all.transpose().map_err(written)?)?;
        let start = self.out.bytes_written();
        self.send(&[&before, &list_of_structs(self.groups)[..]].concat()).await?;
        for at in (0..self.spilled.len()).step_by(PIECE_BYTES) {
            let piece = self.spilled.read(at..self.spilled.len().min(at + PIECE_BYTES))?;
            self.send(&piece).await?;
        }
        let recent = std::mem::take(&mut self.recent);
        self.send(&[&recent[..], &after].concat()).await?;
        let len = i32::try_from(self.out.bytes_written() - start).map_err(|_| {
            error!(Limit, "the footer is over 2 GiB; a larger budget makes it smaller")
        })?;
        self.send(&[&len.to_le_bytes(), MAGIC].concat()).await
    }

    /// The footer of a file with one row group or none: their list, and what is either side of it.
    fn footer(&self, group: Option<RowGroupMetaData>) -> Result<[Bytes; 3]> {
        let (author, notes) =
            (self.properties.created_by().to_owned(), self.properties.key_value_metadata());
        let about =
            FileMetaData::new(1, 0, Some(author), notes.cloned(), self.schema.clone(), None);
        let (metadata, mut bytes) =
            (ParquetMetaData::new(about, Vec::from_iter(group)), Vec::new());
        ParquetMetaDataWriter::new(&mut bytes, &metadata).finish().map_err(written)?;
        bytes.truncate(bytes.len() - size_of::<u32>() - MAGIC.len());
        let bytes = Bytes::from(bytes);
        let list = Outline::of(&Region::Memory(bytes.clone()))?.list;
        Ok([bytes.slice(..list.start), bytes.slice(list.clone()), bytes.slice(list.end..)])
    }

    async fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(written)?;
        self.pour().await
    }

    async fn pour(&mut self) -> Result<()> {
        self.out.flush().map_err(written)?;
        self.out.inner_mut().pour(&*self.outlet).await
    }
}
