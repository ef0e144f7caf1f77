//! JSON text, read in place. A number keeps its digits, so that its reader decides how exact it is.

mod reader;
mod string;

pub use reader::{Items, MAX_DEPTH, Reader, Start};
pub use string::{Quoted, put_string, quoted_len};

use crate::{Buffer, Result};

/// Adds valid JSON to `out`, less the white space between its tokens.
pub fn put_compact(out: &mut Buffer<u8>, json: &[u8]) -> Result<()> {
    let (room, mut len) = (out.spare(json.len())?, 0);
    let (mut is_quoted, mut is_escaped) = (false, false);
    for &byte in json {
        room[len] = byte;
        len += usize::from(is_quoted || byte > b' ');
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    out.advance(len);
    Ok(())
}

/// The value of an object's member. Of several with one name it is the last, as in JavaScript.
pub fn member<'a>(json: &'a [u8], name: &[u8]) -> Result<Option<&'a [u8]>> {
    let (mut reader, mut found) = (Reader::new(json), None);
    if let Start::Object(mut members) = reader.start()? {
        while reader.has_next(&mut members)? {
            let (key, value) = (reader.key()?, reader.whole()?);
            if key.equals(name) {
                found = Some(value);
            }
        }
    }
    Ok(found)
}

/// An array's item at `index`.
pub fn item(json: &[u8], index: usize) -> Result<Option<&[u8]>> {
    let mut reader = Reader::new(json);
    if let Start::Array(mut items) = reader.start()? {
        while reader.has_next(&mut items)? {
            let item = reader.whole()?;
            if items.count() > index {
                return Ok(Some(item));
            }
        }
    }
    Ok(None)
}

/// The number of an array's items.
pub fn length(json: &[u8]) -> Result<Option<usize>> {
    let mut reader = Reader::new(json);
    let Start::Array(mut items) = reader.start()? else { return Ok(None) };
    while reader.has_next(&mut items)? {
        reader.whole()?;
    }
    Ok(Some(items.count()))
}
