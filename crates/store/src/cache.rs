//! Verified nodes, with the chunks that have been read of each leaf, in memory that the pool lends
//! while no query needs it.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use spillway_page::Buffer;
use spillway_page::memory::{Borrower, Pool, Slab};

use crate::file::Extent;
use crate::tree::Node;

/// One node or chunk this large would push out too many others.
const LARGEST_CACHED: usize = 1 << 20;

/// An extent's bytes never change, so nothing here goes stale, whichever process writes.
pub struct Cache {
    pub pool: Arc<Pool>,
    clock: Mutex<Clock>,
    /// The one that is being filled.
    slab: Mutex<Option<Slab>>,
}

/// Evicts by second chance. Keeping an exact order of use would cost a `get` more than its row.
#[derive(Default)]
struct Clock {
    /// Each with whether it has been used since the hand last passed.
    nodes: HashMap<Extent, (Arc<Node>, bool)>,
    /// Also has extents that have since been removed.
    hand: VecDeque<Extent>,
}

impl Cache {
    pub fn new(pool: &Arc<Pool>) -> Arc<Self> {
        let (clock, slab) = Default::default();
        let cache = Arc::new(Self { pool: pool.clone(), clock, slab });
        pool.lend_to(Arc::downgrade(&cache) as _);
        cache
    }

    /// Room for something that is to be kept, if there is any.
    pub fn room_for(&self, len: usize) -> Option<Buffer<u8>> {
        (len <= LARGEST_CACHED).then(|| Buffer::borrow(&self.pool, len))?
    }

    /// The same on huge pages, for one of many things that come in together and are read at random.
    /// They cost fewer faults to fill, and fewer misses of the TLB to read.
    pub fn room_in_slab(&self, len: usize) -> Option<Buffer<u8>> {
        let cut = || Buffer::cut_from(self.slab.lock().as_mut()?, len);
        if len > LARGEST_CACHED {
            return None;
        }
        cut().or_else(|| {
            let slab = Slab::borrow(&self.pool)?;
            *self.slab.lock() = Some(slab);
            cut()
        })
    }

    /// Whether a leaf could be added without evicting another.
    pub fn has_free_room(&self) -> bool {
        self.pool.used() + LARGEST_CACHED + self.pool.unlendable() <= self.pool.budget()
    }

    #[inline]
    pub fn get(&self, extent: Extent) -> Option<Arc<Node>> {
        let mut clock = self.clock.lock();
        let (node, is_used) = clock.nodes.get_mut(&extent)?;
        *is_used = true;
        Some(node.clone())
    }

    pub fn insert(&self, extent: Extent, node: Arc<Node>) {
        let Clock { nodes, hand } = &mut *self.clock.lock();
        if hand.len() > 2 * nodes.len() {
            hand.retain(|extent| nodes.contains_key(extent));
        }
        if nodes.insert(extent, (node, true)).is_none() {
            hand.push_back(extent);
        }
    }

    pub fn remove(&self, extent: Extent) {
        let _dropped_unlocked = self.clock.lock().nodes.remove(&extent);
    }

    pub fn clear(&self) {
        let _dropped_unlocked = std::mem::take(&mut *self.clock.lock());
        self.close_slab();
    }

    fn close_slab(&self) {
        let _dropped_unlocked = self.slab.lock().take();
    }

    fn evict(&self) -> Option<Arc<Node>> {
        let Clock { nodes, hand } = &mut *self.clock.lock();
        loop {
            let extent = hand.pop_front()?;
            match nodes.get_mut(&extent).map(|(_, is_used)| std::mem::take(is_used)) {
                Some(true) => hand.push_back(extent),
                Some(false) => return nodes.remove(&extent).map(|(node, _)| node),
                None => {}
            }
        }
    }
}

impl Borrower for Cache {
    fn give_back(&self, bytes: usize) {
        let goal = self.pool.lent().saturating_sub(bytes);
        self.close_slab();
        while self.pool.lent() > goal && self.evict().is_some() {}
    }
}
