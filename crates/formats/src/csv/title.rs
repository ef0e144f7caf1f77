//! Finds the header under a title, or under the details of an export.
//!
//! Passing over rows of data would lose them unseen, so rows count as a title only if they look
//! like one and the row after them looks like a header.

use spillway_page::Field;

use super::names::Names;
use super::top::{Row, usual_width};
use super::values::is_text;

/// More lines than these, besides comments, could as well be a list.
const TITLE_ROWS: usize = 4;

pub enum Header {
    At(usize),
    /// This row looks like the header, but those above it could be part of a table.
    Perhaps(usize),
}

pub fn find_header(rows: &[Row], schema: Option<&[Field]>) -> Header {
    let Some(fields) = schema else { return by_looks(rows) };
    let has_names = |&at: &usize| Names::have(&rows[at].cells, fields);
    let likely = match by_looks(rows) {
        Header::Perhaps(at) if has_names(&at) && (0..at).any(|above| has_names(&above)) => {
            return Header::Perhaps(at);
        }
        Header::At(at) | Header::Perhaps(at) => at,
    };
    let is_under_title = |&at: &usize| {
        let is_partial = |row: &Row| row.filled() != rows[at].cells.len();
        at == 0 || is_after_gap(rows, at) || rows[..at].iter().all(is_partial)
    };
    let candidates = [likely].into_iter().chain((0..rows.len()).filter(is_under_title));
    Header::At(candidates.into_iter().find(has_names).unwrap_or(likely))
}

fn by_looks(rows: &[Row]) -> Header {
    let (width, _) = usual_width(rows.iter().filter(|row| row.filled() > 1));
    let is_whole = |row: &Row| row.cells.len() == width && 2 * row.filled() > width;
    let is_header = |&at: &usize| {
        let names = rows[at].cells.iter().filter(|cell| is_text(cell.as_bytes())).count();
        let years = rows[at].cells.iter().filter(|cell| is_year(cell)).count();
        is_whole(&rows[at]) && names > 0 && names + years == rows[at].filled()
    };
    let Some(at) = (0..rows.len()).find(is_header) else { return Header::At(0) };
    // A header may start with `#` too, as in `#id`.
    if let Some(next) = (at..rows.len()).find(|&next| !is_comment(&rows[next]))
        && next > at
        && is_header(&next)
        && (rows[at].cells[0].starts_with("# ") || rows[next + 1..].iter().any(has_value))
    {
        return Header::Perhaps(next);
    } else if at == 0 {
        return Header::At(0);
    }
    let is_apart = is_after_gap(rows, at);
    let is_title = |row: &Row| match is_apart {
        true => row.cells.len() != width || row.cells.last().is_some_and(String::is_empty),
        false => 2 * row.filled() <= width,
    };
    if !rows[..at].iter().all(is_title) || (!is_apart && is_usual_header(&rows[0], width)) {
        Header::At(0)
    } else if may_be_table(&rows[..at], &rows[at]) || may_be_data(rows, at) {
        Header::Perhaps(at)
    } else {
        Header::At(at)
    }
}

/// Whether the rows above a header hold too much to be passed over unasked.
fn may_be_table(above: &[Row], header: &Row) -> bool {
    let rows = || above.iter().filter(|row| row.filled() > 0 && !is_comment(row));
    rows().count() > TITLE_ROWS
        || rows().filter(|row| row.filled() > 1 || has_value(row)).count() > 1
        || rows().any(|row| row.filled() >= header.filled())
}

/// Whether a row of text could be one of the table's, with the header above it.
fn may_be_data(rows: &[Row], at: usize) -> bool {
    let (width, below) = (rows[at].cells.len(), &rows[at + 1..]);
    // A first row that is as wide as the rest is the likelier header, so it takes more to oust it.
    let enough = if rows[0].cells.len() == width { 2 } else { 1 };
    let has_only_values = |column: usize| {
        let cells = || below.iter().filter_map(|row| row.cells.get(column));
        cells().filter(|cell| is_value(cell)).count() >= enough
            && !cells().any(|cell| is_text(cell.as_bytes()))
    };
    let is_under_heading = is_after_gap(rows, at) && rows[..at].iter().all(|row| row.filled() <= 1);
    !is_under_heading && !(0..width).any(has_only_values)
}

fn is_comment(row: &Row) -> bool {
    row.cells[0].starts_with('#')
}

fn has_value(row: &Row) -> bool {
    row.cells.iter().any(|cell| is_value(cell))
}

fn is_value(cell: &str) -> bool {
    !cell.is_empty() && !is_text(cell.as_bytes())
}

fn is_after_gap(rows: &[Row], at: usize) -> bool {
    rows[at].is_set_apart || rows[at - 1].filled() == 0
}

/// A header, too, may have a blank over the rows' labels, or a few after its last name.
fn is_usual_header(row: &Row, width: usize) -> bool {
    let leading_names = row.cells.iter().take_while(|cell| !cell.is_empty()).count();
    row.cells.len() == width
        && (!row.cells[1..].iter().any(String::is_empty)
            || (leading_names > 1 && 2 * leading_names >= width))
}

fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1800..2200).contains(&year))
}
