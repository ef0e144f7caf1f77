//! Joins. Every algorithm does every kind, and gives the left side's kept columns and then the
//! right's, which are null in a semi or an anti join.

mod hash;
mod nested_loops;
mod roles;
mod sort_merge;

use std::sync::Arc;

use serde::Deserialize;
use spillway_page::record::Layout;
use spillway_page::{Result, Type};

use crate::expr::Expr;
use crate::{Context, Source, Tape};
pub use hash::hash_join;
pub use nested_loops::{Block, nested_loop_join};
pub use sort_merge::sort_merge_join;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

impl JoinKind {
    /// Whether the result has the right side's columns.
    pub fn has_pairs(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }

    pub fn keeps_unmatched_left(self) -> bool {
        matches!(self, Self::Left | Self::Full | Self::Anti)
    }

    pub fn keeps_unmatched_right(self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }
}

#[derive(Clone)]
pub struct Join {
    pub kind: JoinKind,
    pub left: JoinSide,
    pub right: JoinSide,
    /// What must hold beside equal keys, over the left side's kept columns and then the right's.
    pub condition: Option<Expr>,
}

#[derive(Clone)]
pub struct JoinSide {
    pub types: Vec<Type>,
    /// Columns whose types have the same encoding as the other side's.
    pub key: Vec<usize>,
    /// The columns that go into the condition and the result.
    pub kept: Vec<usize>,
}

pub struct Input {
    pub rows: Box<dyn Source>,
    /// A guess at their size.
    pub bytes: Option<usize>,
}

/// Each join in a pipeline needs pages and batches of its own, so a long chain of them is cut.
async fn with_room_for_join(
    context: &Arc<Context>,
    rows: Box<dyn Source>,
    types: Vec<Type>,
) -> Result<Box<dyn Source>> {
    let longest_chain = (context.sizes.budget / context.sizes.lanes / (4 << 20)).clamp(2, 16);
    if rows.holders() < longest_chain {
        return Ok(rows);
    }
    Ok(Tape::record(context, rows, Layout::keyless(types)).await?.play())
}
