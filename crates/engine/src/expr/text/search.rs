//! Tests for a part of a string. In UTF-8, equal bytes are equal code points.

use memchr::memmem;
use spillway_page::{Column, Result, Span, Texts, padded};

use super::dense_range;
use super::pattern::Pattern;
use crate::expr::kernel::{Nulls, collect};

pub fn starts_with(texts: &Texts, prefixes: &Texts, nulls: Nulls) -> Result<Column> {
    has_part(texts, prefixes, nulls, |_| 0)
}

pub fn ends_with(texts: &Texts, suffixes: &Texts, nulls: Nulls) -> Result<Column> {
    has_part(texts, suffixes, nulls, |surplus| surplus)
}

/// Whether each text has its part at the `offset` that is given for how much longer it is.
#[inline(always)]
fn has_part(
    texts: &Texts,
    parts: &Texts,
    nulls: Nulls,
    offset: impl Fn(u32) -> u32,
) -> Result<Column> {
    let (text_data, part_data) = (texts.data.padded(), parts.data.padded());
    let has = |(text, part): (&Span, &Span)| {
        text.len.checked_sub(part.len).is_some_and(|surplus| {
            let start = (text.start + offset(surplus)) as usize;
            padded::equal(text_data, start, part_data, part.start as usize, part.len as usize)
        })
    };
    collect(texts.spans.iter().zip(parts.spans.iter()).map(has).map(i64::from), nulls)
}

pub fn includes(texts: &Texts, needles: &Texts, nulls: Nulls) -> Result<Column> {
    let has = |(text, needle)| memmem::find(text, needle).is_some();
    collect(texts.iter().zip(needles.iter()).map(has).map(i64::from), nulls)
}

/// Texts that lie close and in order are searched as one, so a search passes over many rows.
pub fn includes_constant(texts: &Texts, needle: &[u8], nulls: Nulls) -> Result<Column> {
    let finder = memmem::Finder::new(needle);
    let is_long_enough = |span: &&Span| span.len as usize >= needle.len();
    let ascend = || texts.spans.iter().filter(is_long_enough).is_sorted_by_key(|span| span.start);
    let Some(all) = dense_range(texts).filter(|_| !needle.is_empty() && ascend()) else {
        return collect(texts.iter().map(|text| i64::from(finder.find(text).is_some())), nulls);
    };
    let data = &texts.data[..all.end];
    let find_from = |start| finder.find(&data[start..]).map_or(data.len(), |at| start + at);
    let mut found = find_from(all.start);
    let has = |span: &Span| {
        is_long_enough(&span) && {
            if found < span.start as usize {
                found = find_from(span.start as usize);
            }
            found + needle.len() <= span.range().end
        }
    };
    collect(texts.spans.iter().map(has).map(i64::from), nulls)
}

pub fn matches(texts: &Texts, pattern: &Pattern, nulls: Nulls) -> Result<Column> {
    pattern.with_searcher(|searcher| {
        collect(texts.iter().map(|text| searcher.is_match(text)).map(i64::from), nulls)
    })
}
