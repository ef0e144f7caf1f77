//! Nested values as DuckDB writes them, which is not JSON: `[a, 'b,c']`, `{'x': 1}`, `{k=NULL}`.
//!
//! They are rewritten as JSON, so that one parser checks them.

use spillway_page::json::{Reader, put_string};
use spillway_page::text::{Misfit, parse_column};
use spillway_page::{Buffer, Column, Field, Result, TextsBuilder, Type};

/// Reads a string column whose cells are in either form. A cell in neither is refused as JSON.
pub fn parse(column: &Column, ty: Type) -> Result<Result<Column, Misfit>> {
    let texts = column.texts();
    let mut rewritten = TextsBuilder::with_capacity(column.rows(), texts.total_len())?;
    let (mut json, mut room) = (Buffer::default(), Buffer::default());
    for text in texts.iter() {
        json.truncate(0);
        let mut literal = Literal { rest: text, json: &mut json, room: &mut room };
        let is_literal = literal.value(ty)? && literal.rest.trim_ascii().is_empty();
        rewritten.push(if is_literal { &json } else { text })?;
    }
    parse_column(&Column::new(rewritten.finish(), None), ty)
}

/// Each method tells whether the text had the form that it reads.
struct Literal<'a> {
    rest: &'a [u8],
    json: &'a mut Buffer<u8>,
    room: &'a mut Buffer<u8>,
}

impl Literal<'_> {
    fn take(&mut self, token: &[u8]) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, ty: Type) -> Result<bool> {
        let (open, close, [json_open, json_close]) = match ty {
            Type::List { .. } => (b"[", b"]", *b"[]"),
            Type::Tuple { .. } => (b"(", b")", *b"[]"),
            Type::Map { .. } => (b"{", b"}", *b"[]"),
            Type::Struct { .. } => (b"{", b"}", *b"{}"),
            _ => return self.scalar(ty),
        };
        if self.take(b"NULL") {
            return self.json.extend(b"null").map(|()| true);
        } else if !self.take(open) {
            return Ok(false);
        }
        self.json.push(json_open)?;
        let mut index = 0;
        while !self.take(close) {
            if index > 0 {
                self.json.push(b',')?;
            }
            if (index > 0 && !self.take(b",")) || !self.item(ty, index)? {
                return Ok(false);
            }
            index += 1;
        }
        self.json.push(json_close).map(|()| true)
    }

    fn item(&mut self, ty: Type, index: usize) -> Result<bool> {
        let part = match ty {
            Type::Map { parts } => {
                self.json.push(b'[')?;
                let has_key = self.value(parts[0].ty)? && self.take(b"=");
                self.json.push(b',')?;
                let has_value = has_key && self.value(parts[1].ty)?;
                return self.json.push(b']').map(|()| has_value);
            }
            Type::Struct { .. } => {
                let has_name = self.scalar(Type::String)? && self.take(b":");
                self.json.push(b':')?;
                let is_named = |part: &&Field| has_name && part.name.as_bytes() == &self.room[..];
                ty.parts().iter().find(is_named)
            }
            _ => ty.part(index),
        };
        part.map_or(Ok(false), |part| self.value(part.ty))
    }

    /// Leaves its text in `room`.
    fn scalar(&mut self, ty: Type) -> Result<bool> {
        self.room.truncate(0);
        if self.take(b"'") {
            loop {
                let byte;
                (byte, self.rest) = match self.rest {
                    [] => return Ok(false),
                    [b'\'', ..] => break,
                    [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
                };
                self.room.push(byte)?;
            }
            self.rest = &self.rest[1..];
        } else {
            let json = (ty == Type::Json).then(|| Reader::new(self.rest).whole().ok()).flatten();
            let plain_len = self.rest.iter().take_while(|byte| !b",=])}".contains(byte)).count();
            let text;
            (text, self.rest) = self.rest.split_at(json.map_or(plain_len, <[u8]>::len));
            match text.trim_ascii() {
                b"" => return Ok(false),
                // These are JSON's own, and DuckDB would have put them in quotes.
                text if json.is_none() && (text == b"null" || text.contains(&b'"')) => {
                    return Ok(false);
                }
                b"NULL" => return self.json.extend(b"null").map(|()| true),
                text => self.room.extend(text)?,
            }
        }
        let is_number = ty.is_number() && self.room.last().is_some_and(u8::is_ascii_digit);
        if is_number || matches!(ty, Type::Boolean | Type::Json) {
            self.json.extend(self.room)?;
        } else {
            put_string(self.json, self.room)?;
        }
        Ok(true)
    }
}
