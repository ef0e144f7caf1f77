//! Comparisons, in the one order that sorting also has.

use std::cmp::Ordering;

use spillway_page::record::key::float_rank;
use spillway_page::{Buffer, Column, Result, Type, Values};

use super::cast::rescaling;
use super::exact::{from_float, order_with_float, rescale};
use super::kernel::{Nulls, collect, either_null, with_exact};
use super::literal::Constant;
use super::{Expr, Operation};

/// Compares exactly, even where neither of the two types holds all the other's values.
pub fn compare(operation: Operation, a: &Column, b: &Column, types: [Type; 2]) -> Result<Column> {
    let nulls = either_null(&a.nulls, &b.nulls)?;
    let (a_times, b_times) = rescaling(types[0], types[1]);
    let is_one_scale = a_times == b_times;
    match (&a.values, &b.values) {
        (Values::Ints(a), Values::Ints(b)) if is_one_scale => {
            test(operation, a.iter().zip(b.iter()), nulls)
        }
        (Values::Wides(a), Values::Wides(b)) if is_one_scale => {
            test(operation, a.iter().zip(b.iter()), nulls)
        }
        (Values::Texts(a), Values::Texts(b)) => test(operation, a.iter().zip(b.iter()), nulls),
        (Values::Floats(a), Values::Floats(b)) => test(
            operation,
            a.iter().zip(b.iter()).map(|(&a, &b)| (float_rank(a), float_rank(b))),
            nulls,
        ),
        (_, Values::Floats(floats)) => with_exact!(a, |values| {
            let order = order_with_float(types[0]);
            let pairs = values.zip(floats.iter()).map(|(a, &b)| (order(a, b), Ordering::Equal));
            test(operation, pairs, nulls)
        }),
        (Values::Floats(_), _) => compare(operation.mirrored(), b, a, [types[1], types[0]]),
        // Only one side grows, and if it saturates it is beyond every value of the other.
        _ => with_exact!(a, |a| with_exact!(b, |b| {
            let scaled = |(a, b): (i128, i128)| (scale_up(a, a_times), scale_up(b, b_times));
            test(operation, a.zip(b).map(scaled), nulls)
        })),
    }
}

#[inline(always)]
fn scale_up(value: i128, times: i128) -> i128 {
    if times == 1 { value } else { value.saturating_mul(times) }
}

#[inline(always)]
fn test<T: Ord>(
    operation: Operation,
    pairs: impl ExactSizeIterator<Item = (T, T)>,
    nulls: Nulls,
) -> Result<Column> {
    match operation {
        Operation::Eq => collect(pairs.map(|(a, b)| i64::from(a == b)), nulls),
        Operation::Ne => collect(pairs.map(|(a, b)| i64::from(a != b)), nulls),
        Operation::Lt => collect(pairs.map(|(a, b)| i64::from(a < b)), nulls),
        Operation::Lte => collect(pairs.map(|(a, b)| i64::from(a <= b)), nulls),
        Operation::Gt => collect(pairs.map(|(a, b)| i64::from(a > b)), nulls),
        _ => collect(pairs.map(|(a, b)| i64::from(a >= b)), nulls),
    }
}

/// Equality in which null is a value.
pub fn is(a: &Column, b: &Column, types: [Type; 2]) -> Result<Column> {
    let (equal, a, b) = (compare(Operation::Eq, a, b, types)?, a.null_flags(), b.null_flags());
    let rows = equal.ints().iter().enumerate();
    collect(rows.map(|(row, equal)| equal | i64::from(a.at(row) && b.at(row))), None)
}

/// The literals of an `in`, sorted, in the form that the tested type's values compare in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueSet {
    numbers: Vec<i128>,
    texts: Vec<Vec<u8>>,
    pub has_null: bool,
}

impl ValueSet {
    /// Leaves out the literals that no value of `ty` can equal.
    pub fn new(literals: &[Expr], ty: Type) -> Self {
        let mut set = Self::default();
        for literal in literals {
            let rank = |value: f64| i128::from(float_rank(value));
            let exact = rescale(literal.ty, ty);
            match literal.as_constant() {
                Some(Constant::Text(text)) => set.texts.push(text.clone()),
                Some(&Constant::Int(value)) if ty.is_float() => {
                    let is_float = order_with_float(literal.ty)(value.into(), value as f64).is_eq();
                    set.numbers.extend(is_float.then(|| rank(value as f64)))
                }
                Some(&Constant::Float(value)) if ty.is_float() => set.numbers.push(rank(value)),
                Some(&Constant::Float(value)) => set.numbers.extend(from_float(ty)(value)),
                Some(&Constant::Int(value)) => set.numbers.extend(exact(value.into())),
                Some(&Constant::Wide(value)) => set.numbers.extend(exact(value)),
                Some(Constant::Null) | None => set.has_null = true,
            }
        }
        set.numbers.sort_unstable();
        set.texts.sort_unstable();
        set
    }

    pub fn contains(&self, column: Column, ty: Type) -> Result<Column> {
        let has_number = |value: i128| i64::from(self.numbers.binary_search(&value).is_ok());
        let has_text = |text: &[u8]| {
            i64::from(self.texts.binary_search_by(|known| known[..].cmp(text)).is_ok())
        };
        let nulls = column.nulls.clone();
        let found = match ty {
            _ if ty.is_text() => collect(column.texts().iter().map(has_text), nulls)?,
            _ if ty.is_float() => collect(
                column.floats().iter().map(|&value| has_number(float_rank(value).into())),
                nulls,
            )?,
            _ => with_exact!(column, |values| collect(values.map(has_number), nulls))?,
        };
        if !self.has_null {
            return Ok(found);
        }
        // As in SQL, a value that is not found might have been the unknown one.
        let unknown = Buffer::collect(found.ints().iter().map(|&found| u8::from(found == 0)))?;
        Ok(Column::with_flags(found.values, unknown))
    }
}
