//! What comes before a file's rows: a byte-order mark, Excel's `sep=` line, and lines to skip.

use futures_lite::future::yield_now;
use spillway_page::{Result, error};

use super::chunk::{Place, SAMPLE_BYTES};
use super::{QUOTE, is_line_break};
use crate::input::InputFile;

/// The place after all that, of which `lines` need not be CSV, and the delimiter that it names.
pub async fn skip_preamble(file: &InputFile, lines: u64) -> Result<(Place, Option<u8>)> {
    let start = file.read(0, "\u{FEFF}sep=;\n".len()).await?.data;
    let refused = |what| Err(error!(BadInput, "the file is {what}").in_file(&file.name));
    let offset = match start[..] {
        [0xEF, 0xBB, 0xBF, ..] => 3,
        [_, 0, _, 0, ..] | [0, _, 0, _, ..] => {
            return refused("in UTF-16 with no byte-order mark; set encoding");
        }
        [b'P', b'K', 3, 4, ..] => return refused("a workbook or a zip archive, not CSV"),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] | [0xFD, b'7', b'z', b'X', b'Z', ..] => {
            return refused("packed with bzip2 or xz; only gzip and zstd are read");
        }
        [b'P', b'A', b'R', b'1', 0x15, ..] => return refused("Parquet, not CSV"),
        _ => 0,
    };
    let delimiter = match start[offset..] {
        [b's', b'e', b'p', b'=', named, end, ..] if is_line_break(end) => Some(named),
        _ => None,
    }
    .filter(|&named| named == b'\t' || (named.is_ascii_punctuation() && named != QUOTE));
    let lines = lines.max(delimiter.is_some().into());
    Ok((skip_lines(file, offset as u64, lines).await?, delimiter))
}

async fn skip_lines(file: &InputFile, offset: u64, lines: u64) -> Result<Place> {
    let mut place = Place { offset, line: 1 };
    while place.line <= lines {
        let text = file.read(place.offset, SAMPLE_BYTES + 1).await?.data;
        if text.is_empty() {
            break;
        }
        // The extra byte only tells whether a CR is half of a CRLF.
        let searched = text.len().min(SAMPLE_BYTES);
        let breaks = memchr::memchr2_iter(b'\n', b'\r', &text[..searched]);
        let mut line_ends = breaks.filter(|&at| !text[at..].starts_with(b"\r\n"));
        let last_wanted = line_ends.find(|_| {
            place.line += 1;
            place.line > lines
        });
        place.offset += last_wanted.map_or(searched, |at| at + 1) as u64;
        yield_now().await;
    }
    Ok(place)
}
