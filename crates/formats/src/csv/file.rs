//! A CSV source whose headers have been read.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use futures_lite::future::yield_now;
use spillway_engine::{Context, Source, count};
use spillway_page::text::DecimalMark;
use spillway_page::{Field, Result, Type};

use super::CsvOptions;
use super::cells::Cells;
use super::census::Census;
use super::chunk::SAMPLE_BYTES;
use super::field::{FieldReader, Trust};
use super::files::{Files, Sheet};
use super::scan::Pass;
use super::values::{Poll, Spelling, Verdict};
use crate::{Guess, Opening, Reader};

pub struct CsvFile {
    pub(super) files: Arc<Files>,
    /// With no schema, a field is nullable text until it is inferred.
    fields: Vec<Field>,
    /// For each field, whether its type is given, and so is not to be inferred.
    is_given: Vec<bool>,
    /// For each field that is settled.
    readers: Vec<Option<Arc<FieldReader>>>,
    /// Set if the types are guesses, which the scan must check.
    census: Option<Arc<Census>>,
    /// Whether the first rows of some file have decimal commas.
    has_commas: bool,
}

impl CsvFile {
    pub async fn open(context: &Context, opening: Opening, options: &CsvOptions) -> Result<Self> {
        let files = Arc::new(Files::open(opening, options, context.sizes).await?);
        // A file that does not bind fails now, and not after all those before it are read.
        for index in 0..files.inputs.len() {
            files.sheet(index).await?;
            yield_now().await;
        }
        let fields = files.fields.clone();
        let (is_given, readers) = (vec![files.has_schema; fields.len()], vec![None; fields.len()]);
        Ok(Self { files, fields, is_given, readers, census: None, has_commas: false })
    }

    /// The `wanted` fields, and with `onBadRow` all the others that a cell could fail.
    fn checked(&self, wanted: &[usize]) -> Vec<usize> {
        let may_fail = |&at: &usize| {
            self.files.bad_rows.is_some()
                && self.fields[at].ty != Type::String
                && !wanted.contains(&at)
        };
        wanted.iter().copied().chain((0..self.fields.len()).filter(may_fail)).collect()
    }

    /// Settles the fields whose types are given, and gives a census for the others among `wanted`,
    /// which has seen the first `head_bytes` or so.
    async fn settle_given(&mut self, wanted: &[usize], head_bytes: usize) -> Result<Census> {
        let (files, sheet) = (&*self.files, self.files.sheet(0).await?);
        let head = sheet.head(head_bytes, files.sizes).await;
        let mut has_commas = self.finds_commas(&sheet, head.as_ref())?;
        for index in 1..files.inputs.len() {
            let sheet = files.sheet(index).await?;
            let head = sheet.head(SAMPLE_BYTES, files.sizes).await;
            has_commas |= self.finds_commas(&sheet, head.as_ref())?;
            yield_now().await;
        }
        self.has_commas = has_commas;

        let (given, untyped): (Vec<_>, Vec<_>) =
            self.checked(wanted).into_iter().partition(|&index| self.is_given[index]);
        for index in given {
            let (field, ty) = (self.fields[index].clone(), self.fields[index].ty);
            let trust = Trust::new(Some(ty), has_commas);
            let mut reader = FieldReader::new(index, field, files.conventions.spelling(ty), trust);
            if let Some(head) = head.as_ref().filter(|_| !files.is_list()) {
                reader.start(files, (&sheet, head)).await?;
            }
            self.readers[index] = Some(reader.into());
        }

        for &index in &untyped {
            let unrepeated = sheet.layout.names.require_unrepeated(sheet.columns[index]);
            unrepeated.map_err(|error| error.in_file(&sheet.chunker.file.name))?;
        }
        let trusts_points = Trust::new(None, has_commas).holds(sheet.delimiter());
        let census = Census::new(&untyped, &files.conventions, trusts_points);
        head.map_or(Ok(()), |head| census.take(&sheet, &head, &files.conventions))?;
        Ok(census)
    }

    /// Whether some column has decimal commas, which casts doubt on the points of all the others.
    fn finds_commas(&self, sheet: &Sheet, head: Option<&Cells>) -> Result<bool> {
        let Some(head) = head else { return Ok(false) };
        let is_text = |index: &usize| self.is_given[*index] && self.fields[*index].ty.is_text();
        let mut may_be_numbers = vec![true; sheet.layout.width()];
        (0..self.fields.len())
            .filter(is_text)
            .for_each(|at| may_be_numbers[sheet.columns[at]] = false);
        for column in (0..may_be_numbers.len()).filter(|&column| may_be_numbers[column]) {
            let texts = head.column(column, &self.files.conventions.nulls)?;
            let mut poll = Poll::new(Type::Float).expect("numbers have spellings");
            if texts.texts().iter().any(|text| text.contains(&b',')) {
                poll.ask(texts.texts(), |_, error| error);
            }
            if poll.finds_decimal_comma() && !poll.has_strangers {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the fields of a census their types, or fails if one's spelling is in doubt.
    async fn adopt(&mut self, census: &Census) -> Result<()> {
        let verdicts: Vec<_> = census.verdicts(&self.files.conventions).collect();
        for (index, Verdict { ty, nullable, spelling }) in verdicts {
            (self.fields[index].ty, self.fields[index].nullable) = (ty, nullable);
            let field = self.fields[index].clone();
            let has_commas =
                self.has_commas || spelling == Some(Spelling::Number(DecimalMark::Comma));
            let trust = Trust::new(None, has_commas);
            let reader = FieldReader::new(index, field, spelling.unwrap_or(Spelling::Open), trust);
            if spelling.is_none() {
                let poll = reader
                    .poll_ahead(&self.files, self.files.all(), |poll| poll.doubt.is_some())
                    .await?;
                poll.doubt.map_or(Ok(()), Err)?;
            }
            self.readers[index] = Some(reader.into());
        }
        Ok(())
    }
}

/// A census, and the files that it is of.
struct Counting(Arc<Files>, Arc<Census>);

impl Counting {
    async fn run(&self, context: &Arc<Context>) -> Result<()> {
        let (files, census) = (self.0.clone(), Some(self.1.clone()));
        let pass = Pass { files, readers: Vec::new(), outputs: 0, census, is_final: false };
        count(context, pass.into_source()).await.map(drop)
    }
}

#[async_trait]
impl Guess for Counting {
    fn is_confirmed(&self) -> bool {
        self.1.is_complete.load(Relaxed)
    }

    async fn confirm(&self, context: &Arc<Context>) -> Result<()> {
        context.progress.total_bytes.fetch_add(self.0.inputs.bytes().unwrap_or(0), Relaxed);
        self.run(context).await
    }
}

#[async_trait]
impl Reader for CsvFile {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimate(&self) -> Option<u64> {
        const CELL_BYTES: u64 = 12;
        Some(self.files.inputs.bytes()? / self.files.first.width() as u64 / CELL_BYTES)
    }

    async fn unread(&self, _: &Arc<Context>) -> Result<Vec<String>> {
        for index in 0..if self.files.has_schema { self.files.inputs.len() } else { 0 } {
            let Sheet { layout, columns, .. } = self.files.sheet(index).await?;
            if columns.len() < layout.width() {
                return Ok(layout.names.besides(&columns));
            }
            yield_now().await;
        }
        Ok(Vec::new())
    }

    fn is_untyped(&self) -> bool {
        !self.files.has_schema
    }

    fn assume(&mut self, field: usize, like: &Field) {
        (self.fields[field].ty, self.fields[field].nullable) = (like.ty, like.nullable);
        self.is_given[field] = true;
    }

    fn needs_pass(&self, wanted: &[usize]) -> bool {
        wanted.iter().any(|&field| !self.is_given[field])
    }

    async fn settle(&mut self, context: &Arc<Context>, wanted: &[usize]) -> Result<()> {
        let census = Arc::new(self.settle_given(wanted, SAMPLE_BYTES).await?);
        if self.needs_pass(wanted) {
            Counting(self.files.clone(), census.clone()).run(context).await?;
        }
        self.adopt(&census).await
    }

    async fn guess(&mut self, wanted: &[usize]) -> Result<Option<Box<dyn Guess>>> {
        let mut census = self.settle_given(wanted, self.files.sizes.chunk_bytes()).await?;
        census.fix_as_guesses(&self.files.conventions);
        self.adopt(&census).await?;
        let census = self.census.insert(Arc::new(census)).clone();
        Ok(Some(Box::new(Counting(self.files.clone(), census))))
    }

    fn scan(&self, wanted: &[usize]) -> Box<dyn Source> {
        let indexes = self.checked(wanted).into_iter();
        let pass = Pass {
            files: self.files.clone(),
            readers: indexes.map(|at| self.readers[at].clone().expect("it is settled")).collect(),
            outputs: wanted.len(),
            census: self.census.clone(),
            is_final: true,
        };
        pass.into_source()
    }

    fn as_csv(&self) -> Option<&Self> {
        Some(self)
    }
}
