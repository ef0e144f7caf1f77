//! Memory that a cache borrows while no query needs it. It is never parked, so any thread may read
//! it at any time, and borrowing never waits.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Pool;
use super::region::Region;

pub trait Borrower: Send + Sync {
    /// Drops about `bytes` of loans, or all that it has.
    fn give_back(&self, bytes: usize);
}

pub struct Loan {
    pool: Arc<Pool>,
    bytes: usize,
    /// `None` for a loan so small that it is taken from the heap.
    pub(super) region: Option<Region>,
}

impl Pool {
    pub fn lend_to(&self, borrower: Weak<dyn Borrower>) {
        *self.borrower.lock() = Some(borrower);
    }

    pub fn lent(&self) -> usize {
        self.lent.load(Relaxed)
    }

    /// The part of the budget that loans leave free, for libraries that allocate for themselves
    /// and so that a query seldom has to ask for memory back.
    pub fn unlendable(&self) -> usize {
        self.budget() / 8
    }

    /// Calls in enough loans to have `bytes` more in use. Returns whether there is room then.
    pub(super) fn recall_for(&self, bytes: usize) -> bool {
        let excess = || (self.used() + bytes).saturating_sub(self.budget() - self.unlendable());
        if excess() > 0 && self.lent() > 0 {
            let borrower = self.borrower.lock().as_ref().and_then(Weak::upgrade);
            borrower.inspect(|borrower| borrower.give_back(excess()));
        }
        excess() == 0
    }

    pub(super) fn lend(self: &Arc<Self>, bytes: usize, is_mapped: bool) -> Option<Loan> {
        let bytes = if is_mapped { Region::size_for(bytes) } else { bytes };
        if !self.recall_for(bytes) {
            return None;
        }
        let region = if is_mapped { Some(self.try_map(bytes)?) } else { None };
        self.lent.fetch_add(bytes, Relaxed);
        self.note_peak();
        Some(Loan { pool: self.clone(), bytes, region })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.pool.lent.fetch_sub(self.bytes, Relaxed);
        if let Some(region) = self.region.take() {
            self.pool.try_keep(region);
        }
    }
}
