//! A chunk as a grid of cells. Their text stays where it was read.

use std::sync::Arc;

use spillway_page::record::Rows;
use spillway_page::{Buffer, Error, Result, Span, Texts, error};

use super::chunk::{Chunk, count_lines, rows_of, text_after_quote};
use super::structure::{FILLER, Structure};
use super::{QUOTE, is_line_break};

pub struct Cells {
    text: Arc<Buffer<u8>>,
    /// A cell lies between two of these.
    bounds: Buffer<u32>,
    width: usize,
    first_line: u64,
    has_quotes: bool,
    has_gaps: bool,
    /// The rows before the first fault.
    pub rows: usize,
    pub fault: Option<Fault>,
}

/// What is wrong with the row after the good ones.
pub struct Fault {
    pub column: Option<usize>,
    pub error: Error,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { column: None, error }
    }
}

impl Cells {
    pub fn new(chunk: Chunk, width: usize) -> Result<Self> {
        let Chunk { mut text, structure, start, .. } = chunk;
        let bounds = structure.bounds((structure.rows * width).min(text.len()))?;
        let (mut rows, mut fault) = (structure.rows, None);
        let mut row_ends = bounds.iter().step_by(width).skip(1);
        if row_ends.len() < rows
            || !row_ends.all(|&end| text.get(end as usize).is_some_and(|&byte| is_line_break(byte)))
        {
            let widths = rows_of(&text, &structure).map(|(_, found)| found);
            let (row, found) =
                widths.enumerate().find(|&(_, found)| found != width).expect("a row is ragged");
            (rows, fault) = (
                row,
                Some(Fault { column: None, error: ragged(width, found, start.line + row as u64) }),
            );
        }

        let junk = structure.junk.filter(|&at| at < text.len()).map(|at| (at, text_after_quote()));
        for (at, error) in [junk, first_invalid_byte(&text)].into_iter().flatten() {
            let cell = bounds[1..].partition_point(|&end| (end as usize) < at);
            // A misplaced quote makes its row ragged, so it is the better cause to give.
            if cell / width <= rows {
                (rows, fault) = (cell / width, Some(Fault { column: Some(cell % width), error }));
            }
        }
        if structure.has_escapes {
            unescape_cells(&mut text, &structure, &bounds[..=rows * width]);
        }
        let Structure { has_quotes, has_gaps, .. } = structure;
        Ok(Self {
            text: Arc::new(text),
            bounds,
            width,
            first_line: start.line,
            has_quotes,
            has_gaps,
            rows,
            fault,
        })
    }

    /// The cells of one column, without their quotes.
    #[inline(always)]
    pub fn texts(&self, column: usize, rows: impl Rows) -> Result<Texts> {
        let (text, bounds) = (self.text.padded(), &self.bounds[..]);
        let between = rows.map(|row| {
            let pair = &bounds[row as usize * self.width + column..][..2];
            (pair[0].wrapping_add(1) as usize, pair[1] as usize)
        });
        let spans = if self.has_quotes || (self.has_gaps && column == 0) {
            Buffer::collect(between.map(|(start, end)| {
                let start = skip_gap(text, start, end);
                let quotes = usize::from(text[start] == QUOTE);
                Span::new(start + quotes, end - start - 2 * quotes)
            }))
        } else {
            Buffer::collect(between.map(|(start, end)| Span::new(start, end - start)))
        };
        Ok(Texts::new(spans?, self.text.clone()))
    }

    /// Whether a cell that [`Cells::texts`] gave was in quotes.
    #[inline(always)]
    pub fn is_quoted(&self, span: Span) -> bool {
        self.has_quotes && self.text[span.range().end] == QUOTE
    }

    /// The line on which a cell starts.
    pub fn line_of(&self, row: usize, column: usize) -> u64 {
        let cell = row * self.width + column;
        let end = self.bounds.get(cell + 1).map_or(self.text.len(), |&end| end as usize);
        let start = skip_gap(&self.text, self.bounds[cell].wrapping_add(1) as usize, end);
        self.first_line + count_lines(&self.text[..start])
    }
}

/// Passes over what no cell starts with: the line breaks between rows, and what unescaping left.
#[inline(always)]
fn skip_gap(text: &[u8], mut start: usize, end: usize) -> usize {
    while (start < end) & (is_line_break(text[start]) | (text[start] == FILLER)) {
        start += 1;
    }
    start
}

/// Makes each `""` a single quote, in the cells that `bounds` has.
fn unescape_cells(text: &mut [u8], structure: &Structure, mut bounds: &[u32]) {
    let mut done_before = 0;
    for escape in structure.escapes() {
        if escape < done_before {
            continue;
        }
        bounds = &bounds[bounds[1..].partition_point(|&end| (end as usize) < escape)..];
        let &[before, end, ..] = bounds else { return };
        done_before = end as usize;
        let start = skip_gap(text, before.wrapping_add(1) as usize, done_before);
        unescape(&mut text[start..done_before]);
    }
}

/// Shortens a quoted cell from its front, so that it still ends at its separator.
fn unescape(cell: &mut [u8]) {
    let (mut read, mut written) = (cell.len() - 1, cell.len() - 1);
    while read > 1 {
        written -= 1;
        cell[written] = cell[read - 1];
        read -= 1 + usize::from(cell[written] == QUOTE);
    }
    cell[written - 1] = QUOTE;
    cell[..written - 1].fill(FILLER);
}

fn first_invalid_byte(text: &[u8]) -> Option<(usize, Error)> {
    let at = simdutf8::compat::from_utf8(text).err()?.valid_up_to();
    Some((
        at,
        error!(BadInput, "the byte 0x{:02X} is not valid UTF-8; save the file as UTF-8", text[at]),
    ))
}

fn ragged(width: usize, found: usize, about_line: u64) -> Error {
    const TITLE_LINES: u64 = 6;
    let hint = if found > width && about_line <= TITLE_LINES {
        "; if a title stands above the header, set skip to pass over it"
    } else {
        ""
    };
    let cells = if found == 1 { "cell" } else { "cells" };
    error!(BadInput, "the row has {found} {cells}, and the first row has {width}{hint}")
}
