//! From a plan to operators, in four passes.
//!
//! 1. [`resolve`] gives each column an id. Selecting, renaming and omitting then cost nothing, and
//!    filters and limits move toward the sources.
//! 2. [`prune`] drops what the result does not need, which tells each source what to read, and so
//!    which types to infer.
//! 3. [`bind`] checks types, and turns ids into positions in batches.
//! 4. [`open`] starts the operators. It chooses how each table is read, by [`access`], and each
//!    join's algorithm.

mod access;
mod after;
mod bind;
mod bounds;
mod label;
mod logical;
mod names;
mod open;
mod physical;
mod prune;
mod resolve;
mod scope;

use spillway_page::{Field, Result};

use crate::plan::{self, Plan, Source};
pub use bind::{Readable, bind};
pub use label::Label;
pub use logical::Query;
pub use open::{Opener, Purpose, Rows};
pub use physical::Physical;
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
    let readable = |(source, fields)| Readable {
        fields,
        is_table: matches!(source, &Source::Table(_)),
        table: None,
    };
    let sources: Vec<_> = plan.sources().into_iter().zip(sources).map(readable).collect();
    Ok(Some(bind(&query, &sources, false)?.1))
}
