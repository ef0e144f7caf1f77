//! What a condition says of a stored column's values, so that a tree can be searched for them.
//! The filter still runs, so a bound may be loose; it must never be too tight.

use std::ops::Bound::{Excluded, Included, Unbounded};

use spillway_engine::expr::{Expr, Literal, Operation};
use spillway_page::nested::sign_zeros;
use spillway_page::text::parse_value;
use spillway_page::{MAX_SAFE_INTEGER, TimeUnit, Type, Value};
use spillway_store::read::{Interval, Restriction, any_of};

use super::logical::Named;
use crate::plan::Term;

/// `stored` gives a column's place in its table, and its type.
pub fn restrictions(
    condition: &Term<Named>,
    stored: &impl Fn(&Named) -> Option<(usize, Type)>,
) -> Vec<Restriction> {
    let restrict = |column, intervals: &dyn Fn(Type) -> Option<Vec<Interval>>| {
        let restriction =
            stored(column).and_then(|(column, ty)| Some(Restriction::new(column, intervals(ty)?)));
        restriction.into_iter().collect()
    };
    let compare = |column, operation, literal| {
        restrict(column, &|ty| Some(vec![interval(operation, literal, ty)?]))
    };
    match condition {
        Term::Call(Operation::And, parts) => {
            parts.iter().flat_map(|part| restrictions(part, stored)).collect()
        }
        Term::Call(Operation::Or, parts) => {
            any_of(parts.iter().map(|part| restrictions(part, stored)))
        }
        Term::Call(operation, operands) => match (operation, &operands[..]) {
            (Operation::IsNull, [Term::Column(column)]) => {
                compare(column, Operation::Is, &Literal::Null)
            }
            (_, [Term::Column(column), Term::Literal(literal)]) => {
                compare(column, *operation, literal)
            }
            (_, [Term::Literal(literal), Term::Column(column)]) => {
                compare(column, operation.mirrored(), literal)
            }
            _ => Vec::new(),
        },
        Term::In(operand, literals) => match &**operand {
            Term::Column(column) => restrict(column, &|ty| {
                literals.iter().map(|literal| interval(Operation::Is, literal, ty)).collect()
            }),
            _ => Vec::new(),
        },
        Term::Column(column) => compare(column, Operation::Eq, &Literal::Boolean(true)),
        _ => Vec::new(),
    }
}

fn interval(operation: Operation, literal: &Literal, ty: Type) -> Option<Interval> {
    let [least, most] = nearest(literal, ty)?;
    let is_exact = least == most;
    let (low, high) = match operation {
        Operation::Eq | Operation::Is => (Included(least), Included(most)),
        Operation::Lt if is_exact => (Unbounded, Excluded(most)),
        Operation::Lt | Operation::Lte => (Unbounded, Included(most)),
        Operation::Gt if is_exact => (Excluded(least), Excluded(Value::Null)),
        Operation::Gt | Operation::Gte => (Included(least), Excluded(Value::Null)),
        _ => return None,
    };
    Some(Interval { low, high })
}

/// The value of a type that a literal means, if there is just one.
pub fn exact(literal: &Literal, ty: Type) -> Option<Value> {
    nearest(literal, ty).and_then(|[least, most]| (least == most).then_some(least))
}

/// Two values of a type, between which lies what a literal means beside it.
fn nearest(literal: &Literal, ty: Type) -> Option<[Value; 2]> {
    let only = |value: Value| Some([value.clone(), value]);
    let parsed =
        |text: &str| only(parse_value(text.as_bytes(), ty).ok().filter(|value| !value.is_null())?);
    match (literal, ty) {
        (Literal::Null, _) => only(Value::Null),
        (&Literal::Boolean(value), Type::Boolean) => only(Value::Int(value.into())),
        (Literal::String(text), Type::String) => only(Value::Text(text.clone().into())),
        (Literal::Bytes(bytes), Type::Bytes) => only(Value::Text(bytes.clone())),
        (Literal::Number(text), Type::Float) => only(Value::Float(text.parse().ok()?)),
        (Literal::Number(text), Type::Float32) => {
            let written: f64 = text.parse().ok()?;
            let (written, rounded) = (Value::Float(written), Value::Float((written as f32).into()));
            Some([written.clone().min(rounded.clone()), written.max(rounded)])
        }
        (Literal::Number(text), _) if ty.is_integer() => {
            let value =
                text.parse::<f64>().ok().filter(|value| value.abs() <= MAX_SAFE_INTEGER as f64)?;
            Some([value.floor(), value.ceil()].map(|whole| Value::Int(whole as i64)))
        }
        (Literal::BigInt(text), _) if ty.is_integer() => only(Value::Int(text.parse().ok()?)),
        (
            Literal::Number(text) | Literal::BigInt(text) | Literal::String(text),
            Type::Decimal { .. },
        ) => parsed(text),
        (Literal::String(text), _) if ty.is_time() => parsed(text),
        (&Literal::Time(ms), Type::Timestamp { unit }) => {
            only(Value::Int(ms.checked_mul(unit.per_second() / TimeUnit::Ms.per_second())?))
        }
        (&Literal::Time(ms), Type::Date) => {
            let (day, rest) =
                (ms.div_euclid(TimeUnit::Ms.per_day()), ms.rem_euclid(TimeUnit::Ms.per_day()));
            Some([day, day + i64::from(rest > 0)].map(Value::Int))
        }
        (Literal::Composite(..), _) if ty.is_nested() && ty.is_stored_in_order() => {
            let value = Expr::nested_bytes(literal, ty)?;
            Some([-0.0, 0.0].map(|zero| Value::Text(sign_zeros(&value, zero))))
        }
        _ => None,
    }
}
