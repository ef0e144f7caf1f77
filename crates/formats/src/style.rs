//! The formats that a result can be written in.

use std::sync::Arc;

use serde::Deserialize;
use spillway_engine::{Context, Source};
use spillway_page::{Field, Result};

use crate::arrow::{self, ArrowStyle};
use crate::compress::Compressing;
use crate::csv::{CsvEncoder, CsvStyle};
use crate::ndjson::NdjsonEncoder;
use crate::parquet::ParquetWriter;
use crate::{Compression, Encoder, Outlet, write};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Csv(CsvStyle),
    Ndjson,
    Parquet,
    Arrow(ArrowStyle),
}

pub struct Target {
    pub context: Arc<Context>,
    pub outlet: Arc<dyn Outlet>,
    /// Only for formats of text.
    pub compression: Option<Compression>,
}

impl Style {
    /// Returns the number of rows. A column that the format cannot hold fails before `rows` starts.
    pub async fn write(
        self,
        target: Target,
        fields: Vec<Field>,
        rows: impl Future<Output = Result<Box<dyn Source>>>,
    ) -> Result<u64> {
        match self {
            Self::Csv(style) => target.write(CsvEncoder::new(fields, style)?, rows.await?).await,
            Self::Ndjson => target.write(NdjsonEncoder::new(&fields)?, rows.await?).await,
            Self::Parquet => ParquetWriter::new(target, fields)?.write(rows.await?).await,
            Self::Arrow(style) => arrow::write(target, style, fields, rows.await?).await,
        }
    }
}

impl Target {
    async fn write(self, encoder: impl Encoder, rows: Box<dyn Source>) -> Result<u64> {
        let Self { context, outlet, compression } = self;
        match compression {
            Some(compression) => {
                write(&context, rows, Compressing { encoder, compression }, outlet).await
            }
            None => write(&context, rows, encoder, outlet).await,
        }
    }
}
