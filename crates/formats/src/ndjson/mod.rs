//! NDJSON, a JSON object on each line, read and written on all lanes.
//!
//! One lane at a time reads a chunk of whole lines. The lanes then find the [`members`] of each
//! line, which checks all of its syntax, and decode only the [`cells`] that the query needs.

mod cells;
mod document;
mod guess;
mod infer;
mod members;
mod reader;
mod scan;
mod shape;
mod token;
mod writer;

pub use reader::NdjsonReader;
pub use writer::NdjsonEncoder;
