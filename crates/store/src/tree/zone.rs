//! What a leaf records of each column, so that a scan can pass over it.

use std::ops::Bound;

use bytemuck::{Pod, Zeroable};
use spillway_page::Cell;
use spillway_page::record::key::float_rank;

/// The least and greatest rank of the values that are not null. A rank is an integer that never
/// falls as values rise; several may share one.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Zone {
    least: i64,
    most: i64,
    has_nulls: u64,
}

impl Zone {
    pub const ALL_NULL: Self = Self::new((i64::MAX, i64::MIN), true);

    pub const fn new((least, most): (i64, i64), has_nulls: bool) -> Self {
        Self { least, most, has_nulls: has_nulls as u64 }
    }

    /// False only if no value lies between the bounds. Null counts as the greatest value.
    pub fn may_hold(self, low: Bound<Cell>, high: Bound<Cell>) -> bool {
        let reaches_null = matches!(high, Bound::Unbounded | Bound::Included(Cell::Null));
        let rank_of = |bound, unbounded| match bound {
            Bound::Included(cell) | Bound::Excluded(cell) => rank(cell),
            Bound::Unbounded => unbounded,
        };
        let has_values = self.least <= self.most && !matches!(low, Bound::Included(Cell::Null));
        (reaches_null && self.has_nulls != 0)
            || (has_values
                && rank_of(low, i64::MIN) <= self.most
                && self.least <= rank_of(high, i64::MAX))
    }
}

fn rank(cell: Cell) -> i64 {
    match cell {
        Cell::Int(value) => value,
        Cell::Float(value) => float_rank(value),
        Cell::Wide(value) => wide_rank(value),
        Cell::Text(text) => {
            text_rank(std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)), text.len())
        }
        Cell::Null => i64::MAX,
    }
}

pub fn wide_rank(value: i128) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// Of a text of `len` bytes, which may be fewer than those given.
#[inline(always)]
pub fn text_rank(start: [u8; 8], len: usize) -> i64 {
    let past_end = u64::MAX.unbounded_shr(8 * len.min(8) as u32);
    (u64::from_be_bytes(start) & !past_end) as i64 ^ i64::MIN
}
