//! From a column's cells to its values.
//!
//! The plain spelling is tried first, at full speed. Most other cells tell by themselves what they
//! are. The few that do not, like `1,234` and `03/04/2031`, take the [`Spelling`] of their column,
//! which an option gives or a [`Poll`] of its cells finds.

mod infer;
mod literal;
mod poll;
mod short_numbers;
mod spelling;

pub use infer::{Evidence, SharedEvidence, Verdict, is_text};
pub use poll::Poll;
pub use short_numbers::{Allowed, are_short_numbers};
pub use spelling::{Conventions, Spelling};
