//! Strings into lists of strings.

use std::ops::Range;

use memchr::memmem::Finder;
use spillway_page::nested::{append, append_split, split_len};
use spillway_page::{Buffer, Cell, Column, NullFlags, Result, Texts, TextsBuilder, Type};

use super::code_point_starts;
use super::pattern::{Pattern, Searcher};
use crate::expr::kernel::Nulls;

pub fn by_constant(texts: &Texts, separator: &[u8], nulls: Nulls) -> Result<Column> {
    if let &[byte] = separator {
        let (spans, data) = (&texts.spans[..], texts.data.padded());
        return lists(texts, nulls, |out, row| append_split(out, data, spans[row], byte));
    }
    let finder = Finder::new(separator);
    lists(texts, nulls, |out, row| append_parts(out, texts.get(row), &finder))
}

pub fn by_column(texts: &Texts, separators: &Texts, nulls: Nulls) -> Result<Column> {
    lists(texts, nulls, |out, row| {
        append_parts(out, texts.get(row), &Finder::new(separators.get(row)))
    })
}

pub fn by_pattern(texts: &Texts, pattern: &Pattern, nulls: Nulls) -> Result<Column> {
    pattern.with_searcher(|searcher| {
        lists(texts, nulls, |out, row| match texts.get(row) {
            [] if searcher.is_match(&[]) => Ok(()),
            text => append_between(out, text, separators_in(text, searcher)),
        })
    })
}

/// A list for each row that is not null, whose elements `fill` appends.
#[inline(always)]
fn lists(
    texts: &Texts,
    nulls: Nulls,
    mut fill: impl FnMut(&mut Buffer<u8>, usize) -> Result<()>,
) -> Result<Column> {
    let (rows, flags) = (texts.spans.len(), NullFlags::of(&nulls));
    let bytes = texts.spans.iter().map(|span| split_len(span.len as usize)).sum();
    let mut lists = TextsBuilder::with_capacity(rows, bytes)?;
    for row in 0..rows {
        lists.push_by(|out| if flags.at(row) { Ok(()) } else { fill(out, row) })?;
    }
    Ok(Column::new(lists.finish(), nulls))
}

/// An empty separator stands between any two code points.
fn append_parts(out: &mut Buffer<u8>, text: &[u8], separator: &Finder) -> Result<()> {
    match separator.needle().len() {
        0 if text.is_empty() => Ok(()),
        0 => append_between(out, text, code_point_starts(text).skip(1).map(|at| at..at)),
        len => append_between(out, text, separator.find_iter(text).map(|at| at..at + len)),
    }
}

fn append_between(
    out: &mut Buffer<u8>,
    text: &[u8],
    separators: impl Iterator<Item = Range<usize>>,
) -> Result<()> {
    let mut start = 0;
    for separator in separators {
        append(out, Cell::Text(&text[start..separator.start]), Type::String)?;
        start = separator.end;
    }
    append(out, Cell::Text(&text[start..]), Type::String)
}

/// As in JavaScript, an empty match separates nothing at the start of a part or the end of the text.
fn separators_in(text: &[u8], searcher: &mut Searcher) -> impl Iterator<Item = Range<usize>> {
    let mut part = 0;
    std::iter::from_fn(move || {
        let mut found = searcher.find(text, part)?;
        if found.end == part {
            found = searcher.find(text, part + code_point_starts(&text[part..]).nth(1)?)?;
        }
        part = found.end;
        (found.start < text.len()).then_some(found)
    })
}
