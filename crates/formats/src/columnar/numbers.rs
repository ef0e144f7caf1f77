//! Arrays of numbers and of times into columns. A value that would change is an error.

use std::ops::Range;

use arrow_schema::{DataType, Field, TimeUnit as ArrowUnit};
use bytemuck::Pod;
use spillway_page::{Buffer, Cell, Column, ColumnBuilder, Result, TimeUnit, Type, Values, error};

use super::to_column::{Fault, Nulls};
use super::types::{INT96, is_marked};
use super::{Array, damaged};

const SECONDS_PER_DAY: i128 = 86_400;

/// How many of a field's stored units make 1, or for a time, make a day.
pub fn stored_units(field: &Field) -> i128 {
    use DataType::*;
    match *field.data_type() {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            10i128.pow(scale as u32)
        }
        Timestamp(ArrowUnit::Second, _) => SECONDS_PER_DAY,
        Timestamp(ArrowUnit::Millisecond, _) | Date64 => TimeUnit::Ms.per_day().into(),
        Timestamp(ArrowUnit::Microsecond, _) => TimeUnit::Us.per_day().into(),
        Timestamp(ArrowUnit::Nanosecond, _) => TimeUnit::Ns.per_day().into(),
        _ if is_marked(field, INT96) => TimeUnit::Ns.per_day().into(),
        _ => 1,
    }
}

/// The same for a type of ours.
fn units(ty: Type) -> i128 {
    match ty {
        Type::Timestamp { unit } => unit.per_day().into(),
        _ => 10i128.pow(ty.exact_scale().unwrap_or(0).into()),
    }
}

/// A number of which `from` make a unit, as a value of `ty`, if it has one that is equal.
pub fn convert(cell: Cell, from: i128, ty: Type) -> Option<Cell<'static>> {
    let float = |value: f64| {
        let fits = ty == Type::Float || value.is_nan() || f64::from(value as f32) == value;
        fits.then_some(Cell::Float(value))
    };
    let exact = match cell {
        Cell::Null | Cell::Text(_) => return Some(Cell::Null),
        Cell::Float(value) if ty.is_float() => return float(value),
        Cell::Float(value) => (value.fract() == 0.0).then_some(value as i128)?,
        Cell::Int(value) => value.into(),
        Cell::Wide(value) => value,
    };
    let (to, (least, most)) = (units(ty), ty.range());
    let value = if to >= from {
        exact.checked_mul(to / from)?
    } else {
        (exact % (from / to) == 0).then_some(exact / (from / to))?
    };
    match ty {
        _ if ty.is_float() => float(value as f64).filter(|_| value as f64 as i128 == value),
        _ if value < least || value > most => None,
        Type::Decimal { .. } => Some(Cell::Wide(value)),
        _ => Some(Cell::Int(value as i64)),
    }
}

impl Array {
    pub(super) fn numbers(
        &self,
        rows: &Range<usize>,
        ty: Type,
        nulls: Nulls,
    ) -> Result<Column, Fault> {
        let (values, from) =
            (self.stored(self.field.data_type(), rows, &nulls)?, stored_units(&self.field));
        let (least, most) = ty.range();
        let is_ready = from == units(ty)
            && match (&values, ty) {
                (Values::Floats(_), Type::Float32) => *self.field.data_type() != DataType::Float64,
                (Values::Floats(_), _) => ty == Type::Float,
                (Values::Wides(values), Type::Decimal { .. }) => are_within(values, least, most),
                (Values::Ints(_), Type::Decimal { .. } | Type::Float32 | Type::Float) => false,
                (Values::Ints(values), _) => are_within(values, least as i64, most as i64),
                _ => false,
            };
        let stored = Column::new(values, nulls);
        if is_ready {
            return Ok(stored);
        }
        let mut column = ColumnBuilder::new(ty, rows.len())?;
        for row in 0..rows.len() {
            let misfit =
                || error!(BadInput, "{} does not fit {ty}", shown(stored.cell(row), from, ty));
            let cell = convert(stored.cell(row), from, ty);
            column.push(cell.ok_or_else(|| Fault::at(row, misfit()))?)?;
        }
        Ok(column.finish())
    }

    /// The values as they are stored, only wider, and zero under nulls.
    pub(super) fn stored(
        &self,
        ty: &DataType,
        rows: &Range<usize>,
        nulls: &Nulls,
    ) -> Result<Values> {
        use DataType::*;
        macro_rules! widened {
            ($stored:ty => $wide:ty) => {
                cleared(
                    self.decode(rows, |bytes| <$wide>::from(<$stored>::from_le_bytes(bytes)))?,
                    nulls,
                )
            };
        }
        Ok(match ty {
            Boolean => {
                let bits = self.buffers[0].bits(rows, true)?;
                cleared(Buffer::collect(bits.iter().map(|&bit| i64::from(bit)))?, nulls)
            }
            Int8 => widened!(i8 => i64),
            Int16 => widened!(i16 => i64),
            Int32 | Date32 => widened!(i32 => i64),
            Int64 | Date64 | Timestamp(..) => widened!(i64 => i64),
            UInt8 => widened!(u8 => i64),
            UInt16 => widened!(u16 => i64),
            UInt32 => widened!(u32 => i64),
            UInt64 => widened!(u64 => i128),
            Float16 => widened!(half::f16 => f64),
            Float32 => widened!(f32 => f64),
            Float64 => widened!(f64 => f64),
            Decimal32(..) => widened!(i32 => i128),
            Decimal64(..) => widened!(i64 => i128),
            Decimal128(..) => widened!(i128 => i128),
            Decimal256(..) => {
                let narrowed = |bytes| arrow_buffer::i256::from_le_bytes(bytes).to_i128();
                cleared(self.decode(rows, |bytes| narrowed(bytes).unwrap_or(i128::MAX))?, nulls)
            }
            FixedSizeBinary(12) => cleared(self.decode(rows, nanoseconds_of_int96)?, nulls),
            _ => return Err(damaged(format_args!("{ty} is not a type of number"))),
        })
    }
}

fn nanoseconds_of_int96(bytes: [u8; 12]) -> i128 {
    const JULIAN_DAY_OF_1970: i128 = 2_440_588;
    let [time @ .., a, b, c, d] = bytes;
    let days = i128::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_DAY_OF_1970;
    days * i128::from(TimeUnit::Ns.per_day()) + i128::from(i64::from_le_bytes(time))
}

fn cleared<T: Pod>(mut values: Buffer<T>, nulls: &Nulls) -> Values
where
    Buffer<T>: Into<Values>,
{
    if let Some(nulls) = nulls {
        for (value, &is_null) in values.iter_mut().zip(nulls.iter()) {
            *value = if is_null == 0 { *value } else { T::zeroed() };
        }
    }
    values.into()
}

fn are_within<T: Copy + Ord>(values: &[T], least: T, most: T) -> bool {
    values.iter().fold(true, |all, &value| all & (least <= value) & (value <= most))
}

/// A stored value that does not fit `ty`, spelled in the finest type that it does fit.
fn shown(cell: Cell, from: i128, ty: Type) -> String {
    let times = [TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns].map(|unit| Type::Timestamp { unit });
    let candidates = match cell {
        Cell::Float(_) => &[Type::Float][..],
        _ if ty.is_time() => &times,
        _ => &[Type::decimal(from.ilog10() as u8)],
    };
    let spelled = candidates.iter().find_map(|&ty| Some(convert(cell, from, ty)?.show(ty)));
    spelled.unwrap_or_else(|| "the value".into())
}
