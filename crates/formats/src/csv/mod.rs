//! CSV, read and written on all lanes.
//!
//! One lane at a time reads a chunk and finds its [`structure`], which tells exactly where the
//! next chunk starts, even among quoted line breaks. The lanes then cut their chunks into
//! [`cells`] and parse the wanted columns into [`values`] at the same time. A file's [`layout`] is
//! found beforehand, from its first rows.

mod cells;
mod census;
mod chunk;
mod delimiter;
mod field;
mod file;
mod files;
mod grid;
mod layout;
mod names;
mod options;
mod preamble;
mod quotes;
mod rejects;
mod scan;
mod spreadsheet;
mod structure;
mod survey;
#[cfg(test)]
mod tests;
mod title;
mod top;
mod values;
mod writer;

pub use file::CsvFile;
pub use options::CsvOptions;
pub use survey::{OddCell, Survey};
pub use writer::{CsvEncoder, CsvStyle};

const QUOTE: u8 = b'"';

fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
