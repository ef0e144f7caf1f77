//! Finds a file's delimiter, by reading its first rows with each of the usual ones.

use spillway_page::{Buffer, Field, Result, error};

use super::QUOTE;
use super::chunk::rows_of;
use super::names::Names;
use super::structure::Scanner;

pub const USUAL_DELIMITERS: [u8; 4] = *b",;\t|";
pub const SAMPLE_BYTES: usize = 16 << 10;
const SAMPLE_ROWS: usize = 20;

/// The delimiter that suits the schema and gives the most rows one width. Of several, it is the
/// comma, unless there is reason to doubt that.
pub fn detect(mut sample: Buffer<u8>, has_header: bool, schema: Option<&[Field]>) -> Result<u8> {
    let is_cut_short = sample.len() == SAMPLE_BYTES;
    sample.push(b'\n')?;
    let read = |delimiter| Reading::new(&mut sample, delimiter, is_cut_short);
    let mut readings = USUAL_DELIMITERS.into_iter().map(read).collect::<Result<Vec<_>>>()?;

    match schema {
        Some(fields) if has_header => prefer(&mut readings, |reading| reading.has_names(fields)),
        Some(fields) => prefer(&mut readings, |reading| reading.first_row.len() >= fields.len()),
        None => {}
    }
    if readings.iter().all(|reading| reading.even_rows == 0) {
        return Ok(readings[0].delimiter);
    }
    prefer(&mut readings, |reading| reading.even_rows > 0);
    prefer(&mut readings, |reading| !reading.has_stray_quote);
    let most_even = readings.iter().map(|reading| reading.even_rows).max();
    prefer(&mut readings, |reading| Some(reading.even_rows) == most_even);

    // Cells seldom hold tabs, so a tab in every row is a delimiter as likely as a comma is.
    let has_tabs = readings.iter().any(|reading| reading.delimiter == b'\t');
    let rows = &sample[if has_header { readings[0].first_row_end } else { 0 }..];
    if !has_tabs && !has_only_commas_of_prose(rows) {
        prefer(&mut readings, |reading| reading.delimiter == b',');
    }
    if let Some(fields) = schema.filter(|_| !has_header) {
        prefer(&mut readings, |reading| reading.first_row.len() == fields.len());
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
    first_row: Vec<String>,
    first_row_end: usize,
    /// Whether the first row has a quote that is not around a cell.
    has_stray_quote: bool,
    even_rows: usize,
}

impl Reading {
    fn new(sample: &mut Buffer<u8>, delimiter: u8, is_cut_short: bool) -> Result<Self> {
        let structure = Scanner::new(delimiter, true).scan(sample)?;
        let whole_rows = structure.rows.saturating_sub(is_cut_short.into()).clamp(1, SAMPLE_ROWS);
        let widths: Vec<_> =
            rows_of(sample, &structure).map(|(_, width)| width).take(whole_rows).collect();

        let (mut first_row, mut start, mut has_stray_quote) = (Vec::new(), 0, false);
        for end in structure.separators().take(widths.first().copied().unwrap_or(0)) {
            let cell = sample[start..end].trim_ascii();
            let quoted = cell.strip_prefix(&[QUOTE]).and_then(|rest| rest.strip_suffix(&[QUOTE]));
            has_stray_quote |= quoted.is_none() && cell.contains(&QUOTE);
            first_row.push(String::from_utf8_lossy(quoted.unwrap_or(cell)).replace("\"\"", "\""));
            start = end + 1;
        }
        has_stray_quote |= structure.junk.is_some_and(|at| at < start);
        let even_rows = even_rows(&widths);
        Ok(Self { delimiter, first_row, first_row_end: start, has_stray_quote, even_rows })
    }

    fn has_names(&self, fields: &[Field]) -> bool {
        Names::of_header(self.first_row.clone()).bind_by_name(fields).is_ok()
    }
}

/// How many rows have the commonest width of two cells or more.
fn even_rows(widths: &[usize]) -> usize {
    let rows_as_wide = |&width: &usize| widths.iter().filter(|&&other| other == width).count();
    let rows = widths.iter().filter(|&&width| width > 1).map(rows_as_wide).max();
    // Under a title, most rows still have it. That is then an error, not a file of one column.
    rows.filter(|rows| widths[0] > 1 || 2 * rows > widths.len()).unwrap_or(0)
}
