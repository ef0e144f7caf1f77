//! Column types, as schemas name them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The largest integer that a JavaScript number holds exactly.
pub const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// The most digits that a decimal may have: what fits in 128 bits.
pub const MAX_PRECISION: u8 = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Type {
    /// The type of `null` itself, and of a column that held nothing else. It fits any other.
    Null,
    Boolean,
    Int32,
    Int,
    BigInt,
    Float32,
    Float,
    Decimal {
        precision: u8,
        scale: u8,
    },
    String,
    Bytes,
    /// Days since 1970.
    Date,
    /// Units since 1970, in UTC.
    Timestamp {
        unit: TimeUnit,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    Ms,
    Us,
    Ns,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub nullable: bool,
}

impl Type {
    pub const TIMESTAMP: Self = Self::Timestamp { unit: TimeUnit::Ms };

    /// The widest decimal of a scale.
    pub const fn decimal(scale: u8) -> Self {
        Self::Decimal { precision: MAX_PRECISION, scale }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int32 | Self::Int | Self::BigInt)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float)
    }

    /// The digits after the point, for a type whose arithmetic is exact.
    pub fn exact_scale(self) -> Option<u8> {
        match self {
            Self::Decimal { scale, .. } => Some(scale),
            _ => self.is_integer().then_some(0),
        }
    }

    pub fn is_number(self) -> bool {
        self.is_float() || self.exact_scale().is_some()
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp { .. })
    }

    /// The least and greatest stored value of a type that is stored as an integer.
    pub fn range(self) -> (i128, i128) {
        // A JavaScript `Date` reaches this many days either side of 1970.
        const DAYS: i128 = 100_000_000;
        let symmetric = |most: i128| (-most, most);
        match self {
            Self::Boolean => (0, 1),
            Self::Int32 => (i32::MIN.into(), i32::MAX.into()),
            Self::Int => symmetric(MAX_SAFE_INTEGER.into()),
            Self::Decimal { precision, .. } => symmetric(10i128.pow(precision.into()) - 1),
            Self::Date => symmetric(DAYS),
            Self::TIMESTAMP => symmetric(DAYS * i128::from(TimeUnit::Ms.per_day())),
            _ => (i64::MIN.into(), i64::MAX.into()),
        }
    }
}

impl TimeUnit {
    /// The digits of a second's fraction.
    pub const fn digits(self) -> u32 {
        match self {
            Self::Ms => 3,
            Self::Us => 6,
            Self::Ns => 9,
        }
    }

    pub const fn per_second(self) -> i64 {
        10i64.pow(self.digits())
    }

    pub const fn per_day(self) -> i64 {
        self.per_second() * 86_400
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision}, {scale})"),
            Self::TIMESTAMP => f.write_str("timestamp"),
            Self::Timestamp { unit: TimeUnit::Us } => f.write_str("timestamp('us')"),
            Self::Timestamp { unit: TimeUnit::Ns } => f.write_str("timestamp('ns')"),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}
