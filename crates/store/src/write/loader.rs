//! Writes a stream of rows, in key order, to one of a table's trees.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use parking_lot::Mutex;
use spillway_engine::{Context, Morsel, Sink, Source, Spool, Stage};
use spillway_page::{Batch, Buffer, Result};

use super::entries::Entries;
use super::queue::{Gathered, LeafQueue};
use super::statement::Statement;
use super::{Change, Kind};
use crate::table::{Definition, Layer, ROWS, Table};
use crate::transaction::{Editor, Transaction};
use crate::tree::{Cut, LEAF_BYTES, LEAF_ROWS, Rewriter, write_leaf};

/// Fewer bytes than this at the end are not worth a leaf of their own.
const SMALL_REST_BYTES: usize = 32 << 10;

/// A statement in progress on one table.
pub struct Work {
    pub editor: Editor,
    pub table: Table,
    /// For each index, the entries to remove and to add once the rows are written.
    pub spools: Vec<[Spool; 2]>,
}

/// `change` tells what to do with the rows, which have all the columns of the tree.
pub async fn load(
    context: &Arc<Context>,
    rows: Box<dyn Source>,
    work: Work,
    layer: usize,
    change: Change,
) -> Result<Work> {
    let stage = Stage::new(context, rows.holders() + 1);
    let loader = Arc::new(Loader {
        stage: stage.clone(),
        definition: work.table.definition.clone(),
        transaction: work.editor.transaction().clone(),
        ceiling: work.table.tree(layer, work.editor.pager()).ceiling()?,
        layer,
        change,
        in_order: Some((work, Gathered::default())).into(),
        queue: Mutex::default(),
    });
    rows.run(&stage, loader.clone()).await?;
    let (mut work, mut gathered) = loader.in_order.lock().await.take().expect("a load ends once");
    let mut rest = gathered.take_rest();
    if rest.iter().map(Batch::copied_len).sum::<usize>() > SMALL_REST_BYTES {
        loader.dispatch(&mut work, std::mem::take(&mut rest))?;
    }
    loader.trim()?;
    loader.attach_leaves(&mut work)?;
    if !rest.is_empty() {
        loader.merge(&mut work, Batch::concat(rest)?)?;
    }
    Ok(work)
}

struct Loader {
    stage: Arc<Stage>,
    definition: Arc<Definition>,
    transaction: Arc<Transaction>,
    layer: usize,
    change: Change,
    /// Rows past this key can be added as whole leaves, with nothing to look up.
    ceiling: Vec<u8>,
    in_order: async_lock::Mutex<Option<(Work, Gathered)>>,
    queue: Mutex<LeafQueue>,
}

#[async_trait]
impl Sink for Loader {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        self.write_leaves()?;
        if self.layer == ROWS {
            self.stage.context.progress.rows_written.fetch_add(batch.rows as u64, Relaxed);
        }
        let batch = self.without_repeats(batch)?;
        morsel.turn().await;
        let mut in_order = self.in_order.lock().await;
        let (work, gathered) = in_order.as_mut().expect("no rows come after the end");
        for piece in batch.pieces(LEAF_ROWS, LEAF_BYTES / 2) {
            let piece = piece?;
            if gathered.last_row().map_or(Ok(false), |last| self.is_replaced(last, (&piece, 0)))? {
                gathered.drop_last_row()?;
            }
            gathered.push(piece)?;
            while let Some(rows) = gathered.take_leaf(LEAF_ROWS)? {
                self.dispatch(work, rows)?;
            }
        }
        self.attach_leaves(work)
    }

    fn trim(&self) -> Result<()> {
        self.queue.lock().drain();
        self.write_leaves()
    }
}

impl Loader {
    fn tree(&self) -> &Layer {
        &self.definition.layers[self.layer]
    }

    /// Whether a row gives way to the one after it. In an insert, that is an error.
    #[inline]
    fn is_replaced(&self, row: (&Batch, usize), next: (&Batch, usize)) -> Result<bool> {
        match self
            .tree()
            .unique_parts
            .is_some_and(|parts| self.tree().shape.clash(parts, row, next))
        {
            true if self.change.kind == Kind::Insert => {
                Err(self.definition.duplicate(self.layer, row.0, row.1))
            }
            clashes => Ok(clashes),
        }
    }

    fn without_repeats(&self, batch: Batch) -> Result<Batch> {
        let mut failure = Ok(());
        let kept = Buffer::indexes_where(batch.rows, |row| {
            let is_replaced = row + 1 < batch.rows
                && failure.is_ok()
                && self.is_replaced((&batch, row), (&batch, row + 1)).unwrap_or_else(|error| {
                    failure = Err(error);
                    false
                });
            !is_replaced
        })?;
        failure.and_then(|()| batch.keep(&kept))
    }

    fn dispatch(&self, work: &mut Work, mut rows: Vec<Batch>) -> Result<()> {
        let Layer { shape, unique_parts, .. } = self.tree();
        let first =
            Cut::before(shape.key_prefix(&rows[0], 0, unique_parts.unwrap_or(shape.key.len())));
        if !self.change.adds_rows() || !first.follows(&self.ceiling) {
            return self.merge(work, Batch::concat(rows)?);
        }
        for batch in rows.iter_mut().filter(|_| self.layer == ROWS) {
            work.table.number(batch, |_| true)?;
            for ((_, index), [_, added]) in self.definition.index_layers().zip(&mut work.spools) {
                added.push(&batch.pick(&index.columns))?;
            }
        }
        let lanes = self.stage.sizes.lanes;
        self.queue.lock().push(rows, lanes * (self.stage.lane_portion() / 3).min(6 * LEAF_BYTES));
        Ok(())
    }

    fn write_leaves(&self) -> Result<()> {
        let claim = || self.queue.lock().claim();
        while let Some((number, rows)) = claim() {
            let rows = Batch::concat(rows)?;
            self.definition.check(self.layer, &rows)?;
            let leaf = write_leaf(&self.transaction, &self.tree().shape, &rows)?;
            self.queue.lock().finish(number, leaf);
        }
        Ok(())
    }

    fn attach_leaves(&self, Work { editor, table, .. }: &mut Work) -> Result<()> {
        let leaves = self.queue.lock().take_ready();
        Rewriter { editor, shape: &self.tree().shape }.append(&mut table.trees[self.layer], leaves)
    }

    /// Writes rows that may lie among those in the tree.
    fn merge(&self, Work { editor, table, spools }: &mut Work, mut rows: Batch) -> Result<()> {
        if self.layer != ROWS {
            let none = rows.slice(0..0)?;
            let (removed, added) =
                if self.change.kind == Kind::Delete { (rows, none) } else { (none, rows) };
            let entries = Entries { removed, added };
            self.definition.check(self.layer, &entries.added)?;
            entries.check_unique(table, self.layer, editor.pager())?;
            return entries.apply(editor, table, self.layer);
        }
        while rows.rows > 0 {
            let statement =
                Statement::new(table, editor.pager(), &self.change, rows.clone(), LEAF_BYTES)?;
            rows = match statement.existed.len() {
                all if all == rows.rows => Batch { rows: 0, columns: Vec::new() },
                some => rows.slice(some..rows.rows)?,
            };
            for (entries, [removed, added]) in statement.entries.iter().zip(spools.iter_mut()) {
                removed.push(&entries.removed)?;
                added.push(&entries.added)?;
            }
            statement.apply(editor, table)?;
        }
        Ok(())
    }
}
