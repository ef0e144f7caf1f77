//! File formats, and the frames that carry rows to and from JavaScript.

pub mod csv;
pub mod frames;
mod input_file;
mod new_file;
mod output;

pub use new_file::NewFile;
pub use output::{Encoder, Outlet, write, writer};
