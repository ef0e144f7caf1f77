//! Nodes and chunks by their extents, from the cache or from one version of the file.

use std::sync::Arc;

use spillway_page::{Buffer, Result, error};

use crate::cache::Cache;
use crate::file::{Extent, Version};
use crate::tree::{Child, Chunk, Node};

pub trait Blocks: Send + Sync {
    /// Fills `out` with bytes that have passed their checksum.
    fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()>;
}

impl Blocks for Version {
    fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        Self::read(self, extent, out)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Caching {
    /// Keeps what it reads.
    Fill,
    /// Keeps only branches, so that a large scan leaves the cache as it was.
    Bypass,
    /// Fails rather than read the disk.
    Only,
    /// Reads the disk even for what is cached.
    Never,
}

#[derive(Clone)]
pub struct Pager {
    pub blocks: Arc<dyn Blocks>,
    pub cache: Arc<Cache>,
    pub caching: Caching,
}

impl Pager {
    pub fn with(&self, caching: Caching) -> Self {
        Self { caching, ..self.clone() }
    }

    #[inline]
    pub fn node(&self, child: &Child) -> Result<Arc<Node>> {
        let cached =
            if self.caching == Caching::Never { None } else { self.cache.get(child.extent) };
        cached.map_or_else(|| self.load_node(child), Ok)
    }

    fn load_node(&self, child: &Child) -> Result<Arc<Node>> {
        let len = child.extent.len as usize;
        let room = self.room_for(len, !child.is_leaf())?;
        let (is_kept, mut bytes) = (room.is_some(), room.unwrap_or_else(|| Buffer::on_heap(len)));
        self.blocks.read(child.extent, &mut bytes)?;
        let node = Arc::new(Node::new(bytes));
        if is_kept {
            self.cache.insert(child.extent, node.clone());
        }
        Ok(node)
    }

    /// Reads a chunk from the file. It is for its leaf to keep, if [`Chunk::is_cached`].
    pub fn load_chunk(&self, extent: Extent) -> Result<Chunk> {
        let len = extent.len as usize;
        let mut bytes = self.room_for(len, false)?.map_or_else(|| Buffer::stale(len), Ok)?;
        self.blocks.read(extent, &mut bytes)?;
        Ok(Chunk::new(bytes))
    }

    fn room_for(&self, len: usize, is_branch: bool) -> Result<Option<Buffer<u8>>> {
        match self.caching {
            Caching::Only => Err(error!(Uncached, "a page is not in the cache")),
            Caching::Never => Ok(None),
            Caching::Bypass if !is_branch => Ok(None),
            _ => Ok(self.cache.room_for(len)),
        }
    }
}
