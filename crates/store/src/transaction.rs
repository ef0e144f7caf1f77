//! Changes that are not yet committed. A transaction belongs to no thread, and is locked for one
//! block at a time. Nothing is allocated from the pool under its locks, so they never wait for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use spillway_page::{Result, error};

use crate::cache::Cache;
use crate::file::{Draft, Extent};
use crate::pager::{Blocks, Caching, Pager};
use crate::store::Snapshot;
use crate::table::{Catalog, Table, TableId};
use crate::tree::{Child, Node, Tree};

/// A transaction that has written this many blocks is a large one.
const MANY_BLOCKS: u64 = 256;

pub struct Transaction {
    /// `None` once it has ended.
    draft: Mutex<Option<Draft>>,
    cache: Arc<Cache>,
    begun_with: Arc<Catalog>,
    last_block: AtomicU64,
    published: Mutex<Published>,
}

/// What the finished statements have left.
struct Published {
    catalog: Arc<Catalog>,
    /// Extents that only the open readers of this transaction can still need.
    garbage: Vec<Extent>,
    readers: usize,
}

impl Transaction {
    pub(crate) fn new(draft: Draft, catalog: Arc<Catalog>, cache: Arc<Cache>) -> Arc<Self> {
        let (last_block, begun_with) = (catalog.last_block.into(), catalog.clone());
        let published = Mutex::new(Published { catalog, garbage: Vec::new(), readers: 0 });
        Arc::new(Self { draft: Mutex::new(Some(draft)), cache, begun_with, last_block, published })
    }

    /// The tables as they are now. They stay readable so until the transaction ends.
    pub(crate) fn snapshot(self: &Arc<Self>) -> Snapshot {
        let mut published = self.published.lock();
        published.readers += 1;
        Snapshot::new(published.catalog.clone(), Arc::new(Reader(self.clone())), self.cache.clone())
    }

    /// Starts a statement. There is one at a time.
    pub(crate) fn edit(self: &Arc<Self>) -> Editor {
        Editor {
            catalog: Catalog::clone(&self.published.lock().catalog),
            pager: Pager {
                blocks: self.clone(),
                cache: self.cache.clone(),
                caching: Caching::Fill,
            },
            transaction: self.clone(),
            last_published_block: self.last_block(),
            garbage: Vec::new(),
        }
    }

    fn with_draft<T>(&self, work: impl FnOnce(&Draft) -> Result<T>) -> Result<T> {
        work(
            self.draft
                .lock()
                .as_ref()
                .ok_or_else(|| error!(Closed, "the transaction that this query reads has ended"))?,
        )
    }

    pub(crate) fn last_block(&self) -> u64 {
        self.last_block.load(Relaxed)
    }

    /// Stores some parts as one extent. All but the last that has any bytes must fill whole blocks.
    pub(crate) fn store(&self, parts: &[&[u8]]) -> Result<Extent> {
        let unplaced = Extent::of(parts);
        self.with_draft(|draft| {
            let extent = Extent {
                block: self.last_block.fetch_add(unplaced.blocks().end, Relaxed) + 1,
                ..unplaced
            };
            draft.write(extent, parts).map(|()| extent)
        })
    }

    /// Keeps the node in the cache too, since the next write will want it.
    pub(crate) fn store_node(&self, node: &Node) -> Result<Child> {
        let extent = self.store(&[node.bytes()])?;
        if let Some(copy) = node.copy_for(&self.cache) {
            self.cache.insert(extent, Arc::new(copy.with_chunks_of(node)));
        }
        Ok(node.as_child(extent))
    }

    pub(crate) fn free(&self, extents: &[Extent]) -> Result<()> {
        extents.iter().for_each(|&extent| self.cache.remove(extent));
        extents
            .chunks(MANY_BLOCKS as usize)
            .try_for_each(|extents| self.with_draft(|draft| draft.free(extents)))
    }

    /// Gives the new catalog and its head, or `None` if nothing changed.
    pub(crate) fn commit(&self) -> Result<Option<(Catalog, Vec<u8>)>> {
        let mut published = self.published.lock();
        let (catalog, garbage) =
            (published.catalog.clone(), std::mem::take(&mut published.garbage));
        drop(published);
        if Arc::ptr_eq(&catalog, &self.begun_with) {
            return self.abort().map(|()| None);
        }
        let mut catalog = Catalog::clone(&catalog);
        let head = catalog.save(self)?;
        // Taken first, so that a reader that is left finds the transaction ended, not blocks missing.
        let Some(draft) = self.draft.lock().take() else { return Ok(None) };
        draft.free(&garbage)?;
        draft.commit(&head, catalog.last_block - self.begun_with.last_block >= MANY_BLOCKS)?;
        Ok(Some((catalog, head)))
    }

    pub(crate) fn abort(&self) -> Result<()> {
        self.draft.lock().take().map_or(Ok(()), Draft::abort)
    }
}

impl Blocks for Transaction {
    fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        self.with_draft(|draft| draft.read(extent, out))
    }
}

struct Reader(Arc<Transaction>);

impl Blocks for Reader {
    fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        self.0.read(extent, out)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.published.lock().readers -= 1;
    }
}

/// One statement. Readers see none of it until it is published. If it fails after it has changed a
/// tree, the transaction must be rolled back.
pub struct Editor {
    pub catalog: Catalog,
    transaction: Arc<Transaction>,
    pager: Pager,
    last_published_block: u64,
    garbage: Vec<Extent>,
}

impl Editor {
    pub fn transaction(&self) -> &Arc<Transaction> {
        &self.transaction
    }

    pub fn pager(&self) -> &Pager {
        &self.pager
    }

    /// A copy to change, and then give to [`Editor::put`].
    pub fn table(&self, id: TableId) -> Result<Table> {
        self.catalog.table(id).map(|table| Table::clone(table))
    }

    pub fn put(&mut self, table: Table) {
        self.catalog.tables.insert(table.id, Arc::new(table));
    }

    pub fn free(&mut self, extent: Extent) -> Result<()> {
        if extent.block > self.last_published_block {
            return self.transaction.free(&[extent]);
        }
        self.garbage.extend((extent.len > 0).then_some(extent));
        Ok(())
    }

    pub fn free_tree(&mut self, tree: Tree) -> Result<()> {
        let (mut pending, pager) = (vec![tree], self.pager.with(Caching::Bypass));
        while let Some(extents) = Tree::next_extents(&mut pending, &pager)? {
            extents.into_iter().try_for_each(|extent| self.free(extent))?;
        }
        Ok(())
    }

    pub fn publish(self) -> Result<()> {
        let mut published = self.transaction.published.lock();
        published.catalog = Arc::new(self.catalog);
        published.garbage.extend(self.garbage);
        let unread = if published.readers == 0 {
            std::mem::take(&mut published.garbage)
        } else {
            Vec::new()
        };
        drop(published);
        self.transaction.free(&unread)
    }
}
