//! A source of a plan, once it is opened.

use std::sync::Arc;

use spillway_page::Field;

use crate::files::FileInput;
use crate::plan::RowsSource;
use crate::planner::Readable;
use crate::tables::TableInput;
use crate::temps::Temp;

pub enum Input {
    File(FileInput),
    Rows(RowsSource),
    Temp(Arc<Temp>, Vec<Field>),
    Table(TableInput),
}

impl Input {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::File(file) => file.reader.fields(),
            Self::Rows(rows) => &rows.columns,
            Self::Temp(_, fields) => fields,
            Self::Table(table) => &table.fields,
        }
    }

    pub fn as_file(&self) -> Option<&FileInput> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// Whether its types are inferred from text.
    pub fn is_untyped(&self) -> bool {
        self.as_file().is_some_and(|file| file.reader.is_untyped())
    }

    /// Whether reading it may wait on the user's code for any length of time.
    pub fn may_stall(&self) -> bool {
        matches!(
            self,
            Self::Rows(RowsSource { length: None, .. })
                | Self::File(FileInput { may_stall: true, .. })
        )
    }

    pub fn readable(&self) -> Readable<'_> {
        let table = if let Self::Table(input) = self { Some(input) } else { None };
        Readable { fields: self.fields(), is_table: table.is_some(), table }
    }
}
