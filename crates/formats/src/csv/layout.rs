//! How one file is laid out: its syntax, its header, and which of its columns each field is.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_engine::Sizes;
use spillway_page::{Field, Result, error};

use super::chunk::{Chunk, Chunker, Place, SAMPLE_BYTES};
use super::names::Names;
use super::preamble::skip_preamble;
use super::structure::Syntax;
use super::title::{Header, find_header};
use super::top::{MAX_COLUMNS, Row, top_rows};
use super::{CsvOptions, delimiter};
use crate::input::InputFile;

pub struct Layout {
    pub syntax: Syntax,
    pub names: Names,
    /// The lines above the header, or above the first row if there is none.
    pub skipped_lines: u64,
    /// Of the rows.
    pub start: Place,
    /// How many columns are left once those are dropped that a spreadsheet leaves at the right,
    /// with no name and no values in the first rows.
    pub used_width: usize,
}

impl Layout {
    /// `fields` help to tell the delimiter and the header. The syntax is strict.
    pub async fn find(
        file: &Arc<InputFile>,
        options: &CsvOptions,
        fields: Option<&[Field]>,
        sizes: Sizes,
    ) -> Result<Self> {
        let (top, named) = skip_preamble(file, options.skip.unwrap_or(0)).await?;
        let delimiter = match options.delimiter.map(|given| given as u8).or(named) {
            Some(delimiter) => delimiter,
            None => {
                let sample = file.read(top.offset, SAMPLE_BYTES).await?.data;
                delimiter::detect(sample, options, fields).map_err(|e| e.in_file(&file.name))?
            }
        };
        let chunker = Chunker { file: file.clone(), syntax: options.first_syntax(delimiter) };
        let layout = match first_rows(&chunker, top, sizes).await? {
            Some((chunk, rows)) => Self::of_rows(&chunk, rows, chunker.syntax, options, fields),
            None => Self::of_nothing(top, chunker.syntax, options, fields),
        };
        let mut layout = layout.map_err(|error| error.in_file(&file.name))?;
        layout.syntax.skips_blank_lines = layout.width() > 1;
        if !options.header {
            (layout.start, layout.skipped_lines) = (top, top.line - 1);
        }
        Ok(layout)
    }

    pub fn width(&self) -> usize {
        self.names.unique.len()
    }

    fn of_rows(
        chunk: &Chunk,
        mut rows: Vec<Row>,
        syntax: Syntax,
        options: &CsvOptions,
        fields: Option<&[Field]>,
    ) -> Result<Self> {
        let line_of = |row: &Row| chunk.place_at(row.range.start).line;
        let may_have_title = options.header && options.skip.is_none();
        let at = match if may_have_title { find_header(&rows, fields) } else { Header::At(0) } {
            Header::At(at) => at,
            Header::Perhaps(at) => {
                let line = line_of(&rows[at]);
                let cause = "what is above this row may be a title, a comment or part of a table";
                let other = match rows[0].cells.len() {
                    1 => ", with a delimiter that no cell has if the file is one column",
                    _ => "",
                };
                let remedy =
                    format!("set skip to {} if this is the header, or else to 0{other}", line - 1);
                return Err(error!(BadInput, "{cause}; {remedy}").at_line(line));
            }
        };
        let (mut first, below) = (std::mem::take(&mut rows[at]), &rows[at + 1..]);
        let width = first.cells.len();
        if width > MAX_COLUMNS {
            return Err(error!(
                Limit,
                "the file has over {MAX_COLUMNS} columns, which is the most"
            ));
        } else if let Some(flaw) = first.flaw.take().filter(|_| options.header) {
            return Err(flaw.at_line(line_of(&first)));
        }
        let is_used = |&column: &usize| {
            let has_value = |row: &Row| row.cells.get(column).is_some_and(|cell| !cell.is_empty());
            !options.header || has_value(&first) || below.iter().any(has_value)
        };
        let is_padded = options.trim.unwrap_or(options.header && first.is_padded());
        Ok(Self {
            syntax: Syntax { is_padded, ..syntax },
            skipped_lines: line_of(&first) - 1,
            start: chunk.place_at(first.range.end),
            used_width: (0..width).rfind(is_used).map_or(width, |last| last + 1),
            names: match options.header {
                true => Names::of_header(first.cells),
                false => Names::numbered(width),
            },
        })
    }

    fn of_nothing(
        start: Place,
        syntax: Syntax,
        options: &CsvOptions,
        fields: Option<&[Field]>,
    ) -> Result<Self> {
        let Some(fields) = fields.filter(|_| !options.header) else {
            let extent = if start.line > 1 { " after the lines of skip" } else { "" };
            return Err(error!(BadInput, "the file is empty{extent}, so it has no columns"));
        };
        let names = Names::of_header(fields.iter().map(|field| field.name.clone()).collect());
        Ok(Self { syntax, names, skipped_lines: 0, start, used_width: fields.len() })
    }
}

/// The first chunk that has more than blank lines, and its first rows.
async fn first_rows(
    chunker: &Chunker,
    mut place: Place,
    sizes: Sizes,
) -> Result<Option<(Chunk, Vec<Row>)>> {
    while let Some(chunk) = chunker.next(place, SAMPLE_BYTES, sizes).await? {
        let rows = top_rows(&chunk.text, &chunk.structure);
        if !rows.is_empty() {
            return Ok(Some((chunk, rows)));
        }
        place = chunk.end;
        yield_now().await;
    }
    Ok(None)
}
