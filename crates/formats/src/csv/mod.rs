//! CSV, read and written on all lanes.
//!
//! One lane at a time reads a chunk and finds its [`structure`], which tells exactly where the
//! next chunk starts, even among quoted line breaks. The lanes then cut their chunks into
//! [`cells`] and parse the wanted columns at the same time.

mod cells;
mod chunk;
mod delimiter;
mod file;
mod header;
mod infer;
mod names;
mod scan;
mod structure;
mod survey;
#[cfg(test)]
mod tests;
mod writer;

pub use file::{CsvFile, CsvOptions};
pub use survey::{OddCell, Survey};
pub use writer::{CsvEncoder, CsvStyle};

const QUOTE: u8 = b'"';

fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
