//! Reading elements. Nothing here trusts the bytes: whatever they are, the worst is an error.

use super::{END, FLOAT, NESTED, NULL, TEXT, damaged};
use crate::record::key;
use crate::{Buffer, Cell, Result, Type};

/// The elements that are left of a value.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

/// A scalar element, or where a nested one starts or ends.
#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Open,
    End,
    Null,
    /// Still escaped.
    Text(&'a [u8]),
    Float(&'a [u8; 8]),
    Exact {
        is_negative: bool,
        digits: &'a [u8],
    },
}

impl<'a> Cursor<'a> {
    /// The bytes of the next element, if the value or the nested element that it is in has one.
    #[inline(always)]
    pub fn element(&mut self) -> Result<Option<&'a [u8]>> {
        if self.is_at_end() {
            return Ok(None);
        }
        let (start, mut depth) = (self.0, 0usize);
        loop {
            match self.token()? {
                Token::Open => depth += 1,
                Token::End => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Ok(Some(&start[..start.len() - self.0.len()]));
            }
        }
    }

    /// The bytes of the element after `skipped` others.
    #[inline]
    pub fn nth(mut self, skipped: usize) -> Result<Option<&'a [u8]>> {
        for _ in 0..skipped {
            if self.element()?.is_none() {
                break;
            }
        }
        self.element()
    }

    #[inline(always)]
    pub(super) fn is_at_end(&self) -> bool {
        self.0.first().is_none_or(|&tag| tag == END)
    }

    /// Checks that nothing is left.
    pub(super) fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(damaged()) }
    }

    /// Moves past the end of a nested element.
    #[inline]
    pub(super) fn close(&mut self) -> Result<()> {
        self.0 = self.0.strip_prefix(&[END]).ok_or_else(damaged)?;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn token(&mut self) -> Result<Token<'a>> {
        let (token, rest) = split_token(self.0).ok_or_else(damaged)?;
        self.0 = rest;
        Ok(token)
    }
}

#[inline(always)]
fn split_token(bytes: &[u8]) -> Option<(Token<'_>, &[u8])> {
    let (&tag, rest) = bytes.split_first()?;
    match tag {
        0x6F..=0x90 => {
            let is_negative = tag < 0x80;
            let (digits, rest) = rest.split_at_checked(key::int_header(tag).1)?;
            Some((Token::Exact { is_negative, digits }, rest))
        }
        TEXT => memchr::memchr(END, rest).map(|len| (Token::Text(&rest[..len]), &rest[len + 1..])),
        FLOAT => rest.split_first_chunk().map(|(bytes, rest)| (Token::Float(bytes), rest)),
        NESTED => Some((Token::Open, rest)),
        END => Some((Token::End, rest)),
        NULL => Some((Token::Null, rest)),
        _ => None,
    }
}

impl<'a> Token<'a> {
    /// The scalar of type `ty` that this is. A text that was escaped is restored in `room`.
    #[inline(always)]
    pub fn cell<'b>(self, ty: Type, room: &'b mut Buffer<u8>) -> Result<Cell<'b>>
    where
        'a: 'b,
    {
        match self {
            Self::Null => Ok(Cell::Null),
            Self::Float(bytes) if ty.is_float() => float_of(bytes).map(Cell::Float),
            Self::Text(stored) if ty.is_text() && !ty.is_nested() => {
                restored(stored, room).map(Cell::Text)
            }
            Self::Exact { is_negative, digits } if !ty.is_text() && !ty.is_float() => {
                let add = |value: i128, &digit: &u8| value << 8 | i128::from(digit);
                let (value, (least, most)) =
                    (digits.iter().fold(-i128::from(is_negative), add), ty.range());
                match ty {
                    _ if value < least || value > most => Err(damaged()),
                    Type::Decimal { .. } => Ok(Cell::Wide(value)),
                    _ => Ok(Cell::Int(value as i64)),
                }
            }
            _ => Err(damaged()),
        }
    }
}

#[inline(always)]
pub(super) fn float_of(bytes: &[u8; 8]) -> Result<f64> {
    key::get_float(bytes, 0, 0).0.ok_or_else(damaged)
}

#[inline]
fn restored<'a>(stored: &'a [u8], room: &'a mut Buffer<u8>) -> Result<&'a [u8]> {
    if key::escapes_in(stored) == 0 {
        return Ok(stored);
    }
    room.truncate(0);
    let len = key::restore_text(room.spare(stored.len())?, stored, 0);
    room.advance(len);
    Ok(room)
}

/// The number of a value's elements.
#[inline]
pub fn count(value: &[u8]) -> Result<usize> {
    let (mut elements, mut count) = (Cursor(value), 0);
    while elements.element()?.is_some() {
        count += 1;
    }
    Ok(count)
}
