//! Reading and writing blocks. Block 0 is the head, which alone changes: all else hangs from it.

use std::sync::Arc;

use redb::{
    ReadOnlyTable, ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction,
};
use spillway_page::{Error, Result};

use super::faults::{damaged, guarded};
use super::{BLOCK_BYTES, Extent};

pub const BLOCKS: TableDefinition<u64, &[u8]> = TableDefinition::new("blocks");
const HEAD: u64 = 0;

/// A commit, which stays readable while this is held.
pub struct Version {
    pub(super) name: Arc<str>,
    pub(super) blocks: ReadOnlyTable<u64, &'static [u8]>,
}

impl Version {
    pub fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        let is_whole = guarded(&self.name, || copy_blocks(&self.blocks, extent, out))?;
        check(&self.name, extent, out, is_whole)
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        let sealed =
            guarded(&self.name, || Ok(self.blocks.get(HEAD)?.map(|found| found.value().to_vec())))?;
        unseal(&self.name, sealed.unwrap_or_default())
    }

    /// The number of blocks, beside the head.
    pub fn blocks(&self) -> Result<u64> {
        guarded(&self.name, || Ok(self.blocks.len()?.saturating_sub(1)))
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        damaged(cause).in_file(&self.name)
    }
}

/// Changes that no one else sees until they are committed.
pub struct Draft {
    pub(super) name: Arc<str>,
    pub(super) transaction: WriteTransaction,
}

impl Draft {
    pub fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        let is_whole = guarded(&self.name, || {
            copy_blocks(&self.transaction.open_table(BLOCKS)?, extent, out)
        })?;
        check(&self.name, extent, out, is_whole)
    }

    pub fn write(&self, extent: Extent, parts: &[&[u8]]) -> Result<()> {
        guarded(&self.name, || {
            let mut blocks = self.transaction.open_table(BLOCKS)?;
            for (block, bytes) in
                extent.blocks().zip(parts.iter().flat_map(|part| part.chunks(BLOCK_BYTES)))
            {
                blocks.insert(block, bytes)?;
            }
            Ok(())
        })
    }

    pub fn free(&self, extents: &[Extent]) -> Result<()> {
        guarded(&self.name, || {
            let mut blocks = self.transaction.open_table(BLOCKS)?;
            for block in extents.iter().flat_map(|extent| extent.blocks()) {
                blocks.remove(block)?;
            }
            Ok(())
        })
    }

    /// Returns once the commit is on disk. A large one also records the free space, which costs a
    /// second sync and saves reading the whole file if a crash follows.
    pub fn commit(mut self, head: &[u8], is_large: bool) -> Result<()> {
        guarded(&self.name, || {
            self.transaction.open_table(BLOCKS)?.insert(HEAD, &seal(head)[..])?;
            self.transaction.set_quick_repair(is_large);
            Ok(self.transaction.commit()?)
        })
    }

    pub fn abort(self) -> Result<()> {
        guarded(&self.name, || Ok(self.transaction.abort()?))
    }
}

/// Returns whether all the blocks are there.
fn copy_blocks(
    blocks: &impl ReadableTable<u64, &'static [u8]>,
    extent: Extent,
    out: &mut [u8],
) -> Result<bool, redb::Error> {
    for (block, out) in extent.blocks().zip(out.chunks_mut(BLOCK_BYTES)) {
        match blocks.get(block)? {
            Some(found) if found.value().len() == out.len() => out.copy_from_slice(found.value()),
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn check(name: &str, extent: Extent, bytes: &[u8], is_whole: bool) -> Result<()> {
    match is_whole {
        true if crc32fast::hash(bytes) == extent.checksum => Ok(()),
        true => {
            Err(damaged(format_args!("block {} fails its checksum", extent.block)).in_file(name))
        }
        false => Err(damaged(format_args!("block {} is missing", extent.block)).in_file(name)),
    }
}

fn seal(head: &[u8]) -> Vec<u8> {
    [&crc32fast::hash(head).to_le_bytes(), head].concat()
}

fn unseal(name: &str, sealed: Vec<u8>) -> Result<Vec<u8>> {
    match sealed.split_first_chunk() {
        Some((&checksum, head)) if crc32fast::hash(head) == u32::from_le_bytes(checksum) => {
            Ok(head.to_vec())
        }
        _ => Err(damaged("its head fails its checksum").in_file(name)),
    }
}
