//! A source of a plan, once it is opened.

use std::sync::Arc;

use spillway_engine::{Context, Source};
use spillway_formats::csv::CsvFile;
use spillway_formats::frames::frame_source;
use spillway_page::{Field, Result};

use crate::exchange::Exchange;
use crate::plan::{self, RowsSource};
use crate::planner::Readable;

pub enum Input {
    Csv(CsvFile),
    Rows(RowsSource, Arc<Exchange>),
}

impl Input {
    pub async fn open(
        context: &Context,
        source: &plan::Source,
        exchange: &Arc<Exchange>,
    ) -> Result<Self> {
        Ok(match source {
            plan::Source::Csv(options) => Self::Csv(CsvFile::open(context, options).await?),
            plan::Source::Rows(rows) => Self::Rows(rows.clone(), exchange.clone()),
        })
    }

    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Csv(file) => file.fields(),
            Self::Rows(rows, _) => &rows.columns,
        }
    }

    pub fn as_file(&self) -> Option<&CsvFile> {
        if let Self::Csv(file) = self { Some(file) } else { None }
    }

    pub fn readable(&self) -> Readable<'_> {
        let bytes_per_field = match self {
            Self::Csv(file) => Some(file.bytes() / file.names().len() as u64),
            Self::Rows(rows, _) => rows.length.map(|length| length * Readable::VALUE_BYTES),
        };
        Readable { fields: self.fields(), bytes_per_field }
    }

    pub fn scan(&self, wanted: Vec<usize>) -> Box<dyn Source> {
        match self {
            Self::Csv(file) => file.scan(&wanted),
            Self::Rows(rows, exchange) => {
                frame_source(exchange.inlet(rows.inlet), rows.columns.clone(), wanted)
            }
        }
    }
}
