//! Lists of texts, made and taken apart sixteen bytes at a time. Counting words is little else.

use std::ops::Range;

use super::{END, TEXT, damaged};
use crate::padded::{load, store};
use crate::record::key::{self, ESCAPE, first_below};
use crate::record::restore;
use crate::{Buffer, Column, Result, Span, Texts};

/// The most bytes that [`append_split`] adds for a text of `len`.
pub const fn split_len(len: usize) -> usize {
    2 * len + 2
}

/// Adds each part of a text between `separator`s to the list that is being built. `data` is padded.
#[inline(always)]
pub fn append_split(out: &mut Buffer<u8>, data: &[u8], text: Span, separator: u8) -> Result<()> {
    let separators = u128::from_le_bytes([separator; 16]);
    let (room, end) = (out.spare(split_len(text.len as usize))?, text.range().end);
    let (mut from, mut to) = (text.start as usize, 1);
    room[0] = TEXT;
    loop {
        let word = u128::from_le_bytes(load(data, from));
        store(room, to, word.to_le_bytes());
        let plain = first_below(word ^ separators, 1).min(first_below(word, ESCAPE + 1));
        if from + plain >= end {
            to += end - from;
            break;
        }
        (from, to) = (from + plain, to + plain);
        if plain < 16 {
            let byte = data[from];
            store(room, to, if byte == separator { [END, TEXT] } else { [ESCAPE, byte + 1] });
            (from, to) = (from + 1, to + 2);
        }
    }
    room[to] = END;
    out.advance(to + 1);
    Ok(())
}

/// [`explode`](super::explode), for elements that can point into their lists.
pub(super) struct TextElements<'a> {
    lists: &'a Texts,
    rows_begun: usize,
    /// What is left of the last row that was begun.
    rest: Range<usize>,
}

impl<'a> TextElements<'a> {
    pub fn new(lists: &'a Texts) -> Self {
        Self { lists, rows_begun: 0, rest: 0..0 }
    }

    pub fn next_piece(&mut self, max_elements: usize) -> Result<Option<(Buffer<u32>, Column)>> {
        let (lists, data) = (&self.lists.spans[..], self.lists.data.padded());
        let (mut rows_begun, Range { start: mut at, mut end }) =
            (self.rows_begun, self.rest.clone());
        // Each element takes a byte or more.
        let most = max_elements.min(self.bytes_left(max_elements));
        let (mut rows, mut spans, mut nulls) =
            (Buffer::stale(most)?, Buffer::stale(most)?, Buffer::stale(most)?);
        let (mut count, mut escaped) = (0, false);
        'slots: for ((row, span), null) in
            rows.iter_mut().zip(spans.iter_mut()).zip(nulls.iter_mut())
        {
            while at == end {
                let Some(list) = lists.get(rows_begun) else { break 'slots };
                Range { start: at, end } = list.range();
                rows_begun += 1;
            }
            let text;
            (text, at) = key::get_text(data, at, 0, &mut escaped);
            if at > end {
                return Err(damaged());
            }
            (*row, *span, *null) =
                (rows_begun as u32 - 1, text.unwrap_or_default(), text.is_none().into());
            count += 1;
        }
        (self.rows_begun, self.rest) = (rows_begun, at..end);
        rows.truncate(count);
        spans.truncate(count);
        nulls.truncate(count);
        let stored = Texts::new(spans, self.lists.data.clone());
        let texts = if escaped { restore(&stored, 0)? } else { stored };
        Ok((count > 0).then(|| (rows, Column::with_flags(texts, nulls))))
    }

    /// It stops counting once there are `enough`.
    fn bytes_left(&self, enough: usize) -> usize {
        let mut bytes = self.rest.len();
        for list in &self.lists.spans[self.rows_begun..] {
            if bytes >= enough {
                break;
            }
            bytes += list.len as usize;
        }
        bytes
    }
}
