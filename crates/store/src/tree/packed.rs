//! Integers in as few bits as their range needs, any one of which can be read alone.

use bytemuck::{Pod, Zeroable};
use spillway_page::padded::{load, prefetch, store};
use spillway_page::{Buffer, Result};

/// A value must lie within eight bytes, whichever bit of the first it starts at.
const MAX_PACKED_BITS: u32 = 57;

/// Value `i` is `base + i * step`, plus the `i`th group of `bits` bits from `offset`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Packed {
    base: i64,
    offset: u32,
    bits: u16,
    step: u16,
}

impl Packed {
    pub fn constant(base: i64) -> Self {
        Self { base, ..Self::default() }
    }

    pub fn counting_from(base: i64) -> Self {
        Self { base, step: 1, ..Self::default() }
    }

    pub fn is_zero(self) -> bool {
        self.base == 0 && self.bits == 0 && self.step == 0
    }

    #[inline(always)]
    pub fn is_counting(self) -> bool {
        self.step == 1
    }

    #[inline(always)]
    pub fn base(self) -> i64 {
        self.base
    }

    pub fn shifted(self, by: i64) -> Self {
        Self { base: self.base + by, ..self }
    }

    /// Adds the values to the end of `out`. They lie from `least` to `most`.
    pub fn write(out: &mut Buffer<u8>, values: &[i64], (least, most): (i64, i64)) -> Result<Self> {
        let range = most.wrapping_sub(least) as u64;
        if range == values.len() as u64 - 1
            && values.iter().enumerate().all(|(index, &value)| value == least + index as i64)
        {
            return Ok(Self::counting_from(least));
        }
        let bits = match u64::BITS - range.leading_zeros() {
            0 => return Ok(Self::constant(least)),
            bits @ ..=MAX_PACKED_BITS => bits,
            _ => u64::BITS,
        };
        let (offset, len) = (out.len() as u32, (values.len() * bits as usize).div_ceil(8));
        let bytes = out.spare(len)?;
        let (mut word, mut filled, mut at) = (0u64, 0, 0);
        for value in values {
            word |= (value.wrapping_sub(least) as u64) << filled;
            store(bytes, at, word.to_le_bytes());
            let whole_bytes = (filled + bits) / 8;
            (word, filled, at) = (
                word.unbounded_shr(8 * whole_bytes),
                (filled + bits) % 8,
                at + whole_bytes as usize,
            );
        }
        out.advance(len);
        Ok(Self { base: least, offset, bits: bits as u16, step: 0 })
    }

    #[inline(always)]
    pub fn get(self, padded: &[u8], index: usize) -> i64 {
        let bit = index * usize::from(self.bits);
        let word = u64::from_le_bytes(load(padded, self.offset as usize + bit / 8)) >> (bit % 8);
        let mask = u64::MAX.unbounded_shr(u64::BITS - u32::from(self.bits));
        self.base
            .wrapping_add((word & mask) as i64)
            .wrapping_add(index as i64 * i64::from(self.step))
    }

    #[inline(always)]
    pub fn prefetch(self, bytes: &[u8], index: usize) {
        prefetch(bytes, self.offset as usize + index * usize::from(self.bits) / 8);
    }
}

/// The least and the greatest of some values.
#[inline(always)]
pub fn limits(values: impl Iterator<Item = i64>) -> (i64, i64) {
    values.fold((i64::MAX, i64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}
