//! A source of a plan, once it is opened.

use std::sync::Arc;

use spillway_formats::csv::CsvFile;
use spillway_page::Field;

use crate::plan::RowsSource;
use crate::planner::Readable;
use crate::tables::TableInput;
use crate::temps::Temp;

pub enum Input {
    Csv(CsvFile),
    Rows(RowsSource),
    Temp(Arc<Temp>, Vec<Field>),
    Table(TableInput),
}

impl Input {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Csv(file) => file.fields(),
            Self::Rows(rows) => &rows.columns,
            Self::Temp(_, fields) => fields,
            Self::Table(table) => &table.fields,
        }
    }

    pub fn as_file(&self) -> Option<&CsvFile> {
        if let Self::Csv(file) = self { Some(file) } else { None }
    }

    /// Whether reading it may wait on the user's code for any length of time.
    pub fn may_stall(&self) -> bool {
        matches!(self, Self::Rows(RowsSource { length: None, .. }))
    }

    pub fn readable(&self) -> Readable<'_> {
        let table = if let Self::Table(input) = self { Some(input) } else { None };
        Readable { fields: self.fields(), is_table: table.is_some(), table }
    }
}
