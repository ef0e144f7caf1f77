//! Who holds how much, and who is parked when the pool is full.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use slab::Slab;

use super::Borrower;
use super::region::{Cache, Region, Swap};
use crate::{Disk, Result, error};

/// A query that has not run for this long no longer counts against the others' shares.
const IDLE_AFTER: Duration = Duration::from_secs(1);
/// What an idle pool keeps mapped, so that small queries start without page faults.
const IDLE_CACHE_BYTES: usize = 1 << 20;
const BRIEFLY: Duration = Duration::from_micros(200);

thread_local! {
    static STEPPING: RefCell<Option<Arc<Account>>> = const { RefCell::new(None) };
}

pub struct Pool {
    budget: usize,
    /// What queries have in memory. Changed only under the ledger's lock, but read without it.
    resident: AtomicUsize,
    pub(super) lent: AtomicUsize,
    pub(super) borrower: Mutex<Option<Weak<dyn Borrower>>>,
    peak: AtomicUsize,
    ledger: Mutex<Ledger>,
    step_ended: Condvar,
}

struct Ledger {
    accounts: Slab<Holdings>,
    cache: Cache,
    swap: Swap,
    /// The account that waits for running steps to end. No other starts a step before it.
    first_in_line: Option<usize>,
}

struct Holdings {
    regions: Slab<Region>,
    totals: Arc<Totals>,
    running_steps: usize,
    last_step: Instant,
}

#[derive(Default)]
struct Totals {
    held: AtomicUsize,
    peak: AtomicUsize,
    /// The part of `held` that is on disk.
    parked: AtomicUsize,
}

/// One query's part of the pool.
pub struct Account {
    pool: Arc<Pool>,
    id: usize,
    totals: Arc<Totals>,
}

impl Pool {
    pub fn new(budget: usize, disk: Arc<Disk>) -> Arc<Self> {
        let (accounts, cache, swap) = (Slab::new(), Cache::default(), Swap::new(disk));
        let ledger = Mutex::new(Ledger { accounts, cache, swap, first_in_line: None });
        Arc::new(Self {
            budget,
            resident: 0.into(),
            lent: 0.into(),
            borrower: Mutex::new(None),
            peak: 0.into(),
            ledger,
            step_ended: Condvar::new(),
        })
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    pub fn used(&self) -> usize {
        self.resident() + self.lent()
    }

    fn resident(&self) -> usize {
        self.resident.load(Relaxed)
    }

    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    pub fn open_account(self: &Arc<Self>) -> Arc<Account> {
        let totals = Arc::<Totals>::default();
        let id = self.ledger.lock().accounts.insert(Holdings {
            regions: Slab::new(),
            totals: totals.clone(),
            running_steps: 0,
            last_step: Instant::now(),
        });
        Arc::new(Account { pool: self.clone(), id, totals })
    }

    /// Unmaps the regions kept for reuse.
    pub fn drop_cache(&self) {
        self.ledger.lock().cache.shrink_to(0);
    }

    fn charge(&self, bytes: usize) {
        self.resident.fetch_add(bytes, Relaxed);
        self.note_peak();
    }

    pub(super) fn note_peak(&self) {
        self.peak.fetch_max(self.used(), Relaxed);
    }

    fn map(&self, ledger: &mut Ledger, size: usize) -> Result<Region> {
        if let Some(region) = ledger.cache.take(size) {
            return Ok(region);
        }
        self.unmap_for(ledger, size);
        Region::map(size)
    }

    /// Keeps what is mapped within the budget when `bytes` more are.
    fn unmap_for(&self, ledger: &mut Ledger, bytes: usize) {
        ledger.cache.shrink_to(self.budget.saturating_sub(self.used() + bytes));
    }

    /// Gives up rather than wait, or take what a query is waiting for.
    pub(super) fn try_map(&self, size: usize) -> Option<Region> {
        let mut ledger =
            self.ledger.try_lock_for(BRIEFLY).filter(|ledger| ledger.first_in_line.is_none())?;
        self.map(&mut ledger, size).ok()
    }

    pub(super) fn try_keep(&self, region: Region) {
        if let Some(mut ledger) = self.ledger.try_lock() {
            ledger.cache.put(region);
        }
    }

    /// Parks up to `bytes` of the query that has been between steps for longest, if there is one.
    fn park_other_than(&self, ledger: &mut Ledger, id: usize, bytes: usize) -> Result<bool> {
        let between_steps = ledger.accounts.iter_mut().filter(|(other, holdings)| {
            *other != id && holdings.running_steps == 0 && holdings.totals.resident() > 0
        });
        let Some((_, victim)) = between_steps.min_by_key(|(_, holdings)| holdings.last_step) else {
            return Ok(false);
        };
        let mut freed = 0;
        for (_, region) in victim.regions.iter_mut().filter(|(_, region)| !region.is_parked()) {
            // SAFETY: a query's buffers are touched only in its steps. None is running, and the
            // next restores every region before it starts.
            let outcome = unsafe { ledger.swap.park(region) };
            if region.is_parked() {
                victim.totals.parked.fetch_add(region.size(), Relaxed);
                self.resident.fetch_sub(region.size(), Relaxed);
                freed += region.size();
            }
            outcome?;
            if freed >= bytes {
                break;
            }
        }
        Ok(true)
    }
}

impl Totals {
    fn resident(&self) -> usize {
        self.held.load(Relaxed) - self.parked.load(Relaxed)
    }
}

impl Account {
    /// Runs `work` with all this account's buffers in memory, and charges it for new ones.
    pub fn step<R>(self: &Arc<Self>, work: impl FnOnce() -> R) -> Result<R> {
        struct Running<'a>(&'a Account);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                STEPPING.set(None);
                let mut ledger = self.0.pool.ledger.lock();
                let holdings = &mut ledger.accounts[self.0.id];
                holdings.running_steps -= 1;
                holdings.last_step = Instant::now();
                self.0.pool.step_ended.notify_all();
            }
        }

        let mut ledger = self.pool.ledger.lock();
        self.make_room(&mut ledger, 0)?;
        ledger.accounts[self.id].running_steps += 1;
        drop(ledger);
        let _running = Running(self);
        STEPPING.set(Some(self.clone()));
        Ok(work())
    }

    pub fn held(&self) -> usize {
        self.totals.held.load(Relaxed)
    }

    pub fn peak(&self) -> usize {
        self.totals.peak.load(Relaxed)
    }

    /// Whether the next step can start without parking another query.
    pub fn fits(&self) -> bool {
        self.pool.resident() + self.totals.parked.load(Relaxed) <= self.pool.budget
    }

    /// What this query should plan to hold: an even share among the busy queries, less if they
    /// hold more. A quarter of the budget stays unplanned, for large rows and for newcomers.
    pub fn fair_share(&self) -> usize {
        let ledger = self.pool.ledger.lock();
        let now = Instant::now();
        let rivals = ledger.accounts.iter().filter(|(id, holdings)| {
            *id != self.id && now.saturating_duration_since(holdings.last_step) < IDLE_AFTER
        });
        let (count, held) = rivals.fold((1, 0), |(count, held), (_, holdings)| {
            (count + 1, held + holdings.totals.held.load(Relaxed))
        });
        (self.pool.budget / 4 * 3 / count).min(self.pool.budget.saturating_sub(held))
    }

    /// The account whose step this thread is running.
    pub fn stepping() -> Option<Arc<Self>> {
        STEPPING.with_borrow(Clone::clone)
    }

    /// Returns a new region's key, address and size.
    pub(super) fn allocate(&self, bytes: usize) -> Result<(usize, *mut u8, usize)> {
        let size = Region::size_for(bytes);
        self.pool.recall_for(size);
        let mut ledger = self.pool.ledger.lock();
        if self.pool.used() + size > self.pool.budget {
            // The step touches nothing while it is in here, so it can be parked in its turn.
            ledger.accounts[self.id].running_steps -= 1;
            self.pool.step_ended.notify_all();
            self.await_own_lanes(&mut ledger, size);
            let room = self.make_room(&mut ledger, size);
            ledger.accounts[self.id].running_steps += 1;
            room?;
        }
        let region = self.pool.map(&mut ledger, size)?;
        self.pool.charge(size);
        self.totals.peak.fetch_max(self.totals.held.fetch_add(size, Relaxed) + size, Relaxed);
        let address = region.address();
        Ok((ledger.accounts[self.id].regions.insert(region), address, size))
    }

    pub(super) fn free(&self, key: usize) {
        let mut ledger = self.pool.ledger.lock();
        let mut region = ledger.accounts[self.id].regions.remove(key);
        self.totals.held.fetch_sub(region.size(), Relaxed);
        if region.is_parked() {
            self.totals.parked.fetch_sub(region.size(), Relaxed);
            ledger.swap.forget(&mut region);
        } else {
            self.pool.resident.fetch_sub(region.size(), Relaxed);
            ledger.cache.put(region);
        }
    }

    /// Another lane may be about to drop its copy of a large row, and so spare the query a `LIMIT`.
    /// The wait is bounded, since that lane could want a lock that this one holds.
    fn await_own_lanes(&self, ledger: &mut MutexGuard<Ledger>, extra: usize) {
        let deadline = Instant::now() + Duration::from_millis(500);
        while self.held() + extra > self.pool.budget
            && ledger.accounts[self.id].running_steps > 0
            && !self.pool.step_ended.wait_until(ledger, deadline).timed_out()
        {}
    }

    /// Brings the account into memory with `extra` bytes free. It waits, if at all, only for
    /// steps that are running on other threads, and those wait for nothing.
    fn make_room(&self, ledger: &mut MutexGuard<Ledger>, extra: usize) -> Result<()> {
        let needed = || self.totals.parked.load(Relaxed) + extra;
        let outcome = loop {
            if ledger.first_in_line.is_none_or(|id| id == self.id) {
                if needed() > 0 && self.pool.lent() > 0 {
                    // Nothing is lent while an account is first in line.
                    ledger.first_in_line = Some(self.id);
                    MutexGuard::unlocked(ledger, || self.pool.recall_for(needed()));
                    if ledger.first_in_line != Some(self.id) {
                        continue;
                    }
                }
                match self.try_make_room(ledger, extra) {
                    Ok(false) => ledger.first_in_line = Some(self.id),
                    settled => break settled,
                }
            }
            self.pool.step_ended.wait(ledger);
        };
        if ledger.first_in_line.take().is_some() {
            self.pool.step_ended.notify_all();
        }
        outcome.map(drop)
    }

    fn try_make_room(&self, ledger: &mut Ledger, extra: usize) -> Result<bool> {
        let pool = &self.pool;
        let too_large = |needed: usize| {
            let (needed, budget) = (needed.div_ceil(1 << 20), pool.budget >> 20);
            error!(
                Limit,
                "the query's rows are too large for a budget of {budget} MiB: \
                 it needs at least {needed} MiB at once"
            )
        };
        if self.held() + extra > pool.budget {
            return Err(too_large(self.held() + extra));
        }
        let parked = self.totals.parked.load(Relaxed);
        while let missing @ 1.. = (pool.used() + parked + extra).saturating_sub(pool.budget) {
            if !pool.park_other_than(ledger, self.id, missing)? {
                // What is still lent is in use, by a running step or by this query itself.
                let is_running =
                    ledger.accounts.iter().any(|(_, holdings)| holdings.running_steps > 0);
                return if is_running { Ok(false) } else { Err(too_large(pool.budget + missing)) };
            }
        }
        if parked > 0 {
            pool.unmap_for(ledger, parked);
            let regions = ledger.accounts[self.id].regions.iter_mut();
            for (_, region) in regions.filter(|(_, region)| region.is_parked()) {
                ledger.swap.restore(region)?;
                self.totals.parked.fetch_sub(region.size(), Relaxed);
                pool.charge(region.size());
            }
        }
        Ok(true)
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let mut ledger = self.pool.ledger.lock();
        ledger.accounts.remove(self.id);
        if ledger.accounts.is_empty() {
            ledger.cache.shrink_to(IDLE_CACHE_BYTES);
        }
    }
}
