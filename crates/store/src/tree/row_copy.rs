//! A leaf's stored rows laid end to end, which the cache may keep in place of its chunks. Reading a
//! row from chunks misses the processor's cache once or twice for each column, and from here once
//! or twice in all.

use std::sync::Arc;

use spillway_page::padded::{load, prefetch, store};
use spillway_page::record::{Layout, payload_cells};
use spillway_page::{Batch, Buffer, Cell, Result, Type};

#[derive(Clone)]
pub struct RowCopy {
    /// Where each row starts (`u32`), and then the rows, as payloads.
    bytes: Arc<Buffer<u8>>,
    columns: usize,
    /// Where the first row starts, and the mean length of one, in 256ths of a byte.
    line: [usize; 2],
}

impl RowCopy {
    /// `None` if there is no room for it.
    pub fn of(
        rows: &Batch,
        types: &[Type],
        room_for: impl FnOnce(usize) -> Option<Buffer<u8>>,
    ) -> Result<Option<Self>> {
        let records =
            Layout::new(types.to_vec(), Vec::new(), (0..types.len()).collect()).encode(rows)?;
        let (records, starts_len) = (records.view(), rows.rows * size_of::<u32>());
        let Some(mut bytes) = room_for(starts_len + records.start(rows.rows)) else {
            return Ok(None);
        };
        for row in 0..rows.rows {
            store(
                &mut bytes,
                row * size_of::<u32>(),
                ((starts_len + records.start(row)) as u32).to_le_bytes(),
            );
        }
        bytes[starts_len..].copy_from_slice(&records.bytes[..records.start(rows.rows)]);
        let line = [starts_len, 256 * records.start(rows.rows) / rows.rows.max(1)];
        Ok(Some(Self { bytes: Arc::new(bytes), columns: types.len(), line }))
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        u32::from_le_bytes(load(&self.bytes, row * size_of::<u32>())) as usize
    }

    #[inline(always)]
    pub fn prefetch_start(&self, row: usize) {
        prefetch(&self.bytes, row * size_of::<u32>());
    }

    /// Where a row starts is a miss of its own. With no other rows to fetch meanwhile, a guess pays.
    #[inline(always)]
    pub fn prefetch_guess(&self, row: usize) {
        let guess = (self.line[0] + row * self.line[1] / 256).saturating_sub(128);
        (0..6).for_each(|line| prefetch(&self.bytes, guess + 64 * line));
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let start = self.start(row);
        [0, 64].into_iter().for_each(|further| prefetch(&self.bytes, start + further));
    }

    /// A row's cells, and then nulls for any columns that were added since the copy was made.
    #[inline(always)]
    pub fn cells<'a>(&'a self, row: usize, types: &'a [Type]) -> impl Iterator<Item = Cell<'a>> {
        let known = &types[..self.columns.min(types.len())];
        payload_cells(self.bytes.padded(), self.start(row), known)
            .chain(std::iter::repeat(Cell::Null))
    }
}
