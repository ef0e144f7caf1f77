//! Frames into batches. The facade has checked all values but those that are parsed here.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use spillway_engine::Sizes;
use spillway_page::nested::{self, Dialect};
use spillway_page::text::{Misfit, parse_column};
use spillway_page::{
    Batch, Buffer, Column, Field, Result, Span, Texts, TextsBuilder, Type, Values, error,
};

use super::{ALIGNMENT, UTF16, crosses_as_text};

pub struct FrameView<'a> {
    pub rows: usize,
    columns: Vec<ColumnView<'a>>,
}

struct ColumnView<'a> {
    nulls: Option<&'a [u8]>,
    values: Slices<'a>,
}

enum Slices<'a> {
    Floats(&'a [f64]),
    Ints(&'a [f64]),
    BigInts(&'a [i64]),
    /// Where each value ends, and the data.
    Bytes(&'a [u32], &'a [u8]),
    Utf16(&'a [u32], &'a [u16]),
}

impl<'a> FrameView<'a> {
    pub fn new(frame: &'a [u8], fields: &[Field]) -> Self {
        let mut sections = Sections(frame);
        let rows = sections.next::<u32>(2)[1] as usize;
        Self { rows, columns: fields.iter().map(|field| sections.column(field, rows)).collect() }
    }

    /// The length of some rows' text, as UTF-8. Only a row that is alone can be too large.
    pub fn text_len(&self, rows: Range<usize>, sizes: Sizes) -> Result<usize, Misfit> {
        match self.columns.iter().map(|column| column.text_len(rows.clone())).sum() {
            bytes if bytes > sizes.max_row_bytes() => {
                Err(Misfit { row: 0, error: sizes.oversized_row(bytes) })
            }
            bytes => Ok(bytes),
        }
    }

    /// Some rows, with what crosses as text still as text.
    pub fn decode(&self, rows: Range<usize>) -> Result<Batch> {
        let columns = self.columns.iter().map(|column| column.decode(rows.clone()));
        Ok(Batch { rows: rows.len(), columns: columns.collect::<Result<_>>()? })
    }
}

/// Finishes what [`FrameView::decode`] gave.
pub fn parse_texts(mut batch: Batch, fields: &[Field]) -> Result<Result<Batch, Misfit>> {
    for (column, Field { name, ty, .. }) in batch.columns.iter_mut().zip(fields) {
        if !crosses_as_text(*ty) || matches!(ty, Type::String | Type::Bytes | Type::Json) {
            continue;
        }
        let parsed = match ty.is_nested() {
            true => nested::parse_column(column, *ty, Dialect::Facade)?,
            false => parse_column(column, *ty)?,
        };
        let parsed = parsed.and_then(|parsed| {
            let is_blank =
                |&row: &usize| parsed.null_flags().at(row) && !column.null_flags().at(row);
            match parsed.first_null().and_then(|first| (first..parsed.rows()).find(is_blank)) {
                Some(row) => {
                    Err(Misfit { row, error: error!(BadInput, "expected {ty}, found a blank") })
                }
                None => Ok(parsed),
            }
        });
        match parsed {
            Ok(parsed) => *column = parsed,
            Err(Misfit { row, error }) => {
                return Ok(Err(Misfit { row, error: error.in_column(name) }));
            }
        }
    }
    Ok(Ok(batch))
}

/// The sections not yet read.
struct Sections<'a>(&'a [u8]);

impl<'a> Sections<'a> {
    fn next<T: Pod>(&mut self, count: usize) -> &'a [T] {
        let len = count * size_of::<T>();
        let (section, rest) = self.0.split_at(len.next_multiple_of(ALIGNMENT));
        self.0 = rest;
        bytemuck::cast_slice(&section[..len])
    }

    fn column(&mut self, field: &Field, rows: usize) -> ColumnView<'a> {
        let nulls = field.nullable.then(|| self.next(rows));
        let values = match field.ty {
            ty if crosses_as_text(ty) => {
                let (head, ends) = (self.next::<u32>(2), self.next(rows));
                let (len, is_wide) = (head[0] as usize, head[1] == UTF16);
                if is_wide {
                    Slices::Utf16(ends, self.next(len / 2))
                } else {
                    Slices::Bytes(ends, self.next(len))
                }
            }
            Type::BigInt => Slices::BigInts(self.next(rows)),
            ty if ty.is_float() => Slices::Floats(self.next(rows)),
            _ => Slices::Ints(self.next(rows)),
        };
        ColumnView { nulls, values }
    }
}

impl ColumnView<'_> {
    fn text_len(&self, rows: Range<usize>) -> usize {
        match self.values {
            Slices::Bytes(ends, _) => extent(ends, rows).len(),
            Slices::Utf16(ends, units) => {
                let is_surrogate = |unit: u16| unit & 0xF800 == 0xD800;
                let utf8_len = |&unit: &u16| {
                    1 + usize::from(unit >= 0x80)
                        + usize::from(unit >= 0x800 && !is_surrogate(unit))
                };
                units[extent(ends, rows)].iter().map(utf8_len).sum()
            }
            _ => 0,
        }
    }

    fn decode(&self, rows: Range<usize>) -> Result<Column> {
        let values: Values = match self.values {
            Slices::Floats(values) => Buffer::collect(values[rows.clone()].iter().copied())?.into(),
            Slices::Ints(values) => {
                Buffer::collect(values[rows.clone()].iter().map(|&value| value as i64))?.into()
            }
            Slices::BigInts(values) => {
                Buffer::collect(values[rows.clone()].iter().copied())?.into()
            }
            Slices::Bytes(ends, data) => {
                let data = Buffer::collect(data[extent(ends, rows.clone())].iter().copied())?;
                Texts::new(Buffer::collect(spans(ends, rows.clone()))?, Arc::new(data)).into()
            }
            Slices::Utf16(ends, units) => {
                let (units, mut room) =
                    (&units[extent(ends, rows.clone())], self.text_len(rows.clone()));
                let mut texts = TextsBuilder::with_capacity(rows.len(), room)?;
                for span in spans(ends, rows.clone()) {
                    texts.push_with(room, |out| {
                        let (_, len) = encoding_rs::mem::convert_utf16_to_utf8_partial(
                            &units[span.range()],
                            out,
                        );
                        room -= len;
                        len
                    })?;
                }
                texts.finish().into()
            }
        };
        Ok(match self.nulls {
            Some(nulls) => {
                Column::with_flags(values, Buffer::collect(nulls[rows].iter().copied())?)
            }
            None => Column::new(values, None),
        })
    }
}

/// Where the values of some rows lie.
fn extent(ends: &[u32], rows: Range<usize>) -> Range<usize> {
    let end_before = |row: usize| ends[..row].last().map_or(0, |&end| end as usize);
    end_before(rows.start)..end_before(rows.end)
}

/// Where each of some rows' values lies, from the start of the first.
fn spans(ends: &[u32], rows: Range<usize>) -> impl ExactSizeIterator<Item = Span> {
    let first = extent(ends, rows.clone()).start as u32;
    let mut start = first;
    ends[rows].iter().map(move |&end| Span {
        start: start - first,
        len: end - std::mem::replace(&mut start, end),
    })
}
