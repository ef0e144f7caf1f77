//! Records into batches. It goes a column at a time, with one cursor for each row.

use bytemuck::Pod;

use super::layout::{LONG_TEXT, NULL_FLOAT, NULL_TEXT};
use super::{KeyPart, Layout, Records, key};
use crate::padded::load;
use crate::{Batch, Buffer, Cell, Column, Result, Span, Texts, TextsBuilder, Type, Values};

struct Cursors<'a> {
    records: &'a Records,
    at: Buffer<u32>,
}

impl Cursors<'_> {
    /// Reads one value at each cursor and moves past it. Returns the values and their null flags.
    #[inline(always)]
    fn read<T: Pod>(
        &mut self,
        mut get: impl FnMut(&[u8], usize) -> (Option<T>, usize),
    ) -> Result<(Buffer<T>, Buffer<u8>)> {
        let bytes = self.records.view().bytes;
        let (mut values, mut nulls) =
            (Buffer::stale(self.at.len())?, Buffer::stale(self.at.len())?);
        for ((at, slot), null) in self.at.iter_mut().zip(values.iter_mut()).zip(nulls.iter_mut()) {
            let (value, next) = get(bytes, *at as usize);
            (*at, *slot, *null) =
                (next as u32, value.unwrap_or(T::zeroed()), value.is_none().into());
        }
        Ok((values, nulls))
    }

    fn key_column(&mut self, ty: Type, flip: u8) -> Result<Column> {
        match ty {
            Type::Float32 | Type::Float => {
                self.read(|bytes, at| key::get_float(bytes, at, flip)).map(column)
            }
            Type::Decimal { .. } => {
                self.read(|bytes, at| key::get_wide(bytes, at, flip)).map(column)
            }
            _ if ty.is_text() => {
                let mut escaped = false;
                let (spans, nulls) =
                    self.read(|bytes, at| key::get_text(bytes, at, flip, &mut escaped))?;
                let stored = Texts::new(spans, self.records.bytes.clone());
                let texts = if escaped || flip != 0 { restore(&stored, flip)? } else { stored };
                Ok(Column::with_flags(texts, nulls))
            }
            _ => self.read(|bytes, at| key::get_int(bytes, at, flip)).map(column),
        }
    }

    fn payload_column(&mut self, ty: Type) -> Result<Column> {
        match ty {
            Type::Float32 | Type::Float => self.read(get_float).map(column),
            _ if ty.is_text() => {
                let (spans, nulls) = self.read(get_text)?;
                Ok(Column::with_flags(Texts::new(spans, self.records.bytes.clone()), nulls))
            }
            _ => self.key_column(ty, 0),
        }
    }
}

fn column<T>((values, nulls): (Buffer<T>, Buffer<u8>)) -> Column
where
    Values: From<Buffer<T>>,
{
    Column::with_flags(values, nulls)
}

pub(crate) fn restore(stored: &Texts, flip: u8) -> Result<Texts> {
    let mut texts = TextsBuilder::with_capacity(stored.spans.len(), stored.total_len())?;
    for text in stored.iter() {
        texts.push_with(text.len(), |out| key::restore_text(out, text, flip))?;
    }
    Ok(texts.finish())
}

#[inline(always)]
fn get_float(bytes: &[u8], at: usize) -> (Option<f64>, usize) {
    let bits = u64::from_le_bytes(load(bytes, at));
    ((bits != NULL_FLOAT).then_some(f64::from_bits(bits)), at + 8)
}

#[inline(always)]
fn get_text(bytes: &[u8], at: usize) -> (Option<Span>, usize) {
    let (start, len) = match bytes[at] {
        NULL_TEXT => return (None, at + 1),
        LONG_TEXT => (at + 5, u32::from_le_bytes(load(bytes, at + 1)) as usize),
        short => (at + 1, usize::from(short)),
    };
    (Some(Span::new(start, len)), start + len)
}

/// The values of a payload that starts at `at` in padded bytes.
#[inline(always)]
pub fn payload_cells<'a>(
    bytes: &'a [u8],
    mut at: usize,
    types: &'a [Type],
) -> impl Iterator<Item = Cell<'a>> {
    types.iter().map(move |ty| {
        fn cell<'a, T>(
            (value, next): (Option<T>, usize),
            make: impl Fn(T) -> Cell<'a>,
        ) -> (Cell<'a>, usize) {
            (value.map_or(Cell::Null, make), next)
        }
        let (cell, next) = match ty {
            Type::Float32 | Type::Float => cell(get_float(bytes, at), Cell::Float),
            _ if ty.is_text() => cell(get_text(bytes, at), |span| Cell::Text(&bytes[span.range()])),
            Type::Decimal { .. } => cell(key::get_wide(bytes, at, 0), Cell::Wide),
            _ => cell(key::get_int(bytes, at, 0), Cell::Int),
        };
        at = next;
        cell
    })
}

impl Layout {
    /// The kept columns of the given records, in the given order.
    pub fn decode(&self, records: &Records, rows: impl Rows) -> Result<Batch> {
        if self.kept.is_empty() {
            return Ok(Batch { rows: rows.len(), columns: Vec::new() });
        }
        let mut columns = vec![None; self.types.len()];
        let in_key_only = |part: &KeyPart| {
            self.kept.contains(&part.column) && !self.payload.contains(&part.column)
        };
        let parts = self.key.iter().rposition(in_key_only).map_or(0, |last| last + 1);
        let key = self.decode_parts(&self.key[..parts], records, rows.clone())?;
        self.key.iter().zip(key).for_each(|(part, column)| columns[part.column] = Some(column));

        let view = records.view();
        let at = Buffer::collect(rows.clone().map(|row| view.key_range(row as usize).end as u32))?;
        let mut cursors = Cursors { records, at };
        for &column in &self.payload {
            columns[column] = Some(cursors.payload_column(self.types[column])?);
        }
        let columns = self.kept.iter().filter_map(|&column| columns[column].clone()).collect();
        Ok(Batch { rows: rows.len(), columns })
    }

    pub fn decode_all(&self, records: &Records) -> Result<Batch> {
        self.decode(records, 0..records.view().len() as u32)
    }

    /// The key columns of the given records, as keys see them: -0 comes back as 0.
    pub fn decode_key(&self, records: &Records, rows: impl Rows) -> Result<Vec<Column>> {
        self.decode_parts(&self.key, records, rows)
    }

    fn decode_parts(
        &self,
        parts: &[KeyPart],
        records: &Records,
        rows: impl Rows,
    ) -> Result<Vec<Column>> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        let view = records.view();
        let at = Buffer::collect(rows.map(|row| view.start(row as usize) as u32))?;
        let mut cursors = Cursors { records, at };
        parts.iter().map(|part| cursors.key_column(self.types[part.column], part.flip())).collect()
    }
}

/// Indexes of records.
pub trait Rows: ExactSizeIterator<Item = u32> + Clone {}

impl<T: ExactSizeIterator<Item = u32> + Clone> Rows for T {}
