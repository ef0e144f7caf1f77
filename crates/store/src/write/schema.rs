//! Making, changing and dropping tables.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use spillway_page::memory::Account;
use spillway_page::{Field, Result};

use crate::table::{Definition, ROWS, StoredColumn, Table, TableId, TableSpec};
use crate::transaction::{Editor, Transaction};
use crate::tree::{LEAF_BYTES, Tree};

/// A full leaf of fewer columns than this is still small enough to decode at once.
const MANY_COLUMNS: usize = 64;

impl Transaction {
    pub fn create_table(self: &Arc<Self>, spec: TableSpec) -> Result<TableId> {
        let mut editor = self.edit();
        editor.catalog.has_new_definitions = true;
        let id = std::iter::repeat_with(|| RandomState::new().hash_one(()) as TableId)
            .find(|id| !editor.catalog.tables.contains_key(id))
            .expect("the ids never end");
        let definition = Arc::new(Definition::new(spec));
        let (trees, serials) = (
            vec![Tree::default(); definition.layers.len()],
            vec![0; definition.serial_columns().count()],
        );
        editor.put(Table { id, definition, trees, serials });
        editor.publish().map(|()| id)
    }

    /// A row that lacks a column reads it as null. So rows are rewritten only each time that many
    /// columns double, to keep a leaf's nulls few.
    pub fn add_columns(
        self: &Arc<Self>,
        id: TableId,
        fields: Vec<Field>,
        account: &Arc<Account>,
    ) -> Result<()> {
        let before = self.snapshot().table(id)?.definition.spec.columns.len();
        let after = before + fields.len();
        if after >= MANY_COLUMNS && after.ilog2() > before.ilog2() {
            self.repack(id, (LEAF_BYTES / (8 * after)).max(1), account)?;
        }
        let mut editor = self.edit();
        let added = fields.into_iter().map(|field| StoredColumn { field, serial: false });
        let table = editor.redefined(id, |spec| spec.columns.extend(added))?;
        editor.put(table);
        editor.publish()
    }

    pub fn drop_index(self: &Arc<Self>, id: TableId, name: &str) -> Result<()> {
        let mut editor = self.edit();
        let indexes = &editor.catalog.table(id)?.definition.spec.indexes;
        let Some(index) = indexes.iter().position(|index| index.name == name) else {
            return Ok(());
        };
        let mut table = editor.redefined(id, |spec| drop(spec.indexes.remove(index)))?;
        editor.free_tree(table.trees.remove(ROWS + 1 + index))?;
        editor.put(table);
        editor.publish()
    }

    pub fn drop_table(self: &Arc<Self>, id: TableId) -> Result<()> {
        let mut editor = self.edit();
        editor.table(id)?.trees.into_iter().try_for_each(|tree| editor.free_tree(tree))?;
        editor.catalog.tables.remove(&id);
        editor.catalog.has_new_definitions = true;
        editor.publish()
    }
}

impl Editor {
    pub(super) fn redefined(
        &mut self,
        id: TableId,
        change: impl FnOnce(&mut TableSpec),
    ) -> Result<Table> {
        let table = self.table(id)?;
        let mut spec = table.definition.spec.clone();
        change(&mut spec);
        self.catalog.has_new_definitions = true;
        Ok(Table { definition: Arc::new(Definition::new(spec)), ..table })
    }
}
