//! What comes before a file's rows: a byte-order mark, lines to skip, and the column names.

use std::collections::HashMap;

use futures_lite::future::yield_now;
use spillway_engine::Sizes;
use spillway_page::{Result, error};

use super::cells::Cells;
use super::chunk::{Chunker, Place, count_lines, rows_of};
use super::delimiter::SAMPLE_BYTES;
use crate::input_file::InputFile;

const MAX_COLUMNS: usize = 10_000;

/// The place after any byte-order mark and `lines` lines, which need not be CSV.
pub async fn skip_preamble(file: &InputFile, lines: u64) -> Result<Place> {
    let refused =
        |what| Err(error!(BadInput, "the file is {what}, not CSV in UTF-8").in_file(&file.path));
    let offset = match file.read(0, 4)?[..] {
        [0xEF, 0xBB, 0xBF, ..] => 3,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [_, 0, _, 0] | [0, _, 0, _] => {
            return refused("in UTF-16");
        }
        [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD] => return refused("compressed"),
        [b'P', b'K', 3, 4] => return refused("a workbook or a zip archive"),
        _ => 0,
    };
    let mut place = Place { offset, line: 1 };
    while place.line <= lines && place.offset < file.len {
        let text = file.read(place.offset, SAMPLE_BYTES + 1)?;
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
    let mut len = SAMPLE_BYTES;
    while place.offset < chunker.file.len {
        let Some(mut chunk) = chunker.read(place, len)? else {
            len = chunker.measure_row(place, sizes).await?;
            continue;
        };
        let Some((end, width)) = rows_of(&chunk.text, &chunk.structure).next() else {
            place = chunk.end;
            yield_now().await;
            continue;
        };
        if width > MAX_COLUMNS {
            let error =
                error!(Limit, "the file has {width} columns, and the most is {MAX_COLUMNS}");
            return Err(error.in_file(&chunker.file.path));
        }
        let len = end + if chunk.text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        let offset = chunker.file.len.min(place.offset + len as u64);
        let after = Place { offset, line: place.line + count_lines(&chunk.text[..len]) };
        chunk.text.truncate(len);
        chunk.structure.rows = 1;
        let mut cells = Cells::new(chunk, width)?;
        if let Some(fault) = cells.fault.take() {
            return Err(fault.error.in_file(&chunker.file.path).at_line(cells.line_of(0, 0)));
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

pub fn numbered(column: usize) -> String {
    format!("column{}", column + 1)
}

/// Numbers all but the first of the nameless columns, which a spreadsheet leaves at the right.
pub fn name_blanks(names: &mut [String]) {
    let blanks = names.iter_mut().enumerate().filter(|(_, name)| name.is_empty());
    blanks.skip(1).for_each(|(column, name)| *name = numbered(column));
}

/// The column that has each wanted name, exactly or else in another letter case.
pub fn find_columns<'a>(
    names: &[String],
    wanted: impl Iterator<Item = &'a str>,
) -> Result<Vec<usize>> {
    let (mut exact, mut folded) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    let fold = |name: &str| name.trim().to_lowercase();
    for (column, name) in names.iter().enumerate() {
        exact.entry(&name[..]).or_default().push(column);
        folded.entry(fold(name)).or_default().push(column);
    }
    let find = |name| match exact.get(name).or_else(|| folded.get(&fold(name))).map(Vec::as_slice) {
        Some(&[column]) => Ok(column),
        Some(_) => Err(error!(BadInput, "the header has this name more than once").in_column(name)),
        None => {
            let names = spillway_page::text::list(names);
            let hint = "if that is a title above the header, set skip to pass over it";
            Err(error!(SchemaMismatch, "the header has no such column, only {names}; {hint}")
                .in_column(name))
        }
    };
    wanted.map(find).collect()
}
