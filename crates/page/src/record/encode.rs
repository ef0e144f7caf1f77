//! Batches into records. It goes a row at a time, so that each value may overrun into the next.

use super::layout::{LONG_TEXT, NULL_FLOAT, NULL_TEXT};
use super::records::put_key_len;
use super::{Layout, Position, RecordsBuilder, key};
use crate::padded::{self, store};
use crate::{Batch, Column, NullFlags, Result, Span, Values};

/// The most that a position and a key's length add to a record.
const OVERHEAD: usize = 18 + 5;
/// Key text is given twice its room, in case every byte needs escaping, up to this much.
const COUNT_ESCAPES_FROM: usize = 256 << 10;

/// A column, as the slices that the row loop reads.
struct Source<'a> {
    values: Slices<'a>,
    nulls: NullFlags<'a>,
    flip: u8,
    null_byte: u8,
}

enum Slices<'a> {
    Ints(&'a [i64]),
    Floats(&'a [f64]),
    Wides(&'a [i128]),
    Texts(&'a [Span], &'a [u8]),
}

impl<'a> Source<'a> {
    fn new(column: &'a Column, flip: u8, null_byte: u8) -> Self {
        let values = match &column.values {
            Values::Ints(values) => Slices::Ints(values),
            Values::Floats(values) => Slices::Floats(values),
            Values::Wides(values) => Slices::Wides(values),
            Values::Texts(texts) => Slices::Texts(&texts.spans, texts.data.padded()),
        };
        Self { values, nulls: column.null_flags(), flip, null_byte }
    }

    #[inline(always)]
    fn put_key(&self, out: &mut [u8], at: usize, row: usize) -> usize {
        if self.nulls.at(row) {
            store(out, at, [self.null_byte; 8]);
            return at + if matches!(self.values, Slices::Floats(_)) { 8 } else { 1 };
        }
        match self.values {
            Slices::Ints(values) => key::put_int(out, at, values[row], self.flip),
            Slices::Floats(values) => key::put_float(out, at, values[row], self.flip),
            Slices::Wides(values) => key::put_wide(out, at, values[row], self.flip),
            Slices::Texts(spans, data) => key::put_text(out, at, data, spans[row], self.flip),
        }
    }

    #[inline(always)]
    fn put_payload(&self, out: &mut [u8], at: usize, row: usize) -> usize {
        match self.values {
            Slices::Floats(values) => {
                let value = if values[row].is_nan() { f64::NAN } else { values[row] };
                let bits = if self.nulls.at(row) { NULL_FLOAT } else { value.to_bits() };
                store(out, at, bits.to_le_bytes());
                at + 8
            }
            _ if self.nulls.at(row) => {
                out[at] = NULL_TEXT;
                at + 1
            }
            Slices::Ints(values) => key::put_int(out, at, values[row], 0),
            Slices::Wides(values) => key::put_wide(out, at, values[row], 0),
            Slices::Texts(spans, data) => {
                let Span { start, len } = spans[row];
                let text = if len < u32::from(LONG_TEXT) {
                    out[at] = len as u8;
                    at + 1
                } else {
                    out[at] = LONG_TEXT;
                    store(out, at + 1, len.to_le_bytes());
                    at + 5
                };
                padded::copy(out, text, data, start as usize, len as usize);
                text + len as usize
            }
        }
    }
}

impl Layout {
    /// The most bytes that the batch's records can take.
    pub fn encoded_len(&self, batch: &Batch) -> usize {
        let plain = |column: usize| match &batch.columns[column].values {
            Values::Ints(_) | Values::Floats(_) => 9 * batch.rows,
            Values::Wides(_) => 17 * batch.rows,
            Values::Texts(texts) => 5 * batch.rows + texts.total_len(),
        };
        let escaped = |column: usize| match (&batch.columns[column].values, plain(column)) {
            (Values::Texts(_), len @ ..COUNT_ESCAPES_FROM) => 2 * len,
            (Values::Texts(texts), len) => len + texts.iter().map(key::escapes_in).sum::<usize>(),
            (_, len) => len,
        };
        let key: usize = self.key.iter().map(|part| escaped(part.column)).sum();
        key + self.payload.iter().map(|&column| plain(column)).sum::<usize>()
            + OVERHEAD * batch.rows
    }

    pub fn encode(&self, batch: &Batch) -> Result<RecordsBuilder> {
        let mut records = RecordsBuilder::default();
        self.append(batch, None, &mut records)?;
        Ok(records)
    }

    /// Adds the batch's records. With `first`, each key ends in its row's position.
    pub fn append(
        &self,
        batch: &Batch,
        first: Option<Position>,
        to: &mut RecordsBuilder,
    ) -> Result<()> {
        let column = |at: usize| &batch.columns[at];
        let key = self
            .key
            .iter()
            .map(|part| Source::new(column(part.column), part.flip(), part.null_byte()));
        let key: Vec<_> = key.collect();
        let payload: Vec<_> =
            self.payload.iter().map(|&at| Source::new(column(at), 0, 0)).collect();
        let mut morsel = [0; 16];
        let morsel_len = key::put_int(&mut morsel, 0, first.unwrap_or_default().morsel as i64, 0);

        let base = to.bytes.len();
        let out = to.bytes.spare(self.encoded_len(batch))?;
        let mut at = 0;
        for (row, end) in to.ends.spare(batch.rows)?[..batch.rows].iter_mut().enumerate() {
            let start = at;
            for source in &key {
                at = source.put_key(out, at, row);
            }
            if let Some(first) = first {
                store(out, at, morsel);
                at = key::put_int(out, at + morsel_len, first.row as i64 + row as i64, 0);
            }
            let key_len = at - start;
            for source in &payload {
                at = source.put_payload(out, at, row);
            }
            at = put_key_len(out, at, key_len);
            *end = (base + at) as u32;
        }
        to.bytes.advance(at);
        to.ends.advance(batch.rows);
        Ok(())
    }
}
