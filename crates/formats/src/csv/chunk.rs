//! Reads a file in chunks that each hold whole rows.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_engine::Sizes;
use spillway_page::{Buffer, Error, Result, error};

use super::delimiter::SAMPLE_BYTES;
use super::is_line_break;
use super::structure::{Scanner, Structure};
use crate::input::{Bytes, InputFile};

/// The start of a line in a file.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub line: u64,
}

pub struct Chunk {
    pub text: Buffer<u8>,
    pub structure: Structure,
    pub start: Place,
    pub end: Place,
}

pub enum Read {
    Rows(Chunk),
    /// The first row does not end among the bytes that were asked for.
    LongRow,
    End,
}

pub struct Chunker {
    pub file: Arc<InputFile>,
    pub delimiter: u8,
    /// In a file of one column, a blank line is a row.
    pub skips_blank_lines: bool,
}

impl Chunker {
    /// The whole lines among the next `len` bytes, of which a stream that has paused may give fewer.
    pub async fn read(&self, start: Place, len: usize) -> Result<Read> {
        loop {
            let bytes = self.file.read_some(start.offset, len).await?;
            let (read, is_last) = (bytes.data.len(), bytes.is_last);
            if read == 0 {
                return Ok(Read::End);
            }
            let mut text = ended(bytes)?;
            if text.ends_with(b"\r") && !is_last {
                // It may be half of a CRLF.
                text.truncate(text.len() - 1);
            }
            let structure = self.scanner().scan(&mut text)?;
            let whole_len = structure.whole_len;
            if whole_len > 0 {
                let lines = structure.lines as u64 - count_lines(&text[whole_len..]);
                let end = Place {
                    offset: start.offset + whole_len.min(read) as u64,
                    line: start.line + lines,
                };
                text.truncate(whole_len);
                return Ok(Read::Rows(Chunk { text, structure, start, end }));
            } else if read == len || is_last {
                return Ok(Read::LongRow);
            }
        }
    }

    /// A few rows from `start`, or `None` at the end of the file.
    pub async fn next(&self, start: Place, sizes: Sizes) -> Result<Option<Chunk>> {
        let mut len = SAMPLE_BYTES;
        loop {
            match self.read(start, len).await? {
                Read::Rows(chunk) => return Ok(Some(chunk)),
                Read::LongRow => len = self.measure_row(start, sizes).await?,
                Read::End => return Ok(None),
            }
        }
    }

    /// A length that is enough to read the row at `start`, which is not held while it is measured.
    pub async fn measure_row(&self, start: Place, sizes: Sizes) -> Result<usize> {
        const STEP: usize = 64 << 10;
        let failed = |error: Error| Err(error.in_file(&self.file.name).at_line(start.line));
        let (mut scanner, mut len, mut is_last) = (self.scanner(), 0, false);
        while !is_last && len <= Sizes::LONGEST_ROW {
            // One byte more tells whether these are the last.
            let mut bytes = self.file.read(start.offset + len as u64, STEP + 1).await?;
            is_last = bytes.data.len() <= STEP;
            bytes.data.truncate(STEP);
            let mut text = ended(Bytes { is_last, ..bytes })?;
            let structure = scanner.scan(&mut text)?;
            let row_end = structure.separators().find(|&at| text[at] != self.delimiter);
            if structure.junk.is_some_and(|junk| row_end.is_none_or(|end| junk < end)) {
                return failed(text_after_quote());
            }
            match row_end.map(|end| len + end) {
                Some(len) if len > sizes.max_row_bytes() => {
                    return failed(sizes.oversized_row(len));
                }
                Some(len) => return Ok(len + "\r\n".len()),
                None => len += STEP,
            }
            yield_now().await;
        }
        failed(if scanner.is_in_quotes() { unclosed_quote() } else { sizes.oversized_row(len) })
    }

    fn scanner(&self) -> Scanner {
        Scanner::new(self.delimiter, self.skips_blank_lines)
    }
}

/// The text, as if the file's last line were ended.
fn ended(Bytes { data: mut text, is_last }: Bytes) -> Result<Buffer<u8>> {
    if is_last && text.last().is_some_and(|&byte| !is_line_break(byte)) {
        text.reserve_total(text.len() + 1)?;
        text.push(b'\n')?;
    }
    Ok(text)
}

/// The line ends in text that does not start in the middle of a CRLF.
pub fn count_lines(text: &[u8]) -> u64 {
    let breaks = memchr::memchr2_iter(b'\n', b'\r', text);
    breaks.filter(|&at| !text[..=at].ends_with(b"\r\n")).count() as u64
}

fn unclosed_quote() -> Error {
    error!(BadInput, "a quote that opens in this row is never closed")
}

pub fn text_after_quote() -> Error {
    error!(
        BadInput,
        "text follows a closing quote; a quote is missing, or one inside a cell is not doubled"
    )
}

/// Where each row ends, and how many cells it has.
pub fn rows_of(text: &[u8], structure: &Structure) -> impl Iterator<Item = (usize, usize)> {
    let mut width = 0;
    structure.separators().take_while(|&at| at < text.len()).filter_map(move |at| {
        width += 1;
        is_line_break(text[at]).then(|| (at, std::mem::take(&mut width)))
    })
}
