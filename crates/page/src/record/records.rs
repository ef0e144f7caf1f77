//! Records laid end to end.

use std::ops::Range;
use std::sync::Arc;

use crate::padded::{self, load, store};
use crate::{Buffer, Result};

/// A key this long or longer has its length in the four bytes before the record's last.
const LONG_KEY: u8 = 0xFF;

/// Ends a record, and returns the position after it.
#[inline(always)]
pub(super) fn put_key_len(out: &mut [u8], mut at: usize, key_len: usize) -> usize {
    if key_len >= usize::from(LONG_KEY) {
        store(out, at, (key_len as u32).to_le_bytes());
        at += 4;
    }
    out[at] = key_len.min(LONG_KEY.into()) as u8;
    at + 1
}

/// Records that can grow.
#[derive(Default)]
pub struct RecordsBuilder {
    pub(crate) bytes: Buffer<u8>,
    pub(crate) ends: Buffer<u32>,
}

/// Records that no longer change, so that decoded text can point into them.
pub struct Records {
    pub(super) bytes: Arc<Buffer<u8>>,
    ends: Buffer<u32>,
}

/// A view of either kind of records, as plain slices for hot loops.
#[derive(Clone, Copy)]
pub struct RecordsView<'a> {
    /// Padded.
    pub bytes: &'a [u8],
    ends: &'a [u32],
}

impl<'a> RecordsView<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(self) -> bool {
        self.ends.is_empty()
    }

    /// Where a record starts. One past the last record gives the length of them all.
    #[inline(always)]
    pub fn start(self, row: usize) -> usize {
        self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end as usize)
    }

    #[inline(always)]
    pub fn range(self, row: usize) -> Range<usize> {
        self.start(row)..self.ends[row] as usize
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> &'a [u8] {
        &self.bytes[self.range(row)]
    }

    #[inline(always)]
    pub fn key_range(self, row: usize) -> Range<usize> {
        let Range { start, end } = self.range(row);
        let len = match self.bytes[end - 1] {
            LONG_KEY => u32::from_le_bytes(load(self.bytes, end - 5)) as usize,
            short => usize::from(short),
        };
        start..start + len
    }

    #[inline(always)]
    pub fn key(self, row: usize) -> &'a [u8] {
        &self.bytes[self.key_range(row)]
    }

    pub fn payload(self, row: usize) -> &'a [u8] {
        let key = self.key_range(row);
        let trailer = if key.len() < usize::from(LONG_KEY) { 1 } else { 5 };
        &self.bytes[key.end..self.range(row).end - trailer]
    }

    /// Whether `row` has the key that lies at `key` in the padded bytes `other`.
    #[inline(always)]
    pub fn has_key(self, row: usize, other: &[u8], key: Range<usize>) -> bool {
        // No key is a prefix of another, so the record's own key length need not be read.
        let record = self.range(row);
        record.len() > key.len()
            && padded::equal(self.bytes, record.start, other, key.start, key.len())
    }

    #[inline(always)]
    pub fn prefetch_start(self, row: usize) {
        padded::prefetch(self.ends, row.wrapping_sub(1));
    }

    #[inline(always)]
    pub fn prefetch(self, row: usize) {
        padded::prefetch(self.bytes, self.start(row));
    }
}

impl RecordsBuilder {
    pub fn with_capacity(rows: usize, bytes: usize) -> Result<Self> {
        Ok(Self { bytes: Buffer::with_capacity(bytes)?, ends: Buffer::with_capacity(rows)? })
    }

    #[inline(always)]
    pub fn view(&self) -> RecordsView<'_> {
        RecordsView { bytes: self.bytes.padded(), ends: &self.ends }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    pub fn byte_capacity(&self) -> usize {
        self.bytes.capacity()
    }

    pub fn footprint(&self) -> usize {
        self.bytes.footprint() + self.ends.footprint()
    }

    pub fn reserve_bytes(&mut self, total: usize) -> Result<()> {
        self.bytes.reserve_total(total)
    }

    pub fn clear(&mut self) {
        self.bytes.truncate(0);
        self.ends.truncate(0);
    }

    #[inline(always)]
    pub fn push(&mut self, from: RecordsView, row: usize) -> Result<()> {
        let record = from.range(row);
        padded::copy(self.bytes.spare(record.len())?, 0, from.bytes, record.start, record.len());
        self.bytes.advance(record.len());
        self.ends.push(self.bytes.len() as u32)
    }

    /// Adds a record whose payload lacks its last `missing` columns, which are null.
    pub fn push_parts(&mut self, key: &[u8], payload: &[u8], missing: usize) -> Result<()> {
        // In a payload, every type reads up to eight of these bytes as null.
        let (padding, len) = (key.len() + payload.len(), key.len() + payload.len() + 8 * missing);
        let out = self.bytes.spare(len + 5)?;
        out[..key.len()].copy_from_slice(key);
        out[key.len()..padding].copy_from_slice(payload);
        out[padding..len].fill(0xFF);
        let len = put_key_len(out, len, key.len());
        self.bytes.advance(len);
        self.ends.push(self.bytes.len() as u32)
    }

    /// Adds a record with the given one's key and no payload.
    #[inline(always)]
    pub fn push_key(&mut self, from: RecordsView, row: usize) -> Result<()> {
        let key = from.key_range(row);
        let out = self.bytes.spare(key.len() + 5)?;
        padded::copy(out, 0, from.bytes, key.start, key.len());
        let len = put_key_len(out, key.len(), key.len());
        self.bytes.advance(len);
        self.ends.push(self.bytes.len() as u32)
    }

    pub fn extend(&mut self, from: RecordsView, rows: Range<usize>) -> Result<()> {
        let bytes = from.start(rows.start)..from.start(rows.end);
        let shift = (self.bytes.len() as u32).wrapping_sub(bytes.start as u32);
        self.bytes.extend(&from.bytes[bytes])?;
        for (end, old) in self.ends.spare(rows.len())?.iter_mut().zip(&from.ends[rows.clone()]) {
            *end = old.wrapping_add(shift);
        }
        self.ends.advance(rows.len());
        Ok(())
    }

    pub fn finish(self) -> Records {
        Records { bytes: Arc::new(self.bytes), ends: self.ends }
    }
}

impl Records {
    #[inline(always)]
    pub fn view(&self) -> RecordsView<'_> {
        RecordsView { bytes: self.bytes.padded(), ends: &self.ends }
    }
}
