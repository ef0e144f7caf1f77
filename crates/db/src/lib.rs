//! The database: it takes plans as JSON, runs them on its threads, and answers with events.

mod cursor;
mod database;
mod exchange;
mod execute;
mod explain;
mod files;
mod guess;
mod inferred_text;
mod inline;
mod input;
mod plan;
mod planner;
mod scheduler;
mod script;
mod tables;
mod temps;

pub use database::{Database, Job, Options, Tap};
pub use exchange::{Event, Listener};
pub use plan::from_json;
pub use planner::describe;
pub use scheduler::panicked;
pub use spillway_formats::frames::Frame;
pub use spillway_page::{Code, Error, Field, Result};
pub use spillway_store::{Location, Medium};
pub use tables::{KeyValue, Reader};
