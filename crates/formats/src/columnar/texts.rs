//! Arrays of strings and of bytes into columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::DataType;
use bytemuck::{Pod, Zeroable};
use bytes::Bytes;
use spillway_page::nested::{Dialect, Parser};
use spillway_page::{Buffer, Column, NullFlags, Result, Span, Texts, TextsBuilder, Type, error};

use super::to_column::{Fault, Nulls};
use super::{Array, UUID, damaged, is_marked};

/// A short value is in its view, from `prefix` on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    len: u32,
    prefix: u32,
    buffer: u32,
    start: u32,
}

impl View {
    const LONGEST_INLINE: usize = 12;

    /// The view under a null may be anything.
    pub fn total_len(views: &[u8], nulls: Option<&Buffer<u8>>) -> usize {
        let len = |view: &[u8; 16]| bytemuck::cast::<_, Self>(*view).len as usize;
        let lens = views.as_chunks().0.iter().map(len);
        match nulls {
            Some(nulls) => {
                lens.zip(nulls.iter()).map(|(len, &null)| len * (null ^ 1) as usize).sum()
            }
            None => lens.sum(),
        }
    }
}

impl Array {
    pub(super) fn texts(
        &self,
        rows: &Range<usize>,
        ty: Type,
        nulls: Nulls,
    ) -> Result<Column, Fault> {
        let texts = match self.field.data_type() {
            DataType::Utf8View | DataType::BinaryView => self.viewed(rows, &nulls)?,
            DataType::FixedSizeBinary(16) if ty != Type::Bytes && is_marked(&self.field, UUID) => {
                spell_uuids(&self.end_to_end(rows, NullFlags::of(&nulls))?)?
            }
            _ => self.end_to_end(rows, NullFlags::of(&nulls))?,
        };
        if let Some(row) = (ty != Type::Bytes).then(|| first_invalid(&texts)).flatten() {
            return Err(Fault::at(row, error!(BadInput, "the text is not valid UTF-8")));
        }
        let column = Column::new(texts, nulls);
        if ty == Type::Json { compact_json(&column) } else { Ok(column) }
    }

    fn end_to_end(&self, rows: &Range<usize>, nulls: NullFlags) -> Result<Texts> {
        let offsets = self.offsets(rows)?;
        let data = self.text_region().copy(offsets[0]..offsets[rows.len()])?;
        let span = |(row, ends): (usize, &[usize])| {
            Span::new(ends[0] - offsets[0], if nulls.at(row) { 0 } else { ends[1] - ends[0] })
        };
        Ok(Texts::new(Buffer::collect(offsets.windows(2).enumerate().map(span))?, Arc::new(data)))
    }

    fn viewed(&self, rows: &Range<usize>, nulls: &Nulls) -> Result<Texts> {
        const BLOCK: usize = 48;
        let views = self.buffers[0].items(rows, size_of::<View>())?;
        let mut data = Buffer::stale(View::total_len(&views, nulls.as_deref()))?;
        let mut spans = Buffer::<Span>::stale(rows.len())?;
        let (out, nulls, mut at) = (data.padded_mut(), NullFlags::of(nulls), 0);
        let (mut buffer, mut base, mut window) = (u32::MAX, 0, Bytes::new());
        for (row, (bytes, span)) in views.as_chunks::<16>().0.iter().zip(&mut *spans).enumerate() {
            let view: View = bytemuck::cast(*bytes);
            let (start, len) =
                (view.start as usize, if nulls.at(row) { 0 } else { view.len as usize });
            if len <= View::LONGEST_INLINE {
                out[at..at + View::LONGEST_INLINE].copy_from_slice(&bytes[4..]);
            } else {
                if view.buffer != buffer || start < base || start + len > base + window.len() {
                    let region = self.buffers.get(1 + view.buffer as usize);
                    let region = region.ok_or_else(|| damaged("a view has no buffer"))?;
                    (buffer, (base, window)) = (view.buffer, region.around(start..start + len)?);
                }
                let from = &window[start - base..];
                match from.first_chunk::<BLOCK>() {
                    Some(block) if len <= BLOCK => out[at..at + BLOCK].copy_from_slice(block),
                    _ => out[at..at + len].copy_from_slice(&from[..len]),
                }
            }
            *span = Span::new(at, len);
            at += len;
        }
        Ok(Texts::new(spans, Arc::new(data)))
    }
}

fn spell_uuids(uuids: &Texts) -> Result<Texts> {
    const LEN: usize = 36;
    let mut texts = TextsBuilder::with_capacity(uuids.spans.len(), LEN * uuids.spans.len())?;
    for uuid in uuids.iter() {
        texts.push_by(|out| {
            for (at, &byte) in uuid.iter().enumerate() {
                let [high, low] = [byte >> 4, byte & 15].map(|n| b"0123456789abcdef"[n as usize]);
                out.extend(&[b'-', high, low][usize::from(!matches!(at, 4 | 6 | 8 | 10))..])?;
            }
            Ok(())
        })?;
    }
    Ok(texts.finish())
}

fn first_invalid(texts: &Texts) -> Option<usize> {
    if texts.data.is_ascii() {
        return None;
    }
    let are_cut_well = |all: &str| texts.spans.iter().all(|span| all.get(span.range()).is_some());
    if simdutf8::basic::from_utf8(&texts.data).is_ok_and(are_cut_well) {
        return None;
    }
    texts.iter().position(|text| str::from_utf8(text).is_err())
}

/// JSON's `null` on its own becomes the column's.
fn compact_json(column: &Column) -> Result<Column, Fault> {
    let (texts, mut parser) = (column.texts(), Parser::new(Dialect::Plain));
    let mut values = TextsBuilder::with_capacity(column.rows(), texts.data.len())?;
    let mut nulls = Buffer::stale(column.rows())?;
    for (row, text) in texts.iter().enumerate() {
        let is_null = column.null_flags().at(row) || text.trim_ascii() == b"null";
        nulls[row] = is_null.into();
        let parse =
            |out: &mut _| if is_null { Ok(()) } else { parser.parse(out, text, Type::Json) };
        values.push_by(parse).map_err(|error| Fault::at(row, error))?;
    }
    Ok(Column::with_flags(values.finish(), nulls))
}
