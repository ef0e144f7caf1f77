//! Verified nodes and chunks, in memory that the pool lends while no query needs it.

use std::sync::Arc;

use foldhash::fast::FixedState;
use lru::LruCache;
use parking_lot::Mutex;
use spillway_page::Buffer;
use spillway_page::memory::{Borrower, Pool};

use crate::file::Extent;
use crate::tree::{Chunk, Node};

/// One page this large would push out too many others.
const LARGEST_CACHED: usize = 1 << 20;

#[derive(Clone)]
pub enum Page {
    Node(Arc<Node>),
    Chunk(Arc<Chunk>),
}

/// An extent's bytes never change, so nothing here goes stale, whichever process writes.
pub struct Cache {
    pool: Arc<Pool>,
    pages: Mutex<LruCache<Extent, Page, FixedState>>,
}

impl Cache {
    pub fn new(pool: &Arc<Pool>) -> Arc<Self> {
        let pages = Mutex::new(LruCache::unbounded_with_hasher(FixedState::default()));
        let cache = Arc::new(Self { pool: pool.clone(), pages });
        pool.lend_to(Arc::downgrade(&cache) as _);
        cache
    }

    /// Room for a page that is to be kept, if there is any.
    pub fn room_for(&self, len: usize) -> Option<Buffer<u8>> {
        (len <= LARGEST_CACHED).then(|| Buffer::borrow(&self.pool, len))?
    }

    #[inline]
    pub fn get(&self, extent: Extent) -> Option<Page> {
        self.pages.lock().get(&extent).cloned()
    }

    pub fn insert(&self, extent: Extent, page: Page) {
        self.pages.lock().put(extent, page);
    }

    pub fn remove(&self, extent: Extent) {
        self.pages.lock().pop(&extent);
    }

    pub fn clear(&self) {
        self.pages.lock().clear();
    }
}

impl Borrower for Cache {
    fn give_back(&self, bytes: usize) {
        let goal = self.pool.lent().saturating_sub(bytes);
        let evict = || self.pages.lock().pop_lru();
        while self.pool.lent() > goal && evict().is_some() {}
    }
}
