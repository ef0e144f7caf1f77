//! Arrow IPC, as a file or as a stream.
//!
//! Arrow's own reader loads each record batch whole. This one finds where a batch's buffers lie,
//! and then reads only the parts of them that a morsel needs.

mod body;
mod messages;
mod scan;
mod unpack;
mod writer;

pub(crate) use messages::ArrowFile;
pub use writer::ArrowStyle;
pub(crate) use writer::write;
