//! A CSV file whose header has been read.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use spillway_engine::{Context, Source};
use spillway_page::{Error, Field, Result, Type, error};

use super::chunk::{Chunker, Place};
use super::delimiter::{self, SAMPLE_BYTES};
use super::names::Names;
use super::scan::{Scan, Shared};
use super::survey::{Inferred, OddCell, Survey, find_odd_cell};
use super::{header, infer};
use crate::{Inputs, Opening, Reader};

#[derive(Debug, Deserialize)]
pub struct CsvOptions {
    /// ASCII. `None` finds it from the first rows.
    pub delimiter: Option<char>,
    pub header: bool,
    pub skip: u64,
    pub nulls: Vec<String>,
}

pub struct CsvFile {
    inputs: Inputs,
    shared: Arc<Shared>,
    start: Place,
    /// With no schema, a field is nullable text until it is inferred.
    fields: Vec<Field>,
    /// Which of the file's columns each field is.
    columns: Vec<usize>,
    has_schema: bool,
    /// The fields of a file with no schema that were given types all the same.
    assumed: Vec<usize>,
}

impl CsvFile {
    pub async fn open(context: &Context, opening: Opening, options: &CsvOptions) -> Result<Self> {
        let file = opening.inputs.open(0).await?;
        let top = header::skip_preamble(&file, options.skip).await?;
        let given = opening.columns.as_deref();
        let in_file = |error: Error| error.in_file(&opening.inputs.names()[0]);
        let delimiter = match options.delimiter {
            Some(delimiter) => delimiter as u8,
            None => delimiter::detect(
                file.read(top.offset, SAMPLE_BYTES).await?.data,
                options.header,
                given,
            )
            .map_err(in_file)?,
        };
        let mut chunker = Chunker { file, delimiter, skips_blank_lines: true };
        let (names, start) = match (header::first_row(&chunker, top, context.sizes).await?, given) {
            (Some((cells, after)), _) if options.header => {
                if given.is_none() {
                    header::refuse_title(&chunker, &cells, after, context.sizes).await?;
                }
                (Names::of_header(cells), after)
            }
            (Some((cells, _)), _) => (Names::numbered(cells.len()), top),
            (None, Some(fields)) if !options.header => {
                (Names::of_header(fields.iter().map(|field| field.name.clone()).collect()), top)
            }
            (None, _) => {
                let extent = if options.skip > 0 { " after the lines of skip" } else { "" };
                let cause = error!(BadInput, "the file is empty{extent}, so it has no columns");
                return Err(in_file(cause));
            }
        };
        chunker.skips_blank_lines = names.unique.len() > 1;

        let text = |name: &String| Field { name: name.clone(), ty: Type::String, nullable: true };
        let fields = given.map_or_else(|| names.offered().map(text).collect(), <[_]>::to_vec);
        let columns = match given {
            None => (0..fields.len()).collect(),
            Some(fields) if options.header => names.bind_by_name(fields).map_err(in_file)?,
            Some(fields) => names.bind_by_position(fields).map_err(in_file)?,
        };
        let nulls = options.nulls.iter().filter(|text| !text.is_empty()).cloned().collect();
        Ok(Self {
            inputs: opening.inputs.clone(),
            shared: Arc::new(Shared { chunker, names, nulls }),
            start,
            fields,
            columns,
            has_schema: given.is_some(),
            assumed: Vec::new(),
        })
    }

    fn uninferred(&self, wanted: &[usize]) -> Vec<usize> {
        wanted
            .iter()
            .copied()
            .filter(|field| !self.has_schema && !self.assumed.contains(field))
            .collect()
    }

    pub fn path(&self) -> &str {
        &self.shared.chunker.file.name
    }

    /// The names of all the file's columns.
    pub fn names(&self) -> &[String] {
        &self.shared.names.unique
    }

    /// Reads the whole file, to give the `wanted` fields the types that keep all their values.
    async fn infer(&mut self, context: &Arc<Context>, wanted: &[usize]) -> Result<()> {
        for &field in wanted {
            let unrepeated = self.shared.names.require_unrepeated(self.columns[field]);
            unrepeated.map_err(|error| error.in_file(self.path()))?;
        }
        let texts = Box::new(Scan { counts_rows: false, ..self.new_scan(wanted) });
        for (&field, (ty, nullable)) in
            wanted.iter().zip(infer::types(context, texts, wanted.len()).await?)
        {
            (self.fields[field].ty, self.fields[field].nullable) = (ty, nullable);
        }
        Ok(())
    }

    /// The cell that made an inferred field text, if it is text.
    pub async fn odd_cell(&self, context: &Context, field: usize) -> Result<Option<OddCell>> {
        if self.fields[field].ty != Type::String {
            return Ok(None);
        }
        find_odd_cell(&self.shared, self.start, self.columns[field], context.sizes).await
    }

    /// Describes a file that has no schema, and the `wanted` fields, which are settled.
    pub async fn survey(&self, context: &Context, wanted: &[usize]) -> Result<Survey> {
        let mut inferred = Vec::new();
        for &field in wanted {
            let odd_cell = self.odd_cell(context, field).await?;
            inferred.push(Inferred { field: self.fields[field].clone(), odd_cell });
        }
        let Shared { chunker, names, .. } = &*self.shared;
        let (header, names) = (names.written.clone(), names.unique.clone());
        Ok(Survey { delimiter: chunker.delimiter.into(), header, names, inferred })
    }

    fn new_scan(&self, wanted: &[usize]) -> Scan {
        let columns =
            wanted.iter().map(|&field| (self.columns[field], self.fields[field].clone())).collect();
        Scan {
            shared: self.shared.clone(),
            start: self.start,
            columns,
            screens: Vec::new(),
            counts_rows: true,
        }
    }
}

#[async_trait]
impl Reader for CsvFile {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimate(&self) -> Option<u64> {
        const CELL_BYTES: u64 = 12;
        Some(self.inputs.bytes()? / self.names().len() as u64 / CELL_BYTES)
    }

    async fn unread(&self, _: &Arc<Context>) -> Result<Vec<String>> {
        let names = self.names().iter().enumerate();
        Ok(names
            .filter(|(column, _)| !self.columns.contains(column))
            .map(|(_, name)| name.clone())
            .collect())
    }

    fn is_untyped(&self) -> bool {
        !self.has_schema
    }

    fn assume(&mut self, field: usize, like: &Field) {
        (self.fields[field].ty, self.fields[field].nullable) = (like.ty, like.nullable);
        self.assumed.push(field);
    }

    fn needs_pass(&self, wanted: &[usize]) -> bool {
        !self.uninferred(wanted).is_empty()
    }

    async fn settle(&mut self, context: &Arc<Context>, wanted: &[usize]) -> Result<()> {
        let wanted = self.uninferred(wanted);
        if wanted.is_empty() { Ok(()) } else { self.infer(context, &wanted).await }
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        Box::new(self.new_scan(wanted))
    }

    fn as_csv(&self) -> Option<&Self> {
        Some(self)
    }
}
