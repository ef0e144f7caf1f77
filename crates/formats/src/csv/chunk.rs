//! Reads a file in chunks that each hold whole rows.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_engine::Sizes;
use spillway_page::{Buffer, Error, Result};

use super::quotes::{broken_quotes, find_strays};
use super::structure::{FILLER, Scanner, Structure, Syntax};
use super::{QUOTE, is_line_break};
use crate::input::{Bytes, InputFile};

/// How much is read to judge a file by.
pub const SAMPLE_BYTES: usize = 16 << 10;

/// The start of a line in a file.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub line: u64,
}

pub struct Chunk {
    pub text: Buffer<u8>,
    pub structure: Structure,
    /// A position in each cell that has broken quotes, or in the first if the syntax is strict.
    pub strays: Buffer<u32>,
    pub start: Place,
    pub end: Place,
}

impl Chunk {
    /// For the start of a line.
    pub fn place_at(&self, position: usize) -> Place {
        let offset = self.end.offset.min(self.start.offset + position as u64);
        Place { offset, line: self.start.line + count_lines(&self.text[..position]) }
    }
}

/// How much to read.
#[derive(Clone, Copy)]
pub struct Extent {
    pub len: usize,
    /// Whether the first row lies wholly within it, and has a quote that is never properly closed.
    is_broken: bool,
}

impl From<usize> for Extent {
    fn from(len: usize) -> Self {
        Self { len, is_broken: false }
    }
}

#[expect(clippy::large_enum_variant, reason = "it is nearly always rows, and is never stored")]
pub enum Read {
    Rows(Chunk),
    /// The first row does not end among the bytes that were asked for.
    LongRow,
    End,
}

/// Where the scan of a row stops, counted from its start.
enum Reach {
    RowEnd(usize),
    /// The start of a cell whose quote is never properly closed.
    BrokenCell(usize),
}

pub struct Chunker {
    pub file: Arc<InputFile>,
    pub syntax: Syntax,
}

impl Chunker {
    /// The whole rows in an extent. Unless it `waits`, a stream that has paused may give fewer.
    pub async fn read(&self, start: Place, extent: Extent, waits: bool) -> Result<Read> {
        loop {
            let bytes = match waits {
                true => self.file.read(start.offset, extent.len).await?,
                false => self.file.read_some(start.offset, extent.len).await?,
            };
            let (read, is_last) = (bytes.data.len(), bytes.is_last);
            if read == 0 {
                return Ok(Read::End);
            }
            let mut text = ended(bytes)?;
            if text.ends_with(b"\r") && !is_last {
                // It may be half of a CRLF.
                text.truncate(text.len() - 1);
            }
            let (structure, mut strays) = self.scan(&mut text, extent.is_broken)?;
            let whole_len = structure.whole_len;
            if whole_len > 0 {
                let end = Place {
                    offset: start.offset + whole_len.min(read) as u64,
                    line: start.line + structure.lines as u64 - count_lines(&text[whole_len..]),
                };
                text.truncate(whole_len);
                strays.retain(|at| (at as usize) < whole_len);
                return Ok(Read::Rows(Chunk { text, structure, strays, start, end }));
            } else if read == extent.len || is_last {
                return Ok(Read::LongRow);
            }
        }
    }

    /// The rows among the next `len` bytes, or one that is longer, or `None` at the end.
    pub async fn next(&self, start: Place, len: usize, sizes: Sizes) -> Result<Option<Chunk>> {
        let mut extent = len.into();
        loop {
            match self.read(start, extent, true).await? {
                Read::Rows(chunk) => return Ok(Some(chunk)),
                Read::LongRow => extent = self.measure_row(start, extent, sizes).await?,
                Read::End => return Ok(None),
            }
        }
    }

    /// What to read next for the row at `start`, which did not end in the extent that was `tried`.
    pub async fn measure_row(&self, start: Place, tried: Extent, sizes: Sizes) -> Result<Extent> {
        let failed = |error: Error| Err(error.in_file(&self.file.name).at_line(start.line));
        let (mut len, mut is_broken) = (2 * tried.len, tried.is_broken);
        if !is_broken {
            let mut reach = self.reach(start, 0, Scanner::new(self.syntax)).await?;
            // The cells after a broken one may be sound, and span lines.
            len = loop {
                match reach {
                    Reach::RowEnd(end) => break end,
                    Reach::BrokenCell(_) if !self.syntax.is_tolerant => {
                        return failed(broken_quotes());
                    }
                    Reach::BrokenCell(cell) => {
                        is_broken = true;
                        reach = self.reach(start, cell, Scanner::within_cell(self.syntax)).await?;
                    }
                }
            };
        }
        if len > sizes.max_row_bytes() {
            return failed(sizes.oversized_row(len));
        }
        Ok(Extent { len: len + "\r\n".len(), is_broken })
    }

    /// Scans a row on from its first `len` bytes. It is not held while it is measured.
    async fn reach(&self, start: Place, mut len: usize, mut scanner: Scanner) -> Result<Reach> {
        const STEP: usize = 64 << 10;
        let (mut cell, mut is_last) = (len, false);
        while !is_last && len <= Sizes::LONGEST_ROW {
            // One byte more tells whether these are the last.
            let mut bytes = self.file.read(start.offset + len as u64, STEP + 1).await?;
            is_last = bytes.data.len() <= STEP;
            bytes.data.truncate(STEP);
            let mut text = ended(Bytes { is_last, ..bytes })?;
            let structure = scanner.scan(&mut text)?;
            for at in
                structure.separators().take_while(|&at| structure.junk.is_none_or(|junk| at < junk))
            {
                if text[at] != self.syntax.delimiter {
                    return Ok(Reach::RowEnd(len + at));
                }
                cell = len + at + 1;
            }
            if structure.junk.is_some() {
                return Ok(Reach::BrokenCell(cell));
            }
            len += STEP;
            yield_now().await;
        }
        Ok(if scanner.is_in_quotes() { Reach::BrokenCell(cell) } else { Reach::RowEnd(len) })
    }

    fn scan(&self, text: &mut Buffer<u8>, is_broken: bool) -> Result<(Structure, Buffer<u32>)> {
        let structure = Scanner::new(self.syntax).scan(text)?;
        if !self.syntax.is_tolerant || !(is_broken || structure.junk.is_some()) {
            let strays = Buffer::collect(structure.junk.into_iter().map(|at| at as u32))?;
            return Ok((structure, strays));
        }
        let strays = find_strays(text, self.syntax, is_broken)?;
        strays.iter().for_each(|&at| text[at as usize] = FILLER);
        let structure = Scanner::new(self.syntax).scan(text)?;
        strays.iter().for_each(|&at| text[at as usize] = QUOTE);
        Ok((structure, strays))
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
