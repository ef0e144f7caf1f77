//! One value, for the work that goes a row at a time: looking up a key, or fetching a few rows.

use std::cmp::Ordering;

use crate::nested::{Dialect, Printer};
use crate::record::key::float_rank;
use crate::text::{MAX_SCALAR_LEN, Scalars, excerpt, shortened};
use crate::{Buffer, Column, Result, TextsBuilder, Type, Values};

/// A value in one of the four layouts of [`Values`].
#[derive(Clone, Copy, Debug)]
pub enum Scalar<T> {
    Int(i64),
    Float(f64),
    Wide(i128),
    Text(T),
    Null,
}

pub type Cell<'a> = Scalar<&'a [u8]>;
pub type Value = Scalar<Vec<u8>>;

impl<T: AsRef<[u8]>> Scalar<T> {
    #[inline(always)]
    pub fn cell(&self) -> Cell<'_> {
        match self {
            Self::Int(value) => Cell::Int(*value),
            Self::Float(value) => Cell::Float(*value),
            Self::Wide(value) => Cell::Wide(*value),
            Self::Text(text) => Cell::Text(text.as_ref()),
            Self::Null => Cell::Null,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }
}

impl<'a> Cell<'a> {
    pub fn to_value(self) -> Value {
        match self {
            Self::Int(value) => Value::Int(value),
            Self::Float(value) => Value::Float(value),
            Self::Wide(value) => Value::Wide(value),
            Self::Text(text) => Value::Text(text.to_vec()),
            Self::Null => Value::Null,
        }
    }

    /// The value's text, which is in `room` unless it is text already.
    pub fn spell(self, ty: Type, room: &'a mut [u8; MAX_SCALAR_LEN]) -> &'a [u8] {
        if let Self::Text(text) = self {
            return text;
        }
        let len = self.put_number(ty, room);
        &room[..len]
    }

    /// Spells a value that is not text at the start of `room`, and returns the length.
    #[inline(always)]
    pub(crate) fn put_number(self, ty: Type, room: &mut [u8]) -> usize {
        match self {
            Self::Text(_) | Self::Null => 0,
            Self::Int(value) => Scalars::of_ints(&[value], ty).put(room, 0),
            Self::Float(value) => Scalars::of_floats(&[value], ty).put(room, 0),
            Self::Wide(value) => {
                Scalars::Decimals(&[value], ty.exact_scale().unwrap_or(0)).put(room, 0)
            }
        }
    }

    /// The value as an error message shows it.
    pub fn show(self, ty: Type) -> String {
        match self {
            Self::Text(value) if ty.is_nested() => {
                let mut json = Buffer::default();
                let printed = Printer::new(Dialect::Plain).print(&mut json, value, ty);
                printed.map_or_else(|_| "a value".into(), |()| shortened(&json))
            }
            Self::Text(json) if ty == Type::Json => shortened(json),
            Self::Text(text) => excerpt(text),
            Self::Null => "null".into(),
            _ => String::from_utf8_lossy(self.spell(ty, &mut [0; MAX_SCALAR_LEN])).into(),
        }
    }
}

/// The order of keys, for values of one type: null is the greatest.
impl<T: AsRef<[u8]>> Ord for Scalar<T> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => float_rank(*a).cmp(&float_rank(*b)),
            (Self::Wide(a), Self::Wide(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.as_ref().cmp(b.as_ref()),
            _ => self.is_null().cmp(&other.is_null()),
        }
    }
}

impl<T: AsRef<[u8]>> PartialOrd for Scalar<T> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: AsRef<[u8]>> PartialEq for Scalar<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T: AsRef<[u8]>> Eq for Scalar<T> {}

impl Column {
    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match &self.values {
            _ if self.null_flags().at(row) => Cell::Null,
            Values::Ints(values) => Cell::Int(values[row]),
            Values::Floats(values) => Cell::Float(values[row]),
            Values::Wides(values) => Cell::Wide(values[row]),
            Values::Texts(texts) => Cell::Text(texts.get(row)),
        }
    }
}

/// Makes a column out of cells.
pub struct ColumnBuilder {
    values: Growing,
    nulls: Buffer<u8>,
}

enum Growing {
    Ints(Buffer<i64>),
    Floats(Buffer<f64>),
    Wides(Buffer<i128>),
    Texts(TextsBuilder),
}

impl ColumnBuilder {
    pub fn new(ty: Type, rows: usize) -> Result<Self> {
        let values = match ty {
            Type::Float32 | Type::Float => Growing::Floats(Buffer::with_capacity(rows)?),
            Type::Decimal { .. } => Growing::Wides(Buffer::with_capacity(rows)?),
            _ if ty.is_text() => Growing::Texts(TextsBuilder::with_capacity(rows, 24 * rows)?),
            _ => Growing::Ints(Buffer::with_capacity(rows)?),
        };
        Ok(Self { values, nulls: Buffer::with_capacity(rows)? })
    }

    /// The cell must be null, or have the column's layout.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell) -> Result<()> {
        self.nulls.push(cell.is_null().into())?;
        match (&mut self.values, cell) {
            (Growing::Ints(values), Cell::Int(value)) => values.push(value),
            (Growing::Floats(values), Cell::Float(value)) => values.push(value),
            (Growing::Wides(values), Cell::Wide(value)) => values.push(value),
            (Growing::Texts(texts), Cell::Text(text)) => texts.push(text),
            (Growing::Ints(values), _) => values.push(0),
            (Growing::Floats(values), _) => values.push(0.0),
            (Growing::Wides(values), _) => values.push(0),
            (Growing::Texts(texts), _) => texts.push(&[]),
        }
    }

    pub fn finish(self) -> Column {
        let values: Values = match self.values {
            Growing::Ints(values) => values.into(),
            Growing::Floats(values) => values.into(),
            Growing::Wides(values) => values.into(),
            Growing::Texts(texts) => texts.finish().into(),
        };
        Column::with_flags(values, self.nulls)
    }
}
