//! Some rows as a grid of JSON values, whose text stays where it was read until it is decoded.

use std::sync::Arc;

use fearless_simd::Simd;
use spillway_page::json::{Reader, Start};
use spillway_page::nested::{may_be_quoted, unexpected};
use spillway_page::record::Rows;
use spillway_page::text::{Misfit, parse_column};
use spillway_page::{Buffer, Column, Error, Field, Result, Span, Texts, TextsBuilder, Type, error};

use super::members::{Member, Splitter};
use super::token::Kind;

pub struct Cells {
    text: Arc<Buffer<u8>>,
    /// Row by row. A value that is null or missing is empty.
    values: Buffer<Span>,
    /// A slot for each column, and a last one that takes all other members.
    width: usize,
    /// For each slot, whether a value may have escapes.
    may_have_escapes: Vec<bool>,
    /// Which of the chunk's lines each row is.
    pub lines: Buffer<u32>,
}

impl Cells {
    pub fn new(text: Arc<Buffer<u8>>, columns: usize, max_rows: usize) -> Result<Self> {
        let width = columns + 1;
        Ok(Self {
            text,
            values: Buffer::filled(Span::default(), max_rows * width)?,
            width,
            may_have_escapes: vec![false; width],
            lines: Buffer::with_capacity(max_rows)?,
        })
    }

    /// Adds the row of line number `index`, unless it is blank or at fault. Of several members with
    /// one name it keeps the last, as JavaScript does.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut Splitter,
        (index, line): (usize, Span),
        slot_of: &mut dyn FnMut(&[u8]) -> Result<usize>,
        mut inspect: impl FnMut(&Member) -> Result<()>,
    ) -> Result<()> {
        let row = &mut self.values[self.lines.len() * self.width..][..self.width];
        let outcome = splitter.split(
            simd,
            line,
            slot_of,
            #[inline(always)]
            |member| {
                row[member.slot] = member.value;
                match member.kind {
                    Kind::Null => row[member.slot] = Span::default(),
                    Kind::Other => self.may_have_escapes[member.slot] = true,
                    _ => {}
                }
                inspect(&member)
            },
        );
        if outcome.inspect_err(|_| row.fill(Span::default()))? {
            self.lines.push(index as u32)?;
        }
        Ok(())
    }

    /// Keeps the rows of the lines that `keep` accepts.
    pub fn retain_lines(&mut self, keep: impl Fn(usize) -> bool) {
        let mut kept = 0;
        for row in 0..self.lines.len() {
            self.values.copy_within(row * self.width..(row + 1) * self.width, kept * self.width);
            self.lines[kept] = self.lines[row];
            kept += usize::from(keep(self.lines[row] as usize));
        }
        self.lines.truncate(kept);
    }

    /// The values in a slot as a column, or else the first of `rows` that does not fit `field`.
    pub fn decode(
        &self,
        slot: usize,
        field: &Field,
        rows: impl Rows,
    ) -> Result<Result<Column, Misfit>> {
        let all = &self.values[slot..];
        let mut values = Buffer::collect(rows.map(|row| all[row as usize * self.width]))?;
        let mut nulls = Buffer::collect(values.iter().map(|value| u8::from(value.len == 0)))?;
        let stranger = self.first_stranger(&values, field).map(|row| {
            let error = wrong_kind(&self.text[values[row].range()], field.ty);
            values.truncate(row);
            nulls.truncate(row);
            Misfit { row, error }
        });
        let texts = if field.ty.is_nested() || field.ty == Type::Json {
            Texts::new(values, self.text.clone())
        } else if self.may_have_escapes[slot] {
            self.unescape(&values)?
        } else {
            self.unquote(values)
        };
        let parsed = parse_column(&Column::with_flags(texts, nulls), field.ty)?;
        Ok(parsed.and_then(|column| stranger.map_or(Ok(column), Err)))
    }

    /// The first value of a kind that cannot stand for a value of `field`.
    fn first_stranger(&self, values: &[Span], field: &Field) -> Option<usize> {
        let (text, ty) = (&self.text[..], field.ty);
        let takes_numbers = ty.is_number() || ty == Type::String;
        values.iter().position(|value| match text[value.range()] {
            [] => !field.nullable,
            _ if ty == Type::Json || ty.is_nested() => false,
            [b'"', ..] if ty.is_text() => false,
            [b'"', ref quoted @ .., _] => {
                quoted.trim_ascii().is_empty() || !may_be_quoted(quoted, ty, false)
            }
            [b't' | b'f', ..] => ty != Type::Boolean,
            [b'[' | b'{', ..] => true,
            _ => !takes_numbers,
        })
    }

    fn unquote(&self, mut values: Buffer<Span>) -> Texts {
        let text = self.text.padded();
        for value in values.iter_mut() {
            let quotes = u32::from((text[value.start as usize] == b'"') & (value.len > 0));
            *value = Span { start: value.start + quotes, len: value.len - 2 * quotes };
        }
        Texts::new(values, self.text.clone())
    }

    fn unescape(&self, values: &[Span]) -> Result<Texts> {
        let bytes = values.iter().map(|value| value.len as usize).sum();
        let mut texts = TextsBuilder::with_capacity(values.len(), bytes)?;
        for value in values.iter().map(|value| &self.text[value.range()]) {
            match value.starts_with(b"\"").then(|| Reader::new(value).start()).transpose()? {
                Some(Start::String(string)) => texts.push_by(|out| string.put_text(out))?,
                _ => texts.push(value)?,
            }
        }
        Ok(texts.finish())
    }
}

#[cold]
fn wrong_kind(value: &[u8], ty: Type) -> Error {
    match Reader::new(value).start() {
        Ok(start) => unexpected(&start, ty),
        Err(_) => error!(BadInput, "expected {ty}, found no value, and the column is not nullable"),
    }
}
