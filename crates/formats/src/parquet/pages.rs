//! The pages of one leaf in one row group. All their headers are read first, so what they will take
//! is known before any is loaded.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;
use spillway_page::{Buffer, Result, error};

use super::codec::unpack;
use super::footer::ParquetFile;
use super::lengths;
use super::thrift::{Struct, Thrift, malformed};
use crate::columnar::{Region, damaged, must_fit, shared};

#[derive(Clone)]
pub struct Chunk {
    pub pages: Arc<[Header]>,
    pub leaf: ColumnDescPtr,
    pub values: usize,
    codec: Compression,
    file: Region,
}

pub struct Header {
    /// With no bytes yet.
    pub page: Page,
    pub len: usize,
    pub packed_len: usize,
    start: usize,
    checksum: Option<u32>,
}

impl Chunk {
    pub fn survey(file: &ParquetFile, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        if chunk.file_path().is_some() {
            return Err(error!(BadInput, "its values are in another file"));
        }
        let values = usize::try_from(chunk.num_values()).map_err(damaged)?;
        if values < rows || (values > rows && chunk.column_descr().max_rep_level() == 0) {
            return Err(damaged("a column and its row group differ in length"));
        }
        // Some writers give a dictionary that is not there the offset 0.
        let dictionary = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
        let mut start = dictionary.unwrap_or(i64::MAX).min(chunk.data_page_offset()) as usize;
        let (all, mut pages, mut found) =
            (Region::Input(file.input.clone(), 0..file.len), Vec::new(), 0);
        while found < values {
            all.check(&(start..start))?;
            let mut thrift = Thrift::new(all.after(start), 256);
            let header = Header::new(&thrift.read_struct()?, start + thrift.position())?;
            start = header.start + header.packed_len;
            all.check(&(header.start..start))?;
            must_fit("a page", header.len.max(header.packed_len) as u64, file.sizes)?;
            let count = header.page.num_values() as usize;
            must_fit("a page", (4 * count * lengths::runs(&header.page)) as u64, file.sizes)?;
            if header.page.is_data_page() {
                found += count;
            } else if !pages.is_empty() || count > header.len.max(2) {
                return Err(malformed());
            }
            pages.push(header);
        }
        if found != values {
            return Err(damaged("its pages do not add up to its values"));
        }
        let leaf = chunk.column_descr_ptr();
        Ok(Self { pages: pages.into(), leaf, values, codec: chunk.compression(), file: all })
    }

    pub fn load(&self, header: &Header) -> Result<Page> {
        let packed = self.file.copy(header.start..header.start + header.packed_len)?;
        if header.checksum.is_some_and(|checksum| checksum != crc32fast::hash(&packed)) {
            return Err(damaged("a page does not match its checksum"));
        }
        let mut page = header.page.clone();
        let (buf, levels, is_packed) = match &mut page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0, true),
            Page::DataPageV2 {
                buf,
                def_levels_byte_len,
                rep_levels_byte_len,
                is_compressed,
                ..
            } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize, *is_compressed)
            }
        };
        if levels > header.len.min(packed.len()) {
            return Err(malformed());
        }
        *buf = if is_packed && self.codec != Compression::UNCOMPRESSED {
            let mut plain = Buffer::stale(header.len)?;
            plain[..levels].copy_from_slice(&packed[..levels]);
            unpack(self.codec, &packed[levels..], &mut plain[levels..])?;
            shared(plain)
        } else {
            shared(packed)
        };
        lengths::check(&page, &self.leaf).map(|()| page)
    }
}

impl Header {
    /// Only the second version of a data page says.
    pub fn rows(&self) -> Option<usize> {
        if let Page::DataPageV2 { num_rows, .. } = self.page {
            Some(num_rows as usize)
        } else {
            None
        }
    }

    /// The numbers are the ids of fields in `parquet.thrift`.
    fn new(header: &Struct, start: usize) -> Result<Self> {
        let (buf, statistics) = (Bytes::new(), None);
        let page = match header.count(1)? {
            0 => {
                let data = header.part(5)?;
                Page::DataPage {
                    num_values: data.count(1)?,
                    encoding: encoding(data, 2)?,
                    def_level_encoding: encoding(data, 3)?,
                    rep_level_encoding: encoding(data, 4)?,
                    buf,
                    statistics,
                }
            }
            2 => {
                let dictionary = header.part(7)?;
                let (num_values, encoding) = (dictionary.count(1)?, encoding(dictionary, 2)?);
                Page::DictionaryPage { buf, num_values, encoding, is_sorted: false }
            }
            3 => {
                let data = header.part(8)?;
                Page::DataPageV2 {
                    num_values: data.count(1)?,
                    num_nulls: data.count(2)?,
                    num_rows: data.count(3)?,
                    encoding: encoding(data, 4)?,
                    def_levels_byte_len: data.count(5)?,
                    rep_levels_byte_len: data.count(6)?,
                    is_compressed: data.optional(7) != Some(0),
                    buf,
                    statistics,
                }
            }
            _ => return Err(malformed()),
        };
        let (len, packed_len) = (header.count(2)? as usize, header.count(3)? as usize);
        Ok(Self {
            page,
            len,
            packed_len,
            start,
            checksum: header.optional(4).map(|sum| sum as u32),
        })
    }
}

fn encoding(header: &Struct, id: usize) -> Result<Encoding> {
    let code = header.count(id)?;
    let known = Encoding::VARIANTS.iter().find(|&&encoding| encoding as u32 == code);
    known.copied().ok_or_else(|| error!(BadInput, "a page has the unknown encoding {code}"))
}
