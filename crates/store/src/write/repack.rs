//! Writing a table anew, in full leaves with no pending edits. Deletes alone never merge leaves.

use std::sync::Arc;

use spillway_page::memory::Account;
use spillway_page::{Batch, Result};

use super::queue::Gathered;
use crate::pager::Caching;
use crate::table::{ROWS, TableId};
use crate::transaction::Transaction;
use crate::tree::{KeyRange, LEAF_BYTES, LEAF_ROWS, Rewriter, Walk, write_leaf};

impl Transaction {
    /// A leaf of the table itself gets up to `leaf_rows` rows. Each is a step of `account`.
    pub(crate) fn repack(
        self: &Arc<Self>,
        id: TableId,
        leaf_rows: usize,
        account: &Arc<Account>,
    ) -> Result<()> {
        let mut editor = self.edit();
        let (old, pager) = (editor.table(id)?, editor.pager().with(Caching::Bypass));
        let mut new = old.clone();
        for (layer, packed) in new.trees.iter_mut().enumerate() {
            let (tree, mut walk, mut gathered) =
                (old.tree(layer, &pager), Walk::new(KeyRange::all(), false), Gathered::default());
            let leaf_rows = if layer == ROWS { leaf_rows } else { LEAF_ROWS };
            let loose = std::mem::take(packed);
            let mut append = |rows: Vec<Batch>| {
                let leaf = write_leaf(self, tree.shape, &Batch::concat(rows)?)?;
                Rewriter { editor: &mut editor, shape: tree.shape }.append(packed, vec![leaf])
            };
            let mut copy_leaf = || {
                let Some(batches) =
                    tree.read_leaf(&mut walk, usize::MAX, &tree.shape.all_columns())?
                else {
                    let rest = gathered.take_rest();
                    return if rest.is_empty() { Ok(false) } else { append(rest).map(|()| false) };
                };
                for piece in
                    batches.into_iter().flat_map(|batch| batch.pieces(LEAF_ROWS, LEAF_BYTES / 4))
                {
                    gathered.push(piece?)?;
                    while let Some(rows) = gathered.take_leaf(leaf_rows)? {
                        append(rows)?;
                    }
                }
                Ok(true)
            };
            while account.step(&mut copy_leaf)?? {}
            editor.free_tree(loose)?;
        }
        editor.put(new);
        editor.publish()
    }
}
