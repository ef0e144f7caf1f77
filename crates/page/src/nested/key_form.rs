//! A value keeps what its order overlooks: the sign of a zero, the order of a map's entries, and
//! the spelling of JSON. Its *key form* drops all that, so key forms compare as the values do.
//! Without a map or JSON, a key form is itself a value of the type; the others are never stored.

use bytemuck::{Pod, Zeroable};

use super::cursor::{Token, float_of};
use super::{Cursor, END, NESTED, NULL, append, damaged, float_bytes};
use crate::json::{Reader, Start};
use crate::{Buffer, Cell, Column, Result, Span, TextsBuilder, Type};

/// The kinds of JSON values in their order. Null comes after them all.
#[repr(u8)]
enum Rank {
    False = END + 1,
    True,
    Number,
    String,
    Array,
    Object,
}

/// Where the key form of a map's entry or an object's member lies, and that of its key alone.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    key: Span,
    whole: Span,
}

/// Writes key forms, and keeps its working memory from one to the next.
#[derive(Default)]
pub struct KeyForms {
    /// Those of every map or object that is open, the innermost last.
    entries: Buffer<Entry>,
    text: Buffer<u8>,
    room: Buffer<u8>,
}

/// The key forms of a column's values.
pub fn key_column(column: &Column, ty: Type) -> Result<Column> {
    let (values, nulls, mut forms) = (column.texts(), column.null_flags(), KeyForms::default());
    let mut keys = TextsBuilder::with_capacity(column.rows(), values.total_len())?;
    for (row, value) in values.iter().enumerate() {
        keys.push_by(|out| if nulls.at(row) { Ok(()) } else { forms.put_value(out, value, ty) })?;
    }
    Ok(Column::new(keys.finish(), column.nulls.clone()))
}

impl KeyForms {
    /// Adds the key form of a value of a nested type or of JSON.
    pub fn put_value(&mut self, out: &mut Buffer<u8>, value: &[u8], ty: Type) -> Result<()> {
        match ty {
            Type::Json => self.put_json(out, value),
            _ => self.put_elements(out, &mut Cursor(value), ty),
        }
    }

    /// Adds the key form of the next element.
    pub fn put_element(&mut self, out: &mut Buffer<u8>, from: &mut Cursor, ty: Type) -> Result<()> {
        if ty.is_own_key() && !ty.is_float() {
            return out.extend(from.element()?.ok_or_else(damaged)?);
        }
        match from.token()? {
            Token::Null => out.push(NULL),
            Token::Float(bytes) => append(out, Cell::Float(float_of(bytes)? + 0.0), ty),
            Token::Open if ty.is_nested() => {
                out.push(NESTED)?;
                self.put_elements(out, from, ty)?;
                from.close()?;
                out.push(END)
            }
            token => {
                let mut room = std::mem::take(&mut self.room);
                let Cell::Text(json) = token.cell(ty, &mut room)? else { return Err(damaged()) };
                self.put_json(out, json)?;
                self.room = room;
                Ok(())
            }
        }
    }

    /// Whether two of a map's keys are equal. `room` is overwritten.
    pub fn repeats_key(
        &mut self,
        map: &[u8],
        key_type: Type,
        room: &mut Buffer<u8>,
    ) -> Result<bool> {
        let mut from = Cursor(map);
        room.truncate(0);
        while !from.is_at_end() {
            self.put_entry(room, |forms, out| forms.put_element(out, &mut from, key_type))?;
            from.element()?;
        }
        let key = |entry: &Entry| &room[entry.key.range()];
        self.entries.sort_unstable_by_key(key);
        let repeats = self.entries.windows(2).any(|pair| key(&pair[0]) == key(&pair[1]));
        self.entries.truncate(0);
        Ok(repeats)
    }

    fn put_elements(&mut self, out: &mut Buffer<u8>, from: &mut Cursor, ty: Type) -> Result<()> {
        let (first_entry, mut index) = (self.entries.len(), 0);
        while !from.is_at_end() {
            let part = ty.part(index).ok_or_else(damaged)?.ty;
            let mut put = |forms: &mut Self, out: &mut _| forms.put_element(out, from, part);
            match ty {
                Type::Map { .. } if index % 2 == 0 => self.put_entry(out, put)?,
                _ => put(self, out)?,
            }
            index += 1;
        }
        self.sort_entries(out, first_entry)
    }

    fn put_json(&mut self, out: &mut Buffer<u8>, json: &[u8]) -> Result<()> {
        // Reading it whole bounds its depth, and so that of the calls below.
        let checked = Reader::new(json).whole()?;
        self.put_json_value(out, &mut Reader::new(checked))
    }

    fn put_json_value(&mut self, out: &mut Buffer<u8>, reader: &mut Reader) -> Result<()> {
        match reader.start()? {
            Start::Null => out.push(NULL),
            Start::Boolean(value) => out.push(if value { Rank::True } else { Rank::False } as u8),
            Start::Number(digits) => {
                let value: f64 = fast_float2::parse(digits).map_err(|_| damaged())?;
                out.push(Rank::Number as u8)?;
                out.extend(&float_bytes(value + 0.0))
            }
            Start::String(string) => {
                out.push(Rank::String as u8)?;
                append(out, Cell::Text(string.text(&mut self.text)?), Type::String)
            }
            Start::Array(mut items) => {
                out.push(Rank::Array as u8)?;
                while reader.has_next(&mut items)? {
                    self.put_json_value(out, reader)?;
                }
                out.push(END)
            }
            Start::Object(mut members) => {
                out.push(Rank::Object as u8)?;
                let first_entry = self.entries.len();
                while reader.has_next(&mut members)? {
                    let name = reader.key()?;
                    self.put_entry(out, |forms, out| {
                        append(out, Cell::Text(name.text(&mut forms.text)?), Type::String)
                    })?;
                    self.put_json_value(out, reader)?;
                }
                self.sort_entries(out, first_entry)?;
                out.push(END)
            }
        }
    }

    /// Begins an entry, which goes on to the next one.
    fn put_entry(
        &mut self,
        out: &mut Buffer<u8>,
        put_key: impl FnOnce(&mut Self, &mut Buffer<u8>) -> Result<()>,
    ) -> Result<()> {
        let start = out.len();
        put_key(self, out)?;
        let key = Span::new(start, out.len() - start);
        self.entries.push(Entry { key, whole: key })
    }

    /// Puts the entries from `first` on, which end `out`, in order. Of equal keys the last stays.
    fn sort_entries(&mut self, out: &mut Buffer<u8>, first: usize) -> Result<()> {
        let (entries, end) = (&mut self.entries[first..], out.len());
        if !entries.is_sorted_by(|a, b| out[a.key.range()] < out[b.key.range()]) {
            let mut start = end;
            for entry in entries.iter_mut().rev() {
                let own_start = entry.key.start as usize;
                (entry.whole, start) = (Span::new(own_start, start - own_start), own_start);
            }
            self.text.truncate(0);
            self.text.extend(&out[start..])?;
            out.truncate(start);
            let copied =
                |span: Span| &self.text[span.start as usize - start..][..span.len as usize];
            entries.sort_unstable_by_key(|entry| (copied(entry.key), entry.key.start));
            for alike in entries.chunk_by(|a, b| copied(a.key) == copied(b.key)) {
                out.extend(copied(alike[alike.len() - 1].whole))?;
            }
        }
        self.entries.truncate(first);
        Ok(())
    }
}

/// Where each float in a value ends that is 0 or -0.
fn zeros(value: &[u8]) -> impl Iterator<Item = (usize, f64)> {
    let mut from = Cursor(value);
    let next = move || Some((from.0.first().and_then(|_| from.token().ok())?, from.0.len()));
    std::iter::from_fn(next).filter_map(|(token, left)| match token {
        Token::Float(bytes) => {
            Some((value.len() - left, float_of(bytes).ok().filter(|&float| float == 0.0)?))
        }
        _ => None,
    })
}

/// Whether a value has a float that is `zero`, sign and all.
pub fn has_zero(value: &[u8], zero: f64) -> bool {
    zeros(value).any(|(_, float)| float.to_bits() == zero.to_bits())
}

/// The value, with `zero` in place of every 0 and -0.
pub fn sign_zeros(value: &[u8], zero: f64) -> Vec<u8> {
    let (mut signed, bytes) = (value.to_vec(), float_bytes(zero));
    zeros(value).for_each(|(end, _)| signed[end - bytes.len()..end].copy_from_slice(&bytes));
    signed
}
