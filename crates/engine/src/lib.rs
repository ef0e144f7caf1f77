//! Expressions and operators. This crate names no file format and no table.
//!
//! A streaming operator wraps a [`Source`] and returns at once. A blocking one is `async`: it
//! consumes its input, and then returns a source over what it has kept.

pub mod aggregate;
mod concat;
mod count;
mod explode;
pub mod expr;
mod flow;
mod hash;
pub mod join;
mod limit;
mod number;
pub mod sort;
mod tape;
mod transform;

pub use concat::concat;
pub use count::count;
pub use explode::explode;
pub use flow::{
    Context, Executor, Morsel, Producer, Progress, Screen, Sink, Sizes, Source, Stage, Stop,
    Streaming, Work, decode_screened, metered, once, stream,
};
pub use limit::limit;
pub use number::number;
pub use tape::{Backtracking, Spool, Tape};
pub use transform::{filter, project, screened};
