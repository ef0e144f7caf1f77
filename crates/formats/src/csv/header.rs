//! What comes before a file's rows: a byte-order mark, lines to skip, and the column names.

use futures_lite::future::yield_now;
use spillway_engine::Sizes;
use spillway_page::{Result, error};

use super::cells::Cells;
use super::chunk::{Chunker, Place, count_lines, rows_of};
use super::delimiter::SAMPLE_BYTES;
use super::infer::is_text;
use crate::input::InputFile;

const MAX_COLUMNS: usize = 10_000;

/// The place after any byte-order mark and `lines` lines, which need not be CSV.
pub async fn skip_preamble(file: &InputFile, lines: u64) -> Result<Place> {
    let refused =
        |what| Err(error!(BadInput, "the file is {what}, not CSV in UTF-8").in_file(&file.name));
    let offset = match file.read(0, 4).await?.data[..] {
        [0xEF, 0xBB, 0xBF, ..] => 3,
        [_, 0, _, 0] | [0, _, 0, _] => return refused("in UTF-16 with no byte-order mark"),
        [b'P', b'K', 3, 4] => return refused("a workbook or a zip archive"),
        _ => 0,
    };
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

/// The cells of the first row that is not blank, and the place after it.
pub async fn first_row(
    chunker: &Chunker,
    mut place: Place,
    sizes: Sizes,
) -> Result<Option<(Vec<String>, Place)>> {
    while let Some(mut chunk) = chunker.next(place, sizes).await? {
        let Some((end, width)) = rows_of(&chunk.text, &chunk.structure).next() else {
            place = chunk.end;
            yield_now().await;
            continue;
        };
        if width > MAX_COLUMNS {
            let error =
                error!(Limit, "the file has {width} columns, and the most is {MAX_COLUMNS}");
            return Err(error.in_file(&chunker.file.name));
        }
        let len = end + if chunk.text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        let offset = chunk.end.offset.min(place.offset + len as u64);
        let after = Place { offset, line: place.line + count_lines(&chunk.text[..len]) };
        chunk.text.truncate(len);
        chunk.structure.rows = 1;
        let mut cells = Cells::new(chunk, width)?;
        if let Some(fault) = cells.fault.take() {
            return Err(fault.error.in_file(&chunker.file.name).at_line(cells.line_of(0, 0)));
        }
        let names = (0..width).map(|column| name_in(&cells, column)).collect::<Result<_>>()?;
        return Ok(Some((names, after)));
    }
    Ok(None)
}

fn name_in(cells: &Cells, column: usize) -> Result<String> {
    let texts = cells.texts(column, 0..1)?;
    let name =
        if cells.is_quoted(texts.spans[0]) { texts.get(0) } else { texts.get(0).trim_ascii() };
    Ok(String::from_utf8_lossy(name).into())
}

/// Refuses a header that is a title, or the upper of two header rows, which a spreadsheet pads to
/// the table's width. It is mostly blank, and the first row after it that is not has only names.
pub async fn refuse_title(
    chunker: &Chunker,
    header: &[String],
    mut after: Place,
    sizes: Sizes,
) -> Result<()> {
    const MAX_TITLE_ROWS: usize = 10;
    let is_sparse =
        |row: &[String]| 2 * row.iter().filter(|cell| cell.is_empty()).count() >= row.len();
    // Headers, too, may have a blank over the rows' labels, or a few after their last name.
    let leading_names = header.iter().take_while(|cell| !cell.is_empty()).count();
    let is_usual = !header[1..].iter().any(String::is_empty)
        || (leading_names > 1 && 2 * leading_names >= header.len());
    if is_usual || !is_sparse(header) {
        return Ok(());
    }
    for _ in 0..MAX_TITLE_ROWS {
        // A faulty row is left for the scan, which reports it only if it is reached.
        let Ok(Some((row, next))) = first_row(chunker, after, sizes).await else { break };
        if row.len() == header.len() && row.iter().all(|cell| is_text(cell.as_bytes())) {
            let lines = next.line - 2;
            let cause = "the first row is mostly blank, and this one looks like the header";
            let error = error!(BadInput, "{cause}; if so, set skip to {lines}");
            return Err(error.in_file(&chunker.file.name).at_line(lines + 1));
        } else if !is_sparse(&row) {
            break;
        }
        after = next;
    }
    Ok(())
}
