//! The database's side of tables: the store's own thread, reads on the caller's, and bulk writes.

mod clerk;
mod commands;
mod reader;
mod target;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use spillway_page::memory::Pool;
use spillway_page::{Field, Result, error};
use spillway_store::{Location, Snapshot, Store, Table};

use crate::plan::TableSource;
pub use clerk::Clerk;
pub use reader::{KeyValue, Reader};
pub use target::bind_target;

/// A store that is opened when first needed, since most temporary databases never have a table.
pub struct LazyStore {
    pub pool: Arc<Pool>,
    location: Mutex<Location>,
    store: OnceLock<Store>,
}

impl LazyStore {
    pub fn new(pool: Arc<Pool>, location: Location) -> Arc<Self> {
        Arc::new(Self { pool, location: Mutex::new(location), store: OnceLock::new() })
    }

    pub fn if_open(&self) -> Option<&Store> {
        self.store.get()
    }

    #[inline]
    pub fn open(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let location = self.location.lock();
        if self.store.get().is_none() {
            let store = Store::open(location.clone(), &self.pool)?;
            self.store.get_or_init(|| store);
        }
        self.open()
    }

    /// Fails if writing a file at `path` would replace the database.
    pub fn refuse_as_output(&self, path: &str) -> Result<()> {
        let real = |path| std::fs::canonicalize(path).ok();
        match self.if_open().and_then(Store::path).and_then(real) {
            Some(own) if real(path).is_some_and(|other| other == own) => {
                Err(error!(Type, "that is the database's own file").in_file(path))
            }
            _ => Ok(()),
        }
    }
}

/// A table as a query's source.
pub struct TableInput {
    pub snapshot: Arc<Snapshot>,
    pub table: Arc<Table>,
    pub fields: Vec<Field>,
    /// Which of the table's columns each field is.
    pub columns: Vec<usize>,
}

impl TableInput {
    pub fn new(snapshot: Arc<Snapshot>, source: &TableSource) -> Result<Self> {
        let table = snapshot.table(source.id)?.clone();
        let columns = table.definition.positions_of(&source.columns)?;
        Ok(Self { snapshot, table, fields: source.columns.clone(), columns })
    }

    /// Which of the table's columns some fields are.
    pub fn stored(&self, fields: &[usize]) -> Vec<usize> {
        fields.iter().map(|&field| self.columns[field]).collect()
    }
}
