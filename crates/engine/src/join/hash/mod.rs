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

use spillway_page::Result;
use spillway_page::record::KeyPart;

use super::{Input, Join, with_room_for_join};
use crate::{Context, Source};

/// Builds the side that looks smaller.
pub async fn hash_join(
    context: &Arc<Context>,
    join: Join,
    [left, right]: [Input; 2],
) -> Result<Box<dyn Source>> {
    // The two sides spell null differently, so a null key matches nothing.
    let roles = join
        .roles(|column, is_left| Some(KeyPart { column, descending: false, nulls_first: is_left }));
    let left_is_smaller =
        left.bytes.is_some_and(|left| right.bytes.is_none_or(|right| left < right));
    let (roles, build, probe, probe_types) = if left_is_smaller {
        (roles.swapped(), left, right.rows, join.right.types)
    } else {
        (roles, right, left.rows, join.left.types)
    };
    let probe = with_room_for_join(context, probe, probe_types).await?;
    hybrid::build(context, roles, build.rows, build.bytes, probe).await
}
