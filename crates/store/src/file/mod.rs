//! The database file, as numbered blocks. redb supplies atomic commits, snapshots, recovery, the
//! reuse of space and locking, and no other module knows of it.

mod backend;
mod blocks;
mod faults;
mod open;
mod vault;
mod writeback;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub use backend::Medium;
pub use blocks::{Draft, Version};
pub use open::{Backup, Location, create_if_missing};
pub use vault::Vault;

/// Some bytes that never change, stored in consecutive blocks whose numbers are never reused.
///
/// Whatever points to them has their checksum. So damage anywhere, even in redb's own pages, shows
/// as bytes that are missing or wrong, and never as other rows.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub struct Extent {
    pub block: u64,
    pub len: u32,
    pub checksum: u32,
}

/// redb rounds a value with its key up to a power of two.
pub const BLOCK_BYTES: usize = (64 << 10) - 64;

impl Extent {
    /// An extent that has yet to be given its blocks.
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut checksum = crc32fast::Hasher::new();
        parts.iter().for_each(|part| checksum.update(part));
        Self {
            block: 0,
            len: parts.iter().map(|part| part.len() as u32).sum(),
            checksum: checksum.finalize(),
        }
    }

    pub fn blocks(self) -> std::ops::Range<u64> {
        self.block..self.block + (self.len as usize).div_ceil(BLOCK_BYTES) as u64
    }
}
