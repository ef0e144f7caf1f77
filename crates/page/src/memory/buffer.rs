//! A vector in pool memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytemuck::Pod;

use super::Pool;
use super::block::{Block, Slab};
use crate::Result;
use crate::padded::PADDING;

/// Like a `Vec`, but growing can fail, and [`PADDING`] usable bytes always follow its capacity.
///
/// Its spare room holds stale values, never uninitialised ones. So a hot loop takes the room with
/// [`Buffer::spare`], fills it as a plain slice, and calls [`Buffer::advance`].
pub struct Buffer<T> {
    block: Block,
    len: usize,
    item: PhantomData<T>,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { block: Block::on_heap(0), len: 0, item: PhantomData }
    }
}

impl<T: Pod> Buffer<T> {
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        let block = Block::new(capacity * size_of::<T>() + PADDING)?;
        Ok(Self { block, len: 0, item: PhantomData })
    }

    /// `len` arbitrary values, for the caller to overwrite.
    pub fn stale(len: usize) -> Result<Self> {
        Ok(Self { len, ..Self::with_capacity(len)? })
    }

    pub fn filled(value: T, len: usize) -> Result<Self> {
        let mut buffer = Self::stale(len)?;
        buffer.fill(value);
        Ok(buffer)
    }

    #[inline(always)]
    pub fn collect(values: impl ExactSizeIterator<Item = T>) -> Result<Self> {
        let mut buffer = Self::stale(values.len())?;
        for (slot, value) in buffer.iter_mut().zip(values) {
            *slot = value;
        }
        Ok(buffer)
    }

    #[inline(always)]
    pub fn try_collect(values: impl ExactSizeIterator<Item = Result<T>>) -> Result<Self> {
        let mut buffer = Self::stale(values.len())?;
        for (slot, value) in buffer.iter_mut().zip(values) {
            *slot = value?;
        }
        Ok(buffer)
    }

    /// The bytes of memory that the buffer takes.
    #[inline(always)]
    pub fn footprint(&self) -> usize {
        self.block.size()
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.footprint().saturating_sub(PADDING) / size_of::<T>()
    }

    /// The values, then the spare room and the padding.
    #[inline(always)]
    pub fn padded(&self) -> &[T] {
        self.block.values()
    }

    #[inline(always)]
    pub fn padded_mut(&mut self) -> &mut [T] {
        self.block.values_mut()
    }

    /// Room after the values for at least `additional` more, and the padding.
    #[inline(always)]
    pub fn spare(&mut self, additional: usize) -> Result<&mut [T]> {
        let len = self.len;
        if (len + additional) * size_of::<T>() + PADDING > self.footprint() {
            self.reserve_total((len + additional).max(2 * len))?;
        }
        Ok(&mut self.padded_mut()[len..])
    }

    /// Grows, if need be, to hold `capacity` values and no more than that.
    #[cold]
    pub fn reserve_total(&mut self, capacity: usize) -> Result<()> {
        if capacity * size_of::<T>() + PADDING > self.footprint() {
            let mut grown = Self::with_capacity(capacity)?;
            grown.len = self.len;
            grown.copy_from_slice(self);
            *self = grown;
        }
        Ok(())
    }

    /// Takes `count` values of the spare room into the buffer.
    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        self.len += count;
        debug_assert!(self.len <= self.capacity());
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn remove_first(&mut self, count: usize) {
        self.copy_within(count.., 0);
        self.len -= count;
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) -> Result<()> {
        self.spare(1)?[0] = value;
        self.len += 1;
        Ok(())
    }

    #[inline]
    pub fn extend(&mut self, values: &[T]) -> Result<()> {
        self.spare(values.len())?[..values.len()].copy_from_slice(values);
        self.len += values.len();
        Ok(())
    }

    /// Keeps the values that `keep` accepts, without branching on its answers.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(T) -> bool) {
        let (values, mut kept) = (&mut self[..], 0);
        for at in 0..values.len() {
            let value = values[at];
            values[kept] = value;
            kept += usize::from(keep(value));
        }
        self.len = kept;
    }

    /// Grows to `len` values, the new ones being `value`.
    pub fn grow(&mut self, len: usize, value: T) -> Result<()> {
        let added = len - self.len;
        self.spare(added)?[..added].fill(value);
        self.len = len;
        Ok(())
    }
}

impl Buffer<u8> {
    /// `len` arbitrary bytes for a cache, if the pool can spare them.
    pub fn borrow(pool: &Arc<Pool>, len: usize) -> Option<Self> {
        Some(Self { block: Block::borrow(pool, len + PADDING)?, len, item: PhantomData })
    }

    /// The same from a slab, if it has that many left.
    pub fn cut_from(slab: &mut Slab, len: usize) -> Option<Self> {
        Some(Self { block: slab.cut(len + PADDING)?, len, item: PhantomData })
    }

    pub fn is_borrowed(&self) -> bool {
        self.block.is_borrowed()
    }

    /// `len` zeros that belong to no query, and so may be read outside its steps.
    pub fn on_heap(len: usize) -> Self {
        Self { block: Block::on_heap(len + PADDING), len, item: PhantomData }
    }
}

impl Buffer<u32> {
    /// The indexes below `len` that `keep` accepts.
    #[inline(always)]
    pub fn indexes_where(len: usize, mut keep: impl FnMut(usize) -> bool) -> Result<Self> {
        let mut indexes = Self::with_capacity(len)?;
        let (slots, mut kept) = (indexes.padded_mut(), 0);
        for index in 0..len {
            slots[kept] = index as u32;
            kept += usize::from(keep(index));
        }
        indexes.len = kept;
        Ok(indexes)
    }

    /// The indexes of the values that `keep` accepts. It tests eight at once, and a table gives
    /// their indexes.
    #[inline(always)]
    pub fn indexes_of<T: Copy>(values: &[T], keep: impl Fn(T) -> bool) -> Result<Self> {
        let mut indexes = Self::with_capacity(values.len())?;
        let (slots, mut kept, mut start) = (indexes.padded_mut(), 0, 0);
        let mut add = |block: &[T]| {
            let mask = block
                .iter()
                .enumerate()
                .fold(0, |mask, (bit, &value)| mask | u8::from(keep(value)) << bit);
            slots[kept..kept + 8]
                .copy_from_slice(&SET_BITS[usize::from(mask)].map(|bit| start + bit));
            (kept, start) = (kept + mask.count_ones() as usize, start + 8);
        };
        let (blocks, rest) = values.as_chunks::<8>();
        for block in blocks {
            add(block);
        }
        add(rest);
        indexes.len = kept;
        Ok(indexes)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.padded()[..self.len]
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let len = self.len;
        &mut self.padded_mut()[..len]
    }
}

/// For each byte, the positions of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut count) = (byte as u32, 0);
        while rest != 0 {
            table[byte][count] = rest.trailing_zeros();
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        byte += 1;
    }
    table
};
