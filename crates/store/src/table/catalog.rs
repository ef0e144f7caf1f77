//! All the tables of one version of a database, and the head that records them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spillway_page::{Result, error};

use super::{Definition, Table, TableId, TableSpec};
use crate::file::{Extent, Version};
use crate::transaction::Transaction;
use crate::tree::{Child, Tree};

#[derive(Clone, Default)]
pub struct Catalog {
    pub tables: BTreeMap<TableId, Arc<Table>>,
    pub last_block: u64,
    /// Where the tables' definitions are stored, since few commits change them.
    pub definitions: Extent,
    pub has_new_definitions: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    last_block: u64,
    definitions: Extent,
    tables: Vec<TableHead>,
}

#[derive(Serialize, Deserialize)]
struct TableHead {
    id: TableId,
    trees: Vec<Child>,
    serials: Vec<i64>,
}

impl Catalog {
    #[inline]
    pub fn table(&self, id: TableId) -> Result<&Arc<Table>> {
        self.tables.get(&id).ok_or_else(|| {
            error!(SchemaMismatch, "the table has been dropped, or its creation was undone")
        })
    }

    pub fn load(version: &Version, head: &[u8]) -> Result<Self> {
        if head.is_empty() {
            return Ok(Self::default());
        }
        let Head { last_block, definitions, tables } =
            serde_json::from_slice(head).map_err(|cause| version.damaged(cause))?;
        let mut specs = vec![0; definitions.len as usize];
        version.read(definitions, &mut specs)?;
        // The facade limits how deep a type is, to more than JSON usually may be.
        let mut specs = serde_json::Deserializer::from_slice(&specs);
        specs.disable_recursion_limit();
        let specs =
            Vec::<TableSpec>::deserialize(&mut specs).map_err(|cause| version.damaged(cause))?;
        let table = |(TableHead { id, trees, serials }, spec)| {
            let trees = trees.into_iter().map(Tree::from).collect();
            (
                id,
                Arc::new(Table { id, definition: Arc::new(Definition::new(spec)), trees, serials }),
            )
        };
        let tables = tables.into_iter().zip(specs).map(table).collect();
        Ok(Self { tables, last_block, definitions, has_new_definitions: false })
    }

    /// Stores all that is not yet stored, and gives the head.
    pub fn save(&mut self, transaction: &Transaction) -> Result<Vec<u8>> {
        for table in self
            .tables
            .values_mut()
            .filter(|table| table.trees.iter().any(|tree| tree.unsaved.is_some()))
        {
            for tree in &mut Arc::make_mut(table).trees {
                if let Some(root) = tree.unsaved.take() {
                    tree.root = transaction.store_node(&root)?;
                }
            }
        }
        if std::mem::take(&mut self.has_new_definitions) {
            let specs: Vec<_> = self.tables.values().map(|table| &table.definition.spec).collect();
            transaction.free(&[self.definitions])?;
            self.definitions = transaction.store(&[&to_json(&specs)])?;
        }
        self.last_block = transaction.last_block();
        let head_of = |table: &Arc<Table>| TableHead {
            id: table.id,
            trees: table.trees.iter().map(|tree| tree.root).collect(),
            serials: table.serials.clone(),
        };
        let Self { last_block, definitions, .. } = *self;
        Ok(to_json(&Head {
            last_block,
            definitions,
            tables: self.tables.values().map(head_of).collect(),
        }))
    }
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("the catalog is plain data")
}
