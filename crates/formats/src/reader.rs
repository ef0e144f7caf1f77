//! What the planner needs of a file, whatever its format.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use spillway_engine::{Context, Source};
use spillway_page::{Field, Result, Value};

use crate::arrow::ArrowFile;
use crate::csv::{CsvFile, CsvOptions};
use crate::lines::LinesReader;
use crate::ndjson::NdjsonReader;
use crate::parquet::ParquetFile;
use crate::{BadRows, Inputs, columnar};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv(CsvOptions),
    Ndjson,
    Lines,
    Parquet,
    Arrow,
}

/// What all formats are opened with.
pub struct Opening {
    pub inputs: Inputs,
    /// The schema, if one is given.
    pub columns: Option<Vec<Field>>,
    /// With `None`, a bad row fails the query.
    pub bad_rows: Option<BadRows>,
}

/// What is known of a field's values in one part of a file.
pub struct Extent {
    /// Those that are not null lie between these.
    pub values: Option<[Value; 2]>,
    pub has_nulls: bool,
}

/// Whether a part in which a field has this extent may hold a wanted row.
pub type Sieve = Arc<dyn Fn(usize, &Extent) -> bool + Send + Sync>;

impl Format {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Csv(_) => "csv",
            Self::Ndjson => "ndjson",
            Self::Lines => "lines",
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
        }
    }

    pub async fn open(&self, context: &Arc<Context>, opening: Opening) -> Result<Box<dyn Reader>> {
        Ok(match self {
            Self::Csv(options) => Box::new(CsvFile::open(context, opening, options).await?),
            Self::Ndjson => Box::new(NdjsonReader::new(opening)),
            Self::Lines => Box::new(LinesReader::new(opening)),
            Self::Parquet => columnar::open::<ParquetFile>(context, opening).await?,
            Self::Arrow => columnar::open::<ArrowFile>(context, opening).await?,
        })
    }
}

/// Types that have yet to be checked against the whole input.
#[async_trait]
pub trait Guess: Send + Sync {
    /// Whether a scan has reached the end.
    fn is_confirmed(&self) -> bool;

    /// Makes a pass of its own, which fails if the guess is wrong.
    async fn confirm(&self, context: &Arc<Context>) -> Result<()>;
}

#[async_trait]
pub trait Reader: Send + Sync {
    /// Their names are final once they are found, and their types once they are settled.
    fn fields(&self) -> &[Field];

    /// Finds the names, in a format that does not list them at its start.
    async fn find_names(&mut self, _context: &Arc<Context>) -> Result<()> {
        Ok(())
    }

    /// Finds them by the first rows alone, which [`Self::guess`] must follow.
    async fn guess_names(&mut self, _context: &Arc<Context>) -> Result<()> {
        Ok(())
    }

    /// A guess at the number of rows.
    fn estimate(&self) -> Option<u64>;

    /// The names of the columns that the schema leaves out. It may take a pass to find them.
    async fn unread(&self, _context: &Arc<Context>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether its types are inferred from text.
    fn is_untyped(&self) -> bool {
        false
    }

    /// Has an untyped reader take a field as the type of `like`, in place of inferring one.
    fn assume(&mut self, _field: usize, _like: &Field) {}

    /// Whether settling these fields reads the whole input.
    fn needs_pass(&self, _wanted: &[usize]) -> bool {
        false
    }

    /// Settles the types of the fields that the query uses.
    async fn settle(&mut self, _context: &Arc<Context>, _wanted: &[usize]) -> Result<()> {
        Ok(())
    }

    /// Settles them by the first rows alone, if it can. The scan then fails on a row that they do
    /// not hold for.
    async fn guess(&mut self, _wanted: &[usize]) -> Result<Option<Box<dyn Guess>>> {
        Ok(None)
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source>;

    /// A scan that may leave out the parts that `sieve` rejects.
    fn scan_sifted(&self, wanted: &[usize], _sieve: Option<Sieve>) -> Box<dyn Source> {
        self.scan(wanted)
    }

    fn as_csv(&self) -> Option<&CsvFile> {
        None
    }
}
