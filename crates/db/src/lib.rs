//! The database: it takes plans as JSON, runs them on its threads, and answers with events.

mod database;
mod exchange;
mod execute;
mod inferred_text;
mod input;
mod plan;
mod planner;
mod scheduler;

pub use database::{Database, Job, Options};
pub use exchange::{Event, Listener};
pub use planner::describe;
pub use spillway_formats::frames::Frame;
pub use spillway_page::{Code, Error, Field, Result};
