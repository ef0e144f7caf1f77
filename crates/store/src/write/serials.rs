//! Numbering new rows.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_engine::{Morsel, Sink, Source, Stage};
use spillway_page::{Batch, Buffer, Column, MAX_SAFE_INTEGER, Result, error};

use super::{Change, Kind};
use crate::table::Table;

impl Table {
    /// Fills the nulls of the serial columns that `is_due` picks, in rows that have all columns.
    pub(super) fn number(
        &mut self,
        rows: &mut Batch,
        is_due: impl Fn(usize) -> bool,
    ) -> Result<()> {
        for (column, last) in self
            .definition
            .serial_columns()
            .zip(&mut self.serials)
            .filter(|(column, _)| is_due(*column))
        {
            let (given, nulls) = (rows.columns[column].ints(), rows.columns[column].null_flags());
            let numbers = Buffer::collect(given.iter().enumerate().map(|(row, &given)| {
                let number = if nulls.at(row) { *last + 1 } else { given };
                *last = number.max(*last);
                number
            }))?;
            if *last > MAX_SAFE_INTEGER {
                return Err(error!(Overflow, "the serial has run out of numbers")
                    .in_column(&self.definition.field(column).name));
            }
            rows.columns[column] = Column::new(numbers, None);
        }
        Ok(())
    }

    /// Numbers rows as they arrive. Outside its key, an upsert must first see if a row has a number.
    pub(super) fn number_arrivals(&mut self, rows: &mut Batch, change: &Change) -> Result<()> {
        let definition = self.definition.clone();
        self.number(rows, |column| {
            change.adds_rows()
                && (change.kind == Kind::Insert || definition.spec.key.contains(&column))
        })
    }
}

/// Gives a source's rows all the table's columns, and their numbers.
pub struct Numbered {
    pub input: Box<dyn Source>,
    pub change: Change,
    pub table: Table,
}

#[async_trait]
impl Source for Numbered {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { input, change, table } = *self;
        input.run(stage, Arc::new(Numbering { change, table: table.into(), sink })).await
    }

    fn holders(&self) -> usize {
        self.input.holders()
    }
}

struct Numbering {
    change: Change,
    /// A copy. The table itself learns the numbers from the rows, as they are written.
    table: async_lock::Mutex<Table>,
    sink: Arc<dyn Sink>,
}

#[async_trait]
impl Sink for Numbering {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        morsel.turn().await;
        let mut table = self.table.lock().await;
        let mut rows = self.change.widen(&table.definition, batch)?;
        table.number_arrivals(&mut rows, &self.change)?;
        drop(table);
        self.sink.push(morsel, rows).await
    }

    fn trim(&self) -> Result<()> {
        self.sink.trim()
    }
}
