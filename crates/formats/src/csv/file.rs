//! A CSV file whose header has been read.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;
use spillway_engine::{Context, Source};
use spillway_page::{Error, Field, Result, Type, error};

use super::chunk::{Chunker, Place};
use super::delimiter::{self, SAMPLE_BYTES};
use super::names::Names;
use super::scan::{Scan, Shared};
use super::survey::{Inferred, OddCell, Survey, find_odd_cell};
use super::{header, infer};
use crate::input_file::InputFile;

#[derive(Debug, Deserialize)]
pub struct CsvOptions {
    pub path: String,
    /// `None` infers them.
    pub columns: Option<Vec<Field>>,
    /// ASCII. `None` finds it from the first rows.
    pub delimiter: Option<char>,
    pub header: bool,
    pub skip: u64,
    pub nulls: Vec<String>,
}

pub struct CsvFile {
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
    pub async fn open(context: &Context, options: &CsvOptions) -> Result<Self> {
        let file = InputFile::open(&options.path)?;
        let top = header::skip_preamble(&file, options.skip).await?;
        let given = options.columns.as_deref();
        let in_file = |error: Error| error.in_file(&options.path);
        let delimiter = match options.delimiter {
            Some(delimiter) => delimiter as u8,
            None => delimiter::detect(file.read(top.offset, SAMPLE_BYTES)?, options.header, given)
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
            shared: Arc::new(Shared { chunker, names, nulls }),
            start,
            fields,
            columns,
            has_schema: given.is_some(),
            assumed: Vec::new(),
        })
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn has_schema(&self) -> bool {
        self.has_schema
    }

    /// Reads a field as the type of `like`, in place of inferring one.
    pub fn assume(&mut self, field: usize, like: &Field) {
        (self.fields[field].ty, self.fields[field].nullable) = (like.ty, like.nullable);
        self.assumed.push(field);
    }

    pub fn needs_inferring(&self, field: usize) -> bool {
        !self.has_schema && !self.assumed.contains(&field)
    }

    pub fn path(&self) -> &str {
        &self.shared.chunker.file.path
    }

    pub fn bytes(&self) -> u64 {
        self.shared.chunker.file.len
    }

    /// The names of all the file's columns.
    pub fn names(&self) -> &[String] {
        &self.shared.names.unique
    }

    /// The names of the columns that the schema leaves out.
    pub fn unread(&self) -> Vec<&String> {
        let names = self.names().iter().enumerate();
        names.filter(|(column, _)| !self.columns.contains(column)).map(|(_, name)| name).collect()
    }

    /// Reads the whole file, to give the `wanted` fields the types that keep all their values.
    pub async fn infer(&mut self, context: &Arc<Context>, wanted: &[usize]) -> Result<()> {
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

    /// Describes a file that has no schema, and infers the fields that are named in `wanted`.
    pub async fn survey(&mut self, context: &Arc<Context>, wanted: &[String]) -> Result<Survey> {
        let is_wanted = |&field: &usize| wanted.contains(&self.fields[field].name);
        let wanted: Vec<_> = (0..self.fields.len()).filter(is_wanted).collect();
        if !wanted.is_empty() {
            context.progress.total_bytes.fetch_add(self.bytes(), Relaxed);
            self.infer(context, &wanted).await?;
        }
        let mut inferred = Vec::new();
        for field in wanted {
            let odd_cell = self.odd_cell(context, field).await?;
            inferred.push(Inferred { field: self.fields[field].clone(), odd_cell });
        }
        let Shared { chunker, names, .. } = &*self.shared;
        let (header, names) = (names.written.clone(), names.unique.clone());
        Ok(Survey { delimiter: chunker.delimiter.into(), header, names, inferred })
    }

    /// A source of the `wanted` fields.
    pub fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        Box::new(self.new_scan(wanted))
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
