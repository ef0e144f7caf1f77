//! One column of a leaf: a header, up to three streams of [`Packed`] integers, and any text.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};
use spillway_page::padded::prefetch;
use spillway_page::record::Rows;
use spillway_page::{Buffer, Cell, Column, Result, Span, Texts, Type, Values};

use super::packed::Packed;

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
            WIDES => Cell::Wide(self.wide(bytes, row)),
            _ => Cell::Text(&bytes[self.span(bytes, value as usize).range()]),
        }
    }

    #[inline(always)]
    fn wide(&self, bytes: &[u8], row: usize) -> i128 {
        (i128::from(self.header.extra.get(bytes, row)) << 64)
            + i128::from(self.header.values.get(bytes, row))
    }

    #[inline(always)]
    fn span(&self, bytes: &[u8], text: usize) -> Span {
        let [start, end] = [text, text + 1].map(|at| self.header.extra.get(bytes, at) as usize);
        Span::new(start, end - start)
    }

    /// Starts to bring a row into the processor's cache.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let (Header { encoding, parameter, values, extra, .. }, bytes) =
            (&self.header, self.bytes.padded());
        if *encoding == TEXTS && values.is_counting() {
            // Where a text lies is a miss of its own, so the text is guessed at meanwhile.
            let guess = extra.base() as usize
                + (self.bytes.len() - extra.base() as usize) * row / *parameter as usize;
            extra.prefetch(bytes, row);
            [guess.wrapping_sub(64), guess, guess + 64]
                .into_iter()
                .for_each(|at| prefetch(bytes, at));
        } else {
            values.prefetch(bytes, row);
        }
    }

    /// The same for a row's text, once what [`Chunk::prefetch`] fetched has come.
    #[inline(always)]
    pub fn prefetch_text(&self, row: usize) {
        let (Header { encoding, values, extra, .. }, bytes) = (&self.header, self.bytes.padded());
        if *encoding == TEXTS {
            prefetch(bytes, extra.get(bytes, values.get(bytes, row) as usize) as usize);
        }
    }

    /// Those of `rows`, which ascend in this column, that equal `wanted`.
    #[inline]
    pub fn equal_range(&self, rows: Range<usize>, wanted: Cell) -> Range<usize> {
        let (header, bytes) = (&self.header, self.bytes.padded());
        match wanted {
            Cell::Int(wanted) if header.nulls.is_zero() => {
                equal_range(rows, |row| header.values.get(bytes, row), wanted)
            }
            _ => equal_range(rows, |row| self.cell(row), wanted),
        }
    }

    /// The given rows. Their text points into the chunk.
    pub fn decode(&self, ty: Type, rows: impl Rows) -> Result<Column> {
        dispatch!(Level::new(), _simd => self.decode_rows(ty, rows))
    }

    #[inline(always)]
    fn decode_rows(&self, ty: Type, rows: impl Rows) -> Result<Column> {
        let (Header { encoding, parameter, nulls, values, .. }, bytes) =
            (self.header, self.bytes.padded());
        if self.bytes.is_empty() {
            return Column::all_null(ty, rows.len());
        }
        let each = rows.clone().map(|row| values.get(bytes, row as usize));
        let decoded: Values = match encoding {
            INTS if nulls.is_zero() => Buffer::collect(each)?.into(),
            // A null is stored as a value that widens no range, but must be zero in a column.
            INTS => Buffer::collect(
                each.zip(rows.clone())
                    .map(|(value, row)| value & (nulls.get(bytes, row as usize) - 1)),
            )?
            .into(),
            FLOAT_BITS => Buffer::collect(each.map(|value| f64::from_bits(value as u64)))?.into(),
            SCALED_FLOATS => {
                let mut floats = Buffer::collect(each.map(|value| value as f64))?;
                let power = POWERS_OF_TEN[parameter as usize];
                floats.iter_mut().for_each(|value| *value /= power);
                floats.into()
            }
            WIDES => {
                Buffer::collect(rows.clone().map(|row| self.wide(bytes, row as usize)))?.into()
            }
            _ if (parameter as usize) < rows.len() => {
                let texts =
                    Buffer::collect((0..parameter as usize).map(|text| self.span(bytes, text)))?;
                let texts = &texts[..];
                Texts::new(
                    Buffer::collect(each.map(|text| texts[text as usize]))?,
                    self.bytes.clone(),
                )
                .into()
            }
            _ => Texts::new(
                Buffer::collect(each.map(|text| self.span(bytes, text as usize)))?,
                self.bytes.clone(),
            )
            .into(),
        };
        Ok(match nulls.is_zero() {
            true => Column::new(decoded, None),
            false => Column::with_flags(
                decoded,
                Buffer::collect(rows.map(|row| nulls.get(bytes, row as usize) as u8))?,
            ),
        })
    }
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
