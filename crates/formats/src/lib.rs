//! File formats, and the frames that carry rows to and from JavaScript.

mod arrow;
mod bad_rows;
mod columnar;
mod compress;
pub mod csv;
pub mod frames;
mod input;
mod lines;
mod ndjson;
mod new_file;
mod output;
mod parquet;
mod reader;
mod style;

pub use bad_rows::{BadRow, BadRows, Reporter};
pub use compress::Compression;
pub use input::{Inputs, Origin};
pub use new_file::NewFile;
pub use output::{Encoder, Outlet, write, writer};
pub use reader::{Extent, Format, Guess, Opening, Reader, Sieve};
pub use style::{Style, Target};
