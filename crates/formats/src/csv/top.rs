//! A file's first rows, as texts to judge its layout by.

use std::ops::Range;

use spillway_page::Error;

use super::grid::invalid_byte;
use super::quotes::broken_quotes;
use super::structure::Structure;
use super::{QUOTE, is_line_break};

pub const MAX_COLUMNS: usize = 10_000;
const TOP_ROWS: usize = 30;

#[derive(Default)]
pub struct Row {
    /// Without their quotes, and the spaces outside those. They stop at one more than the limit.
    pub cells: Vec<String>,
    /// In the text, with its line end.
    pub range: Range<usize>,
    /// Whether a blank line is above it.
    pub is_set_apart: bool,
    /// How many of its delimiters have a space beside them.
    padded_delimiters: usize,
    /// Whether it has a quote that is not around a cell.
    pub has_stray_quote: bool,
    pub flaw: Option<Error>,
}

impl Row {
    pub fn is_padded(&self) -> bool {
        self.cells.len() > 1 && self.padded_delimiters + 1 == self.cells.len()
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn push(&mut self, written: &[u8]) {
        let cell = written.trim_ascii();
        let quoted = cell.strip_prefix(&[QUOTE]).and_then(|rest| rest.strip_suffix(&[QUOTE]));
        self.has_stray_quote |= quoted.is_none() && cell.contains(&QUOTE);
        if self.cells.len() <= MAX_COLUMNS {
            self.cells.push(match quoted {
                Some(text) => String::from_utf8_lossy(text).replace("\"\"", "\""),
                None => String::from_utf8_lossy(cell).into(),
            });
        }
    }
}

pub fn top_rows(text: &[u8], structure: &Structure) -> Vec<Row> {
    let (mut rows, mut row, mut cell_start) = (Vec::new(), Row::default(), 0);
    for end in structure.separators().take_while(|&at| at < text.len()) {
        let written = &text[cell_start..end];
        if row.cells.is_empty() {
            let gap = written.iter().take_while(|&&byte| is_line_break(byte)).count();
            (row.range.start, row.is_set_apart) = (cell_start + gap, gap > 0);
        }
        row.push(written);
        cell_start = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        if !is_line_break(text[end]) {
            let is_padded = written.ends_with(b" ") || text[cell_start..].starts_with(b" ");
            row.padded_delimiters += usize::from(is_padded);
            continue;
        }
        row.range.end = cell_start;
        let has_junk = structure.junk.is_some_and(|at| row.range.contains(&at));
        row.has_stray_quote |= has_junk;
        row.flaw = invalid_byte(&text[row.range.clone()]).or(has_junk.then(broken_quotes));
        rows.push(std::mem::take(&mut row));
        if rows.len() == TOP_ROWS {
            break;
        }
    }
    rows
}

/// The commonest number of cells among `rows`, and how many rows have it.
pub fn usual_width<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> (usize, usize) {
    let widths = rows.map(|row| row.cells.len());
    let count = |width| widths.clone().filter(|&other| other == width).count();
    let (count, width) = widths.clone().map(|width| (count(width), width)).max().unwrap_or((0, 0));
    (width, count)
}
