//! Just enough of Thrift's compact protocol to walk a footer and to read a page's header. The
//! library keeps both private, and decodes a footer only whole.

use std::io::{self, BufReader, Read};

use spillway_page::{Error, Result};

use crate::columnar::{Region, damaged, own_error};

const MAX_DEPTH: usize = 32;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;

/// The integers and booleans of a struct, and the structs in it, by the ids of their fields.
#[derive(Default)]
pub struct Struct {
    numbers: [Option<i64>; 9],
    parts: Vec<(i16, Struct)>,
}

impl Struct {
    pub fn optional(&self, id: usize) -> Option<i64> {
        self.numbers[id]
    }

    pub fn count(&self, id: usize) -> Result<u32> {
        let count = self.optional(id).and_then(|count| i32::try_from(count).ok()?.try_into().ok());
        count.ok_or_else(malformed)
    }

    pub fn part(&self, id: i16) -> Result<&Self> {
        self.parts.iter().find(|(own, _)| *own == id).map(|(_, part)| part).ok_or_else(malformed)
    }
}

#[derive(Clone, Copy, Default)]
pub struct FieldHeader {
    pub id: i16,
    kind: u8,
}

pub struct Thrift {
    bytes: BufReader<Region>,
    len: usize,
}

pub fn malformed() -> Error {
    damaged("its metadata is malformed")
}

/// What comes before `len` structs in a list.
pub fn list_of_structs(mut len: usize) -> Vec<u8> {
    if len < 15 {
        return vec![(len as u8) << 4 | STRUCT];
    }
    let mut header = vec![0xF0 | STRUCT];
    while len >= 0x80 {
        header.push(len as u8 | 0x80);
        len >>= 7;
    }
    header.push(len as u8);
    header
}

fn unreadable(cause: io::Error) -> Error {
    own_error(&cause).unwrap_or_else(malformed)
}

impl Thrift {
    pub fn new(bytes: Region, read_ahead: usize) -> Self {
        Self { len: bytes.len(), bytes: BufReader::with_capacity(read_ahead, bytes) }
    }

    /// How many bytes have been taken.
    pub fn position(&self) -> usize {
        self.len - self.bytes.get_ref().len() - self.bytes.buffer().len()
    }

    /// Moves `field` on to the next field of its struct, if there is one.
    pub fn next_field(&mut self, field: &mut FieldHeader) -> Result<bool> {
        let header @ 1.. = self.byte()? else { return Ok(false) };
        let id = match header >> 4 {
            0 => self.integer()? as i16,
            step => field.id.wrapping_add(step.into()),
        };
        *field = FieldHeader { id, kind: header & 15 };
        Ok(true)
    }

    /// The length of a list of structs, which then follow.
    pub fn structs(&mut self, field: FieldHeader) -> Result<u64> {
        match (field.kind, self.list()?) {
            (LIST, (len, STRUCT) | (len @ 0, _)) => Ok(len),
            _ => Err(malformed()),
        }
    }

    pub fn read_struct(&mut self) -> Result<Struct> {
        self.struct_at(0)
    }

    pub fn skip(&mut self, field: FieldHeader) -> Result<()> {
        self.skip_at(field.kind, 0)
    }

    fn struct_at(&mut self, depth: usize) -> Result<Struct> {
        let (mut read, mut field) = (Struct::default(), FieldHeader::default());
        while self.next_field(&mut field)? {
            let number = match field.kind {
                TRUE | FALSE => (field.kind == TRUE).into(),
                I16..=I64 => self.integer()?,
                STRUCT if depth == 0 && read.parts.len() < read.numbers.len() => {
                    read.parts.push((field.id, self.struct_at(1)?));
                    continue;
                }
                kind => {
                    self.skip_at(kind, depth + 1)?;
                    continue;
                }
            };
            if let Some(slot) = read.numbers.get_mut(field.id as usize) {
                *slot = Some(number);
            }
        }
        Ok(read)
    }

    fn skip_at(&mut self, kind: u8, depth: usize) -> Result<()> {
        match kind {
            _ if depth > MAX_DEPTH => Err(malformed()),
            TRUE | FALSE => Ok(()),
            BYTE => self.skip_bytes(1),
            I16..=I64 => self.unsigned().map(drop),
            DOUBLE => self.skip_bytes(8),
            BINARY => self.unsigned().and_then(|len| self.skip_bytes(len)),
            LIST | SET => match self.list()? {
                (len, TRUE | FALSE) => self.skip_bytes(len),
                (len, kind) => (0..len).try_for_each(|_| self.skip_at(kind, depth + 1)),
            },
            STRUCT => self.struct_at(depth + 1).map(drop),
            _ => Err(malformed()),
        }
    }

    fn list(&mut self) -> Result<(u64, u8)> {
        let header = self.byte()?;
        let len = if header >> 4 == 15 { self.unsigned()? } else { (header >> 4).into() };
        Ok((len, header & 15))
    }

    pub fn skip_bytes(&mut self, len: u64) -> Result<()> {
        let skipped = io::copy(&mut self.bytes.by_ref().take(len), &mut io::sink());
        if skipped.map_err(unreadable)? == len { Ok(()) } else { Err(malformed()) }
    }

    fn integer(&mut self) -> Result<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    pub fn unsigned(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(malformed())
    }

    fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.bytes.read_exact(&mut bytes).map_err(unreadable).map(|()| bytes)
    }
}
