//! What Arrow files and Parquet files share. Both are typed, both are read by position, and both
//! meet our columns as Arrow arrays.

mod array;
mod block;
mod from_column;
mod guard;
mod numbers;
mod reader;
mod region;
mod spout;
mod texts;
mod to_column;
mod types;

pub(crate) use array::{Array, Dictionary};
pub(crate) use block::Block;
pub(crate) use from_column::to_batch;
pub(crate) use guard::{damaged, guarded, must_fit, own_error, written};
pub(crate) use numbers::{convert, stored_units};
pub(crate) use reader::{Container, Pick, Stored, open};
pub(crate) use region::{Region, shared};
pub(crate) use spout::Spout;
pub(crate) use to_column::{Cells, Fault};
pub(crate) use types::{
    INT96, JSON, KINDS_KEY, Kinds, UUID, children, is_marked, marked, schema_of,
};
