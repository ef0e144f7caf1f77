//! Reads an input in chunks that each hold whole lines. LF, CRLF and CR each end a line.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use futures_lite::future::yield_now;
use spillway_engine::{Morsel, Sink, Sizes};
use spillway_page::{Buffer, Error, Result, Span, error};

use crate::input::{Bytes, InputFile};

pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

const BLOCK: usize = 64;

/// The start of a line in an input.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub line: u64,
}

impl Place {
    pub const TOP: Self = Self { offset: 0, line: 1 };
}

pub struct Chunk {
    /// Every line in it is ended, even an input's last. It may not be UTF-8.
    pub text: Arc<Buffer<u8>>,
    pub start: Place,
    line_count: usize,
}

impl Chunk {
    /// Reads the lines at `place`, and moves it past them. `sink` makes room for a long one.
    pub async fn claim(
        file: &InputFile,
        place: &mut Place,
        morsel: &mut Morsel,
        sink: Option<&dyn Sink>,
    ) -> Result<Option<Self>> {
        let (start, sizes) = (*place, morsel.stage.sizes);
        let Bytes { data: mut text, is_last } =
            file.read_some(start.offset, sizes.chunk_bytes()).await?;
        if !is_last {
            text.truncate(whole_len(&text));
        }
        if text.is_empty() && !is_last {
            let len = measure_lines(file, start, sizes).await?;
            if let Some(sink) = sink {
                morsel.make_room(len, sink).await?;
            }
            text = file.read(start.offset, len).await?.data;
        }
        let Some(&last) = text.last() else { return Ok(None) };
        place.offset += text.len() as u64;
        file.pass(start.offset..place.offset);
        if !is_line_break(last) {
            text.reserve_total(text.len() + 1)?;
            text.push(b'\n')?;
        }
        let line_count = dispatch!(Level::new(), simd => count_lines(simd, &text));
        place.line += line_count as u64;
        Ok(Some(Self { text: Arc::new(text), start, line_count }))
    }

    /// Each line, without its end or the input's byte-order mark.
    pub fn lines(&self) -> Result<Buffer<Span>> {
        let mut lines = Buffer::stale(self.line_count)?;
        let has_mark = self.start.offset == 0 && self.text.starts_with(BYTE_ORDER_MARK);
        let first = if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
        dispatch!(Level::new(), simd => cut_lines(simd, &self.text, first, &mut lines));
        Ok(lines)
    }
}

/// Fails with the position of the first byte that is not UTF-8.
pub fn check_utf8(text: &[u8]) -> Result<(), (usize, Error)> {
    simdutf8::compat::from_utf8(text).map(drop).map_err(|invalid| {
        let (at, advice) = (invalid.valid_up_to(), "set encoding to the one that the file is in");
        (at, error!(BadInput, "the byte 0x{:02X} is not valid UTF-8; {advice}", text[at]))
    })
}

pub fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The length of the whole lines in text that more will follow.
fn whole_len(text: &[u8]) -> usize {
    // A CR at the very end may be half of a CRLF.
    let settled = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |at| at + 1)
}

/// The length of the line at `start`, and of any whole ones that arrive with its end. The line is
/// not held while it is measured.
async fn measure_lines(file: &InputFile, start: Place, sizes: Sizes) -> Result<usize> {
    const STEP: usize = 16 << 10;
    let mut len = 0;
    loop {
        let Bytes { data, is_last } = file.read_some(start.offset + len as u64, STEP).await?;
        let line_len = len + memchr::memchr2(b'\n', b'\r', &data).unwrap_or(data.len());
        let whole = if is_last { data.len() } else { whole_len(&data) };
        let is_measured = is_last || whole > 0;
        if line_len > Sizes::LONGEST_ROW || (is_measured && line_len > sizes.max_row_bytes()) {
            return Err(sizes.oversized_row(line_len).in_file(&file.name).at_line(start.line));
        } else if is_measured {
            return Ok(len + whole);
        }
        len = line_len;
        yield_now().await;
    }
}

/// Gives `each` the start of every block, and a bit for each of its bytes that begins a line's end.
#[inline(always)]
fn find_line_ends<S: Simd>(simd: S, text: &Buffer<u8>, mut each: impl FnMut(usize, u64)) {
    let mut after_cr = 0;
    for start in (0..text.len()).step_by(BLOCK) {
        let bytes = u8x64::from_slice(simd, &text.padded()[start..][..BLOCK]);
        let (lf, cr) = (bytes.simd_eq(b'\n').to_bitmask(), bytes.simd_eq(b'\r').to_bitmask());
        let in_text = u64::MAX >> (start + BLOCK).saturating_sub(text.len());
        each(start, (cr | lf & !(cr << 1 | after_cr)) & in_text);
        after_cr = cr >> 63;
    }
}

#[inline(always)]
fn count_lines<S: Simd>(simd: S, text: &Buffer<u8>) -> usize {
    let mut count = 0;
    find_line_ends(simd, text, |_, ends| count += ends.count_ones() as usize);
    count
}

#[inline(always)]
fn cut_lines<S: Simd>(simd: S, text: &Buffer<u8>, mut start: usize, lines: &mut [Span]) {
    let (bytes, mut count) = (&text[..], 0);
    find_line_ends(
        simd,
        text,
        #[inline(always)]
        |block, mut ends| {
            while ends != 0 {
                let end = block + ends.trailing_zeros() as usize;
                lines[count] = Span::new(start, end - start);
                start = end + 1 + usize::from(bytes[end..].starts_with(b"\r\n"));
                (count, ends) = (count + 1, ends & (ends - 1));
            }
        },
    );
}
