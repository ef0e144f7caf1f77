//! How batches move.
//!
//! A query runs as a series of stages. In each, a [`Source`] is cut into morsels, and a few lanes
//! each take a morsel and push its batches through the streaming operators into a [`Sink`]. Lanes
//! are futures: one that must wait for its turn or for JavaScript gives up its thread.

mod context;
mod metered;
mod morsel;
mod once;
mod screen;
mod stage;
mod streaming;

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::{Batch, Result};

pub use context::{Context, Executor, Progress, Sizes, Work};
pub use metered::metered;
pub use morsel::{Morsel, Numbering};
pub use once::once;
pub use screen::{Screen, Stop, decode_screened};
pub use stage::{PerLane, Producer, Stage};
pub use streaming::{Streaming, stream};

#[async_trait]
pub trait Source: Send {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()>;

    /// How many operators in this source need a portion of memory while it runs.
    fn holders(&self) -> usize {
        0
    }

    /// Offers a screen for the source to apply before it decodes the other columns.
    fn accept(&mut self, _screen: &Arc<dyn Screen>) -> bool {
        false
    }

    /// The filters and projections that end this source, if any, for the next one to join.
    fn chain(&mut self) -> Option<&mut crate::transform::Chain> {
        None
    }
}

#[async_trait]
pub trait Sink: Send + Sync {
    /// Called by all lanes at once. A sink that needs order waits for [`Morsel::turn`].
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()>;

    /// Spills whatever exceeds the stage's portion now. Called only while no lane is pushing.
    fn trim(&self) -> Result<()> {
        Ok(())
    }
}
