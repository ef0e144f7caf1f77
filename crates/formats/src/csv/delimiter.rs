//! Finds a file's delimiter, by reading its first rows with each of the usual ones.

use spillway_page::{Buffer, Field, Result, error};

use super::CsvOptions;
use super::chunk::SAMPLE_BYTES;
use super::names::Names;
use super::structure::{Scanner, Syntax};
use super::top::{Row, top_rows, usual_width};

pub const USUAL_DELIMITERS: [u8; 4] = *b",;\t|";

/// The delimiter that suits the schema and gives the most rows one width. Of several, it is the
/// comma, unless there is reason to doubt that.
pub fn detect(
    mut sample: Buffer<u8>,
    options: &CsvOptions,
    schema: Option<&[Field]>,
) -> Result<u8> {
    let (is_cut_short, has_header) = (sample.len() == SAMPLE_BYTES, options.header);
    sample.push(b'\n')?;
    let read = |delimiter| Reading::new(&mut sample, options.first_syntax(delimiter), is_cut_short);
    let mut readings = USUAL_DELIMITERS.into_iter().map(read).collect::<Result<Vec<_>>>()?;

    match schema {
        Some(fields) if has_header => prefer(&mut readings, |reading| {
            reading.rows.iter().any(|row| Names::have(&row.cells, fields))
        }),
        Some(fields) => prefer(&mut readings, |reading| reading.width() >= fields.len()),
        None => {}
    }
    if readings.iter().all(|reading| reading.even_rows == 0) {
        return Ok(readings[0].delimiter);
    }
    prefer(&mut readings, |reading| reading.even_rows > 0);
    prefer(&mut readings, |reading| !reading.rows[0].has_stray_quote);
    let most_even = readings.iter().map(|reading| reading.even_rows).max();
    prefer(&mut readings, |reading| Some(reading.even_rows) == most_even);

    // Cells seldom hold tabs, so a tab in every row is a delimiter as likely as a comma is.
    let has_tabs = readings.iter().any(|reading| reading.delimiter == b'\t');
    let rows = &sample[if has_header { readings[0].rows[0].range.end } else { 0 }..];
    if !has_tabs && !has_only_commas_of_prose(rows) {
        prefer(&mut readings, |reading| reading.delimiter == b',');
    }
    if let Some(fields) = schema.filter(|_| !has_header) {
        prefer(&mut readings, |reading| reading.width() == fields.len());
    }
    match &readings[..] {
        [a, b, ..] => {
            let [a, b] = [a, b].map(|reading| char::from(reading.delimiter));
            Err(error!(
                BadInput,
                "the rows can be split at {a:?} or at {b:?}; set delimiter to one"
            ))
        }
        _ => Ok(readings[0].delimiter),
    }
}

/// Keeps the readings that are good, if any is.
fn prefer(readings: &mut Vec<Reading>, is_good: impl Fn(&Reading) -> bool) {
    if readings.iter().any(&is_good) {
        readings.retain(is_good);
    }
}

/// Whether there are commas, and each could be part of a cell, as in `1,5` and `Smith, Ann`.
fn has_only_commas_of_prose(text: &[u8]) -> bool {
    let mut commas = text.windows(3).filter(|around| around[1] == b',').peekable();
    commas.peek().is_some()
        && commas.all(|around| matches!(around, [b'0'..=b'9', _, b'0'..=b'9'] | [_, _, b' ']))
}

/// The sample, as one delimiter splits it.
struct Reading {
    delimiter: u8,
    rows: Vec<Row>,
    /// How many rows have the commonest width of two cells or more.
    even_rows: usize,
}

impl Reading {
    fn new(sample: &mut Buffer<u8>, syntax: Syntax, is_cut_short: bool) -> Result<Self> {
        let structure = Scanner::new(syntax).scan(sample)?;
        let mut rows = top_rows(sample, &structure);
        rows.truncate(structure.rows.saturating_sub(is_cut_short.into()).max(1));
        let (_, even_rows) = usual_width(rows.iter().filter(|row| row.cells.len() > 1));
        if rows.is_empty() {
            rows.push(Row::default());
        }
        // Under a title, most rows still have that width, or else a blank line comes before them.
        let is_under_gap = rows.iter().any(|row| row.is_set_apart && row.cells.len() > 1);
        let is_table = rows[0].cells.len() > 1
            || 2 * even_rows > rows.len()
            || (even_rows > 1 && is_under_gap);
        Ok(Self {
            delimiter: syntax.delimiter,
            rows,
            even_rows: if is_table { even_rows } else { 0 },
        })
    }

    fn width(&self) -> usize {
        self.rows[0].cells.len()
    }
}
