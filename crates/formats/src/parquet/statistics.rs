//! What a row group's statistics promise of a column. Where they are in doubt, they promise nothing.

use arrow_schema::{DataType, Field};
use parquet::basic::{ColumnOrder, SortOrder};
use parquet::file::statistics::Statistics;
use spillway_page::{Cell, Type, Value};

use crate::Extent;
use crate::columnar::{convert, stored_units};

/// For a column that is one leaf, and is read as `ty`.
pub fn extent(statistics: &Statistics, order: ColumnOrder, field: &Field, ty: Type) -> Extent {
    let has_nulls = statistics.null_count_opt() != Some(0);
    Extent { values: bounds(statistics, order, field, ty), has_nulls }
}

fn bounds(
    statistics: &Statistics,
    order: ColumnOrder,
    field: &Field,
    ty: Type,
) -> Option<[Value; 2]> {
    use DataType::*;
    // Old writers compared all bytes and integers as signed.
    let is_defined =
        matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(SortOrder::SIGNED | SortOrder::UNSIGNED))
            && !statistics.is_min_max_deprecated();
    let bytes =
        || Some([statistics.min_bytes_opt()?, statistics.max_bytes_opt()?]).filter(|_| is_defined);
    let [least, most] = match (statistics, field.data_type()) {
        _ if order == ColumnOrder::UNKNOWN => return None,
        (_, UInt8 | UInt16 | UInt32 | UInt64) => return None,
        (Statistics::Boolean(of), _) => {
            [*of.min_opt()?, *of.max_opt()?].map(|value| Cell::Int(value.into()))
        }
        (Statistics::Int32(of), _) => {
            [*of.min_opt()?, *of.max_opt()?].map(|value| Cell::Int(value.into()))
        }
        (Statistics::Int64(of), _) => [*of.min_opt()?, *of.max_opt()?].map(Cell::Int),
        (Statistics::Float(of), _) => {
            floats([*of.min_opt()?, *of.max_opt()?].map(f64::from), statistics)?
        }
        (Statistics::Double(of), _) => floats([*of.min_opt()?, *of.max_opt()?], statistics)?,
        (Statistics::FixedLenByteArray(_), Decimal128(..)) => {
            let [least, most] = bytes()?;
            [big_endian(least)?, big_endian(most)?]
        }
        (_, Utf8View | BinaryView) if matches!(ty, Type::String | Type::Bytes) => {
            return Some(bytes()?.map(|text| Value::Text(text.to_vec())))
                .filter(|[least, most]| least <= most);
        }
        _ => return None,
    };
    let value = |cell| convert(cell, stored_units(field), ty).map(Cell::to_value);
    Some([value(least)?, value(most)?]).filter(|[least, most]| least <= most)
}

/// Statistics leave NaN out, and to us it is the greatest number.
fn floats([least, most]: [f64; 2], statistics: &Statistics) -> Option<[Cell<'static>; 2]> {
    let most = if statistics.nan_count_opt() == Some(0) { most } else { f64::NAN };
    (!least.is_nan()).then_some([least, most].map(Cell::Float))
}

fn big_endian(bytes: &[u8]) -> Option<Cell<'static>> {
    let (&first, rest) = bytes.split_first().filter(|_| bytes.len() <= 16)?;
    Some(Cell::Wide(
        rest.iter().fold((first as i8).into(), |value: i128, &byte| value << 8 | i128::from(byte)),
    ))
}
