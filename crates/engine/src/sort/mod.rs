//! Stable external merge sort, and top-k.
//!
//! Each lane fills a buffer with records, orders it and writes a run. Every key ends in its row's
//! position, so no two are equal, and ties keep their input order whichever lane saw them. Top-k
//! is the same sort: it drops all but `k` records of each buffer, and screens later rows against
//! the worst of those.

mod collect;
mod merge;
mod order;
mod presorted;
mod ranges;
mod threshold;

use std::sync::Arc;

use spillway_page::Result;
use spillway_page::record::Layout;

use crate::{Context, Source};
pub use presorted::merge;

/// Orders the input by the layout's key. With `top`, only that many rows are sure to be kept.
pub async fn sort(
    context: &Arc<Context>,
    input: Box<dyn Source>,
    layout: Layout,
    top: Option<u64>,
) -> Result<Box<dyn Source>> {
    let runs = collect::sorted_runs(context, input, layout.clone(), top).await?;
    Ok(Box::new(merge::Merge { layout, runs }))
}
