//! Finds the header under a title, or under the details of an export.
//!
//! Passing over rows of data would lose them unseen, so rows count as a title only if they look
//! like one and the row after them looks like a header.

use spillway_page::Field;

use super::names::Names;
use super::top::{Row, usual_width};
use super::values::is_text;

pub enum Header {
    At(usize),
    /// The first row looks like a title, and this one could be either the header or data.
    Perhaps(usize),
}

pub fn find_header(rows: &[Row], schema: Option<&[Field]>) -> Header {
    let Some(fields) = schema else { return by_looks(rows) };
    let has_names = |&at: &usize| Names::have(&rows[at].cells, fields);
    let (Header::At(likely) | Header::Perhaps(likely)) = by_looks(rows);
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
    let Some(at) = (0..rows.len()).find(is_header).filter(|&at| at > 0) else {
        return Header::At(0);
    };
    let is_apart = is_after_gap(rows, at);
    let is_title = |row: &Row| match is_apart {
        true => row.cells.len() != width || row.cells.last().is_some_and(String::is_empty),
        false => 2 * row.filled() <= width,
    };
    let is_value = |cell: &String| !cell.is_empty() && !is_text(cell.as_bytes());
    if !rows[..at].iter().all(is_title) || (!is_apart && is_usual_header(&rows[0], width)) {
        Header::At(0)
    } else if is_apart || rows[at + 1..].iter().any(|row| row.cells.iter().any(is_value)) {
        Header::At(at)
    } else {
        Header::Perhaps(at)
    }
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
