//! From a plan to operators, in three passes.
//!
//! 1. [`resolve`] gives each column an id. Selecting, renaming and omitting then cost nothing, and
//!    filters and limits move toward the sources.
//! 2. [`prune`] drops what the result does not need, which tells each source what to read, and so
//!    which types to infer.
//! 3. [`bind`] checks types, and turns ids into positions in batches.
//!
//! How a table is read is chosen last, by [`access`], from exact counts of its rows.

mod access;
mod after;
mod bind;
mod bounds;
mod logical;
mod names;
mod physical;
mod prune;
mod resolve;
mod scope;

use spillway_page::{Field, Result};

use crate::plan::{self, Plan, Source};
pub use bind::{Readable, bind};
pub use logical::Query;
pub use prune::prune;
pub use resolve::resolve;

/// Checks a plan without reading anything. Gives its columns, unless a source's are not known.
pub fn describe(plan: &str) -> Result<Option<Vec<Field>>> {
    let plan: Plan = plan::from_json(plan)?;
    let Some(sources) = plan.sources().into_iter().map(Source::fields).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let mut query = resolve(&plan, &sources)?;
    prune(&mut query);
    let sources: Vec<_> = sources.into_iter().map(Readable::of_fields).collect();
    Ok(Some(bind(&query, &sources)?.1))
}
