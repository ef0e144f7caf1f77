//! The pool that the budget bounds.
//!
//! A query has an [`Account`], and runs as short steps inside [`Account::step`]. Each [`Buffer`]
//! made in a step is charged to that account. When the pool is full, it parks a query that is
//! between steps: the pages go to disk, and come back to the same addresses before its next step.
//! So operators know nothing of parking, and a query that waits never holds up another.
//!
//! A buffer made outside any step comes from the heap. That is for the small reads that run on
//! the caller's thread, which must never wait.

mod block;
mod buffer;
mod loan;
mod pool;
mod region;

pub use block::Slab;
pub use buffer::Buffer;
pub use loan::Borrower;
pub use pool::{Account, Pool};
