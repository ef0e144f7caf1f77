//! Hybrid hash join.
//!
//! One side, the build side, is partitioned. The partitions that fit become hash tables, and the
//! other side streams past them; its rows for the remaining partitions spill, and those pairs of
//! runs are joined last. Every kind of join works with either side as the build side.

mod hybrid;
mod probe;
mod spilled;
mod table;

use std::sync::Arc;

use serde::Deserialize;
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Result, Type};

use crate::spool::spool;
use crate::{Context, Source};
use probe::{Lone, Role, Roles};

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

pub struct JoinSide {
    pub types: Vec<Type>,
    /// Columns whose types have the same encoding as the other side's.
    pub key: Vec<usize>,
    /// The columns that go into the result.
    pub kept: Vec<usize>,
    /// A guess at the side's size. The smaller side is built.
    pub bytes: Option<usize>,
}

/// Joins on equal keys. The result has the left side's kept columns, then the right's.
pub async fn join(
    context: &Arc<Context>,
    kind: JoinKind,
    left: (Box<dyn Source>, JoinSide),
    right: (Box<dyn Source>, JoinSide),
) -> Result<Box<dyn Source>> {
    let unmatched = |is_kept: bool| is_kept.then_some(Lone::Unmatched);
    let left_lone = match kind {
        JoinKind::Semi => Some(Lone::Matched),
        _ => unmatched(kind.keeps_unmatched_left()),
    };
    let roles = Roles {
        probe: role(&left.1, left_lone, true),
        build: role(&right.1, unmatched(kind.keeps_unmatched_right()), false),
        pairs: kind.has_pairs(),
    };
    let left_is_smaller =
        left.1.bytes.is_some_and(|left| right.1.bytes.is_none_or(|right| left < right));
    let (roles, (build, build_side), (mut probe, probe_side)) =
        if left_is_smaller { (roles.swapped(), left, right) } else { (roles, right, left) };

    // Each join in a pipeline needs pages and batches of its own, so a long chain is cut.
    let longest_chain = (context.sizes.budget / context.sizes.lanes / (4 << 20)).clamp(2, 16);
    if probe.holders() >= longest_chain {
        probe = spool(context, probe, probe_side.types).await?;
    }
    hybrid::build(context, roles, build, build_side.bytes, probe).await
}

fn role(side: &JoinSide, lone: Option<Lone>, is_left: bool) -> Role {
    // The two sides spell null differently, so a null key matches nothing.
    let part = |&column| KeyPart { column, descending: false, nulls_first: is_left };
    let layout =
        Layout::new(side.types.clone(), side.key.iter().map(part).collect(), side.kept.clone());
    Role { layout, lone, is_left }
}
