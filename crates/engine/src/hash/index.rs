//! A hash table from keys to row numbers. The keys themselves stay in their records.

use spillway_page::padded::prefetch;
use spillway_page::{Buffer, Result};

/// Linear probing. A slot holds the low half of a hash above the row's number plus one, or 0.
pub struct KeyIndex {
    slots: Buffer<u64>,
    len: usize,
}

impl KeyIndex {
    /// The most memory that an index takes for each key.
    pub const BYTES_PER_KEY: usize = 16;

    pub fn with_capacity(keys: usize) -> Result<Self> {
        // Small tables are sparser: they fit the cache anyway, and a collision is a mispredict.
        let slots = (2 * keys).max((4 * keys).min(1 << 14)).max(16);
        Ok(Self { slots: Buffer::filled(0, slots)?, len: 0 })
    }

    pub fn footprint(&self) -> usize {
        self.slots.footprint()
    }

    /// Makes room for `additional` more keys.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        if (self.len + additional) * 3 > self.slots.len() * 2 {
            let old = std::mem::replace(
                self,
                Self::with_capacity((self.len + additional).max(2 * self.len))?,
            );
            for &slot in old.slots.iter().filter(|&&slot| slot != 0) {
                self.find_or_insert(slot >> 32, slot as u32 - 1, |_| false);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u64::from(hash as u32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.slots, self.home(hash));
    }

    /// The row that a search for this hash most likely finds. It may be any number.
    #[inline(always)]
    pub fn first_at(&self, hash: u64) -> usize {
        (self.slots[self.home(hash)] as u32).wrapping_sub(1) as usize
    }

    /// The first row with this hash that `is_match` accepts, or else the empty slot that follows.
    #[inline(always)]
    fn search(&self, hash: u64, is_match: impl Fn(usize) -> bool) -> Result<u32, usize> {
        let (slots, mut at) = (&self.slots[..], self.home(hash));
        loop {
            match slots[at] {
                0 => return Err(at),
                slot if (slot >> 32) as u32 == hash as u32
                    && is_match(slot as u32 as usize - 1) =>
                {
                    return Ok(slot as u32 - 1);
                }
                _ => at = if at + 1 == slots.len() { 0 } else { at + 1 },
            }
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, is_match: impl Fn(usize) -> bool) -> Option<u32> {
        self.search(hash, is_match).ok()
    }

    /// Finds the key's row, or enters `row` for it and returns `None`. Room must be reserved.
    #[inline(always)]
    pub fn find_or_insert(
        &mut self,
        hash: u64,
        row: u32,
        is_match: impl Fn(usize) -> bool,
    ) -> Option<u32> {
        let empty = match self.search(hash, is_match) {
            Ok(found) => return Some(found),
            Err(empty) => empty,
        };
        self.slots[empty] = hash << 32 | u64::from(row + 1);
        self.len += 1;
        None
    }
}
