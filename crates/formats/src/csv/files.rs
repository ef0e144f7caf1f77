//! The files of one source. Each has its own layout and spellings, and binds to the fields by name.

use std::ops::Range;
use std::sync::Arc;

use futures_lite::future::yield_now;
use spillway_engine::Sizes;
use spillway_page::text::list;
use spillway_page::{Error, Field, Result, Type, error};

use super::CsvOptions;
use super::cells::Cells;
use super::chunk::{Chunk, Chunker, Place, SAMPLE_BYTES};
use super::grid::Flaw;
use super::layout::Layout;
use super::structure::Syntax;
use super::values::Conventions;
use crate::input::InputFile;
use crate::{BadRows, Inputs, Opening};

pub struct Files {
    pub inputs: Inputs,
    pub conventions: Conventions,
    pub bad_rows: Option<BadRows>,
    pub has_schema: bool,
    /// The schema, or else the first file's columns as nullable text.
    pub fields: Vec<Field>,
    /// Kept, since a stream's header may be gone by the time its rows are read.
    pub first: Arc<Layout>,
    pub sizes: Sizes,
    options: CsvOptions,
}

/// One of the files, ready for its rows to be read.
pub struct Sheet {
    /// Among the files.
    pub index: usize,
    pub chunker: Chunker,
    pub layout: Arc<Layout>,
    /// Which of its columns each field is.
    pub columns: Vec<usize>,
}

impl Files {
    pub async fn open(opening: Opening, options: &CsvOptions, sizes: Sizes) -> Result<Self> {
        let Opening { inputs, columns: schema, bad_rows } = opening;
        let conventions = Conventions::of(options)?;
        let expected = schema.as_deref().map(|fields| options.without_twins(fields));
        let first = Layout::find(&inputs.open(0).await?, options, expected, sizes).await?;
        let text = |name: &String| Field { name: name.clone(), ty: Type::String, nullable: true };
        Ok(Self {
            inputs,
            conventions,
            bad_rows,
            has_schema: schema.is_some(),
            fields: schema.unwrap_or_else(|| {
                first.names.offered().take(first.used_width).map(text).collect()
            }),
            first: Arc::new(first),
            sizes,
            options: options.clone(),
        })
    }

    pub async fn sheet(&self, index: usize) -> Result<Sheet> {
        self.sheet_of(self.inputs.open(index).await?, index).await
    }

    pub async fn sheet_of(&self, file: Arc<InputFile>, index: usize) -> Result<Sheet> {
        let layout = match index {
            0 => self.first.clone(),
            _ => Layout::find(&file, &self.options, Some(self.bound()), self.sizes).await?.into(),
        };
        let columns = self.bind(&layout).map_err(|error| error.in_file(&file.name))?;
        let syntax = Syntax {
            skips_empty_rows: layout.width() > 1 && self.skips_empty_rows(),
            is_tolerant: self.bad_rows.is_some(),
            ..layout.syntax
        };
        Ok(Sheet { index, chunker: Chunker { file, syntax }, layout, columns })
    }

    pub fn all(&self) -> Range<usize> {
        0..self.inputs.len()
    }

    pub fn is_list(&self) -> bool {
        self.inputs.len() > 1
    }

    /// Shows `visit` the chunks of some files, on one lane, for as long as it returns true.
    pub async fn walk(
        &self,
        indexes: Range<usize>,
        mut visit: impl FnMut(&Sheet, &Cells) -> Result<bool>,
    ) -> Result<()> {
        for index in indexes {
            let sheet = self.sheet(index).await?;
            let mut place = sheet.layout.start;
            while let Some((cells, end)) = sheet.read(place, SAMPLE_BYTES, self.sizes).await? {
                if !visit(&sheet, &cells)? {
                    return Ok(());
                }
                // This is no progress, but the bytes may be forgotten.
                sheet.chunker.file.pass(end.offset..end.offset);
                place = end;
                yield_now().await;
            }
        }
        Ok(())
    }

    /// The unquoted cells that are null in a field, besides the empty one.
    pub fn null_words(&self, field: usize) -> &[String] {
        let is_verbatim = self.options.twins.is_some() && field < self.bound().len();
        if is_verbatim { &[] } else { &self.conventions.nulls }
    }

    fn bound(&self) -> &[Field] {
        self.options.without_twins(&self.fields)
    }

    /// A row of only delimiters is a spreadsheet's blank line, unless it is a row of the schema.
    fn skips_empty_rows(&self) -> bool {
        let needs_value =
            |field: &Field| !field.nullable && !matches!(field.ty, Type::String | Type::Bytes);
        let by_default = !self.has_schema || self.fields.iter().any(needs_value);
        self.options.skip_empty_rows.unwrap_or(by_default)
    }

    fn bind(&self, layout: &Layout) -> Result<Vec<usize>> {
        let (names, used) = (&layout.names, self.fields.len());
        let is_like_first = names.written.get(..used) == self.first.names.written.get(..used);
        let mut columns = if is_like_first && !self.has_schema {
            (0..used).collect()
        } else if self.options.header {
            names.bind_by_name(self.bound())?
        } else {
            names.bind_by_position(self.bound())?
        };
        self.options.twins.iter().flatten().for_each(|&field| columns.push(columns[field]));
        if self.has_schema || layout.used_width <= used {
            return Ok(columns);
        }
        let extra = list(&names.besides(&columns));
        Err(error!(SchemaMismatch, "the first file lacks {extra}; a schema says which to read"))
    }
}

impl Sheet {
    pub fn cut(&self, chunk: Chunk) -> Result<Cells> {
        Cells::new(chunk, self.layout.width(), self.chunker.syntax)
    }

    /// The rows among the next `len` bytes or so, and the place after them.
    pub async fn read(
        &self,
        start: Place,
        len: usize,
        sizes: Sizes,
    ) -> Result<Option<(Cells, Place)>> {
        let Some(chunk) = self.chunker.next(start, len, sizes).await? else { return Ok(None) };
        let end = chunk.end;
        Ok(Some((self.cut(chunk)?, end)))
    }

    /// The first rows. A fault is left for the scan, which reports it only if it is reached.
    pub async fn head(&self, len: usize, sizes: Sizes) -> Option<Cells> {
        self.read(self.layout.start, len, sizes).await.ok().flatten().map(|(cells, _)| cells)
    }

    pub fn delimiter(&self) -> u8 {
        self.chunker.syntax.delimiter
    }

    pub fn flaw_error(&self, cells: &Cells, flaw: &Flaw, line: u64) -> Error {
        self.placed(flaw.error(cells.text(), self.layout.width(), line), line, flaw.column())
    }

    pub fn placed(&self, error: Error, line: u64, column: Option<usize>) -> Error {
        let name = column.and_then(|column| self.layout.names.unique.get(column));
        let error = error.in_file(&self.chunker.file.name).at_line(line);
        name.into_iter().fold(error, |error, name| error.in_column(name))
    }
}
