//! Keeps a row group's encoded pages in pool memory until it is written.

use bytes::Bytes;
use parquet::arrow::arrow_writer::{PageKey, PageStore, PageStoreArgs, PageStoreFactory};
use parquet::errors::{ParquetError, Result};
use spillway_page::Buffer;

use crate::columnar::shared;

#[derive(Debug, Default)]
pub struct Pooled(Vec<Bytes>);

impl PageStoreFactory for Pooled {
    fn create(&self, _: &PageStoreArgs) -> Result<Box<dyn PageStore>> {
        Ok(Box::new(Self::default()))
    }
}

impl PageStore for Pooled {
    fn put(&mut self, page: Bytes) -> Result<PageKey> {
        let mut copy =
            Buffer::stale(page.len()).map_err(|error| ParquetError::External(error.into()))?;
        copy.copy_from_slice(&page);
        self.0.push(shared::<u8>(copy));
        Ok(PageKey::new(self.0.len() as u64 - 1))
    }

    fn take(&mut self, key: PageKey) -> Result<Bytes> {
        Ok(std::mem::take(&mut self.0[key.get() as usize]))
    }
}
