//! Large writes: the rows are sorted and loaded, and then so are the changes to each index.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use spillway_engine::sort::sort;
use spillway_engine::{Context, Source, Spool};
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Result, Type};

use super::loader::{Work, load};
use super::serials::Numbered;
use super::{Change, Kind};
use crate::read::View;
use crate::table::{IndexSpec, ROWS, Table, TableId};
use crate::transaction::Transaction;
use crate::tree::Tree;

/// Writes `rows`, and returns their number. `lock` gives the transaction to write in; it is awaited
/// as late as can be, and never before a source that `may_stall` has been read to its end.
pub async fn write_rows(
    context: &Arc<Context>,
    (mut rows, may_stall): (Box<dyn Source>, bool),
    (table, change): (&Table, Change),
    lock: impl Future<Output = Result<Arc<Transaction>>>,
) -> Result<u64> {
    let spec = &table.definition.spec;
    let given_types: Vec<_> =
        change.columns.iter().map(|&column| spec.columns[column].field.ty).collect();
    let place_of = |key: &usize| change.columns.iter().position(|column| column == key);
    // Numbers are given under the lock, in the order of arrival, so those rows are sorted after.
    let needs_numbers = change.adds_rows() && table.definition.serial_columns().next().is_some();
    if !needs_numbers {
        rows = sorted(context, rows, given_types, spec.key.iter().filter_map(place_of)).await?;
    } else if may_stall {
        rows = sorted(context, rows, given_types, []).await?;
    }

    let editor = lock.await?.edit();
    let table = editor.table(table.id)?;
    let definition = table.definition.clone();
    rows = Box::new(Numbered { input: rows, change: change.clone(), table: table.clone() });
    let is_numbered_in_order = matches!(spec.key[..], [only] if place_of(&only).is_none());
    if needs_numbers && !is_numbered_in_order {
        rows = sorted(context, rows, definition.layers[ROWS].shape.types.clone(), spec.key.clone())
            .await?;
    }

    let spools = definition
        .index_layers()
        .map(|(_, index)| [(); 2].map(|()| Spool::new(context, index.shape.types.clone())));
    let mut work =
        load(context, rows, Work { editor, table, spools: spools.collect() }, ROWS, change).await?;
    for ((layer, _), spools) in definition.index_layers().zip(std::mem::take(&mut work.spools)) {
        for (spool, kind) in spools.into_iter().zip([Kind::Delete, Kind::Insert]) {
            if let Some(entries) = spool.finish()? {
                work = load_entries(context, entries, work, layer, kind).await?;
            }
        }
    }
    publish(work)?;
    Ok(context.progress.rows_written.load(Relaxed))
}

pub async fn create_index(
    context: &Arc<Context>,
    transaction: &Arc<Transaction>,
    id: TableId,
    index: IndexSpec,
) -> Result<()> {
    let mut editor = transaction.edit();
    let mut table = editor.redefined(id, |spec| spec.indexes.push(index))?;
    let layer = table.trees.len();
    table.trees.push(Tree::default());
    let columns = table.definition.layers[layer].columns.clone();
    let entries = View::new(context, Arc::new(transaction.snapshot()), id, Vec::new())?
        .scan_all(context, columns);
    publish(
        load_entries(
            context,
            entries,
            Work { editor, table, spools: Vec::new() },
            layer,
            Kind::Insert,
        )
        .await?,
    )
}

async fn load_entries(
    context: &Arc<Context>,
    entries: Box<dyn Source>,
    work: Work,
    layer: usize,
    kind: Kind,
) -> Result<Work> {
    let shape = &work.table.definition.layers[layer].shape;
    let (types, key, columns) = (shape.types.clone(), shape.key.clone(), shape.all_columns());
    load(
        context,
        sorted(context, entries, types, key).await?,
        work,
        layer,
        Change { kind, columns, nulls: Vec::new() },
    )
    .await
}

async fn sorted(
    context: &Arc<Context>,
    rows: Box<dyn Source>,
    types: Vec<Type>,
    key: impl IntoIterator<Item = usize>,
) -> Result<Box<dyn Source>> {
    let (key, kept) =
        (key.into_iter().map(KeyPart::ascending).collect(), (0..types.len()).collect());
    sort(context, rows, Layout::new(types, key, kept), None).await
}

fn publish(Work { mut editor, table, .. }: Work) -> Result<()> {
    editor.put(table);
    editor.publish()
}
