//! A CSV file whose header has been read.

use std::sync::Arc;

use serde::Deserialize;
use spillway_engine::{Context, Source};
use spillway_page::{Field, Result, Type, error};

use super::chunk::{Chunker, Place};
use super::delimiter::{self, SAMPLE_BYTES};
use super::scan::{Scan, Shared};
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
}

impl CsvFile {
    pub async fn open(context: &Context, options: &CsvOptions) -> Result<Self> {
        let file = InputFile::open(&options.path)?;
        let top = header::skip_preamble(&file, options.skip).await?;
        let delimiter = match options.delimiter {
            Some(delimiter) => delimiter as u8,
            None => delimiter::detect(file.read(top.offset, SAMPLE_BYTES)?)?,
        };
        let mut chunker = Chunker { file, delimiter, skips_blank_lines: true };
        let given = options.columns.as_deref();
        let (names, start) = match (header::first_row(&chunker, top, context.sizes).await?, given) {
            (Some((mut names, after)), _) if options.header => {
                header::name_blanks(&mut names);
                (names, after)
            }
            (Some((cells, _)), _) => ((0..cells.len()).map(header::numbered).collect(), top),
            (None, Some(fields)) => {
                let end = Place { offset: chunker.file.len, ..top };
                (
                    fields.iter().map(|field| field.name.clone()).collect(),
                    if options.header { end } else { top },
                )
            }
            (None, None) => {
                return Err(error!(BadInput, "the file is empty, so it has no columns")
                    .in_file(&options.path));
            }
        };
        chunker.skips_blank_lines = names.len() > 1;

        let text = |name: &String| Field { name: name.clone(), ty: Type::String, nullable: true };
        let fields = given.map_or_else(|| names.iter().map(text).collect(), <[_]>::to_vec);
        let columns = if options.header {
            header::find_columns(&names, fields.iter().map(|field| &field.name[..]))
        } else if let Some(extra) = fields.get(names.len()) {
            Err(error!(SchemaMismatch, "the file has only {} columns", names.len())
                .in_column(&extra.name))
        } else {
            Ok((0..fields.len()).collect())
        };
        let columns = columns.map_err(|error| error.in_file(&options.path))?;
        let nulls = options.nulls.iter().filter(|text| !text.is_empty()).cloned().collect();
        Ok(Self {
            shared: Arc::new(Shared { chunker, names, nulls }),
            start,
            fields,
            columns,
            has_schema: given.is_some(),
        })
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn has_schema(&self) -> bool {
        self.has_schema
    }

    pub fn path(&self) -> &str {
        &self.shared.chunker.file.path
    }

    pub fn bytes(&self) -> u64 {
        self.shared.chunker.file.len
    }

    /// The names of all the file's columns.
    pub fn names(&self) -> &[String] {
        &self.shared.names
    }

    /// The names of the columns that the schema leaves out.
    pub fn unread(&self) -> Vec<&String> {
        let names = self.names().iter().enumerate();
        names.filter(|(column, _)| !self.columns.contains(column)).map(|(_, name)| name).collect()
    }

    /// Reads the whole file, to give the `wanted` fields the types that keep all their values.
    pub async fn infer(&mut self, context: &Arc<Context>, wanted: &[usize]) -> Result<()> {
        let texts = Box::new(Scan { counts_rows: false, ..self.new_scan(wanted) });
        for (&field, (ty, nullable)) in
            wanted.iter().zip(infer::types(context, texts, wanted.len()).await?)
        {
            (self.fields[field].ty, self.fields[field].nullable) = (ty, nullable);
        }
        Ok(())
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
