//! Comparisons, in the one order that sorting also has.

use std::cmp::Ordering;

use spillway_page::record::key::float_rank;
use spillway_page::{Buffer, Column, Result, Type, Values};

use super::cast::rescaling;
use super::kernel::{Nulls, collect, either_null, with_exact};
use super::literal::Constant;
use super::{Expr, Operation};

pub fn compare(operation: Operation, a: &Column, b: &Column) -> Result<Column> {
    let nulls = either_null(&a.nulls, &b.nulls)?;
    match (&a.values, &b.values) {
        (Values::Ints(a), Values::Ints(b)) => test(operation, a.iter().zip(b.iter()), nulls),
        (Values::Wides(a), Values::Wides(b)) => test(operation, a.iter().zip(b.iter()), nulls),
        (Values::Texts(a), Values::Texts(b)) => test(operation, a.iter().zip(b.iter()), nulls),
        (Values::Floats(a), Values::Floats(b)) => test(
            operation,
            a.iter().zip(b.iter()).map(|(&a, &b)| (float_rank(a), float_rank(b))),
            nulls,
        ),
        (Values::Ints(a), _) => test(
            operation,
            a.iter().zip(b.floats()).map(|(&a, &b)| (int_to_float(a, b), Ordering::Equal)),
            nulls,
        ),
        _ => test(
            operation,
            a.floats().iter().zip(b.ints()).map(|(&a, &b)| (Ordering::Equal, int_to_float(b, a))),
            nulls,
        ),
    }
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

/// Compares exactly, although neither type holds all the other's values.
fn int_to_float(int: i64, float: f64) -> Ordering {
    float_rank(int as f64)
        .cmp(&float_rank(float))
        .then_with(|| i128::from(int).cmp(&(float as i128)))
}

/// Equality in which null is a value.
pub fn is(a: &Column, b: &Column) -> Result<Column> {
    let (equal, a, b) = (compare(Operation::Eq, a, b)?, a.null_flags(), b.null_flags());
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
            let exact = |value: i128| value.checked_mul(rescaling(literal.ty, ty).0);
            let float = |value: f64| Some(i128::from(float_rank(value)));
            match literal.as_constant() {
                Some(Constant::Text(text)) => set.texts.push(text.clone()),
                Some(&Constant::Int(value)) if ty.is_float() => {
                    set.numbers.extend(float(value as f64))
                }
                Some(&Constant::Float(value)) if ty.is_float() => set.numbers.extend(float(value)),
                Some(&Constant::Float(value)) => {
                    set.numbers.extend((value.fract() == 0.0).then_some(value as i128))
                }
                Some(&Constant::Int(value)) => set.numbers.extend(exact(value.into())),
                Some(&Constant::Wide(value)) if ty.is_float() => {
                    set.numbers.extend(float(value as f64 / rescaling(literal.ty, ty).1 as f64));
                }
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
            Type::String | Type::Bytes => collect(column.texts().iter().map(has_text), nulls)?,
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
