//! A source of a plan, once it is opened.

use std::sync::Arc;

use spillway_formats::csv::CsvFile;
use spillway_page::Field;

use crate::exchange::Exchange;
use crate::plan::RowsSource;
use crate::planner::Readable;
use crate::tables::TableInput;

pub enum Input {
    Csv(CsvFile),
    Rows(RowsSource, Arc<Exchange>),
    Table(TableInput),
}

impl Input {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Csv(file) => file.fields(),
            Self::Rows(rows, _) => &rows.columns,
            Self::Table(table) => &table.fields,
        }
    }

    pub fn as_file(&self) -> Option<&CsvFile> {
        if let Self::Csv(file) = self { Some(file) } else { None }
    }

    /// Whether reading it may wait on the user's code for any length of time.
    pub fn may_stall(&self) -> bool {
        matches!(self, Self::Rows(RowsSource { length: None, .. }, _))
    }

    pub fn readable(&self) -> Readable<'_> {
        let (bytes_per_field, table) = match self {
            Self::Csv(file) => (Some(file.bytes() / file.names().len() as u64), None),
            Self::Rows(rows, _) => (rows.length.map(|length| length * Readable::VALUE_BYTES), None),
            Self::Table(input) => (Some(input.table.rows() * Readable::VALUE_BYTES), Some(input)),
        };
        Readable { fields: self.fields(), bytes_per_field, table }
    }
}
