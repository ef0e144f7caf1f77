//! Strings put end to end.

use std::sync::Arc;

use spillway_page::{Buffer, Column, NullFlags, Result, Span, Texts, error, padded};

use crate::Sizes;
use crate::expr::kernel::Nulls;

/// Goes a row at a time, so that each part may overrun into the next.
pub fn concat(parts: &[Column], nulls: Nulls) -> Result<Column> {
    let parts: Vec<_> = parts.iter().map(Column::texts).collect();
    let (rows, bytes) = (parts[0].spans.len(), parts.iter().map(|part| part.total_len()).sum());
    if bytes > Sizes::LONGEST_ROW {
        return Err(error!(Limit, "concat would make {bytes} bytes, over the limit of 512 MiB"));
    }
    let parts: Vec<_> = parts.iter().map(|part| (&part.spans[..], part.data.padded())).collect();
    let flags = NullFlags::of(&nulls);

    let mut data = Buffer::with_capacity(bytes)?;
    let (out, mut at) = (data.padded_mut(), 0);
    let spans = Buffer::collect((0..rows).map(|row| {
        let start = at;
        if !flags.at(row) {
            for (spans, from) in &parts {
                let Span { start, len } = spans[row];
                padded::copy(out, at, from, start as usize, len as usize);
                at += len as usize;
            }
        }
        Span::new(start, at - start)
    }))?;
    data.advance(at);
    Ok(Column::new(Texts::new(spans, Arc::new(data)), nulls))
}
