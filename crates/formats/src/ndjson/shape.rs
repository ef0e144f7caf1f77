//! What JSON values have had in common so far, and the narrowest type that keeps them all.

use spillway_page::json::{Reader, Start};
use spillway_page::text::number::{keeps_digits, parse_float};
use spillway_page::text::time::{Instant, parse_date};
use spillway_page::{
    Buffer, Field, MAX_PRECISION, MAX_SAFE_INTEGER, Parts, Result, TimeUnit, Type,
};

use super::token::Kind;

/// An object with more names, or longer ones, is keyed by data and so is no struct.
const MAX_FIELDS: usize = 256;
const MAX_FIELD_NAME: usize = 256;
const MAX_LEVELS: usize = 32;
/// The parts that all the columns together may have. Objects that would add more are JSON.
const MAX_PARTS: usize = 8192;

/// Each bit is a claim about all the values that are not null, which any one can refute.
type Claims = u16;

const ALL_NULL: Claims = 1;
const BOOLEAN: Claims = 1 << 1;
const INT: Claims = 1 << 2;
const BIGINT: Claims = 1 << 3;
const WHOLE_DECIMAL: Claims = 1 << 4;
const FLOAT: Claims = 1 << 5;
const NUMBER: Claims = 1 << 6;
const DATE: Claims = 1 << 7;
const MILLISECONDS: Claims = 1 << 8;
const MICROSECONDS: Claims = 1 << 9;
const NANOSECONDS: Claims = 1 << 10;
const STRING: Claims = 1 << 11;
const LIST: Claims = 1 << 12;
const STRUCT: Claims = 1 << 13;

const ANY_NUMBER: Claims = INT | BIGINT | WHOLE_DECIMAL | FLOAT | NUMBER;
const ANY_TIME: Claims = DATE | MILLISECONDS | MICROSECONDS | NANOSECONDS;

/// The first whose claim stands is the type.
const PREFERENCE: [(Claims, Type); 11] = [
    (ALL_NULL, Type::Null),
    (BOOLEAN, Type::Boolean),
    (DATE, Type::Date),
    (MILLISECONDS, Type::TIMESTAMP),
    (MICROSECONDS, Type::Timestamp { unit: TimeUnit::Us }),
    (NANOSECONDS, Type::Timestamp { unit: TimeUnit::Ns }),
    (STRING, Type::String),
    (INT, Type::Int),
    (BIGINT, Type::BigInt),
    (WHOLE_DECIMAL, Type::decimal(0)),
    (FLOAT, Type::Float),
];

#[derive(Clone)]
pub struct Shape {
    claims: Claims,
    /// How many values there were, apart from nulls.
    values: u64,
    /// How many of them gave way to a later member of the same name.
    replaced: u64,
    /// How many items the arrays had.
    items: u64,
    /// Which object of its parent last had this field.
    last_object: u64,
    /// A list's element, or a struct's fields in the order in which they were met.
    parts: Vec<(Vec<u8>, Shape)>,
}

/// What the shapes of all columns share.
#[derive(Default)]
pub struct Workspace {
    parts: usize,
    name: Buffer<u8>,
}

impl Default for Shape {
    fn default() -> Self {
        let (values, replaced, items, last_object, parts) = Default::default();
        Self { claims: Claims::MAX, values, replaced, items, last_object, parts }
    }
}

impl Shape {
    /// Takes in a member of row number `row`, from 1. Its text is known to be valid.
    #[inline(always)]
    pub fn weigh(&mut self, row: u64, kind: Kind, text: &[u8], room: &mut Workspace) -> Result<()> {
        /// A float keeps this many digits, and so does an `int`.
        const SHORT: usize = 15;
        self.replaced += u64::from(self.last_object == row);
        self.last_object = if kind == Kind::Null { 0 } else { row };
        self.claims &= match kind {
            Kind::Null => return Ok(()),
            Kind::Boolean => BOOLEAN,
            Kind::Integer if text.len() <= SHORT && text != b"-0" => ANY_NUMBER,
            Kind::Fraction if text.len() <= SHORT => FLOAT | NUMBER,
            Kind::PlainString if self.claims & (ANY_TIME | FLOAT) == 0 => STRING,
            _ => return self.weigh_next(&mut Reader::new(text), MAX_LEVELS, room),
        };
        self.values += 1;
        Ok(())
    }

    fn weigh_next(
        &mut self,
        reader: &mut Reader,
        levels: usize,
        room: &mut Workspace,
    ) -> Result<()> {
        let before = reader.clone();
        let allowed = match reader.start()? {
            Start::Null => return Ok(()),
            Start::Boolean(_) => BOOLEAN,
            Start::Number(digits) => allowed_by_number(digits),
            Start::String(string) => allowed_by_string(string.raw, self.claims),
            Start::Array(mut items) if levels > 0 && self.claims & LIST != 0 => {
                let mut allowed = LIST;
                while allowed != 0 && reader.has_next(&mut items)? {
                    self.items += 1;
                    match self.part(b"", 0, room) {
                        Some(element) => element.weigh_next(reader, levels - 1, room)?,
                        None => allowed = 0,
                    }
                }
                allowed
            }
            Start::Object(mut members) if levels > 0 && self.claims & STRUCT != 0 => {
                let (mut allowed, object) = (STRUCT, self.values + 1);
                while allowed != 0 && reader.has_next(&mut members)? {
                    let mut name = std::mem::take(&mut room.name);
                    let field =
                        self.part(reader.key()?.text(&mut name)?, members.count() - 1, room);
                    room.name = name;
                    match field.filter(|field| field.last_object != object) {
                        Some(field) => {
                            field.last_object = object;
                            field.weigh_next(reader, levels - 1, room)?;
                        }
                        None => allowed = 0,
                    }
                }
                allowed
            }
            Start::Array(_) | Start::Object(_) => 0,
        };
        if allowed == 0 {
            *reader = before;
            reader.whole_or_non_finite()?;
        }
        self.values += 1;
        self.refute(allowed, room);
        Ok(())
    }

    /// Takes in the values that came after these.
    pub fn merge(&mut self, later: Self, room: &mut Workspace) {
        self.values += later.values;
        self.replaced += later.replaced;
        self.items += later.items;
        self.refute(later.claims, room);
        for (usual, (name, later)) in later.parts.into_iter().enumerate() {
            if self.claims & (LIST | STRUCT) != 0 {
                match self.part(&name, usual, room) {
                    Some(part) => part.merge(later, room),
                    None => self.refute(0, room),
                }
            }
        }
    }

    /// The column that keeps all the values, in `rows` rows.
    pub fn column(&self, name: &[u8], rows: u64) -> Field {
        let field = self.field(name, rows + self.replaced);
        // Numbers that no one type holds keep their digits as text.
        let is_digits = field.ty == Type::Json && self.claims & NUMBER != 0;
        if is_digits { Field { ty: Type::String, ..field } } else { field }
    }

    fn field(&self, name: &[u8], places: u64) -> Field {
        let parts = |places| {
            Parts::new(self.parts.iter().map(|(name, part)| part.field(name, places)).collect())
        };
        let ty = match PREFERENCE.iter().find(|(claim, _)| self.claims & claim != 0) {
            Some(&(_, scalar)) => scalar,
            None if self.claims & LIST != 0 && self.parts.is_empty() => {
                Type::list(Type::Null, true)
            }
            None if self.claims & LIST != 0 => Type::List { parts: parts(self.items) },
            None if self.claims & STRUCT != 0 && !self.parts.is_empty() => {
                Type::Struct { parts: parts(self.values) }
            }
            None => Type::Json,
        };
        let nullable = self.values < places || ty == Type::Null;
        Field { name: String::from_utf8_lossy(name).into(), ty, nullable }
    }

    /// The part of a name, which is `usual`ly at that index. `None` if there is no room for it.
    fn part(&mut self, name: &[u8], usual: usize, room: &mut Workspace) -> Option<&mut Self> {
        let count = self.parts.len();
        let found = (usual..count).chain(0..usual.min(count)).find(|&at| self.parts[at].0 == name);
        if found.is_none() {
            if count == MAX_FIELDS || name.len() > MAX_FIELD_NAME || room.parts == MAX_PARTS {
                return None;
            }
            self.parts.push((name.to_vec(), Self::default()));
            room.parts += 1;
        }
        Some(&mut self.parts[found.unwrap_or(count)].1)
    }

    fn refute(&mut self, allowed: Claims, room: &mut Workspace) {
        self.claims &= allowed;
        if self.claims & (LIST | STRUCT) == 0 && !self.parts.is_empty() {
            for (_, mut part) in std::mem::take(&mut self.parts) {
                part.refute(0, room);
                room.parts -= 1;
            }
        }
    }
}

fn holds(condition: bool, claim: Claims) -> Claims {
    if condition { claim } else { 0 }
}

fn allowed_by_number(text: &[u8]) -> Claims {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_whole = digits.iter().all(u8::is_ascii_digit) && text != b"-0";
    let small = str::from_utf8(text).ok().filter(|_| is_whole).and_then(|text| text.parse().ok());
    if small.is_some_and(|value: i64| value.unsigned_abs() <= MAX_SAFE_INTEGER as u64) {
        return ANY_NUMBER;
    }
    // JavaScript writes a large float as its shortest digits, and then zeros.
    let zeros = text.iter().rev().take_while(|&&digit| is_whole && digit == b'0').count();
    let is_float = parse_float::<f64>(text).is_some_and(|value| {
        !value.is_finite() || keeps_digits(value, &text[..text.len() - zeros])
    });
    holds(small.is_some(), BIGINT)
        | holds(is_whole && digits.len() <= MAX_PRECISION.into(), WHOLE_DECIMAL)
        | holds(is_float, FLOAT)
        | NUMBER
}

/// It tests for a time only if one of `claims` needs that.
fn allowed_by_string(raw: &[u8], claims: Claims) -> Claims {
    if matches!(raw, b"NaN" | b"Infinity" | b"-Infinity") {
        return STRING | FLOAT;
    }
    let Some(instant) = (claims & ANY_TIME != 0).then(|| Instant::parse(raw)).flatten() else {
        return STRING;
    };
    let fits = |unit| {
        let (least, most) = Type::Timestamp { unit }.range();
        instant.in_unit(unit).is_some_and(|value| (least..=most).contains(&value.into()))
    };
    if parse_date(raw).is_some() {
        return STRING | holds(fits(TimeUnit::Ms), DATE);
    }
    STRING
        | holds(fits(TimeUnit::Ms), MILLISECONDS)
        | holds(fits(TimeUnit::Us), MICROSECONDS)
        | holds(fits(TimeUnit::Ns), NANOSECONDS)
}
