//! Reading tables: as sources for the engine, by whichever tree has the fewest rows to read, and a
//! few rows at a time on the caller's thread.

mod fetch;
mod order;
mod path;
mod point;
mod restriction;
mod scan;
mod seek;

use std::sync::Arc;

use spillway_engine::Context;
use spillway_page::Result;

use crate::pager::{Caching, Pager};
use crate::store::Snapshot;
use crate::table::{Table, TableId};
pub use order::{Order, OrderedPath};
pub use path::Path;
pub use restriction::{Interval, Restriction, any_of};
pub use seek::Lookup;

/// A table in a snapshot, and what is known of the rows that a query wants from it. Sources give
/// all those rows, and may give others.
#[derive(Clone)]
pub struct View {
    /// Held so that the table's blocks stay in the file.
    _snapshot: Arc<Snapshot>,
    table: Arc<Table>,
    pager: Pager,
    /// At most one for each column.
    restrictions: Arc<[Restriction]>,
}

impl View {
    pub fn new(
        context: &Context,
        snapshot: Arc<Snapshot>,
        id: TableId,
        restrictions: Vec<Restriction>,
    ) -> Result<Self> {
        let pager =
            snapshot.pager.with(if context.is_inline() { Caching::Only } else { Caching::Fill });
        let restrictions = restriction::combine(restrictions).into();
        Ok(Self { table: snapshot.table(id)?.clone(), pager, restrictions, _snapshot: snapshot })
    }

    fn restriction(&self, column: usize) -> Option<&Restriction> {
        self.restrictions.iter().find(|restriction| restriction.column == column)
    }

    /// The same view, for reading about `bytes`. More than `most` go past the cache, as do so many
    /// that they would empty it.
    fn for_reading(&self, context: &Context, bytes: u64, most: u64) -> Self {
        let is_large = !context.is_inline() && bytes > most.min(context.sizes.budget as u64 / 4);
        Self {
            pager: self.pager.with(if is_large { Caching::Bypass } else { self.pager.caching }),
            ..self.clone()
        }
    }
}
