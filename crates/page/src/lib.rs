//! What every other crate stands on: types, column batches, records, the memory pool and runs.

mod batch;
mod column;
mod disk;
mod draft;
mod error;
pub mod json;
pub mod memory;
mod meter;
pub mod nested;
pub mod padded;
mod parts;
pub mod record;
mod run;
mod scalar;
pub mod text;
mod types;

pub use batch::Batch;
pub use column::{Column, NO_ROW, NullFlags, Span, Texts, TextsBuilder, Values};
pub use disk::{Disk, SpillFile, Spiller};
pub use draft::draft_for;
pub use error::{Code, Error, Result};
pub use memory::Buffer;
pub use meter::{Figure, Meter};
pub use parts::Parts;
pub use run::{Run, RunWriter};
pub use scalar::{Cell, ColumnBuilder, Scalar, Value};
pub use types::{Field, MAX_PRECISION, MAX_SAFE_INTEGER, TimeUnit, Type};
