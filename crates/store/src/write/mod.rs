//! Changing tables. A few rows go down the trees as edits; many are sorted first, and where they
//! lie past a tree's last key, are written as whole leaves on all lanes.

mod bulk;
mod calls;
mod entries;
mod loader;
mod queue;
mod repack;
mod schema;
mod serials;
mod statement;

use serde::Deserialize;
use spillway_page::{Batch, Column, Result};

use crate::table::Definition;
pub use bulk::{create_index, write_rows};
pub use calls::{CallWriter, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Insert,
    Upsert,
    /// An upsert that passes over missing rows.
    Update,
    Delete,
}

#[derive(Clone)]
pub struct Change {
    pub kind: Kind,
    /// Which of the table's columns the batches have.
    pub columns: Vec<usize>,
    /// Columns that become null if the batches lack them. An existing row keeps the others.
    pub nulls: Vec<usize>,
}

impl Change {
    fn sets(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().chain(&self.nulls).copied()
    }

    fn adds_rows(&self) -> bool {
        matches!(self.kind, Kind::Insert | Kind::Upsert)
    }

    /// The batch with all the table's columns, in their order.
    fn widen(&self, definition: &Definition, batch: Batch) -> Result<Batch> {
        let mut columns = vec![None; definition.spec.columns.len()];
        self.columns.iter().zip(batch.columns).for_each(|(&at, column)| columns[at] = Some(column));
        let or_nulls = |(at, column): (usize, Option<_>)| {
            column.map_or_else(|| Column::all_null(definition.field(at).ty, batch.rows), Ok)
        };
        Ok(Batch {
            rows: batch.rows,
            columns: columns.into_iter().enumerate().map(or_nulls).collect::<Result<_>>()?,
        })
    }
}
