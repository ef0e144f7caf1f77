//! Lists, tuples, structs and maps, as bytes that sort as their values do. To operators and to the
//! store they are texts like any other. `docs/format.md` has the bytes, which are permanent.
//!
//! A value is its elements, one after another. Those of a map are each key and then its value.
//! An element's first byte says what it is, so it can be passed over without its type.

mod cursor;
mod from_json;
mod key_form;
mod pick;
pub mod single;
mod texts;
mod to_json;

pub use cursor::{Cursor, count};
pub use from_json::{Parser, may_be_quoted, parse_column, parse_facade_value, unexpected};
pub use key_form::{KeyForms, has_zero, key_column, sign_zeros};
pub use pick::{ElementsBuilder, explode};
pub use texts::{append_split, split_len};
pub use to_json::{Printer, format_column};

use crate::record::key;
use crate::{Buffer, Cell, Error, Result, Type, error};

const END: u8 = 0;
const TEXT: u8 = key::TEXT_TAG;
const NESTED: u8 = 2;
const FLOAT: u8 = 3;
const NULL: u8 = 0xFF;

/// How a nested value is spelled in JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// For files and casts. Scalars that JSON lacks are strings, spelled as in CSV.
    Plain,
    /// The same, but as other readers of NDJSON need: a map is an object where its keys allow, and
    /// a fraction that a float could not keep is a string.
    Ndjson,
    /// For frames, where `JSON.parse` must lose nothing and leave little to do.
    /// `lib/values/wire.ts` has the rules.
    Facade,
}

impl Dialect {
    /// Whether the values of a type that is stored as an integer are strings.
    #[inline]
    pub fn quotes(self, ty: Type) -> bool {
        match (self, ty) {
            (Self::Facade, Type::BigInt | Type::Decimal { .. }) => true,
            (Self::Ndjson, Type::Decimal { precision, scale: 1.. }) => {
                u32::from(precision) > f64::DIGITS
            }
            _ => ty.is_time(),
        }
    }
}

/// Adds an element of type `ty` to the value that is being built.
#[inline(always)]
pub fn append(out: &mut Buffer<u8>, cell: Cell, ty: Type) -> Result<()> {
    const LONGEST_NUMBER: usize = 17;
    let len = match cell {
        Cell::Null => return out.push(NULL),
        Cell::Int(value) => key::put_int(out.spare(LONGEST_NUMBER)?, 0, value, 0),
        Cell::Wide(value) => key::put_wide(out.spare(LONGEST_NUMBER)?, 0, value, 0),
        Cell::Float(value) => {
            out.push(FLOAT)?;
            return out.extend(&float_bytes(value));
        }
        Cell::Text(elements) if ty.is_nested() => enclose(out, NESTED, elements)?,
        Cell::Text(text) => match key::escapes_in(text) {
            0 => enclose(out, TEXT, text)?,
            escapes => {
                let room = out.spare(text.len() + escapes + 2)?;
                room[0] = TEXT;
                key::put_escaped(room, 1, text, 0)
            }
        },
    };
    out.advance(len);
    Ok(())
}

/// Writes in the spare room, and returns the length.
#[inline]
fn enclose(out: &mut Buffer<u8>, tag: u8, bytes: &[u8]) -> Result<usize> {
    let room = out.spare(bytes.len() + 2)?;
    room[0] = tag;
    room[1..=bytes.len()].copy_from_slice(bytes);
    room[bytes.len() + 1] = END;
    Ok(bytes.len() + 2)
}

/// A float as in a key, except that -0 keeps a place of its own, just before 0.
#[inline(always)]
fn float_bytes(value: f64) -> [u8; 8] {
    let rank = key::float_rank(value) - i64::from(value == 0.0 && value.is_sign_negative());
    (rank ^ i64::MIN).to_be_bytes()
}

#[cold]
fn damaged() -> Error {
    error!(Corrupt, "a nested value is damaged")
}
