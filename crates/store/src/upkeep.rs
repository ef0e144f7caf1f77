//! Work on a whole database, while it is in use.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::Ordering::Relaxed;

use foldhash::quality::FixedState;
use futures_lite::future::yield_now;
use spillway_engine::Context;
use spillway_page::{Batch, Buffer, Result, error};

use crate::file::{Backup, Extent, Version};
use crate::pager::{Caching, Pager};
use crate::store::Snapshot;
use crate::table::{ROWS, Table};
use crate::tree::{KeyRange, Shape, Tree, Walk};

/// Goes through all the extents of a commit, a few at a time.
struct Extents {
    pager: Pager,
    definitions: Option<Extent>,
    pending: Vec<Tree>,
}

impl Extents {
    fn new(context: &Context, snapshot: &Snapshot) -> Self {
        let pending: Vec<_> = snapshot.tables().flat_map(|table| table.trees.clone()).collect();
        context
            .progress
            .total_bytes
            .fetch_add(pending.iter().map(|tree| tree.root.bytes).sum(), Relaxed);
        Self {
            pager: snapshot.pager.with(Caching::Never),
            definitions: Some(snapshot.catalog.definitions),
            pending,
        }
    }

    async fn next(&mut self) -> Result<Option<Vec<Extent>>> {
        yield_now().await;
        match self.definitions.take() {
            Some(definitions) => Ok(Some(vec![definitions])),
            None => Tree::next_extents(&mut self.pending, &self.pager),
        }
    }
}

fn version_of(snapshot: &Snapshot) -> Result<&Version> {
    snapshot.version.as_deref().ok_or_else(|| error!(Type, "this cannot run inside a transaction"))
}

/// Copies a commit to a new file, checking each block on the way.
pub async fn backup(context: &Context, snapshot: &Snapshot, path: &str) -> Result<()> {
    let (version, copy) = (version_of(snapshot)?, Backup::beside(path, 1 << 20)?);
    let draft = copy.vault.write()?.expect("no one else knows of the new file");
    let (mut extents, progress) = (Extents::new(context, snapshot), &context.progress);
    while let Some(some) = extents.next().await? {
        for extent in some {
            let mut bytes = Buffer::stale(extent.len as usize)?;
            version.read(extent, &mut bytes)?;
            draft.write(extent, &[&bytes])?;
            let read = progress.bytes_read.load(Relaxed) + u64::from(extent.len);
            progress.bytes_read.store(read.min(progress.total_bytes.load(Relaxed)), Relaxed);
        }
    }
    draft.commit(&version.head()?, true)?;
    copy.finish()
}

/// Reads everything from the disk, and checks that the trees are in order, that each index has
/// just its table's rows, and that no block is lost.
pub async fn verify(context: &Context, snapshot: &Snapshot) -> Result<()> {
    let (version, mut extents, mut blocks) =
        (version_of(snapshot)?, Extents::new(context, snapshot), 0);
    let definitions = snapshot.catalog.definitions;
    version.head()?;
    version.read(definitions, &mut Buffer::stale(definitions.len as usize)?)?;
    while let Some(some) = extents.next().await? {
        blocks += some.iter().map(|extent| extent.blocks().count() as u64).sum::<u64>();
    }
    if blocks != version.blocks()? {
        return Err(version.damaged(format_args!(
            "it has {} blocks, and its tables have {blocks}",
            version.blocks()?
        )));
    }
    for table in snapshot.tables() {
        if let Some((layer, fault)) = first_fault(context, table, &extents.pager).await? {
            return Err(
                version.damaged(format_args!("{} {fault}", table.definition.name_of(layer)))
            );
        }
    }
    Ok(())
}

async fn first_fault(
    context: &Context,
    table: &Table,
    pager: &Pager,
) -> Result<Option<(usize, &'static str)>> {
    let layers = &table.definition.layers;
    // The rows add to each index's sum what its own entries take away.
    let mut sums = vec![0u64; layers.len()];
    for (layer, own) in layers.iter().enumerate() {
        let (tree, mut walk) = (table.tree(layer, pager), Walk::new(KeyRange::all(), false));
        let (mut rows, mut last_key) = (0, Vec::new());
        while let Some(batches) = tree.read_leaf(&mut walk, usize::MAX, &own.shape.all_columns())? {
            for batch in batches {
                if !ascends(&own.shape, &batch, &mut last_key)? {
                    return Ok(Some((layer, "is out of order")));
                }
                rows += batch.rows as u64;
                for (index, entries) in table.definition.index_layers() {
                    if layer == ROWS {
                        sums[index] = sums[index]
                            .wrapping_add(digest(&entries.shape, &batch.pick(&entries.columns))?);
                    } else if layer == index {
                        sums[index] = sums[index].wrapping_sub(digest(&entries.shape, &batch)?);
                    }
                }
            }
            yield_now().await;
        }
        context.progress.bytes_read.fetch_add(tree.tree.root.bytes, Relaxed);
        if rows != tree.tree.rows() {
            return Ok(Some((layer, "has the wrong number of rows")));
        } else if sums[layer] != 0 {
            return Ok(Some((layer, "does not match its table")));
        }
    }
    Ok(None)
}

fn ascends(shape: &Shape, rows: &Batch, last_key: &mut Vec<u8>) -> Result<bool> {
    let records = shape.keys_only.encode(rows)?;
    let keys = || (0..rows.rows).map(|row| records.view().key(row));
    let ascends = std::iter::once(&last_key[..]).chain(keys()).is_sorted_by(|a, b| a < b);
    *last_key = keys().next_back().unwrap_or_default().to_vec();
    Ok(ascends)
}

/// A sum of the rows' hashes, which is the same in any order.
fn digest(shape: &Shape, rows: &Batch) -> Result<u64> {
    let records = shape.layout.encode(rows)?;
    let hash = |row| {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(records.view().get(row));
        hasher.finish()
    };
    Ok((0..rows.rows).map(hash).fold(0, u64::wrapping_add))
}
