//! Batches into frames.

use std::ops::Range;

use bytemuck::Pod;
use spillway_page::nested::{self, Dialect};
use spillway_page::text::format_column;
use spillway_page::{Batch, Buffer, Column, Field, Result, Span, Type, Values, padded};

use super::{ALIGNMENT, BYTES, UTF8, UTF16, crosses_as_text};
use crate::Encoder;

/// JavaScript makes a frame's objects in one go, and each of their strings keeps a whole column
/// of the frame alive. So frames are small.
const MAX_ROWS: usize = 1024;
const USUAL_BYTES: usize = 96 << 10;

pub struct FrameEncoder {
    pub fields: Vec<Field>,
}

impl Encoder for FrameEncoder {
    fn encode(&self, mut batch: Batch) -> Result<Buffer<u8>> {
        for (column, field) in batch.columns.iter_mut().zip(&self.fields) {
            if field.ty.is_nested() {
                *column = nested::format_column(column, field.ty, Dialect::Facade)?;
            } else if crosses_as_text(field.ty) && field.ty != Type::Bytes {
                *column = format_column(column, field.ty)?;
            }
        }
        let bytes = batch.copied_len();
        let rows_per_frame = (batch.rows * USUAL_BYTES / bytes.max(1)).clamp(1, MAX_ROWS);
        let mut frames = Frames(Buffer::with_capacity(bytes + bytes.min(USUAL_BYTES))?);
        for start in (0..batch.rows).step_by(rows_per_frame) {
            frames.put_frame(
                &batch,
                &self.fields,
                start..batch.rows.min(start + rows_per_frame),
            )?;
        }
        Ok(frames.0)
    }
}

struct Frames(Buffer<u8>);

impl Frames {
    fn put_frame(&mut self, batch: &Batch, fields: &[Field], rows: Range<usize>) -> Result<()> {
        let start = self.0.len();
        self.put([0, rows.len() as u32].into_iter())?;
        for (column, field) in batch.columns.iter().zip(fields) {
            self.put_column(column, field, rows.clone())?;
        }
        let len = (self.0.len() - start) as u32;
        padded::store(&mut self.0, start, len.to_le_bytes());
        Ok(())
    }

    fn put_column(&mut self, column: &Column, field: &Field, rows: Range<usize>) -> Result<()> {
        if field.nullable {
            let nulls = column.null_flags();
            self.put(rows.clone().map(|row| u8::from(nulls.at(row))))?;
        }
        match &column.values {
            Values::Texts(texts) => {
                self.put_texts(&texts.spans[rows], texts.data.padded(), field.ty == Type::Bytes)
            }
            Values::Floats(values) => self.put(values[rows].iter().copied()),
            _ if field.ty == Type::BigInt => self.put(column.ints()[rows].iter().copied()),
            _ => self.put(column.ints()[rows].iter().map(|&value| value as f64)),
        }
    }

    /// Copies the values together, and widens them to UTF-16 only if they turn out not to be ASCII.
    fn put_texts(&mut self, spans: &[Span], data: &[u8], is_raw: bool) -> Result<()> {
        let len: usize = spans.iter().map(|span| span.len as usize).sum();
        let start = self.0.len();
        self.put([len as u32, 0].into_iter())?;
        let mut end = 0;
        self.put(spans.iter().map(|span| {
            end += span.len;
            end
        }))?;
        let (out, mut at) = (self.0.spare(len + ALIGNMENT)?, 0);
        for span in spans {
            padded::copy(out, at, data, span.start as usize, span.len as usize);
            at += span.len as usize;
        }
        let is_plain = is_raw || out[..len].is_ascii();
        // A value that is alone may be too large to double, and needs no positions.
        if is_plain || spans.len() == 1 {
            self.end_section(len);
            padded::store(
                &mut self.0,
                start + 4,
                if is_plain { BYTES } else { UTF8 }.to_le_bytes(),
            );
            return Ok(());
        }

        let data_start = self.0.len();
        self.0.reserve_total(data_start + 2 * (len + 1) + ALIGNMENT)?;
        let (head, units) = self.0.padded_mut()[start..].split_at_mut(data_start - start);
        let (head, units): (&mut [u32], &mut [u16]) =
            (bytemuck::cast_slice_mut(head), bytemuck::cast_slice_mut(units));
        let mut written = 0;
        for (span, end) in spans.iter().zip(&mut head[2..]) {
            written +=
                encoding_rs::mem::convert_utf8_to_utf16(&data[span.range()], &mut units[written..]);
            *end = written as u32;
        }
        head[..2].copy_from_slice(&[2 * written as u32, UTF16]);
        self.end_section(2 * written);
        Ok(())
    }

    #[inline(always)]
    fn put<T: Pod>(&mut self, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let len = values.len() * size_of::<T>();
        let slots: &mut [T] = bytemuck::cast_slice_mut(&mut self.0.spare(len + ALIGNMENT)?[..len]);
        slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        self.end_section(len);
        Ok(())
    }

    fn end_section(&mut self, len: usize) {
        self.0.advance(len.next_multiple_of(ALIGNMENT));
    }
}
