//! A strict reader of JSON, which its caller steps through. Beyond JSON it knows only the numbers
//! `NaN`, `Infinity` and `-Infinity`, which Python and DuckDB write.

use super::Quoted;
use crate::text::excerpt;
use crate::{Error, Result, error};

/// How deep arrays and objects may lie in a value of the type JSON. The facade has its twin.
pub const MAX_DEPTH: usize = 1000;

/// The text must be UTF-8.
#[derive(Clone)]
pub struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

/// A scalar, or the opening of an array or an object.
pub enum Start<'a> {
    Null,
    Boolean(bool),
    Number(&'a [u8]),
    String(Quoted<'a>),
    Array(Items),
    Object(Items),
}

/// An array or an object that is being read.
pub struct Items {
    closer: u8,
    count: usize,
}

impl Items {
    /// An object that has had a member already.
    pub fn of_open_object() -> Self {
        Self { closer: b'}', count: 1 }
    }

    /// How many have been begun.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self::starting_at(text, 0)
    }

    pub fn starting_at(text: &'a [u8], at: usize) -> Self {
        Self { text, at }
    }

    /// Moves past white space, and gives the position after it.
    pub fn next_position(&mut self) -> usize {
        self.peek();
        self.at
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    #[inline(always)]
    pub fn start(&mut self) -> Result<Start<'a>> {
        let items = |closer| Items { closer, count: 0 };
        Ok(match self.peek() {
            Some(b'"') => Start::String(self.string()?),
            Some(b'-') if self.take(b"-Infinity") => Start::Number(b"-Infinity"),
            Some(b'-' | b'0'..=b'9') => Start::Number(self.number()?),
            _ if self.take(b"[") => Start::Array(items(b']')),
            _ if self.take(b"{") => Start::Object(items(b'}')),
            _ if self.take(b"null") => Start::Null,
            _ if self.take(b"true") => Start::Boolean(true),
            _ if self.take(b"false") => Start::Boolean(false),
            _ if self.take(b"NaN") => Start::Number(b"NaN"),
            _ if self.take(b"Infinity") => Start::Number(b"Infinity"),
            _ => return Err(self.unexpected("a value")),
        })
    }

    /// Moves to the next item or member, or else past the end of them all.
    #[inline(always)]
    pub fn has_next(&mut self, items: &mut Items) -> Result<bool> {
        if self.peek() == Some(items.closer) {
            self.at += 1;
            return Ok(false);
        }
        if items.count > 0 && !self.take(b",") {
            return Err(self.unexpected(&format!("',' or '{}'", char::from(items.closer))));
        }
        items.count += 1;
        Ok(true)
    }

    /// Reads a member's name, and moves to its value.
    #[inline]
    pub fn key(&mut self) -> Result<Quoted<'a>> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a name in double quotes"));
        }
        let key = self.string()?;
        self.peek();
        if self.take(b":") { Ok(key) } else { Err(self.unexpected("':'")) }
    }

    /// Checks that the next value is JSON, and gives its text.
    pub fn whole(&mut self) -> Result<&'a [u8]> {
        self.text_of_next::<true>()
    }

    /// The same, for a value whose numbers need not be finite.
    pub fn whole_or_non_finite(&mut self) -> Result<&'a [u8]> {
        self.text_of_next::<false>()
    }

    fn text_of_next<const IS_FINITE: bool>(&mut self) -> Result<&'a [u8]> {
        let start = self.next_position();
        self.skip::<IS_FINITE>(MAX_DEPTH)?;
        Ok(&self.text[start..self.at])
    }

    /// Checks that nothing is left.
    pub fn finish(mut self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.unexpected("the end")))
    }

    fn skip<const IS_FINITE: bool>(&mut self, levels_left: usize) -> Result<()> {
        let mut items = match self.start()? {
            Start::Array(items) | Start::Object(items) => items,
            Start::Number(word @ [.., b'N' | b'y']) if IS_FINITE => {
                self.at -= word.len();
                return Err(self.unexpected("a value"));
            }
            _ => return Ok(()),
        };
        if levels_left == 0 {
            return Err(error!(Limit, "too many levels in a JSON value: the most is {MAX_DEPTH}"));
        }
        while self.has_next(&mut items)? {
            if items.closer == b'}' {
                self.key()?;
            }
            self.skip::<IS_FINITE>(levels_left - 1)?;
        }
        Ok(())
    }

    /// Moves past white space, and gives the byte after it.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self, word: &[u8; N]) -> bool {
        let is_next = self.text[self.at..].first_chunk() == Some(word);
        self.at += if is_next { N } else { 0 };
        is_next
    }

    #[inline]
    fn string(&mut self) -> Result<Quoted<'a>> {
        let quoted = Quoted::scan(&self.text[self.at + 1..]).map_err(|valid| {
            self.at += 1 + valid;
            self.unexpected("the rest of a well-formed string")
        })?;
        self.at += quoted.raw.len() + 2;
        Ok(quoted)
    }

    #[inline]
    fn number(&mut self) -> Result<&'a [u8]> {
        let start = self.at;
        self.take(b"-");
        if !self.take(b"0") {
            self.digits()?;
        }
        if self.take(b".") {
            self.digits()?;
        }
        if self.take(b"e") || self.take(b"E") {
            let _has_sign = self.take(b"+") || self.take(b"-");
            self.digits()?;
        }
        Ok(&self.text[start..self.at])
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<()> {
        let count = self.text[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.unexpected("a digit")) } else { Ok(()) }
    }

    #[cold]
    fn unexpected(&self, expected: &str) -> Error {
        let rest = &self.text[self.at..];
        let found = if rest.is_empty() { "the end".into() } else { excerpt(rest) };
        error!(BadInput, "invalid JSON at byte {}: expected {expected}, found {found}", self.at + 1)
    }
}
