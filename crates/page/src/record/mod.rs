//! Rows as bytes, for everything that sorts, hashes or spills them.
//!
//! A record is its key, then its payload, then the length of its key. Keys compare as bytes in
//! the order of their values, and none is a prefix of another. Keys and payloads are also stored, so
//! their bytes are part of the file format.

mod decode;
mod encode;
pub mod key;
mod layout;
mod records;

pub(crate) use decode::restore;
pub use decode::{Rows, payload_cells};
pub use layout::{KeyPart, Layout, Position};
pub use records::{Records, RecordsBuilder, RecordsView};
