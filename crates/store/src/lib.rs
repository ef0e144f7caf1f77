//! Durable tables. `docs/format.md` gives their bytes and the commit protocol.
//!
//! From the bottom up: [`file`] keeps blocks of bytes and commits them atomically; a [`tree`] keeps
//! rows in key order in those blocks; a [`table`] is a tree of rows and a tree for each index;
//! [`read`] and [`write`] connect tables to the engine.

mod cache;
mod file;
mod pager;
pub mod read;
mod read_ahead;
mod store;
mod table;
mod transaction;
mod tree;
mod upkeep;
pub mod write;

pub use file::{Location, Medium};
pub use store::{Snapshot, Store};
pub use table::{Definition, IndexSpec, StoredColumn, Table, TableId, TableSpec};
pub use transaction::Transaction;
pub use upkeep::{backup, verify};
