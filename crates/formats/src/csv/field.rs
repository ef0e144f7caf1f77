//! Reads one field of a source, and finds its spelling if a cell calls for that.
//!
//! Most columns show their spelling in their first rows, or never need one. The others are read
//! ahead, from when the first such cell is met up to the first that settles the matter.

use std::ops::Range;

use async_lock::OnceCell;
use spillway_engine::Morsel;
use spillway_page::record::Rows;
use spillway_page::text::{DecimalMark, Misfit};
use spillway_page::{Column, Field, Result, Type, error};

use super::cells::Cells;
use super::files::{Files, Sheet};
use super::values::{Allowed, Poll, Spelling, are_short_numbers};

/// Where a column of nothing but the likes of `1.234` has a decimal point.
#[derive(Clone, Copy)]
pub enum Trust {
    Nowhere,
    AmongCommas,
    NotAmongSemicolons,
    Anywhere,
}

impl Trust {
    /// `has_commas` is whether the source has decimal commas anywhere.
    pub fn new(declared: Option<Type>, has_commas: bool) -> Self {
        match declared {
            _ if has_commas => Self::Nowhere,
            Some(ty) if ty.is_integer() => Self::AmongCommas,
            Some(_) => Self::Anywhere,
            None => Self::NotAmongSemicolons,
        }
    }

    pub fn holds(self, delimiter: u8) -> bool {
        match self {
            Self::Nowhere => false,
            Self::AmongCommas => delimiter == b',',
            Self::NotAmongSemicolons => delimiter != b';',
            Self::Anywhere => true,
        }
    }
}

pub struct FieldReader {
    /// Among the fields of the source.
    index: usize,
    pub field: Field,
    trust: Trust,
    /// Whether a cell like `1.234` has to wait for the column's spelling, though it is plain.
    is_wary: bool,
    spelling: OnceCell<Result<Spelling>>,
}

impl FieldReader {
    pub fn new(index: usize, field: Field, spelling: Spelling, trust: Trust) -> Self {
        let spelling =
            if spelling == Spelling::Open { OnceCell::new() } else { Ok(spelling).into() };
        Self { index, field, trust, is_wary: false, spelling }
    }

    /// A reader of the same field that knows only what the options say of its spelling.
    pub fn afresh(&self, files: &Files) -> Self {
        let spelling = files.conventions.spelling(self.field.ty);
        Self::new(self.index, self.field.clone(), spelling, self.trust)
    }

    /// Settles the spelling if the first rows show it, or need it.
    pub async fn start(&mut self, files: &Files, head: (&Sheet, &Cells)) -> Result<()> {
        let (ty, sheet) = (self.field.ty, head.0);
        let may_have_fractions = sheet.delimiter() != b',' && !ty.is_integer();
        self.is_wary =
            ty.is_number() && (!self.trust.holds(sheet.delimiter()) || may_have_fractions);
        let Some(mut poll) = self.new_poll() else { return Ok(()) };
        self.ask(&mut poll, files, head)?;
        if poll.winner().is_none() && self.waits_for(&poll) {
            let own = sheet.index..sheet.index + 1;
            poll = self.poll_ahead(files, own, |poll| poll.winner().is_some()).await?;
        }
        if poll.winner().is_some() || self.waits_for(&poll) {
            self.spelling = Ok(self.outcome(poll, sheet)?).into();
        }
        Ok(())
    }

    /// Whether [`FieldReader::learn`] must see every chunk, and not only those that fail.
    pub fn is_wary(&self) -> bool {
        self.is_wary
    }

    /// Settles the spelling if these cells need it.
    pub async fn learn(&self, files: &Files, at: (&Sheet, &Cells), morsel: &Morsel) -> Result<()> {
        let (Some(mut poll), (sheet, cells)) = (self.new_poll(), at) else { return Ok(()) };
        let integers = Allowed { fraction: false, blank: true };
        if are_short_numbers(&cells.texts(self.column(sheet), 0..cells.rows())?, integers) {
            return Ok(());
        }
        self.ask(&mut poll, files, at)?;
        if self.waits_for(&poll) {
            morsel.turn_even_if_unordered().await;
            self.spelling.get_or_init(|| self.settle_late(files, sheet, poll)).await.clone()?;
        }
        Ok(())
    }

    pub fn column(&self, sheet: &Sheet) -> usize {
        sheet.columns[self.index]
    }

    pub fn read(
        &self,
        files: &Files,
        (sheet, cells): (&Sheet, &Cells),
        rows: impl Rows,
    ) -> Result<Result<Column, Misfit>> {
        let (&Field { ty, nullable, .. }, words) = (&self.field, files.null_words(self.index));
        let texts = cells.texts(self.column(sheet), rows)?;
        // Parsing makes an empty cell null by itself, in every type but these two.
        let has_nulls = match ty {
            Type::String | Type::Bytes => nullable,
            _ => !words.is_empty(),
        };
        let texts =
            if has_nulls { cells.find_nulls(texts, words)? } else { Column::new(texts, None) };
        let spelling = self.spelling.get().cloned().unwrap_or(Ok(Spelling::Open))?;
        let parsed = files.conventions.parse(&texts, ty, spelling)?;
        Ok(parsed.and_then(|parsed| match parsed.first_null().filter(|_| !nullable) {
            None => Ok(parsed),
            Some(row) => {
                let cause = "found no value, and the column is not nullable";
                Err(Misfit { row, error: error!(BadInput, "expected {ty}, {cause}") })
            }
        }))
    }

    /// Polls the column in some files from its first row, until `is_enough`.
    pub async fn poll_ahead(
        &self,
        files: &Files,
        indexes: Range<usize>,
        is_enough: impl Fn(&Poll) -> bool,
    ) -> Result<Poll> {
        let mut poll = Poll::new(self.field.ty).expect("its type has spellings");
        let visit = |sheet: &Sheet, cells: &Cells| {
            self.ask(&mut poll, files, (sheet, cells)).map(|()| !is_enough(&poll))
        };
        files.walk(indexes, visit).await.map(|()| poll)
    }

    /// Rows have gone on by now, in which `1.234` was read as it is plain, unless it `is_wary`.
    async fn settle_late(&self, files: &Files, sheet: &Sheet, here: Poll) -> Result<Spelling> {
        let is_safe = |poll: &Poll| self.is_wary || !poll.finds_decimal_comma();
        let is_stream = files.inputs.is_stream();
        let poll = match is_stream {
            true => here,
            false => {
                let own = sheet.index..sheet.index + 1;
                self.poll_ahead(files, own, |poll| poll.winner().is_some() && is_safe(poll)).await?
            }
        };
        if is_safe(&poll) || !(is_stream || poll.has_doubtful_point) {
            return self.outcome(poll, sheet);
        }
        let cause = "a decimal comma comes after rows that were read with a decimal point";
        let error = error!(BadInput, "{cause}; set decimal to \",\" or \".\"");
        Err(error.in_file(&sheet.chunker.file.name).in_column(&self.field.name))
    }

    fn outcome(&self, poll: Poll, sheet: &Sheet) -> Result<Spelling> {
        // Among commas, `"1,234"` would hardly be the fraction that no integer has.
        let has_thousands = self.field.ty.is_integer() && sheet.delimiter() == b',';
        let has_point = match (poll.has_doubtful_point, poll.has_other_doubt) {
            (true, false) => self.trust.holds(sheet.delimiter()),
            (false, true) => has_thousands,
            _ => false,
        };
        match (poll.winner(), poll.doubt) {
            (Some(winner), _) => Ok(winner),
            (None, Some(doubt)) if !has_point => Err(doubt),
            _ => Ok(Spelling::Number(DecimalMark::Point)),
        }
    }

    fn new_poll(&self) -> Option<Poll> {
        Poll::new(self.field.ty).filter(|_| !self.spelling.is_initialized())
    }

    fn ask(&self, poll: &mut Poll, files: &Files, (sheet, cells): (&Sheet, &Cells)) -> Result<()> {
        let column = self.column(sheet);
        let place =
            |row, error| sheet.placed(error, cells.line_of(row as u32, column), Some(column));
        poll.ask(cells.column(column, &files.conventions.nulls)?.texts(), place);
        Ok(())
    }

    fn waits_for(&self, poll: &Poll) -> bool {
        poll.is_awaited || (self.is_wary && poll.has_doubtful_point)
    }
}
