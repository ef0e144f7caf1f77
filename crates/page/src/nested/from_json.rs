//! JSON into nested values. Nothing is dropped or rounded, except that floats take the nearest.

use super::{Dialect, END, KeyForms, NESTED, NULL, append};
use crate::json::{self, Items, Quoted, Reader, Start};
use crate::text::{Misfit, binary, excerpt, misfit, parse_scalar, parse_value, shortened};
use crate::{Buffer, Cell, Column, Error, Field, Result, Span, TextsBuilder, Type, Value, error};

/// Reads a string column as a nested type or as JSON. A blank is null, and so is `null`.
pub fn parse_column(column: &Column, ty: Type, dialect: Dialect) -> Result<Result<Column, Misfit>> {
    let (texts, mut parser) = (column.texts(), Parser::new(dialect));
    let mut values = TextsBuilder::with_capacity(column.rows(), texts.total_len())?;
    let mut nulls = Buffer::stale(column.rows())?;
    for (row, text) in texts.iter().enumerate() {
        let is_null = matches!(text.trim_ascii(), b"" | b"null");
        nulls[row] = is_null.into();
        let parse = |out: &mut _| if is_null { Ok(()) } else { parser.parse(out, text, ty) };
        if let Err(error) = values.push_by(parse) {
            return Ok(Err(Misfit { row, error }));
        }
    }
    Ok(Ok(Column::with_flags(values.finish(), nulls)))
}

/// Reads the text that a frame would have for a value.
pub fn parse_facade_value(text: &[u8], ty: Type) -> Result<Value> {
    if !ty.is_nested() {
        return parse_value(text, ty);
    }
    let mut value = Buffer::with_capacity(text.len())?;
    Parser::new(Dialect::Facade).parse(&mut value, text, ty)?;
    Ok(Value::Text(value.to_vec()))
}

/// Reads JSON, and keeps its working memory from one value to the next.
pub struct Parser {
    dialect: Dialect,
    /// Where the fields of every struct that is open were put, the innermost last.
    fields: Buffer<Span>,
    text: Buffer<u8>,
    room: Buffer<u8>,
    forms: KeyForms,
}

impl Parser {
    pub fn new(dialect: Dialect) -> Self {
        let (fields, text, room, forms) = Default::default();
        Self { dialect, fields, text, room, forms }
    }

    /// Adds to `out` the value that some UTF-8 spells, of a nested type or of JSON.
    pub fn parse(&mut self, out: &mut Buffer<u8>, text: &[u8], ty: Type) -> Result<()> {
        let mut reader = Reader::new(text);
        match ty {
            Type::Json => json::put_compact(out, reader.whole()?)?,
            _ => {
                let start = reader.start()?;
                self.put_elements(out, &mut reader, start, ty)?;
            }
        }
        reader.finish()
    }

    /// The same for one element, of any type.
    pub fn parse_element(&mut self, out: &mut Buffer<u8>, text: &[u8], part: &Field) -> Result<()> {
        let mut reader = Reader::new(text);
        self.put_element(out, &mut reader, part)?;
        reader.finish()
    }

    fn put_elements(
        &mut self,
        out: &mut Buffer<u8>,
        reader: &mut Reader,
        start: Start,
        ty: Type,
    ) -> Result<()> {
        let is_facade = self.dialect == Dialect::Facade;
        match (start, ty) {
            (Start::Array(mut items), Type::List { parts }) => {
                while reader.has_next(&mut items)? {
                    self.put_element(out, reader, &parts[0]).map_err(in_item(&items))?;
                }
                Ok(())
            }
            (Start::Array(items), Type::Tuple { .. }) => self.put_in_order(out, reader, items, ty),
            (Start::Array(items), Type::Struct { .. }) if is_facade => {
                self.put_in_order(out, reader, items, ty)
            }
            (Start::Object(members), Type::Struct { parts }) => {
                self.put_by_name(out, reader, members, &parts)
            }
            (start @ (Start::Array(_) | Start::Object(_)), Type::Map { parts }) => {
                let first = out.len();
                self.put_entries(out, reader, start, ty)?;
                if self.forms.repeats_key(&out[first..], parts[0].ty, &mut self.room)? {
                    return Err(error!(BadInput, "a map has two keys that are equal"));
                }
                Ok(())
            }
            (start, _) => Err(unexpected(&start, ty)),
        }
    }

    fn put_in_order(
        &mut self,
        out: &mut Buffer<u8>,
        reader: &mut Reader,
        mut items: Items,
        ty: Type,
    ) -> Result<()> {
        let miscounted =
            |found| error!(BadInput, "expected {} elements, found {found}", ty.parts().len());
        for part in ty.parts() {
            if !reader.has_next(&mut items)? {
                return Err(miscounted(items.count().to_string()));
            }
            self.put_element(out, reader, part).map_err(|error| match ty {
                Type::Struct { .. } => error.in_field(&part.name),
                _ => in_item(&items)(error),
            })?;
        }
        if reader.has_next(&mut items)? { Err(miscounted("more".into())) } else { Ok(()) }
    }

    /// Puts the members down as they come, and moves them only if the struct has another order.
    fn put_by_name(
        &mut self,
        out: &mut Buffer<u8>,
        reader: &mut Reader,
        mut members: Items,
        parts: &[Field],
    ) -> Result<()> {
        let (first_field, first_byte, mut is_in_order) = (self.fields.len(), out.len(), true);
        self.fields.grow(first_field + parts.len(), Span::default())?;
        while reader.has_next(&mut members)? {
            let (name, usual, start) = (reader.key()?, members.count() - 1, out.len());
            let has_name = |&at: &usize| name.equals(parts[at].name.as_bytes());
            let Some(at) = (usual..parts.len()).chain(0..usual.min(parts.len())).find(has_name)
            else {
                let name = String::from_utf8_lossy(name.text(&mut self.text)?);
                return Err(error!(BadInput, "there is no such field").in_field(&name));
            };
            let in_field = |error: Error| error.in_field(&parts[at].name);
            if self.fields[first_field + at].len > 0 {
                return Err(in_field(error!(BadInput, "the field is given twice")));
            }
            self.put_element(out, reader, &parts[at]).map_err(in_field)?;
            self.fields[first_field + at] = Span::new(start - first_byte, out.len() - start);
            is_in_order &= at == usual;
        }
        if !is_in_order || members.count() < parts.len() {
            self.room.truncate(0);
            self.room.extend(&out[first_byte..])?;
            out.truncate(first_byte);
            for (part, span) in parts.iter().zip(&self.fields[first_field..]) {
                match span.len {
                    1.. => out.extend(&self.room[span.range()])?,
                    0 if part.nullable => out.push(NULL)?,
                    0 => {
                        let error = error!(BadInput, "expected {}, found no value", part.ty);
                        return Err(error.in_field(&part.name));
                    }
                }
            }
        }
        self.fields.truncate(first_field);
        Ok(())
    }

    /// A map is an array of pairs, or an object whose names spell its keys.
    fn put_entries(
        &mut self,
        out: &mut Buffer<u8>,
        reader: &mut Reader,
        start: Start,
        ty: Type,
    ) -> Result<()> {
        match (start, ty) {
            (Start::Array(mut items), Type::Map { parts }) => {
                while reader.has_next(&mut items)? {
                    let pair = reader.start()?;
                    self.put_elements(out, reader, pair, Type::Tuple { parts })
                        .map_err(in_item(&items))?;
                }
            }
            (Start::Object(mut members), Type::Map { parts })
                if !parts[0].ty.is_nested() && parts[0].ty != Type::Json =>
            {
                while reader.has_next(&mut members)? {
                    let name = reader.key()?;
                    self.put_spelled(out, name, parts[0].ty)
                        .and_then(|()| self.put_element(out, reader, &parts[1]))
                        .map_err(|error| error.in_field(&String::from_utf8_lossy(name.raw)))?;
                }
            }
            (start, _) => return Err(unexpected(&start, ty)),
        }
        Ok(())
    }

    #[inline(always)]
    fn put_element(
        &mut self,
        out: &mut Buffer<u8>,
        reader: &mut Reader,
        part: &Field,
    ) -> Result<()> {
        let (ty, is_facade) = (part.ty, self.dialect == Dialect::Facade);
        if ty == Type::Json && !is_facade {
            return self.put_json(out, reader.whole()?, part);
        }
        match reader.start()? {
            Start::Null if part.nullable => out.push(NULL),
            start if ty.is_nested() => {
                out.push(NESTED)?;
                self.put_elements(out, reader, start, ty)?;
                out.push(END)
            }
            Start::Boolean(value) if ty == Type::Boolean => {
                append(out, Cell::Int(value.into()), ty)
            }
            Start::Number(digits) if ty.is_number() => append(out, parse_scalar(digits, ty)?, ty),
            Start::Number(ms) if ty == Type::TIMESTAMP && is_facade => {
                append(out, parse_scalar(ms, Type::Int)?, ty)
            }
            Start::String(string) if may_be_quoted(string.raw, ty, is_facade) => {
                self.put_spelled(out, string, ty)
            }
            start => Err(unexpected(&start, ty)),
        }
    }

    fn put_json(&mut self, out: &mut Buffer<u8>, json: &[u8], part: &Field) -> Result<()> {
        match json {
            b"null" if part.nullable => out.push(NULL),
            b"null" => Err(unexpected(&Start::Null, Type::Json)),
            _ => {
                self.room.truncate(0);
                json::put_compact(&mut self.room, json)?;
                append(out, Cell::Text(&self.room), Type::Json)
            }
        }
    }

    /// Adds the scalar that a string spells.
    #[inline]
    fn put_spelled(&mut self, out: &mut Buffer<u8>, string: Quoted, ty: Type) -> Result<()> {
        let text = string.text(&mut self.text)?;
        let cell = match ty {
            Type::String => Cell::Text(text),
            Type::Json => Cell::Text(Reader::new(text).whole()?),
            Type::Bytes => {
                let decode =
                    if self.dialect == Dialect::Facade { binary::unhex } else { binary::unescape };
                let room = self.room.spare(text.len())?;
                let len = decode(room, text).ok_or_else(|| misfit(text, ty))?;
                Cell::Text(&room[..len])
            }
            _ => parse_scalar(text.trim_ascii(), ty)?,
        };
        append(out, cell, ty)
    }
}

/// Whether a string can stand for a value of `ty`: one that JSON lacks, or that many writers quote.
#[inline]
pub fn may_be_quoted(raw: &[u8], ty: Type, is_facade: bool) -> bool {
    match ty {
        Type::Null | Type::Boolean | Type::Int32 | Type::Int => false,
        Type::Float32 | Type::Float => is_facade || !raw.iter().any(u8::is_ascii_digit),
        _ => true,
    }
}

fn in_item(items: &Items) -> impl FnOnce(Error) -> Error {
    let index = items.count() - 1;
    move |error| error.in_item(index)
}

/// The error for a value of a kind that cannot stand for one of `ty`.
#[cold]
pub fn unexpected(start: &Start, ty: Type) -> Error {
    let found = match *start {
        Start::Null => "null".into(),
        Start::Boolean(value) => value.to_string(),
        Start::Number(digits) => shortened(digits),
        Start::String(string) => excerpt(string.raw),
        Start::Array(_) => "an array".into(),
        Start::Object(_) => "an object".into(),
    };
    error!(BadInput, "expected {ty}, found {found}")
}
