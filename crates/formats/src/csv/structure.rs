//! Finds the separators of CSV text, 64 bytes at a time, as masks with a bit for each byte.
//!
//! A quote opens a quoted cell only at the cell's start; elsewhere it is text, as in `6" nail`.
//! LF, CRLF and CR each end a line.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use spillway_page::{Buffer, Result};

use super::QUOTE;

const BLOCK: usize = 64;
/// A byte that UTF-8 never has.
pub const FILLER: u8 = 0xFF;

/// The rules by which text is cut into rows and cells.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub delimiter: u8,
    /// Whether spaces around a cell, outside any quotes, are not part of it.
    pub is_padded: bool,
    /// In a file of one column, a blank line is a row.
    pub skips_blank_lines: bool,
    /// The same for a row of nothing but delimiters.
    pub skips_empty_rows: bool,
    /// Whether reading goes on after a flawed row.
    pub is_tolerant: bool,
}

impl Syntax {
    pub fn is_blank(self, row: &[u8]) -> bool {
        row.iter().all(|&byte| byte == self.delimiter || byte.is_ascii_whitespace())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Block {
    /// The delimiters and row ends that are outside quotes.
    separators: u64,
    /// The second quote of each `""` in a quoted cell.
    escapes: u64,
}

/// What a scan found.
#[derive(Default)]
pub struct Structure {
    blocks: Buffer<Block>,
    pub rows: usize,
    /// Line ends, whether or not they end a row.
    pub lines: usize,
    /// The position after the last line end outside quotes, or 0.
    pub whole_len: usize,
    pub has_quotes: bool,
    pub has_escapes: bool,
    /// Whether line breaks lie between rows: blank lines, or the LF of a CRLF.
    pub has_gaps: bool,
    /// The first byte that follows a closing quote and yet does not end the cell.
    pub junk: Option<usize>,
}

/// The state that passes from block to block. Each `after_` mask has only its lowest bit.
pub struct Scanner {
    delimiter: u8,
    is_padded: bool,
    /// All ones if a blank line is no row.
    skips_blanks: u64,
    /// All ones inside a quoted cell.
    in_quotes: u64,
    after_boundary: u64,
    after_closer: u64,
    after_closer_and_spaces: u64,
    after_cr: u64,
    after_line_break: u64,
}

impl Scanner {
    /// A scanner for text that starts at a row.
    pub fn new(Syntax { delimiter, is_padded, skips_blank_lines, .. }: Syntax) -> Self {
        Self {
            delimiter,
            is_padded: is_padded && delimiter != b' ',
            skips_blanks: if skips_blank_lines { u64::MAX } else { 0 },
            in_quotes: 0,
            after_boundary: 1,
            after_closer: 0,
            after_closer_and_spaces: 0,
            after_cr: 0,
            after_line_break: 1,
        }
    }

    /// The same for text that goes on with an unquoted cell.
    pub fn within_cell(syntax: Syntax) -> Self {
        Self { after_boundary: 0, after_line_break: 0, ..Self::new(syntax) }
    }

    pub fn is_in_quotes(&self) -> bool {
        self.in_quotes != 0
    }

    /// Scans the next text. All but the last must be a whole number of blocks.
    pub fn scan(&mut self, text: &mut Buffer<u8>) -> Result<Structure> {
        let len = text.len();
        let padded = &mut text.padded_mut()[..len.next_multiple_of(BLOCK)];
        padded[len..].fill(FILLER);
        let mut blocks = Buffer::stale(padded.len() / BLOCK)?;
        let found = dispatch!(Level::new(), simd => match self.is_padded {
            true => self.scan_blocks::<_, true>(simd, padded, &mut blocks),
            false => self.scan_blocks::<_, false>(simd, padded, &mut blocks),
        });
        Ok(Structure { blocks, junk: found.junk.filter(|&at| at < len), ..found })
    }

    #[inline(always)]
    fn scan_blocks<S: Simd, const PADDED: bool>(
        &mut self,
        simd: S,
        text: &[u8],
        blocks: &mut [Block],
    ) -> Structure {
        let mut found = Structure::default();
        let mut gaps = 0;
        for (index, (bytes, block)) in text.chunks_exact(BLOCK).zip(blocks).enumerate() {
            let bytes = u8x64::from_slice(simd, bytes);
            let delimiters = bytes.simd_eq(self.delimiter).to_bitmask();
            let (lf, cr) = (bytes.simd_eq(b'\n').to_bitmask(), bytes.simd_eq(b'\r').to_bitmask());
            let quotes = bytes.simd_eq(QUOTE).to_bitmask();

            let boundaries = delimiters | lf | cr;
            let cell_starts = follow(boundaries, &mut self.after_boundary);
            let spaces = if PADDED { bytes.simd_eq(b' ').to_bitmask() } else { 0 };
            let cell_starts = pass_over(spaces, cell_starts, &mut self.after_boundary);
            let (mut outside, mut escapes) = (u64::MAX, 0);
            if quotes | self.in_quotes | self.after_closer | self.after_closer_and_spaces != 0 {
                let quoting = self.quoting(quotes, cell_starts);
                (outside, escapes) = (!quoting.inside, quoting.after_closers & quotes);
                let carry = &mut self.after_closer_and_spaces;
                let ends = quoting.after_closers & !quotes | std::mem::take(carry);
                if let junk @ 1.. = pass_over(spaces, ends, carry) & !boundaries {
                    found.junk.get_or_insert(index * BLOCK + junk.trailing_zeros() as usize);
                }
                found.has_quotes = true;
                found.has_escapes |= escapes != 0;
            }

            let line_ends = cr | lf & !follow(cr, &mut self.after_cr);
            let breaks = (lf | cr) & outside;
            let blanks = follow(breaks, &mut self.after_line_break) & self.skips_blanks;
            let row_ends = line_ends & outside & !blanks;
            *block = Block { separators: delimiters & outside | row_ends, escapes };
            gaps |= breaks ^ row_ends;
            found.rows += row_ends.count_ones() as usize;
            found.lines += line_ends.count_ones() as usize;
            let after_last = (index + 1) * BLOCK - breaks.leading_zeros() as usize;
            found.whole_len =
                std::hint::select_unpredictable(breaks != 0, after_last, found.whole_len);
        }
        Structure { has_gaps: gaps != 0, ..found }
    }

    #[inline(always)]
    fn quoting(&mut self, mut quotes: u64, cell_starts: u64) -> Quoting {
        loop {
            let inside = prefix_xor(quotes) ^ self.in_quotes;
            let closers = quotes & !inside;
            let strays = quotes & inside & !(cell_starts | closers << 1 | self.after_closer);
            if strays == 0 {
                self.in_quotes = (inside as i64 >> 63) as u64;
                return Quoting { inside, after_closers: follow(closers, &mut self.after_closer) };
            }
            // Only the first is sure to be stray: it turned all that follows inside out.
            quotes ^= 1 << strays.trailing_zeros();
        }
    }
}

struct Quoting {
    /// From each opening quote up to its closing one.
    inside: u64,
    after_closers: u64,
}

/// The bytes that follow those of `mask`. `carry` brings the last block's bit, and takes this one's.
#[inline(always)]
fn follow(mask: u64, carry: &mut u64) -> u64 {
    mask << 1 | std::mem::replace(carry, mask >> 63)
}

/// Moves each bit of `mask` past the `spaces` that start at it, and into `carry` past the last.
#[inline(always)]
fn pass_over(spaces: u64, mask: u64, carry: &mut u64) -> u64 {
    let (moved, overflowed) = (mask & spaces).overflowing_add(spaces);
    *carry |= u64::from(overflowed);
    (moved | mask) & !spaces
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_xor(mask: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(mask, |mask, shift| mask ^ mask << shift)
}

impl Structure {
    pub fn separators(&self) -> impl Iterator<Item = usize> {
        positions(self.blocks.iter().map(|block| block.separators))
    }

    pub fn count_separators(&self) -> usize {
        self.blocks.iter().map(|block| block.separators.count_ones() as usize).sum()
    }

    pub fn escapes(&self) -> impl Iterator<Item = usize> {
        positions(self.blocks.iter().map(|block| block.escapes))
    }

    /// The positions of the first `most` separators, after one that stands just before the text.
    pub fn bounds(&self, most: usize) -> Result<Buffer<u32>> {
        let mut bounds = Buffer::stale(1 + most + BLOCK)?;
        bounds[0] = u32::MAX;
        let count = dispatch!(Level::new(), _simd => flatten(&self.blocks, &mut bounds[1..]));
        bounds.truncate(1 + count.min(most));
        Ok(bounds)
    }
}

fn positions(masks: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    masks.enumerate().flat_map(|(index, mask)| {
        let rest = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
        rest.take_while(|&mask| mask != 0)
            .map(move |mask| index * BLOCK + mask.trailing_zeros() as usize)
    })
}

/// Writes positions in groups, past the last if need be, since a loop over bits would mispredict.
#[inline(always)]
fn flatten(blocks: &[Block], out: &mut [u32]) -> usize {
    const GROUP: usize = 8;
    let mut count = 0;
    for (index, block) in blocks.iter().enumerate() {
        let Some(slots) = out.get_mut(count..count + BLOCK) else { break };
        let (base, mut mask) = ((index * BLOCK) as u32, block.separators);
        count += mask.count_ones() as usize;
        for group in slots.as_chunks_mut::<GROUP>().0 {
            for slot in group {
                *slot = base + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
            if mask == 0 {
                break;
            }
        }
    }
    count
}
