//! Where a chunk's cells lie, once its empty and its flawed rows are left out.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use spillway_page::{Buffer, Error, Result, error};

use super::chunk::Chunk;
use super::is_line_break;
use super::quotes::broken_quotes;
use super::structure::Syntax;

pub struct Grid {
    /// A cell lies between two of these.
    bounds: Buffer<u32>,
    /// From one row's bounds to the next's. A row shares its first with the row before it, unless
    /// some rows are left out.
    stride: usize,
    pub width: usize,
    pub rows: usize,
    pub flaws: Buffer<Flaw>,
}

/// A row that cannot be cut into the header's cells.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Flaw {
    start: u32,
    end: u32,
    cells: u32,
    /// The cell that has broken quotes or an invalid byte, or else `cells`.
    column: u32,
    /// Where that cell starts, or else the row.
    position: u32,
}

impl Grid {
    pub fn new(chunk: &Chunk, width: usize, syntax: Syntax) -> Result<Self> {
        let Chunk { text, structure, .. } = chunk;
        let bounds = structure.bounds((structure.rows * width).min(text.len()))?;
        let mut row_ends = bounds.iter().step_by(width).skip(1).map(|&end| end as usize);
        let (text, mut may_have_empty_row) = (&text[..], syntax.is_padded);
        let is_regular = row_ends.len() == structure.rows
            && row_ends.clone().all(|end| {
                may_have_empty_row |= text.get(end.wrapping_sub(1)) == Some(&syntax.delimiter);
                text.get(end).is_some_and(|&byte| is_line_break(byte))
            })
            && !(syntax.skips_empty_rows
                && may_have_empty_row
                && row_ends.any(|end| ends_empty_row(&text[..end], syntax)));
        let is_valid = simdutf8::basic::from_utf8(text).is_ok();
        let (rows, flaws) = (structure.rows, Buffer::default());
        if is_regular && is_valid && chunk.strays.is_empty() {
            return Ok(Self { bounds, stride: width, width, rows, flaws });
        }
        drop(bounds);
        let mut grid = Self { bounds: Buffer::default(), stride: width + 1, width, rows: 0, flaws };
        grid.sift(chunk, syntax, is_valid).map(|()| grid)
    }

    fn sift(&mut self, chunk: &Chunk, syntax: Syntax, is_valid: bool) -> Result<()> {
        let Chunk { text, structure, strays, .. } = chunk;
        let all = structure.bounds(structure.count_separators())?;
        self.bounds.reserve_total((structure.rows * self.stride).min(2 * all.len()))?;
        let (mut rest, mut strays) = (&all[..], &strays[..]);
        let ends_row = |&end: &u32| text.get(end as usize).is_some_and(|&byte| is_line_break(byte));
        while let Some(last) = rest[1..].iter().position(ends_row) {
            let row = &rest[..last + 2];
            rest = &rest[last + 1..];
            let (start, end) = (row[0].wrapping_add(1) as usize, rest[0] as usize);
            let stray = strays.first().map(|&at| at as usize).filter(|&at| at < end);
            strays = &strays[strays.iter().take_while(|&&at| at < rest[0]).count()..];
            let invalid = || Some(start + str::from_utf8(&text[start..end]).err()?.valid_up_to());
            let fault = stray.or_else(|| if is_valid { None } else { invalid() });

            if fault.is_none() && last + 1 == self.width {
                if !(syntax.skips_empty_rows && ends_empty_row(&text[..end], syntax)) {
                    self.bounds.extend(row)?;
                    self.rows += 1;
                }
            } else if fault.is_some() || !syntax.is_blank(&text[start..end]) {
                self.flaws.push(Flaw::new(text, row, fault))?;
                if !syntax.is_tolerant {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Gives what lies between the separators of a column's cell, for any row.
    #[inline(always)]
    pub fn column(&self, column: usize) -> impl Fn(u32) -> Range<usize> + Copy {
        let (bounds, stride) = (&self.bounds[..], self.stride);
        move |row| {
            let pair = &bounds[row as usize * stride + column..][..2];
            pair[0].wrapping_add(1) as usize..pair[1] as usize
        }
    }

    /// The cell that a position is in, if its row is sound.
    pub fn cell_around(&self, position: usize) -> Option<Range<usize>> {
        let after = self.bounds.partition_point(|at| at.wrapping_add(1) as usize <= position);
        let (cell, end) = (after.checked_sub(1)?, *self.bounds.get(after)?);
        (cell % self.stride < self.width)
            .then(|| self.bounds[cell].wrapping_add(1) as usize..end as usize)
    }
}

/// Whether the last row of `text` has only delimiters.
#[inline(always)]
fn ends_empty_row(text: &[u8], syntax: Syntax) -> bool {
    let is_filling = |byte: u8| byte == syntax.delimiter || (syntax.is_padded && byte == b' ');
    text.iter().rfind(|&&byte| !is_filling(byte)).is_none_or(|&byte| is_line_break(byte))
}

impl Flaw {
    fn new(text: &[u8], bounds: &[u32], fault: Option<usize>) -> Self {
        let (after, ends) = (bounds[0].wrapping_add(1), &bounds[1..]);
        let gap = text[after as usize..].iter().take_while(|&&byte| is_line_break(byte)).count();
        let (start, cells) = (after + gap as u32, ends.len());
        let column = fault.map(|at| ends.partition_point(|&end| (end as usize) < at));
        let position = column.filter(|&column| column > 0).map_or(start, |at| bounds[at] + 1);
        let column = column.unwrap_or(cells) as u32;
        Self { start, end: ends[cells - 1], cells: cells as u32, column, position }
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn position(&self) -> usize {
        self.position as usize
    }

    pub fn column(&self) -> Option<usize> {
        (self.column < self.cells).then_some(self.column as usize)
    }

    /// `text` is its chunk's, and `line` its own.
    pub fn error(&self, text: &[u8], width: usize, line: u64) -> Error {
        const TITLE_LINES: u64 = 30;
        if self.column().is_some() {
            return invalid_byte(&text[self.range()]).unwrap_or_else(broken_quotes);
        }
        let found = self.cells as usize;
        let hint = if found > width && line <= TITLE_LINES {
            "; if a title stands above the header, set skip to pass over it"
        } else {
            ""
        };
        let cells = if found == 1 { "cell" } else { "cells" };
        error!(BadInput, "the row has {found} {cells}, and the first row has {width}{hint}")
    }
}

pub fn invalid_byte(text: &[u8]) -> Option<Error> {
    let byte = text[str::from_utf8(text).err()?.valid_up_to()];
    let hint = "set encoding to the one that the file has, such as \"windows-1252\"";
    Some(error!(BadInput, "the byte 0x{byte:02X} is not valid UTF-8; {hint}"))
}
