//! Values written in a query.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;
use spillway_page::nested::parse_facade_value;
use spillway_page::text::time::{Instant, parse_date};
use spillway_page::text::{excerpt, number};
use spillway_page::{
    Buffer, Cell, Column, MAX_PRECISION, MAX_SAFE_INTEGER, Result, Span, Texts, TimeUnit, Type,
    Values, error,
};

use super::exact::from_float;
use super::nested::is_composite;
use super::{Expr, Kind};

/// A JavaScript value. Numbers come as text, since JSON has no NaN, infinity or -0.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Literal {
    Null,
    Boolean(bool),
    Number(String),
    BigInt(String),
    String(String),
    Bytes(Vec<u8>),
    /// A `Date`, in milliseconds.
    Time(i64),
    /// A nested value or JSON, as it would stand in a frame.
    Composite(String, Type),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Null,
    Int(i64),
    Float(f64),
    Wide(i128),
    Text(Vec<u8>),
}

impl From<Cell<'_>> for Constant {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Null => Self::Null,
            Cell::Int(value) => Self::Int(value),
            Cell::Float(value) => Self::Float(value),
            Cell::Wide(value) => Self::Wide(value),
            Cell::Text(text) => Self::Text(text.to_vec()),
        }
    }
}

impl Constant {
    pub fn repeat(&self, ty: Type, rows: usize) -> Result<Column> {
        let values: Values = match self {
            Self::Null => return Column::all_null(ty, rows),
            Self::Int(value) => Buffer::filled(*value, rows)?.into(),
            Self::Float(value) => Buffer::filled(*value, rows)?.into(),
            Self::Wide(value) => Buffer::filled(*value, rows)?.into(),
            Self::Text(text) => {
                let data = Arc::new(Buffer::collect(text.iter().copied())?);
                Texts::new(Buffer::filled(Span::new(0, text.len()), rows)?, data).into()
            }
        };
        Ok(Column::new(values, None))
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Wide(value) => value.fmt(f),
            Self::Text(text) => f.write_str(&excerpt(text)),
        }
    }
}

impl Expr {
    pub(super) fn constant(constant: Constant, ty: Type) -> Self {
        Self {
            ty,
            nullable: constant == Constant::Null,
            kind: Kind::Constant(constant),
            operands: Vec::new(),
        }
    }

    pub fn int(value: i64) -> Self {
        Self::constant(Constant::Int(value), Type::Int)
    }

    pub fn empty_list(ty: Type) -> Self {
        Self::constant(Constant::Text(Vec::new()), ty)
    }

    pub fn literal(literal: &Literal) -> Result<Self> {
        Ok(match literal {
            Literal::Null => Self::constant(Constant::Null, Type::Null),
            Literal::Boolean(value) => {
                Self::constant(Constant::Int((*value).into()), Type::Boolean)
            }
            Literal::Number(text) => match text.parse::<i64>() {
                Ok(value) if value.unsigned_abs() <= MAX_SAFE_INTEGER as u64 && text != "-0" => {
                    Self::int(value)
                }
                _ => Self::constant(Constant::Float(text.parse().unwrap_or(f64::NAN)), Type::Float),
            },
            Literal::BigInt(text) => {
                let value =
                    text.parse().map_err(|_| error!(Range, "{text}n does not fit in 64 bits"))?;
                Self::constant(Constant::Int(value), Type::BigInt)
            }
            Literal::String(text) => {
                Self::constant(Constant::Text(text.clone().into()), Type::String)
            }
            Literal::Bytes(bytes) => Self::constant(Constant::Text(bytes.clone()), Type::Bytes),
            Literal::Time(ms) => Self::constant(Constant::Int(*ms), Type::TIMESTAMP),
            Literal::Composite(text, ty) => {
                Self::constant(parse_facade_value(text.as_bytes(), *ty)?.cell().into(), *ty)
            }
        })
    }

    /// The stored bytes of the nested value of `ty` that a literal means, if it means one.
    pub fn nested_bytes(literal: &Literal, ty: Type) -> Option<Vec<u8>> {
        match Self::literal(literal).ok()?.read_as(ty)?.kind {
            Kind::Constant(Constant::Text(bytes)) => Some(bytes),
            _ => None,
        }
    }

    pub(super) fn as_constant(&self) -> Option<&Constant> {
        match &self.kind {
            Kind::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The bytes of a literal that is stored as text.
    pub(super) fn as_text(&self) -> Option<&[u8]> {
        match self.as_constant()? {
            Constant::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Reads a literal as what it means beside a value of `other`: JavaScript has no decimals, and
    /// writes dates as strings and large integers as floats. Anything else stays as it is.
    pub(super) fn adapted_to(self, other: Type) -> Self {
        let adapted = match (self.as_constant(), self.ty, other) {
            (Some(Constant::Float(value)), _, Type::Decimal { .. }) => {
                decimal(value.to_string().as_bytes())
            }
            (Some(&Constant::Float(value)), _, Type::BigInt) => bigint(value),
            (Some(Constant::Text(text)), Type::String, Type::Decimal { .. }) => decimal(text),
            (Some(Constant::Text(text)), Type::String, _) if other.is_time() => time(text),
            _ if is_composite(other) => self.read_as(other),
            _ => None,
        };
        adapted.unwrap_or(self)
    }

    /// A literal compared with a `float32` means the nearest `float32`, as it would if stored.
    pub(super) fn rounded_to(self, other: Type) -> Self {
        let nearest = match (self.as_constant(), self.ty, other) {
            (Some(&Constant::Float(value)), _, Type::Float32) => value as f32,
            (Some(&Constant::Int(value)), Type::Int, Type::Float32) => value as f32,
            _ => return self,
        };
        if nearest.is_finite() {
            Self::constant(Constant::Float(nearest.into()), other)
        } else {
            self
        }
    }
}

fn bigint(value: f64) -> Option<Expr> {
    let whole = from_float(Type::BigInt)(value)?.try_into().ok()?;
    Some(Expr::constant(Constant::Int(whole), Type::BigInt))
}

fn decimal(text: &[u8]) -> Option<Expr> {
    (0..=MAX_PRECISION).find_map(|scale| {
        Some(Expr::constant(
            Constant::Wide(number::parse_scaled(text, scale)?),
            Type::decimal(scale),
        ))
    })
}

fn time(text: &[u8]) -> Option<Expr> {
    if let Some(days) = parse_date(text) {
        return Some(Expr::constant(Constant::Int(days), Type::Date));
    }
    let instant = Instant::parse(text)?;
    [TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns].into_iter().find_map(|unit| {
        Some(Expr::constant(Constant::Int(instant.in_unit(unit)?), Type::Timestamp { unit }))
    })
}
