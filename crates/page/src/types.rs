//! Column types, as schemas name them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Parts;

/// The largest integer that a JavaScript number holds exactly.
pub const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// The most digits that a decimal may have: what fits in 128 bits.
pub const MAX_PRECISION: u8 = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// Valid JSON, with no white space between its tokens. It is never just `null`.
    Json,
    /// The one part is the element.
    List {
        parts: Parts,
    },
    Tuple {
        parts: Parts,
    },
    Struct {
        parts: Parts,
    },
    /// The parts are the key and the value.
    Map {
        parts: Parts,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    Ms,
    Us,
    Ns,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub nullable: bool,
}

impl Field {
    /// A part of a list, a tuple or a map.
    pub fn unnamed(ty: Type, nullable: bool) -> Self {
        Self { name: String::new(), ty, nullable }
    }
}

impl Type {
    pub const TIMESTAMP: Self = Self::Timestamp { unit: TimeUnit::Ms };

    /// The widest decimal of a scale.
    pub const fn decimal(scale: u8) -> Self {
        Self::Decimal { precision: MAX_PRECISION, scale }
    }

    pub fn list(element: Self, nullable: bool) -> Self {
        Self::List { parts: Parts::new(vec![Field::unnamed(element, nullable)]) }
    }

    /// Each part has a type, and may be nullable.
    pub fn tuple(parts: &[(Self, bool)]) -> Self {
        let fields = parts.iter().map(|&(ty, nullable)| Field::unnamed(ty, nullable));
        Self::Tuple { parts: Parts::new(fields.collect()) }
    }

    /// A scalar has none.
    #[inline]
    pub fn parts(self) -> &'static [Field] {
        match self {
            Self::List { parts }
            | Self::Tuple { parts }
            | Self::Struct { parts }
            | Self::Map { parts } => parts.fields(),
            _ => &[],
        }
    }

    /// The part that a value's element number `index` is of.
    #[inline]
    pub fn part(self, index: usize) -> Option<&'static Field> {
        self.parts().get(match self {
            Self::List { .. } => 0,
            Self::Map { .. } => index % 2,
            _ => index,
        })
    }

    /// A nested type of this kind, with other parts.
    pub fn with_parts(self, fields: Vec<Field>) -> Self {
        match self {
            Self::List { .. } => Self::List { parts: Parts::new(fields) },
            Self::Tuple { .. } => Self::Tuple { parts: Parts::new(fields) },
            Self::Struct { .. } => Self::Struct { parts: Parts::new(fields) },
            Self::Map { .. } => Self::Map { parts: Parts::new(fields) },
            scalar => scalar,
        }
    }

    #[inline]
    pub fn is_nested(self) -> bool {
        matches!(
            self,
            Self::List { .. } | Self::Tuple { .. } | Self::Struct { .. } | Self::Map { .. }
        )
    }

    /// Whether its values are stored as [`Texts`](crate::Texts).
    #[inline]
    pub fn is_text(self) -> bool {
        matches!(self, Self::String | Self::Bytes | Self::Json) || self.is_nested()
    }

    /// Whether records can have its values as keys. Those of other types must first be put in
    /// their [key form](crate::nested::KeyForms).
    #[inline]
    pub fn is_own_key(self) -> bool {
        match self {
            Self::Json | Self::Map { .. } => false,
            Self::List { parts } | Self::Tuple { parts } | Self::Struct { parts } => {
                parts.are_own_keys()
            }
            _ => true,
        }
    }

    /// Whether its stored values are in order, but for the signs of zeros inside them.
    pub fn is_stored_in_order(self) -> bool {
        !matches!(self, Self::Json | Self::Map { .. })
            && self.parts().iter().all(|part| part.ty.is_stored_in_order())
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
    #[inline]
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
            Self::List { parts } => write!(f, "list({})", listed(&parts, false)),
            Self::Tuple { parts } => write!(f, "tuple({})", listed(&parts, false)),
            Self::Struct { parts } => write!(f, "struct({})", listed(&parts, true)),
            Self::Map { parts } => write!(f, "map({})", listed(&parts, false)),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

fn listed(parts: &[Field], with_names: bool) -> String {
    let shown = |Field { name, ty, nullable }: &Field| {
        let label = if with_names { format!("{name}: ") } else { String::new() };
        format!("{label}{ty}{}", if *nullable && *ty != Type::Null { " or null" } else { "" })
    };
    parts.iter().map(shown).collect::<Vec<_>>().join(", ")
}
