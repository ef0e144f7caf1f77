//! Nested values into JSON.

use super::cursor::Token;
use super::{Cursor, Dialect, damaged};
use crate::json::put_string;
use crate::text::{MAX_SCALAR_LEN, binary};
use crate::{Buffer, Cell, Column, Field, Result, TextsBuilder, Type};

/// The column's values as strings.
pub fn format_column(column: &Column, ty: Type, dialect: Dialect) -> Result<Column> {
    let (values, nulls, mut printer) = (column.texts(), column.null_flags(), Printer::new(dialect));
    let expected = values.total_len() * 3 / 2 + 2 * column.rows();
    let mut texts = TextsBuilder::with_capacity(column.rows(), expected)?;
    for (row, value) in values.iter().enumerate() {
        texts.push_by(|out| if nulls.at(row) { Ok(()) } else { printer.print(out, value, ty) })?;
    }
    Ok(Column::new(texts.finish(), column.nulls.clone()))
}

/// Writes JSON, and keeps its working memory from one value to the next.
pub struct Printer {
    dialect: Dialect,
    room: Buffer<u8>,
}

impl Printer {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, room: Buffer::default() }
    }

    /// Adds a value of a nested type to `out`. Bytes that are no such value are an error.
    pub fn print(&mut self, out: &mut Buffer<u8>, value: &[u8], ty: Type) -> Result<()> {
        let mut from = Cursor(value);
        self.put_elements(out, &mut from, ty)?;
        from.finish()
    }

    /// The same for one element, of any type.
    pub fn print_element(
        &mut self,
        out: &mut Buffer<u8>,
        element: &[u8],
        part: &Field,
    ) -> Result<()> {
        let mut from = Cursor(element);
        self.put_element(out, &mut from, part)?;
        from.finish()
    }

    fn put_elements(&mut self, out: &mut Buffer<u8>, from: &mut Cursor, ty: Type) -> Result<()> {
        let is_object = match ty {
            Type::Struct { .. } => self.dialect != Dialect::Facade,
            Type::Map { parts } => self.dialect == Dialect::Ndjson && can_be_name(&parts[0]),
            _ => false,
        };
        let [opener, closer] = if is_object { *b"{}" } else { *b"[]" };
        out.push(opener)?;
        let start = out.len();
        match ty {
            Type::List { parts } => {
                while !from.is_at_end() {
                    self.put_element(out, from, &parts[0])?;
                    out.push(b',')?;
                }
            }
            Type::Map { parts } if is_object => {
                while !from.is_at_end() {
                    self.put_name(out, from, &parts[0])?;
                    self.put_element(out, from, &parts[1])?;
                    out.push(b',')?;
                }
            }
            Type::Map { parts } => {
                while !from.is_at_end() {
                    self.put_elements(out, from, Type::Tuple { parts })?;
                    out.push(b',')?;
                }
            }
            _ => {
                for part in ty.parts() {
                    if is_object {
                        put_string(out, part.name.as_bytes())?;
                        out.push(b':')?;
                    }
                    self.put_element(out, from, part)?;
                    out.push(b',')?;
                }
            }
        }
        // The last comma gives way.
        out.truncate(start.max(out.len() - 1));
        out.push(closer)
    }

    /// Adds a map's key as a member's name.
    fn put_name(&mut self, out: &mut Buffer<u8>, from: &mut Cursor, key: &Field) -> Result<()> {
        let start = out.len();
        self.put_element(out, from, key)?;
        if out[start] != b'"' {
            out.extend(b"\"\"")?;
            out[start..].rotate_right(1);
        }
        out.push(b':')
    }

    #[inline(always)]
    fn put_element(&mut self, out: &mut Buffer<u8>, from: &mut Cursor, part: &Field) -> Result<()> {
        match from.token()? {
            Token::Open if part.ty.is_nested() => {
                self.put_elements(out, from, part.ty)?;
                from.close()
            }
            Token::Null if part.nullable => out.extend(b"null"),
            token => match token.cell(part.ty, &mut self.room)? {
                Cell::Null => Err(damaged()),
                Cell::Text(text) => put_text(out, text, part.ty, self.dialect),
                number => put_number(out, number, part.ty, self.dialect),
            },
        }
    }
}

fn can_be_name(key: &Field) -> bool {
    !key.nullable && !key.ty.is_nested() && key.ty != Type::Json
}

#[inline]
fn put_text(out: &mut Buffer<u8>, text: &[u8], ty: Type, dialect: Dialect) -> Result<()> {
    match (ty, dialect) {
        (Type::Bytes, _) => put_bytes(out, text, dialect),
        _ if !text.is_ascii() && str::from_utf8(text).is_err() => Err(damaged()),
        (Type::Json, Dialect::Plain | Dialect::Ndjson) => out.extend(text),
        _ => put_string(out, text),
    }
}

fn put_bytes(out: &mut Buffer<u8>, bytes: &[u8], dialect: Dialect) -> Result<()> {
    out.push(b'"')?;
    for &byte in bytes {
        let [high, low] = binary::to_hex(byte);
        match dialect {
            Dialect::Facade => out.extend(&[high, low])?,
            _ if binary::is_plain(byte) => out.push(byte)?,
            _ => out.extend(&[b'\\', b'\\', b'x', high, low])?,
        }
    }
    out.push(b'"')
}

#[inline(always)]
fn put_number(out: &mut Buffer<u8>, number: Cell, ty: Type, dialect: Dialect) -> Result<()> {
    let (spelled_as, is_quoted) = match (number, ty, dialect) {
        (Cell::Float(value), _, Dialect::Facade) => (Type::Float, !value.is_finite()),
        (Cell::Float(value), ..) => (ty, !value.is_finite()),
        (_, Type::TIMESTAMP, Dialect::Facade) => (Type::Int, false),
        _ => (ty, dialect.quotes(ty)),
    };
    let (room, quotes) = (out.spare(MAX_SCALAR_LEN + 2)?, usize::from(is_quoted));
    room[0] = b'"';
    let end = quotes + number.put_number(spelled_as, &mut room[quotes..]);
    room[end] = b'"';
    out.advance(end + quotes);
    Ok(())
}
