//! An open database: its last commit, and its one transaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use slab::Slab;
use spillway_page::memory::Pool;
use spillway_page::{Code, Error, Result, error};

use crate::cache::Cache;
use crate::file::{Location, Vault, Version, create_if_missing};
use crate::pager::{Blocks, Caching, Pager};
use crate::read_ahead::ReadAhead;
use crate::table::{Catalog, Table, TableId};
use crate::transaction::Transaction;
use crate::tree::LEAF_ROWS;

/// Any thread may read. The methods that write may block, and are for one thread at a time.
pub struct Store {
    location: Location,
    vault: RwLock<Vault>,
    pub(crate) cache: Arc<Cache>,
    pub(crate) read_ahead: Mutex<ReadAhead>,
    /// `None` while the file cannot be read.
    latest: Mutex<Option<Commit>>,
    transaction: Mutex<Option<Arc<Transaction>>>,
    /// When each query that is reading took its snapshot.
    pins: Arc<Mutex<Slab<Instant>>>,
    is_compacting: AtomicBool,
    is_closed: AtomicBool,
}

#[derive(Clone)]
struct Commit {
    head: Arc<[u8]>,
    catalog: Arc<Catalog>,
    /// `None` in a shared file, where an idle process must not keep others from reusing space.
    snapshot: Option<Arc<Snapshot>>,
}

/// The tables as they were at one moment.
pub struct Snapshot {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) pager: Pager,
    /// `None` inside a transaction.
    pub(crate) version: Option<Arc<Version>>,
    _pin: Option<Pin>,
}

struct Pin(Arc<Mutex<Slab<Instant>>>, usize);

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.lock().remove(self.1);
    }
}

impl Snapshot {
    pub(crate) fn new(catalog: Arc<Catalog>, blocks: Arc<dyn Blocks>, cache: Arc<Cache>) -> Self {
        Self {
            catalog,
            pager: Pager { blocks, cache, caching: Caching::Fill },
            version: None,
            _pin: None,
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.catalog.tables.values()
    }

    #[inline]
    pub fn table(&self, id: TableId) -> Result<&Arc<Table>> {
        self.catalog.table(id)
    }
}

impl Store {
    pub fn open(mut location: Location, pool: &Arc<Pool>) -> Result<Self> {
        location.shared &= location.path.is_some();
        let vault_cache_bytes = (pool.unlendable() / 4).clamp(1 << 20, 4 << 20);
        if let Some(path) =
            location.path.as_deref().filter(|_| location.create && !location.read_only)
        {
            create_if_missing(path, vault_cache_bytes)?;
        }
        let store = Self {
            vault: RwLock::new(Vault::closed(location.clone(), vault_cache_bytes)),
            location,
            cache: Cache::new(pool),
            read_ahead: Mutex::default(),
            latest: Mutex::new(None),
            transaction: Mutex::new(None),
            pins: Arc::default(),
            is_compacting: false.into(),
            is_closed: false.into(),
        };
        store.reopen()?;
        Ok(store)
    }

    pub fn path(&self) -> Option<&str> {
        self.location.path.as_deref()
    }

    fn reopen(&self) -> Result<Arc<Snapshot>> {
        let mut vault = self.vault.write();
        if self.is_closed.load(SeqCst) {
            return Err(error!(Closed, "the database is closed"));
        }
        *self.latest.lock() = None;
        vault.open()?;
        self.load(&vault)
    }

    /// Reads the last commit. Its catalog is parsed only if it is new.
    fn load(&self, vault: &Vault) -> Result<Arc<Snapshot>> {
        let version = Arc::new(vault.read()?);
        let (head, known) = (version.head()?, self.latest.lock().clone());
        match known.filter(|known| *known.head == head) {
            Some(known) => Ok(self.remember(known.head, known.catalog, version)),
            None => Ok(self.remember(
                head[..].into(),
                Arc::new(Catalog::load(&version, &head)?),
                version,
            )),
        }
    }

    fn remember(
        &self,
        head: Arc<[u8]>,
        catalog: Arc<Catalog>,
        version: Arc<Version>,
    ) -> Arc<Snapshot> {
        let snapshot = Snapshot::new(catalog.clone(), version.clone(), self.cache.clone());
        let snapshot = Arc::new(Snapshot { version: Some(version), ..snapshot });
        let commit =
            Commit { head, catalog, snapshot: (!self.location.shared).then(|| snapshot.clone()) };
        let _previous = self.latest.lock().replace(commit);
        snapshot
    }

    /// The last commit, or the open transaction as it stands.
    #[inline]
    pub fn snapshot(&self, in_transaction: bool) -> Result<Arc<Snapshot>> {
        if in_transaction && let Some(transaction) = &*self.transaction.lock() {
            return Ok(Arc::new(transaction.snapshot()));
        }
        let latest = self.latest.lock().as_ref().map(|latest| latest.snapshot.clone());
        match latest {
            Some(Some(snapshot)) => Ok(snapshot),
            _ if self.is_compacting.load(SeqCst) => {
                Err(error!(Locked, "the database is being compacted"))
            }
            Some(None) => self.load(&self.vault.read()),
            None => self.reopen(),
        }
    }

    /// Like [`Store::snapshot`], for a query that may hold it long.
    pub fn pin(&self, in_transaction: bool) -> Result<Arc<Snapshot>> {
        let _pin = Some(Pin(self.pins.clone(), self.pins.lock().insert(Instant::now())));
        let Snapshot { catalog, pager, version, .. } = &*self.snapshot(in_transaction)?;
        Ok(Arc::new(Snapshot {
            catalog: catalog.clone(),
            pager: pager.clone(),
            version: version.clone(),
            _pin,
        }))
    }

    pub fn oldest_snapshot(&self) -> Duration {
        self.pins.lock().iter().map(|(_, taken)| taken.elapsed()).max().unwrap_or_default()
    }

    fn check_writable(&self) -> Result<()> {
        if self.location.read_only {
            Err(error!(ReadOnly, "the database was opened with readOnly"))
        } else {
            Ok(())
        }
    }

    /// Opens a transaction, unless another process has one.
    pub fn begin(&self) -> Result<bool> {
        self.check_writable()?;
        if !Vault::try_to_become_writable(&self.vault)? {
            return Ok(false);
        }
        let begin = || self.vault.read().write();
        let draft = match begin() {
            Err(error) if error.code() == Code::Io => self.reopen().and_then(|_| begin())?,
            begun => begun?,
        };
        let Some(draft) = draft else { return Ok(false) };
        let catalog = self.snapshot(false)?.catalog.clone();
        *self.transaction.lock() = Some(Transaction::new(draft, catalog, self.cache.clone()));
        Ok(true)
    }

    pub fn transaction(&self) -> Result<Arc<Transaction>> {
        self.transaction.lock().clone().ok_or_else(|| error!(Closed, "the transaction has ended"))
    }

    pub fn commit(&self) -> Result<()> {
        let committed = self.transaction()?.commit().and_then(|commit| {
            let Some((catalog, head)) = commit else { return Ok(()) };
            let commit = Commit { head: head.into(), catalog: Arc::new(catalog), snapshot: None };
            if self.location.shared {
                *self.latest.lock() = Some(commit);
            } else {
                self.remember(commit.head, commit.catalog, Arc::new(self.vault.read().read()?));
            }
            Ok(())
        });
        self.rollback();
        committed.inspect_err(|error| self.recover_from(error))
    }

    /// Ends the transaction, if there is one.
    pub fn rollback(&self) {
        let transaction = self.transaction.lock().take();
        if let Some(Err(error)) = transaction.map(|transaction| transaction.abort()) {
            self.recover_from(&error);
        }
    }

    fn recover_from(&self, error: &Error) {
        if error.code() == Code::Io {
            // If this fails too, the next read or write tries again and says why.
            let _ = self.reopen();
        }
    }

    /// Writes each table anew, and then moves the blocks to the start of the file and cuts it short.
    pub fn compact(&self) -> Result<()> {
        let in_use = || error!(Locked, "compact needs the database idle, and it is in use");
        let account = self.cache.pool.open_account();
        let tables: Vec<_> = self.snapshot(false)?.tables().map(|table| table.id).collect();
        for id in tables {
            if !self.pins.lock().is_empty() || !self.begin()? {
                return Err(in_use());
            }
            self.transaction()?.repack(id, LEAF_ROWS, &account).inspect_err(|_| self.rollback())?;
            self.commit()?;
        }
        self.check_writable()?;
        // A query pins before it looks at this, so one of the two sees the other.
        self.is_compacting.store(true, SeqCst);
        let mut vault = self.vault.write();
        let mut compacted = Err(in_use());
        if self.pins.lock().is_empty() {
            self.latest.lock().iter_mut().for_each(|latest| latest.snapshot = None);
            compacted = vault.compact();
        }
        let loaded = self.load(&vault).map(drop);
        drop(vault);
        self.is_compacting.store(false, SeqCst);
        compacted.and(loaded).inspect_err(|error| self.recover_from(error))
    }

    pub fn close(&self) -> Result<()> {
        self.rollback();
        let mut vault = self.vault.write();
        self.is_closed.store(true, SeqCst);
        *self.latest.lock() = None;
        self.cache.clear();
        vault.close()
    }
}
