//! Text as rows of one line each, and the [`chunk`]s of whole lines that NDJSON also reads.

pub(crate) mod chunk;
mod reader;

pub use reader::LinesReader;
