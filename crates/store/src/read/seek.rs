//! The rows of a tree that have some keys, which another source gives: the inside of an index join.

use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_engine::{Context, Morsel, Sink, Source, Streaming, Tape, stream};
use spillway_page::record::key;
use spillway_page::{Batch, Result, Type};

use super::scan::Scan;
use super::{Path, View};
use crate::table::{ROWS, Table};
use crate::tree::{KeyRange, Walk};

/// Each may be one row, and yet keep a whole chunk of its leaf in memory.
const GATHERED_BATCHES: usize = 16;

/// A tree that can be searched by some columns.
pub struct Lookup {
    layer: usize,
    /// The table's columns that its key starts with.
    pub columns: Vec<usize>,
}

impl Table {
    /// The tree whose key starts with the most of `columns`, if any starts with one.
    pub fn lookup_by(&self, columns: &[usize]) -> Option<Lookup> {
        let lookups = self.definition.layers.iter().enumerate().map(|(layer, tree)| Lookup {
            layer,
            columns: tree.key().take_while(|column| columns.contains(column)).collect(),
        });
        lookups
            .rev()
            .max_by_key(|lookup| lookup.columns.len())
            .filter(|best| !best.columns.is_empty())
    }
}

impl View {
    /// The `wanted` columns of the rows that have one of `keys`, which are about `count` distinct
    /// values of the lookup's columns, in ascending order.
    pub async fn seek(
        &self,
        context: &Arc<Context>,
        lookup: &Lookup,
        (keys, count): (Box<dyn Source>, u64),
        wanted: Vec<usize>,
    ) -> Result<(Box<dyn Source>, Path)> {
        let path = Path::scattered(lookup.layer, count);
        let types = lookup.types(&self.table);
        let seeking = |scan| stream(keys, Seeking { scan, types });
        Ok((self.read(context, path.clone(), wanted, false, seeking).await?, path))
    }

    /// Whether `keys` have so few rows that seeking them costs less than a scan.
    pub async fn is_worth_seeking(
        &self,
        lookup: &Lookup,
        keys: &Tape,
        wanted: &[usize],
    ) -> Result<bool> {
        let (tree, types) = (self.table.tree(lookup.layer, &self.pager), lookup.types(&self.table));
        let (mut cost, row_cost) = (0, self.row_cost(lookup.layer, wanted));
        for keys in keys.batches().filter(|_| lookup.layer != ROWS) {
            let keys = keys?;
            for row in 0..keys.rows {
                cost += row_cost * tree.count(&range_of(&keys, row, &types))?;
                if cost > self.table.rows() {
                    return Ok(false);
                } else if row % GATHERED_BATCHES == 0 {
                    yield_now().await;
                }
            }
        }
        Ok(true)
    }
}

impl Lookup {
    pub fn types(&self, table: &Table) -> Vec<Type> {
        self.columns.iter().map(|&column| table.definition.field(column).ty).collect()
    }
}

fn range_of(keys: &Batch, row: usize, types: &[Type]) -> KeyRange {
    let mut prefix = Vec::new();
    for (column, &ty) in keys.columns.iter().zip(types) {
        key::append(&mut prefix, column.cell(row), ty);
    }
    KeyRange::starting_with(&prefix)
}

struct Seeking {
    scan: Scan,
    types: Vec<Type>,
}

impl Streaming for Seeking {
    async fn push(&self, morsel: &Morsel, keys: Batch, next: &dyn Sink) -> Result<()> {
        let (mut found, mut bytes) = (Vec::new(), 0);
        for row in 0..keys.rows {
            let mut walk = Walk::new(range_of(&keys, row, &self.types), false);
            while let Some(visit) = self.scan.next_leaf(&mut walk)? {
                let (batches, fault) = self.scan.read(visit, morsel)?;
                fault?;
                for batch in batches.into_iter().filter(|batch| batch.rows > 0) {
                    bytes += batch.copied_len();
                    found.push(batch);
                }
                if found.len() >= GATHERED_BATCHES || bytes > morsel.stage.sizes.batch_bytes {
                    next.push(morsel, Batch::concat(std::mem::take(&mut found))?).await?;
                    bytes = 0;
                    yield_now().await;
                }
            }
            if row % GATHERED_BATCHES == 0 {
                yield_now().await;
            }
        }
        if found.is_empty() { Ok(()) } else { next.push(morsel, Batch::concat(found)?).await }
    }
}
