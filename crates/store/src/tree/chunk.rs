//! One column of a leaf: a header, up to three streams of [`Packed`] integers, and any text.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};
use spillway_page::padded::prefetch;
use spillway_page::{Buffer, Cell, Column, Result, Span, Texts, Type, Values};

use super::packed::{Packed, Selection};

/// `values` are the integers.
pub const INTS: u32 = 0;
/// `values` are the floats' bits.
pub const FLOAT_BITS: u32 = 1;
/// Each float is its value over 10 to the `parameter`.
pub const SCALED_FLOATS: u32 = 2;
/// Each decimal is its value, plus its `extra` times 2⁶⁴.
pub const WIDES: u32 = 3;
/// `values` pick among `parameter` texts, each of which lies between two positions in `extra`.
pub const TEXTS: u32 = 4;

pub const POWERS_OF_TEN: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub encoding: u32,
    pub parameter: u32,
    /// 1 for null.
    pub nulls: Packed,
    pub values: Packed,
    pub extra: Packed,
}

#[derive(Clone)]
pub struct Chunk {
    header: Header,
    bytes: Arc<Buffer<u8>>,
}

impl Chunk {
    pub fn new(bytes: Buffer<u8>) -> Self {
        Self {
            header: bytemuck::pod_read_unaligned(&bytes[..size_of::<Header>()]),
            bytes: Arc::new(bytes),
        }
    }

    /// Stands for a column that was added after its leaf was written.
    pub fn of_nulls() -> Self {
        Self {
            header: Header { nulls: Packed::constant(1), ..Header::default() },
            bytes: Arc::new(Buffer::on_heap(0)),
        }
    }

    pub fn is_cached(&self) -> bool {
        self.bytes.is_borrowed()
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        let (Header { encoding, parameter, nulls, values, .. }, bytes) =
            (&self.header, self.bytes.padded());
        if !nulls.is_zero() && nulls.get(bytes, row) == 1 {
            return Cell::Null;
        }
        let value = values.get(bytes, row);
        match *encoding {
            INTS => Cell::Int(value),
            FLOAT_BITS => Cell::Float(f64::from_bits(value as u64)),
            SCALED_FLOATS => Cell::Float(value as f64 / POWERS_OF_TEN[*parameter as usize]),
            WIDES => Cell::Wide(wide(value, self.header.extra.get(bytes, row))),
            _ => Cell::Text(&bytes[self.span(bytes, value as usize).range()]),
        }
    }

    #[inline(always)]
    fn span(&self, bytes: &[u8], text: usize) -> Span {
        let [start, end] = [text, text + 1].map(|at| self.header.extra.get(bytes, at) as usize);
        Span::new(start, end - start)
    }

    /// Starts to bring a row into the processor's cache.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let (Header { encoding, values, .. }, bytes) = (&self.header, self.bytes.padded());
        if !values.is_line() {
            values.prefetch(bytes, row);
        } else if *encoding == TEXTS {
            self.prefetch_entry(values.estimate(row) as usize);
        }
    }

    /// Fetches the rest of a text that is in a dictionary, once its code has come.
    #[inline(always)]
    pub fn prefetch_text(&self, row: usize) {
        let (Header { encoding, values, .. }, bytes) = (&self.header, self.bytes.padded());
        if *encoding == TEXTS && !values.is_line() {
            self.prefetch_entry(values.get(bytes, row) as usize);
        }
    }

    /// Where a text lies is a miss of its own, so the text is guessed at meanwhile.
    #[inline(always)]
    fn prefetch_entry(&self, text: usize) {
        let (positions, bytes) = (self.header.extra, self.bytes.padded());
        positions.prefetch(bytes, text);
        [-64, 0, 64]
            .into_iter()
            .for_each(|near| prefetch(bytes, (positions.estimate(text) + near) as usize));
    }

    /// Those of `rows`, which ascend in this column, that equal `wanted`.
    #[inline]
    pub fn equal_range(&self, rows: Range<usize>, wanted: Cell) -> Range<usize> {
        let (header, bytes) = (&self.header, self.bytes.padded());
        match wanted {
            Cell::Int(wanted) if header.nulls.is_zero() => {
                let rows = header.values.candidates(rows, wanted);
                // The probes of the search would otherwise miss one after another.
                (0..=4).for_each(|quarter| {
                    header.values.prefetch(bytes, rows.start + rows.len() * quarter / 4)
                });
                equal_range(rows, |row| header.values.get(bytes, row), wanted)
            }
            _ => equal_range(rows, |row| self.cell(row), wanted),
        }
    }

    /// The given rows. Their text points into the chunk.
    pub fn decode(&self, ty: Type, rows: &Selection) -> Result<Column> {
        dispatch!(Level::new(), _simd => self.decode_rows(ty, rows))
    }

    #[inline(always)]
    fn decode_rows(&self, ty: Type, rows: &Selection) -> Result<Column> {
        let (Header { encoding, parameter, nulls, values, .. }, bytes) =
            (self.header, self.bytes.padded());
        if self.bytes.is_empty() {
            return Column::all_null(ty, rows.len());
        }
        let nulls =
            (!nulls.is_zero()).then(|| nulls.unpack(bytes, rows, |null| null as u8)).transpose()?;
        let decoded: Values = match encoding {
            INTS => {
                let mut ints = values.unpack(bytes, rows, |value| value)?;
                // A null is stored as a value that widens no range, but must be zero in a column.
                for (value, &null) in ints.iter_mut().zip(nulls.as_deref().unwrap_or_default()) {
                    *value &= i64::from(null) - 1;
                }
                ints.into()
            }
            FLOAT_BITS | SCALED_FLOATS => {
                let mut floats =
                    values.unpack(bytes, rows, |value| f64::from_bits(value as u64))?;
                if encoding == SCALED_FLOATS {
                    // A pass of its own, which the compiler can do with vectors.
                    let power = POWERS_OF_TEN[parameter as usize];
                    for value in floats.iter_mut() {
                        *value = value.to_bits() as i64 as f64 / power;
                    }
                }
                floats.into()
            }
            WIDES => {
                let [low, high] =
                    [values, self.header.extra].map(|half| half.unpack(bytes, rows, |half| half));
                Buffer::collect(low?.iter().zip(high?.iter()).map(|(&low, &high)| wide(low, high)))?
                    .into()
            }
            _ if parameter as usize <= 2 * rows.len() => {
                let positions = self.header.extra.unpack(
                    bytes,
                    &Selection::Range(0..parameter as usize + 1),
                    |at| at as u32,
                )?;
                let positions = &positions[..];
                let span = |text: i64| {
                    let pair = &positions[text as usize..][..2];
                    Span { start: pair[0], len: pair[1] - pair[0] }
                };
                Texts::new(values.unpack(bytes, rows, span)?, self.bytes.clone()).into()
            }
            _ => Texts::new(
                values.unpack(bytes, rows, |text| self.span(bytes, text as usize))?,
                self.bytes.clone(),
            )
            .into(),
        };
        Ok(match nulls {
            Some(nulls) => Column::with_flags(decoded, nulls),
            None => Column::new(decoded, None),
        })
    }
}

#[inline(always)]
fn wide(low: i64, high: i64) -> i128 {
    (i128::from(high) << 64) + i128::from(low)
}

#[inline(always)]
fn equal_range<T: Ord>(
    rows: Range<usize>,
    value_of: impl Fn(usize) -> T,
    wanted: T,
) -> Range<usize> {
    let start = partition_point(rows.clone(), |row| value_of(row) < wanted);
    let is_equal = |row| row < rows.end && value_of(row) == wanted;
    match (is_equal(start), is_equal(start + 1)) {
        (true, true) => start..partition_point(start + 2..rows.end, is_equal),
        (is_there, _) => start..start + usize::from(is_there),
    }
}

/// The first of `indexes` for which `is_before` is false.
#[inline(always)]
pub fn partition_point(indexes: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut start, mut len) = (indexes.start, indexes.len());
    while len > 1 {
        let half = len / 2;
        start = std::hint::select_unpredictable(is_before(start + half), start + half, start);
        len -= half;
    }
    start + usize::from(len == 1 && is_before(start))
}
