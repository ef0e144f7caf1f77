//! Measuring strings, and taking parts of them, which point into the same bytes.

use std::ops::Range;

use spillway_page::{Buffer, Column, NullFlags, Result, Span, Texts};

use super::{as_str, code_point_starts, is_ascii, starts_code_point};
use crate::expr::kernel::{Nulls, collect};

pub fn length(texts: &Texts, nulls: Nulls) -> Result<Column> {
    if is_ascii(texts) {
        return collect(texts.spans.iter().map(|span| i64::from(span.len)), nulls);
    }
    let count = |text: &[u8]| text.iter().filter(|&&byte| starts_code_point(byte)).count() as i64;
    collect(texts.iter().map(count), nulls)
}

pub fn trim(texts: &Texts, nulls: Nulls) -> Result<Column> {
    narrow(texts, nulls, |_, text| match (text.first(), text.last()) {
        (Some(first), Some(last)) if !first.is_ascii_graphic() || !last.is_ascii_graphic() => {
            let rest = as_str(text).trim_start_matches(is_space);
            let start = text.len() - rest.len();
            start..start + rest.trim_end_matches(is_space).len()
        }
        _ => 0..text.len(),
    })
}

/// JavaScript's white space is Unicode's, with the byte order mark and without "next line".
fn is_space(character: char) -> bool {
    character == '\u{FEFF}' || (character.is_whitespace() && character != '\u{85}')
}

pub fn slice(texts: &Texts, starts: &[i64], ends: Option<&[i64]>, nulls: Nulls) -> Result<Column> {
    if is_ascii(texts) {
        slice_at(texts, starts, ends, nulls, ascii_offset)
    } else {
        slice_at(texts, starts, ends, nulls, offset)
    }
}

#[inline(always)]
fn slice_at(
    texts: &Texts,
    starts: &[i64],
    ends: Option<&[i64]>,
    nulls: Nulls,
    offset: impl Fn(&[u8], i64) -> usize,
) -> Result<Column> {
    narrow(texts, nulls, |row, text| {
        offset(text, starts[row])..ends.map_or(text.len(), |ends| offset(text, ends[row]))
    })
}

/// The byte at which a code point starts, or the nearer end. A negative index counts from the end.
fn offset(text: &[u8], index: i64) -> usize {
    let (mut starts, count) = (code_point_starts(text), index.unsigned_abs() as usize);
    if index < 0 {
        starts.nth_back(count - 1).unwrap_or(0)
    } else {
        starts.nth(count).unwrap_or(text.len())
    }
}

#[inline(always)]
fn ascii_offset(text: &[u8], index: i64) -> usize {
    let len = text.len() as i64;
    if index < 0 { len + index } else { index }.clamp(0, len) as usize
}

/// The bytes of each text that `part` picks, given its row.
#[inline(always)]
fn narrow(
    texts: &Texts,
    nulls: Nulls,
    part: impl Fn(usize, &[u8]) -> Range<usize>,
) -> Result<Column> {
    let (data, flags) = (&texts.data[..], NullFlags::of(&nulls));
    let spans = Buffer::collect(texts.spans.iter().enumerate().map(|(row, span)| {
        let part = if flags.at(row) { 0..0 } else { part(row, &data[span.range()]) };
        Span::new(span.start as usize + part.start, part.len())
    }))?;
    Ok(Column::new(Texts::new(spans, texts.data.clone()), nulls))
}
