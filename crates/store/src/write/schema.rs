//! Making, changing and dropping tables.

use std::sync::Arc;

use spillway_page::{Field, Result};

use crate::table::{Definition, ROWS, StoredColumn, Table, TableId, TableSpec};
use crate::transaction::{Editor, Transaction};
use crate::tree::Tree;

impl Transaction {
    pub(crate) fn create_table(
        self: &Arc<Self>,
        spec: TableSpec,
        last_given: TableId,
    ) -> Result<TableId> {
        let mut editor = self.edit();
        editor.catalog.last_table = editor.catalog.last_table.max(last_given) + 1;
        editor.catalog.has_new_definitions = true;
        let (id, definition) = (editor.catalog.last_table, Arc::new(Definition::new(spec)));
        let (trees, serials) = (
            vec![Tree::default(); definition.layers.len()],
            vec![0; definition.serial_columns().count()],
        );
        editor.put(Table { id, definition, trees, serials });
        editor.publish().map(|()| id)
    }

    /// No row is rewritten: one that lacks a column reads it as null.
    pub fn add_columns(self: &Arc<Self>, id: TableId, fields: Vec<Field>) -> Result<()> {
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
