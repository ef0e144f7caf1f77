//! Batches into CSV text that reads back as the same values.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};
use serde::Deserialize;
use spillway_page::nested::{self, Dialect};
use spillway_page::text::{MAX_SCALAR_LEN, Scalars, format_column};
use spillway_page::{
    Batch, Buffer, Column, Field, NullFlags, Result, Span, TextsBuilder, Type, error,
};

use super::delimiter::USUAL_DELIMITERS;
use super::spreadsheet::guard_formulas;
use super::{QUOTE, is_line_break};
use crate::Encoder;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CsvStyle {
    /// ASCII.
    pub delimiter: char,
    pub header: bool,
    pub null: String,
    /// What the header has instead of the fields' names.
    pub names: Option<Vec<String>>,
    #[serde(default)]
    pub spreadsheet: bool,
    /// Whether a spreadsheet may take a text that is a number for that number.
    #[serde(default)]
    pub numeric_text: bool,
    #[serde(default)]
    pub byte_order_mark: bool,
}

pub struct CsvEncoder {
    fields: Vec<Field>,
    header: bool,
    delimiter: u8,
    null: Vec<u8>,
    /// Whether a number or a time could hold the delimiter, or be spelled as null is.
    scalars_may_clash: bool,
    spreadsheet: bool,
    numeric_text: bool,
    byte_order_mark: bool,
}

/// What is quoted beyond what must be, for the sake of a reader that is not told the layout.
#[derive(Clone, Copy, PartialEq)]
enum Caution {
    None,
    OtherDelimiters,
    /// Also spaces around a cell, which a reader trims from a name.
    OtherDelimitersAndPadding,
}

enum Cells<'a> {
    Scalars(Scalars<'a>),
    /// The spans, and the padded bytes.
    Texts(&'a [Span], &'a [u8]),
}

impl CsvEncoder {
    pub fn new(mut fields: Vec<Field>, style: CsvStyle) -> Result<Self> {
        let (delimiter, null) = (style.delimiter as u8, style.null.into_bytes());
        if null.iter().any(|&byte| byte == delimiter || byte == QUOTE || is_line_break(byte)) {
            return Err(error!(
                Range,
                "the option \"null\" cannot hold the delimiter, a quote or a line break"
            ));
        }
        if let Some(names) = style.names {
            let (found, wanted) = (names.len(), fields.len());
            if found != wanted {
                return Err(error!(Range, "the option \"names\" has {found} for {wanted} columns"));
            }
            fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
        }
        let scalars_may_clash =
            !null.is_empty() || delimiter.is_ascii_alphanumeric() || b"+-.:".contains(&delimiter);
        let CsvStyle { header, spreadsheet, numeric_text, byte_order_mark, .. } = style;
        Ok(Self {
            fields,
            header,
            delimiter,
            null,
            scalars_may_clash,
            spreadsheet,
            numeric_text,
            byte_order_mark,
        })
    }

    /// Whether a reader could take another delimiter from the text, or a row for a `sep=` line.
    fn suggests_delimiter(&self, text: &[u8]) -> bool {
        let is_in_text = |&other: &u8| memchr::memchr(other, text).is_some();
        USUAL_DELIMITERS.iter().filter(|&&other| other != self.delimiter).any(is_in_text)
            || memchr::memmem::find(text, b"sep=").is_some()
    }

    fn encode_rows(&self, batch: &Batch, types: &[Type], caution: Caution) -> Result<Buffer<u8>> {
        let columns = batch.columns.iter().zip(types).map(|(column, &ty)| {
            let texts = || Cells::Texts(&column.texts().spans, column.texts().data.padded());
            (Scalars::of(column, ty).map_or_else(texts, Cells::Scalars), column.null_flags())
        });
        let columns: Vec<_> = columns.collect();
        let (mut usual_len, mut longest_row) = (0, 0);
        for (cells, _) in &columns {
            let (total, longest) = cells.lengths(batch.rows);
            usual_len += total + batch.rows;
            longest_row += longest.max(self.null.len()) + 1;
        }
        let mut out =
            Buffer::with_capacity(if batch.rows > 1 { usual_len } else { 0 } + longest_row)?;
        let rows = Rows { encoder: self, columns, count: batch.rows, longest_row, caution };
        dispatch!(Level::new(), simd => rows.put(simd, &mut out))?;
        Ok(out)
    }
}

impl Encoder for CsvEncoder {
    fn preamble(&self) -> Result<Buffer<u8>> {
        let mut text = Buffer::default();
        text.extend(if self.byte_order_mark { BYTE_ORDER_MARK } else { &[] })?;
        if !self.header || self.fields.is_empty() {
            return Ok(text);
        }
        let name = |field: &Field| {
            let mut texts = TextsBuilder::with_capacity(1, field.name.len())?;
            texts.push(field.name.as_bytes())?;
            // Among others, a missing name needs no quotes to be seen.
            let is_bare = field.name.is_empty() && self.null.is_empty() && self.fields.len() > 1;
            let name = Column::with_flags(texts.finish(), Buffer::filled(is_bare.into(), 1)?);
            if self.spreadsheet { guard_formulas(name, false) } else { Ok(name) }
        };
        let columns = self.fields.iter().map(name).collect::<Result<_>>()?;
        let types = vec![Type::String; self.fields.len()];
        let names = Batch { rows: 1, columns };
        text.extend(&self.encode_rows(&names, &types, Caution::OtherDelimitersAndPadding)?)?;
        Ok(text)
    }

    fn encode(&self, mut batch: Batch) -> Result<Buffer<u8>> {
        if self.fields.is_empty() && batch.rows > 0 {
            return Err(error!(Type, "CSV cannot hold rows that have no columns"));
        }
        let mut types: Vec<_> = self.fields.iter().map(|field| field.ty).collect();
        for (column, ty) in batch.columns.iter_mut().zip(&mut types) {
            let has_numbers = self.numeric_text || ty.is_number() || *ty == Type::Json;
            if ty.is_nested() {
                let nested = std::mem::replace(ty, Type::String);
                *column = nested::format_column(column, nested, Dialect::Ndjson)?;
            } else if ty.is_text() || self.scalars_may_clash || self.spreadsheet {
                *column = format_column(column, std::mem::replace(ty, Type::String))?;
            }
            if self.spreadsheet {
                *column = guard_formulas(column.clone(), has_numbers)?;
            }
        }
        if types.len() == 1 {
            return self.encode_rows(&batch, &types, Caution::OtherDelimitersAndPadding);
        }
        // A header shows the delimiter. Without one any row may be the first, and so has to; and a
        // spreadsheet that splits at another could find a formula. Few rows hold another delimiter,
        // and searching the text is faster than searching each cell.
        let text = self.encode_rows(&batch, &types, Caution::None)?;
        if (self.header && !self.spreadsheet) || !self.suggests_delimiter(&text) {
            return Ok(text);
        }
        drop(text);
        self.encode_rows(&batch, &types, Caution::OtherDelimiters)
    }
}

impl Cells<'_> {
    /// About the length of all the cells, and the most room that one needs.
    fn lengths(&self, rows: usize) -> (usize, usize) {
        /// Shorter text is given room to be all quotes. In longer text they are counted.
        const SHORT: usize = 4096;
        let Self::Texts(spans, data) = self else { return (12 * rows, MAX_SCALAR_LEN) };
        let lens = || spans.iter().map(|span| span.len);
        let longest = match lens().max().unwrap_or(0) as usize {
            len @ ..SHORT => 2 * len,
            _ => {
                let escaped_len =
                    |text: &[u8]| text.len() + memchr::memchr_iter(QUOTE, text).count();
                spans.iter().map(|span| escaped_len(&data[span.range()])).max().unwrap_or(0)
            }
        };
        (lens().map(|len| len as usize).sum(), longest + 2)
    }
}

struct Rows<'a> {
    encoder: &'a CsvEncoder,
    columns: Vec<(Cells<'a>, NullFlags<'a>)>,
    count: usize,
    longest_row: usize,
    caution: Caution,
}

impl Rows<'_> {
    #[inline(always)]
    fn put<S: Simd>(&self, simd: S, text: &mut Buffer<u8>) -> Result<()> {
        let CsvEncoder { delimiter, ref null, .. } = *self.encoder;
        for row in 0..self.count {
            let (out, mut at) = (text.spare(self.longest_row)?, 0);
            for (cells, nulls) in &self.columns {
                at += match cells {
                    _ if nulls.at(row) => {
                        out[at..].iter_mut().zip(null).for_each(|(slot, &byte)| *slot = byte);
                        null.len()
                    }
                    Cells::Scalars(scalars) => scalars.put(&mut out[at..], row),
                    Cells::Texts(spans, data) => {
                        self.put_text(simd, &mut out[at..], data, spans[row])
                    }
                };
                out[at] = delimiter;
                at += 1;
            }
            if at == self.columns.len() {
                at = self.mark_empty_row(out);
            }
            out[at - 1] = b'\n';
            text.advance(at);
        }
        Ok(())
    }

    /// A row of only delimiters may be skipped as blank. `""` prevents that, and is null too in a
    /// column that is not text. Returns the row's length.
    #[cold]
    fn mark_empty_row(&self, out: &mut [u8]) -> usize {
        let (fields, width) = (&self.encoder.fields, self.columns.len());
        let typed = fields.iter().position(|field| !matches!(field.ty, Type::String | Type::Bytes));
        let Some(column) =
            typed.filter(|_| width > 1 && self.caution != Caution::OtherDelimitersAndPadding)
        else {
            return width;
        };
        out[..width + 2].fill(self.encoder.delimiter);
        out[column..column + 2].fill(QUOTE);
        width + 2
    }

    /// Copies a text while looking for what would need quotes, and starts again if there is any.
    #[inline(always)]
    fn put_text<S: Simd>(&self, simd: S, out: &mut [u8], padded: &[u8], span: Span) -> usize {
        const STEP: usize = 32;
        let (start, len) = (span.start as usize, span.len as usize);
        let mut done = 0;
        let is_plain = loop {
            let source = &padded[start + done..][..STEP];
            out[done..][..STEP].copy_from_slice(source);
            let bytes = u8x32::from_slice(simd, source);
            let special = bytes.simd_eq(self.encoder.delimiter)
                | bytes.simd_eq(QUOTE)
                | bytes.simd_eq(b'\n')
                | bytes.simd_eq(b'\r');
            let plain = (special.to_bitmask() as u32).trailing_zeros() as usize;
            done += plain;
            if done >= len || plain < STEP {
                break done >= len;
            }
        };
        let may_mislead = self.caution != Caution::None
            || len == 0
            || len == self.encoder.null.len()
            || padded[start] == BYTE_ORDER_MARK[0];
        if is_plain && !(may_mislead && self.misleads(&padded[span.range()])) {
            len
        } else {
            put_quoted(out, &padded[span.range()])
        }
    }

    /// Whether text with nothing special in it would still be misread without quotes.
    #[cold]
    fn misleads(&self, text: &[u8]) -> bool {
        let is_padded = text.trim_ascii().len() < text.len();
        text.is_empty()
            || text == self.encoder.null
            || text.starts_with(BYTE_ORDER_MARK)
            || (self.caution == Caution::OtherDelimitersAndPadding && is_padded)
            || (self.caution != Caution::None && self.encoder.suggests_delimiter(text))
    }
}

#[inline(never)]
fn put_quoted(out: &mut [u8], text: &[u8]) -> usize {
    out[0] = QUOTE;
    let (mut copied, mut at) = (0, 1);
    for end in memchr::memchr_iter(QUOTE, text).map(|quote| quote + 1).chain([text.len()]) {
        out[at..][..end - copied].copy_from_slice(&text[copied..end]);
        at += end - copied;
        out[at] = QUOTE;
        (copied, at) = (end, at + 1);
    }
    at
}
