//! Small writes. Many calls run as one statement, and if that fails its checks, as two halves, and
//! so on: each call then succeeds or fails just as it would have alone.

use std::ops::Range;
use std::sync::Arc;

use spillway_page::{Batch, Buffer, Code, Error, Result, error};

use super::statement::Statement;
use super::{Change, Kind};
use crate::table::{ROWS, Table, TableId};
use crate::transaction::{Editor, Transaction};

/// Calls are not run together if the rows that they change take more than this.
const MAX_OLD_BYTES: usize = 1 << 20;

/// The last serial of the key that a call wrote, or how many of its rows were there to change.
pub type Outcome = Result<i64>;

pub struct CallWriter {
    editor: Editor,
    pub outcomes: Vec<Outcome>,
}

struct Checked {
    table: Table,
    statement: Statement,
    outcomes: Vec<i64>,
}

impl CallWriter {
    pub fn new(transaction: &Arc<Transaction>) -> Self {
        Self { editor: transaction.edit(), outcomes: Vec::new() }
    }

    pub fn table(&self, id: TableId) -> Result<Arc<Table>> {
        self.editor.catalog.table(id).cloned()
    }

    /// Runs calls that have `sizes` rows each. `rows` gives a range of all their rows. An error of
    /// this method's own leaves the transaction fit only to be rolled back.
    pub fn run(
        &mut self,
        id: TableId,
        change: &Change,
        sizes: &[usize],
        rows: impl Fn(Range<usize>) -> Result<Batch>,
    ) -> Result<()> {
        let table = self.table(id)?;
        // Run together, one call could take a unique value that only a later call gives up.
        let may_interfere = matches!(change.kind, Kind::Upsert | Kind::Update)
            && table.definition.spec.indexes.iter().any(|index| index.unique);
        let mut pending = vec![(0, sizes)];
        while let Some((start, sizes)) = pending.pop() {
            let range = start..start + sizes.iter().sum::<usize>();
            let checked = match sizes.len() {
                2.. if may_interfere => Err(not_together()),
                _ => rows(range).and_then(|rows| self.check(id, change, sizes, rows)),
            };
            match checked {
                Ok(checked) => self.apply(checked)?,
                Err(error) if matches!(error.code(), Code::Io | Code::Corrupt | Code::Closed) => {
                    return Err(error);
                }
                Err(error) if sizes.len() == 1 => self.outcomes.push(Err(error)),
                Err(_) => {
                    let (first, second) = sizes.split_at(sizes.len() / 2);
                    pending.extend([(start + first.iter().sum::<usize>(), second), (start, first)]);
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Outcome>> {
        if self.outcomes.iter().any(Result::is_ok) {
            self.editor.publish()?;
        }
        Ok(self.outcomes)
    }

    fn check(&self, id: TableId, change: &Change, sizes: &[usize], rows: Batch) -> Result<Checked> {
        let (mut table, pager) = (self.editor.table(id)?, self.editor.pager());
        let definition = table.definition.clone();
        let mut rows = change.widen(&definition, rows)?;
        if !change.adds_rows() {
            definition.fold_zeros(&mut rows)?;
        }
        table.number_arrivals(&mut rows, change)?;
        let key_serial =
            definition.serial_columns().find(|column| definition.spec.key.contains(column));
        let mut results = key_serial
            .filter(|_| change.adds_rows())
            .map_or(vec![0; rows.rows], |column| rows.columns[column].ints().to_vec());

        let order = distinct_order(&table, change, &rows, sizes.len() > 1)?;
        let (sorted, max_bytes) =
            (rows.take(&order)?, if sizes.len() > 1 { MAX_OLD_BYTES } else { usize::MAX });
        drop(rows);
        let mut statement = Statement::new(&mut table, pager, change, sorted, max_bytes)?;
        if statement.existed.len() < order.len() {
            return Err(not_together());
        }
        for ((layer, index), entries) in definition.index_layers().zip(&mut statement.entries) {
            entries.sort(&index.shape)?;
            entries.check_unique(&table, layer, pager)?;
        }

        if !change.adds_rows() {
            order
                .iter()
                .zip(&statement.existed)
                .for_each(|(&row, &existed)| results[row as usize] = existed.into());
        }
        let mut rest = &results[..];
        let outcome = |&size: &usize| {
            let own = rest.split_off(..size).unwrap_or_default();
            if change.adds_rows() { own.last().copied().unwrap_or(0) } else { own.iter().sum() }
        };
        Ok(Checked { table, statement, outcomes: sizes.iter().map(outcome).collect() })
    }

    fn apply(&mut self, Checked { mut table, statement, outcomes }: Checked) -> Result<()> {
        statement.apply(&mut self.editor, &mut table)?;
        for (index, entries) in statement.entries.iter().enumerate() {
            entries.apply(&mut self.editor, &mut table, ROWS + 1 + index)?;
        }
        self.editor.put(table);
        self.outcomes.extend(outcomes.into_iter().map(Ok));
        Ok(())
    }
}

fn not_together() -> Error {
    error!(Limit, "these calls must run apart")
}

/// The rows in key order, with the last of each key.
fn distinct_order(
    table: &Table,
    change: &Change,
    rows: &Batch,
    is_many_calls: bool,
) -> Result<Buffer<u32>> {
    let shape = &table.definition.layers[ROWS].shape;
    let order = shape.order_of(rows)?;
    let row_at = |at: usize| (rows, order[at] as usize);
    let is_last = |at: usize| {
        at + 1 == order.len() || !shape.clash(shape.key.len(), row_at(at), row_at(at + 1))
    };
    match (0..order.len()).find(|&at| !is_last(at)) {
        None => Ok(order),
        Some(at) if change.kind == Kind::Insert => {
            Err(table.definition.duplicate(ROWS, rows, order[at] as usize))
        }
        Some(_) if is_many_calls => Err(not_together()),
        Some(_) => Buffer::collect(
            Buffer::indexes_where(order.len(), is_last)?.iter().map(|&at| order[at as usize]),
        ),
    }
}
