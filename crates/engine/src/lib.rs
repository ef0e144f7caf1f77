//! Expressions and operators. This crate names no file format and no table.
//!
//! A streaming operator wraps a [`Source`] and returns at once. A blocking one is `async`: it
//! consumes its input, and then returns a source over what it has kept.

pub mod aggregate;
mod count;
pub mod expr;
mod flow;
mod hash;
pub mod join;
mod limit;
pub mod sort;
mod spool;
mod transform;

pub use count::count;
pub use flow::{
    Context, Executor, Morsel, Producer, Progress, Screen, Sink, Sizes, Source, Stage, Stop, Work,
    decode_screened,
};
pub use limit::limit;
pub use spool::Spool;
pub use transform::{filter, project};
