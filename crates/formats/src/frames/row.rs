//! A frame of one row, written straight from its cells.

use spillway_page::nested::{Dialect, Printer};
use spillway_page::text::MAX_SCALAR_LEN;
use spillway_page::{Buffer, Cell, Error, Field, Result, Type};

use super::{ALIGNMENT, BYTES, UTF8, crosses_as_text};

/// What does not fit is only counted.
pub struct RowFrame<'a> {
    out: &'a mut [u8],
    len: usize,
    fault: Option<Error>,
}

impl<'a> RowFrame<'a> {
    pub fn new(out: &'a mut [u8]) -> Self {
        Self { out, len: ALIGNMENT, fault: None }
    }

    #[inline(always)]
    pub fn put(&mut self, field: &Field, cell: Cell) {
        if field.nullable {
            self.put_word(cell.is_null().into());
        }
        match cell {
            Cell::Text(value) if field.ty.is_nested() => self.put_nested(value, field.ty),
            Cell::Text(text) => self.put_text(text, field.ty == Type::Bytes),
            _ if crosses_as_text(field.ty) => {
                self.put_text(cell.spell(field.ty, &mut [0; MAX_SCALAR_LEN]), true)
            }
            Cell::Int(value) if field.ty == Type::BigInt => self.put_word(value as u64),
            Cell::Int(value) => self.put_word((value as f64).to_bits()),
            Cell::Float(value) => self.put_word(value.to_bits()),
            _ => self.put_word(0),
        }
    }

    #[inline(never)]
    fn put_nested(&mut self, value: &[u8], ty: Type) {
        let printed = Buffer::with_capacity(2 * value.len()).and_then(|mut json| {
            Printer::new(Dialect::Facade).print(&mut json, value, ty).map(|()| json)
        });
        match printed {
            Ok(json) => self.put_text(&json, false),
            Err(error) => self.fault = Some(error),
        }
    }

    #[inline(always)]
    fn put_text(&mut self, text: &[u8], is_raw: bool) {
        let encoding = if is_raw || text.is_ascii() { BYTES } else { UTF8 };
        self.put_word(text.len() as u64 | u64::from(encoding) << 32);
        self.put_word(text.len() as u64);
        self.put_section(text);
    }

    #[inline(always)]
    fn put_word(&mut self, word: u64) {
        self.put_section(&word.to_le_bytes());
    }

    #[inline(always)]
    fn put_section(&mut self, bytes: &[u8]) {
        if let Some(room) = self.out.get_mut(self.len..self.len + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.len += bytes.len().next_multiple_of(ALIGNMENT);
    }

    /// Returns the frame's length.
    #[inline]
    pub fn finish(mut self) -> Result<usize> {
        let len = std::mem::take(&mut self.len);
        self.put_word(len as u64 | 1 << 32);
        self.fault.map_or(Ok(len), Err)
    }
}
