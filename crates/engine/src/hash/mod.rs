//! What the hash join and group-by share: an index of keys, and partitions that spill.

mod index;
mod partition;

pub use index::KeyIndex;
pub use partition::{PartitionSink, Partitioner, Partitioning, combine_lanes};
