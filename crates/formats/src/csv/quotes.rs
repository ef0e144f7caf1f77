//! Quotes that open a cell and are never properly closed.
//!
//! Such a quote would swallow the rows after it. Reading it as text confines the harm to its own
//! row, so that `onBadRow` can go on from the next.

use spillway_page::{Buffer, Error, Result, error};

use super::structure::Syntax;
use super::{QUOTE, is_line_break};

/// The positions of those quotes, in text that starts at a row. With `first_row_is_broken`, a quote
/// in the first row that the text does not close is known to be one.
pub fn find_strays(text: &[u8], syntax: Syntax, first_row_is_broken: bool) -> Result<Buffer<u32>> {
    let is_boundary = |&byte: &u8| byte == syntax.delimiter || is_line_break(byte);
    let is_seen = |&&byte: &&u8| !(syntax.is_padded && byte == b' ' && syntax.delimiter != b' ');
    let (mut strays, mut at, mut is_first_row) = (Buffer::default(), 0, true);
    while let Some(opener) = memchr::memchr(QUOTE, &text[at..]).map(|found| at + found) {
        is_first_row = is_first_row && !text[at..opener].iter().any(|&byte| is_line_break(byte));
        at = opener + 1;
        if !text[..opener].iter().rfind(is_seen).is_none_or(is_boundary) {
            continue;
        }
        match after_closer(text, at) {
            Some(end) if text[end..].iter().find(is_seen).is_none_or(is_boundary) => at = end,
            None if !(first_row_is_broken && is_first_row) => break,
            _ => strays.push(opener as u32)?,
        }
    }
    Ok(strays)
}

/// The position after the first quote from `at` that is not doubled.
fn after_closer(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr(QUOTE, &text[at..])? + 1;
        if text.get(at) != Some(&QUOTE) {
            return Some(at);
        }
        at += 1;
    }
}

pub fn broken_quotes() -> Error {
    error!(
        BadInput,
        "a quote opens a cell and none closes it; one is missing, or one inside it is not doubled"
    )
}
