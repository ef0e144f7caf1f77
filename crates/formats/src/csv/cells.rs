//! A chunk as a grid of cells. Their text stays where it was read.

use std::ops::Range;
use std::sync::Arc;

use spillway_page::record::Rows;
use spillway_page::{Buffer, Column, Result, Span, Texts};

use super::chunk::{Chunk, count_lines};
use super::grid::{Flaw, Grid};
use super::structure::{FILLER, Structure, Syntax};
use super::{QUOTE, is_line_break};

pub struct Cells {
    text: Arc<Buffer<u8>>,
    grid: Grid,
    first_line: u64,
    has_quotes: bool,
    has_gaps: bool,
    is_padded: bool,
}

impl Cells {
    pub fn new(mut chunk: Chunk, width: usize, syntax: Syntax) -> Result<Self> {
        let grid = Grid::new(&chunk, width, syntax)?;
        if chunk.structure.has_escapes {
            unescape_cells(&mut chunk.text, &chunk.structure, &grid);
        }
        let Structure { has_quotes, has_gaps, .. } = chunk.structure;
        Ok(Self {
            text: Arc::new(chunk.text),
            grid,
            first_line: chunk.start.line,
            has_quotes,
            has_gaps,
            is_padded: syntax.is_padded,
        })
    }

    /// How many rows are sound. Unless the syntax is tolerant, they end at the first flaw.
    pub fn rows(&self) -> u32 {
        self.grid.rows as u32
    }

    pub fn flaws(&self) -> &[Flaw] {
        &self.grid.flaws
    }

    /// The cells of one column, without their quotes.
    #[inline(always)]
    pub fn texts(&self, column: usize, rows: impl Rows) -> Result<Texts> {
        let (text, between) = (self.text.padded(), self.grid.column(column));
        let between = rows.map(between);
        let unquoted = |Range { start, end }| {
            let quotes = usize::from(text[start] == QUOTE);
            Span::new(start + quotes, end - start - 2 * quotes)
        };
        let spans = if self.is_padded {
            Buffer::collect(between.map(|cell| unquoted(trim(text, cell))))
        } else if self.has_quotes || (self.has_gaps && column == 0) {
            Buffer::collect(between.map(|cell| unquoted(skip_gap(text, cell))))
        } else {
            Buffer::collect(between.map(|cell| Span::new(cell.start, cell.end - cell.start)))
        };
        Ok(Texts::new(spans?, self.text.clone()))
    }

    /// Makes null the cells that are not in quotes, and are empty or among `words`.
    pub fn find_nulls(&self, texts: Texts, words: &[String]) -> Result<Column> {
        if words.is_empty() && texts.spans.iter().fold(true, |all, span| all & (span.len > 0)) {
            return Ok(Column::new(texts, None));
        }
        let is_word =
            |span: Span| words.iter().any(|word| word.as_bytes() == &texts.data[span.range()]);
        let is_quoted = |span: Span| self.has_quotes && self.text[span.range().end] == QUOTE;
        let is_null = |&span: &Span| u8::from(((span.len == 0) | is_word(span)) & !is_quoted(span));
        let nulls = Buffer::collect(texts.spans.iter().map(is_null))?;
        if words.is_empty() {
            return Ok(Column::with_flags(texts, nulls));
        }
        let flagged = texts.spans.iter().zip(nulls.iter());
        let spans = flagged.map(|(&span, &null)| if null == 0 { span } else { Span::default() });
        Ok(Column::with_flags(Texts::new(Buffer::collect(spans)?, texts.data), nulls))
    }

    /// All of a column, with its nulls.
    pub fn column(&self, column: usize, null_words: &[String]) -> Result<Column> {
        self.find_nulls(self.texts(column, 0..self.rows())?, null_words)
    }

    /// Where a cell starts.
    pub fn position(&self, row: u32, column: usize) -> usize {
        skip_gap(&self.text, self.grid.column(column)(row)).start
    }

    /// Gives the line of each position that it is asked for. They must ascend.
    pub fn line_counter(&self) -> impl FnMut(usize) -> u64 + Send {
        let (mut counted, mut line) = (0, self.first_line);
        move |position| {
            line += count_lines(&self.text[std::mem::replace(&mut counted, position)..position]);
            line
        }
    }

    pub fn line_of(&self, row: u32, column: usize) -> u64 {
        self.line_counter()(self.position(row, column))
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// A sound row as the file has it.
    pub fn written(&self, row: u32) -> Vec<u8> {
        let mut written = Vec::new();
        for column in 0..self.grid.width {
            let cell = self.grid.column(column)(row);
            let (inner, with_separator) = (trim(&self.text, cell.clone()), cell.start..=cell.end);
            let was_unescaped = self.text[cell].contains(&FILLER);
            for at in with_separator.skip_while(|&at| is_line_break(self.text[at])) {
                let is_doubled = was_unescaped
                    && self.text[at] == QUOTE
                    && (inner.start + 1..inner.end - 1).contains(&at);
                let copies = usize::from(self.text[at] != FILLER) + usize::from(is_doubled);
                written.extend(std::iter::repeat_n(self.text[at], copies));
            }
        }
        written.pop_if(|last| is_line_break(*last));
        written
    }
}

/// Passes over what no cell starts with: the line breaks between rows, and what unescaping left.
#[inline(always)]
fn skip_gap(text: &[u8], Range { mut start, end }: Range<usize>) -> Range<usize> {
    while (start < end) & (is_line_break(text[start]) | (text[start] == FILLER)) {
        start += 1;
    }
    start..end
}

/// Passes over the spaces around a cell as well.
fn trim(text: &[u8], cell: Range<usize>) -> Range<usize> {
    let is_gap = |&&byte: &&u8| byte == b' ' || byte == FILLER || is_line_break(byte);
    let start = cell.start + text[cell.clone()].iter().take_while(is_gap).count();
    start..cell.end - text[start..cell.end].iter().rev().take_while(|&&byte| byte == b' ').count()
}

/// Makes each `""` a single quote, in the sound rows.
fn unescape_cells(text: &mut [u8], structure: &Structure, grid: &Grid) {
    let mut done_before = 0;
    for escape in structure.escapes() {
        if let Some(cell) = (escape >= done_before).then(|| grid.cell_around(escape)).flatten() {
            done_before = cell.end;
            let quoted = trim(text, cell);
            unescape(&mut text[quoted]);
        }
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
