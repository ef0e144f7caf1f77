//! Our types as Arrow's, and Arrow's as ours.

use std::collections::{BTreeMap, HashSet};
use std::slice;
use std::sync::Arc;

use arrow_schema::{DataType, Field as ArrowField, FieldRef, Schema, TimeUnit as ArrowUnit};
use serde::{Deserialize, Serialize};
use spillway_page::{Field, MAX_PRECISION, Parts, Result, TimeUnit, Type, error};

/// The key of [`Kinds`] in a file's metadata.
pub const KINDS_KEY: &str = "spillway:kinds";
/// Extension names: Arrow's for JSON text and UUIDs, and ours for Parquet's old timestamps.
pub const JSON: &str = "arrow.json";
pub const UUID: &str = "arrow.uuid";
pub const INT96: &str = "spillway.int96";
const EXTENSION_KEY: &str = "ARROW:extension:name";

const MAX_LEVELS: usize = 64;
const MAX_PARTS: usize = 10_000;

/// What Arrow's types cannot say. Each column has an entry for its type and for every part of it,
/// parents first.
#[derive(Default, Serialize, Deserialize)]
pub struct Kinds(BTreeMap<String, Vec<Kind>>);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Plain,
    Int,
    Tuple,
    Map,
}

impl Kinds {
    /// Other programs copy metadata that they do not understand, so it is only ever a hint.
    pub fn parse(text: Option<&str>) -> Self {
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Our type for a column. An error says why there is none.
    pub fn type_of(&self, column: &ArrowField) -> Result<Type> {
        let kinds = self.0.get(column.name()).map_or(&[][..], Vec::as_slice);
        Typing { kinds: kinds.iter(), parts: 0 }.type_of(column, column.data_type(), 0)
    }
}

struct Typing<'a> {
    kinds: slice::Iter<'a, Kind>,
    parts: usize,
}

impl Typing<'_> {
    fn type_of(&mut self, field: &ArrowField, data_type: &DataType, level: usize) -> Result<Type> {
        use DataType::*;
        if let Dictionary(_, values) = data_type {
            return self.type_of(field, values, level);
        }
        self.parts += 1;
        if level > MAX_LEVELS || self.parts > MAX_PARTS {
            return Err(error!(Limit, "a type may have up to 64 levels and 10,000 parts"));
        }
        let kind = self.kinds.next().copied().unwrap_or(Kind::Plain);
        let timestamp = |unit| Type::Timestamp { unit };
        let mut parts = |fields: &[FieldRef], are_named: bool| {
            let part = |field: &FieldRef| {
                let ty = self.type_of(field, field.data_type(), level + 1)?;
                let name = if are_named { field.name().clone() } else { String::new() };
                Ok(Field { name, ty, nullable: field.is_nullable() || ty == Type::Null })
            };
            fields.iter().map(part).collect::<Result<_>>().map(Parts::new)
        };
        Ok(match *data_type {
            Null => Type::Null,
            Boolean => Type::Boolean,
            Int8 | Int16 | Int32 | UInt8 | UInt16 => Type::Int32,
            UInt32 => Type::Int,
            Int64 if kind == Kind::Int => Type::Int,
            Int64 => Type::BigInt,
            UInt64 => Type::Decimal { precision: 20, scale: 0 },
            Float16 | Float32 => Type::Float32,
            Float64 => Type::Float,
            Decimal32(precision, scale)
            | Decimal64(precision, scale)
            | Decimal128(precision, scale)
            | Decimal256(precision, scale)
                if (1..=MAX_PRECISION).contains(&precision.max(scale as u8)) =>
            {
                Type::Decimal { precision: precision.max(scale as u8), scale: scale as u8 }
            }
            Utf8 | LargeUtf8 | Utf8View if is_marked(field, JSON) => Type::Json,
            Utf8 | LargeUtf8 | Utf8View => Type::String,
            FixedSizeBinary(12) if is_marked(field, INT96) => timestamp(TimeUnit::Ns),
            FixedSizeBinary(16) if is_marked(field, UUID) => Type::String,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(0..) => Type::Bytes,
            Date32 | Date64 => Type::Date,
            Timestamp(ArrowUnit::Second | ArrowUnit::Millisecond, _) => timestamp(TimeUnit::Ms),
            Timestamp(ArrowUnit::Microsecond, _) => timestamp(TimeUnit::Us),
            Timestamp(ArrowUnit::Nanosecond, _) => timestamp(TimeUnit::Ns),
            Map(ref entry, _) if is_pair(entry) => {
                Type::Map { parts: parts(children(entry.data_type()), false)? }
            }
            List(ref entry) if kind == Kind::Map && is_pair(entry) => {
                Type::Map { parts: parts(children(entry.data_type()), false)? }
            }
            List(_) | LargeList(_) | FixedSizeList(_, 0..) => {
                Type::List { parts: parts(children(data_type), false)? }
            }
            Struct(ref fields) if kind == Kind::Tuple => {
                Type::Tuple { parts: parts(fields, false)? }
            }
            Struct(ref fields) if have_own_names(fields) => {
                Type::Struct { parts: parts(fields, true)? }
            }
            _ => return Err(error!(BadInput, "the type {data_type} has no counterpart")),
        })
    }
}

fn is_pair(entry: &ArrowField) -> bool {
    matches!(entry.data_type(), DataType::Struct(halves) if halves.len() == 2)
}

fn have_own_names(fields: &[FieldRef]) -> bool {
    fields.iter().map(|field| field.name()).collect::<HashSet<_>>().len() == fields.len()
}

pub fn is_marked(field: &ArrowField, extension: &str) -> bool {
    field.extension_type_name() == Some(extension)
}

pub fn marked(field: ArrowField, extension: &str) -> ArrowField {
    let metadata = [(EXTENSION_KEY, extension), ("ARROW:extension:metadata", "")];
    let metadata = metadata.map(|(key, value)| (key.to_owned(), value.to_owned()));
    field.with_metadata(std::collections::HashMap::from(metadata))
}

/// The fields of the child arrays, for the types that have a counterpart.
pub fn children(data_type: &DataType) -> &[FieldRef] {
    use DataType::*;
    match data_type {
        List(child) | LargeList(child) | FixedSizeList(child, _) | Map(child, _) => {
            slice::from_ref(child)
        }
        Struct(children) => children,
        _ => &[],
    }
}

/// The schema that some columns are written with. Its metadata has their [`Kinds`].
pub fn schema_of(columns: &[Field]) -> Schema {
    let mut all = Kinds::default();
    let field = |column: &Field| {
        let mut kinds = Vec::new();
        let field = field_of(&column.name, column, &mut kinds);
        if kinds.iter().any(|&kind| kind != Kind::Plain) {
            all.0.insert(column.name.clone(), kinds);
        }
        field
    };
    let fields: Vec<_> = columns.iter().map(field).collect();
    let text = serde_json::to_string(&all).expect("kinds are plain data");
    Schema::new(fields)
        .with_metadata(std::collections::HashMap::from([(KINDS_KEY.to_owned(), text)]))
}

fn field_of(name: &str, part: &Field, kinds: &mut Vec<Kind>) -> FieldRef {
    kinds.push(match part.ty {
        Type::Int => Kind::Int,
        Type::Tuple { .. } => Kind::Tuple,
        Type::Map { .. } => Kind::Map,
        _ => Kind::Plain,
    });
    let utc = |unit| DataType::Timestamp(unit, Some("UTC".into()));
    let data_type = match part.ty {
        Type::Null => DataType::Null,
        Type::Boolean => DataType::Boolean,
        Type::Int32 => DataType::Int32,
        Type::Int | Type::BigInt => DataType::Int64,
        Type::Float32 => DataType::Float32,
        Type::Float => DataType::Float64,
        Type::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
        Type::String | Type::Json => DataType::Utf8,
        Type::Bytes => DataType::Binary,
        Type::Date => DataType::Date32,
        Type::Timestamp { unit: TimeUnit::Ms } => utc(ArrowUnit::Millisecond),
        Type::Timestamp { unit: TimeUnit::Us } => utc(ArrowUnit::Microsecond),
        Type::Timestamp { unit: TimeUnit::Ns } => utc(ArrowUnit::Nanosecond),
        Type::List { parts } => DataType::List(field_of("element", &parts[0], kinds)),
        Type::Struct { parts } => {
            DataType::Struct(parts.iter().map(|part| field_of(&part.name, part, kinds)).collect())
        }
        Type::Tuple { parts } => {
            let numbered = |(at, part): (usize, _)| field_of(&at.to_string(), part, kinds);
            DataType::Struct(parts.iter().enumerate().map(numbered).collect())
        }
        Type::Map { parts } => {
            let halves = [field_of("key", &parts[0], kinds), field_of("value", &parts[1], kinds)];
            // Neither format lets a map's key be null, so such a map is a list of its entries.
            let is_list = halves[0].is_nullable();
            let name = if is_list { "element" } else { "key_value" };
            let entry = Arc::new(ArrowField::new(name, DataType::Struct(halves.into()), false));
            if is_list { DataType::List(entry) } else { DataType::Map(entry, false) }
        }
    };
    let field = ArrowField::new(name, data_type, part.nullable || part.ty == Type::Null);
    Arc::new(if part.ty == Type::Json { marked(field, JSON) } else { field })
}

/// Whether values of a stored type may be read as `wanted`. Each is still checked.
pub fn converts(stored: Type, wanted: Type) -> bool {
    let (from, to) = (stored.parts(), wanted.parts());
    let in_order = || from.iter().zip(to).all(|(from, to)| converts(from.ty, to.ty));
    let is_whole = |ty: Type| ty.exact_scale() == Some(0);
    match (stored, wanted) {
        _ if stored == wanted => true,
        (Type::Null, _) => true,
        (Type::Struct { .. }, Type::Struct { .. }) => {
            let is_stored = |to: &Field| {
                from.iter().any(|from| from.name == to.name && converts(from.ty, to.ty))
            };
            from.len() == to.len() && to.iter().all(is_stored)
        }
        (Type::Struct { .. } | Type::Tuple { .. }, Type::Tuple { .. })
        | (Type::List { .. }, Type::List { .. })
        | (Type::Map { .. }, Type::Map { .. }) => from.len() == to.len() && in_order(),
        _ if stored.is_nested() || wanted.is_nested() => false,
        _ if stored.is_float() => wanted.is_float() || wanted.is_integer(),
        _ if wanted.is_float() => is_whole(stored),
        _ => [Type::is_number, Type::is_time, Type::is_text]
            .iter()
            .any(|is| is(stored) && is(wanted)),
    }
}
