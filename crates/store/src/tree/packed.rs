//! Integers in as few bits as they need, any one of which can be read alone.
//!
//! Rising values, such as keys, are stored as their distances from a straight line. Those are
//! small, and the line tells about where a value is without reading any.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use spillway_page::padded::{PADDING, load, prefetch, store};
use spillway_page::{Buffer, Result};

/// A value must lie within eight bytes, whichever bit of the first it starts at.
const MAX_PACKED_BITS: u32 = 57;
const GROUP: usize = 8;
const SLOPE_FRACTION_BITS: u32 = 12;
/// Past this range, a line's arithmetic could overflow.
const MAX_LINE_RANGE: u64 = 1 << 48;

/// Some rows of a chunk.
pub enum Selection<'a> {
    Range(Range<usize>),
    Listed(&'a [u32]),
}

impl Selection<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Range(rows) => rows.len(),
            Self::Listed(rows) => rows.len(),
        }
    }
}

/// Value `i` is `base`, plus `i * slope / 4096`, plus the `i`th group of `bits` bits from `offset`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Packed {
    base: i64,
    slope: u64,
    offset: u32,
    bits: u32,
}

impl Packed {
    pub fn constant(base: i64) -> Self {
        Self { base, ..Self::default() }
    }

    pub fn counting() -> Self {
        Self { slope: 1 << SLOPE_FRACTION_BITS, ..Self::default() }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.base == 0 && self.slope == 0 && self.bits == 0
    }

    /// Whether its values are known without reading any bits.
    #[inline(always)]
    pub fn is_line(self) -> bool {
        self.bits == 0
    }

    pub fn shifted(self, by: i64) -> Self {
        Self { base: self.base + by, ..self }
    }

    /// Adds the values to the end of `out`. They lie from `least` to `most`.
    #[inline(always)]
    pub fn write(out: &mut Buffer<u8>, values: &[i64], (least, most): (i64, i64)) -> Result<Self> {
        let (offset, range) = (out.len() as u32, most.wrapping_sub(least) as u64);
        let mut packed = Self { base: least, slope: 0, offset, bits: bits_for(range) };
        if let [first, .., last] = *values
            && (first, last) == (least, most)
            && range < MAX_LINE_RANGE
            && least.checked_sub(MAX_LINE_RANGE as i64).is_some()
        {
            let line = Self {
                base: 0,
                slope: (range << SLOPE_FRACTION_BITS) / (values.len() as u64 - 1),
                offset,
                bits: 0,
            };
            let (below, above) =
                limits(values.iter().enumerate().map(|(index, value)| value - line.line(index)));
            let bits = bits_for(above.wrapping_sub(below) as u64);
            if bits < packed.bits {
                packed = Self { base: below, bits, ..line };
            }
        }
        if packed.bits > 0 {
            packed.put_bits(out, values)?;
        }
        Ok(packed)
    }

    #[inline(always)]
    fn put_bits(self, out: &mut Buffer<u8>, values: &[i64]) -> Result<()> {
        let len = (values.len() * self.bits as usize).div_ceil(8);
        let (bytes, mut word, mut filled, mut at) = (out.spare(len)?, 0u64, 0, 0);
        for (index, value) in values.iter().enumerate() {
            word |= (value.wrapping_sub(self.line(index)) as u64) << filled;
            store(bytes, at, word.to_le_bytes());
            let whole_bytes = (filled + self.bits) / 8;
            (word, filled, at) = (
                word.unbounded_shr(8 * whole_bytes),
                (filled + self.bits) % 8,
                at + whole_bytes as usize,
            );
        }
        out.advance(len);
        Ok(())
    }

    /// The least that value number `index` can be.
    #[inline(always)]
    fn line(self, index: usize) -> i64 {
        self.base.wrapping_add(((index as u64 * self.slope) >> SLOPE_FRACTION_BITS) as i64)
    }

    #[inline(always)]
    fn mask(self) -> u64 {
        u64::MAX.unbounded_shr(u64::BITS - self.bits)
    }

    #[inline(always)]
    pub fn get(self, padded: &[u8], index: usize) -> i64 {
        let bit = index * self.bits as usize;
        let word = u64::from_le_bytes(load(padded, self.offset as usize + bit / 8)) >> (bit % 8);
        self.line(index).wrapping_add((word & self.mask()) as i64)
    }

    /// Some of the values, each as `convert` makes it.
    #[inline(always)]
    pub fn unpack<T: Pod>(
        self,
        padded: &[u8],
        rows: &Selection,
        convert: impl Fn(i64) -> T,
    ) -> Result<Buffer<T>> {
        let mut values = Buffer::stale(rows.len())?;
        let mut out = &mut values[..];
        // Without a slope, the compiler leaves its arithmetic out.
        let level = Self { slope: 0, ..self };
        match rows {
            Selection::Listed(rows) if self.slope == 0 => {
                level.unpack_each(padded, rows.iter().map(|&row| row as usize), out, convert)
            }
            Selection::Listed(rows) => {
                self.unpack_each(padded, rows.iter().map(|&row| row as usize), out, convert)
            }
            Selection::Range(rows) => {
                let mut rows = rows.clone();
                if rows.start % GROUP == 0 && self.bits <= MAX_PACKED_BITS {
                    let (groups, rest) = out.as_chunks_mut();
                    if self.slope == 0 {
                        level.unpack_groups(padded, rows.start, groups, &convert);
                    } else {
                        self.unpack_groups(padded, rows.start, groups, &convert);
                    }
                    (rows.start, out) = (rows.end - rest.len(), rest);
                }
                self.unpack_each(padded, rows, out, convert);
            }
        }
        Ok(values)
    }

    #[inline(always)]
    fn unpack_each<T>(
        self,
        padded: &[u8],
        indexes: impl Iterator<Item = usize>,
        out: &mut [T],
        convert: impl Fn(i64) -> T,
    ) {
        for (slot, index) in out.iter_mut().zip(indexes) {
            *slot = convert(self.get(padded, index));
        }
    }

    /// Each group starts at a whole byte, so its values lie at the same places as the last one's.
    #[inline(always)]
    fn unpack_groups<T>(
        self,
        padded: &[u8],
        first: usize,
        out: &mut [[T; GROUP]],
        convert: impl Fn(i64) -> T,
    ) {
        let (bits, mask) = (self.bits as usize, self.mask());
        let places: [usize; GROUP] =
            std::array::from_fn(|index| (index * bits).min(8 * (PADDING - 8)));
        for (start, group) in (first..).step_by(GROUP).zip(out) {
            let bytes = &padded[self.offset as usize + start / GROUP * bits..][..PADDING];
            for (index, (slot, bit)) in group.iter_mut().zip(places).enumerate() {
                let distance = (u64::from_le_bytes(load(bytes, bit / 8)) >> (bit % 8)) & mask;
                *slot = convert(self.line(start + index).wrapping_add(distance as i64));
            }
        }
    }

    /// About what value number `index` is, if the values follow a line.
    #[inline(always)]
    pub fn estimate(self, index: usize) -> i64 {
        self.line(index).wrapping_add((self.mask() / 2) as i64)
    }

    /// Narrows some indexes to those whose values can be `wanted`. All before have lesser values,
    /// and all after have greater.
    #[inline(always)]
    pub fn candidates(self, indexes: Range<usize>, wanted: i64) -> Range<usize> {
        if self.slope == 0 {
            return indexes;
        }
        let rise = wanted.saturating_sub(self.base).clamp(-1, 4 * MAX_LINE_RANGE as i64);
        let first_reaching =
            |rise: i64| ((rise.max(0) as u64) << SLOPE_FRACTION_BITS).div_ceil(self.slope) as usize;
        let [start, end] = [rise - self.mask() as i64, rise + 1]
            .map(|rise| first_reaching(rise).clamp(indexes.start, indexes.end));
        start..end
    }

    #[inline(always)]
    pub fn prefetch(self, bytes: &[u8], index: usize) {
        prefetch(bytes, self.offset as usize + index * self.bits as usize / 8);
    }
}

fn bits_for(range: u64) -> u32 {
    match u64::BITS - range.leading_zeros() {
        bits @ ..=MAX_PACKED_BITS => bits,
        _ => u64::BITS,
    }
}

/// The least and the greatest of some values.
#[inline(always)]
pub fn limits(values: impl Iterator<Item = i64>) -> (i64, i64) {
    values.fold((i64::MAX, i64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}
