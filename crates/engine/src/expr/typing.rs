//! The type rules: which operands each operation takes, and what it gives.

use std::fmt::Display;

use spillway_page::{MAX_PRECISION, Result, TimeUnit, Type, error};

use super::compare::ValueSet;
use super::exact::outdoes_floats;
use super::literal::Constant;
use super::nested::{self, is_composite};
use super::{Expr, Kind, Operation, TextOperation};

/// The type that holds the values of both, if there is one.
pub fn common_type(a: Type, b: Type) -> Option<Type> {
    Some(match (a, b) {
        _ if a == b => a,
        (Type::Null, other) | (other, Type::Null) => other,
        (Type::Date, time @ Type::Timestamp { .. })
        | (time @ Type::Timestamp { .. }, Type::Date) => time,
        (Type::Timestamp { unit: a }, Type::Timestamp { unit: b }) => {
            Type::Timestamp { unit: a.max(b) }
        }
        _ if a.is_nested() => nested::common_type(a, b)?,
        _ if a.is_integer() && b.is_integer() => widened(if a == Type::BigInt { a } else { b }),
        _ if !a.is_number() || !b.is_number() => return None,
        _ => a
            .exact_scale()
            .zip(b.exact_scale())
            .map_or(Type::Float, |(a, b)| Type::decimal(a.max(b))),
    })
}

/// The type that arithmetic on a number gives.
fn widened(ty: Type) -> Type {
    match ty {
        Type::Null | Type::Int32 => Type::Int,
        Type::Float32 => Type::Float,
        Type::Decimal { scale, .. } => Type::decimal(scale),
        other => other,
    }
}

/// Adapts the literals among `operands` to the others, and finds the type that holds them all.
fn adapt(operation: &str, operands: Vec<Expr>) -> Result<(Vec<Expr>, Type)> {
    let guide = operands
        .iter()
        .filter(|operand| operand.as_constant().is_none() || operand.ty == Type::BigInt)
        .fold(Type::Null, |guide, next| common_type(guide, next.ty).unwrap_or(guide));
    let operands: Vec<_> = operands.into_iter().map(|operand| operand.adapted_to(guide)).collect();
    let first = operands.iter().find(|operand| operand.ty != Type::Null).unwrap_or(&operands[0]);
    let common = operands.iter().try_fold(Type::Null, |common, next| {
        common_type(common, next.ty)
            .ok_or_else(|| error!(Type, "{operation} cannot take {first} with {next}"))
    })?;
    Ok((operands, common))
}

fn cast_all(operands: Vec<Expr>, ty: Type) -> Result<Vec<Expr>> {
    operands.into_iter().map(|operand| operand.cast(ty)).collect()
}

/// Like [`cast_all`], but a value that would be rounded is an error.
fn widen_all(operands: Vec<Expr>, ty: Type) -> Result<Vec<Expr>> {
    let widen = |operand: Expr| match ty {
        Type::Float if outdoes_floats(operand.ty) => {
            Ok(Expr::over(Kind::Unrounded, ty, vec![operand]))
        }
        _ => operand.cast(ty),
    };
    operands.into_iter().map(widen).collect()
}

/// The values in the one type that holds them all.
pub fn unified(step: &str, values: Vec<Expr>) -> Result<Vec<Expr>> {
    let (values, common) = adapt(step, values)?;
    widen_all(values, common)
}

fn key_forms(operands: Vec<Expr>, common: Type) -> Result<Vec<Expr>> {
    operands.into_iter().map(|operand| operand.key_form_in(common)).collect()
}

pub fn require_numbers(operation: impl Display, operands: &[Expr]) -> Result<()> {
    match operands.iter().find(|operand| !operand.ty.is_number() && operand.ty != Type::Null) {
        Some(wrong) => Err(error!(Type, "{operation} needs numbers, not {wrong}")),
        None => Ok(()),
    }
}

impl Expr {
    pub fn call(operation: Operation, mut operands: Vec<Self>) -> Result<Self> {
        use Operation::*;
        let (kind, name) = (Kind::Call(operation), &operation.to_string());
        Ok(match operation {
            Length if operands[0].ty == Type::String => TextOperation::Length.call(operands)?,
            Includes if operands[0].ty == Type::String => TextOperation::Includes.call(operands)?,
            Field | At | Get | Length | Includes => Self::nested_call(operation, operands)?,
            Text(operation) => operation.call(operands)?,
            Time(operation) => operation.call(operands)?,
            Eq | Ne | Lt | Lte | Gt | Gte => {
                Self::over(kind, Type::Boolean, comparable(name, operands)?)
            }
            Is => Self {
                nullable: false,
                ..Self::over(kind, Type::Boolean, comparable(name, operands)?)
            },
            IsNull => Self { nullable: false, ..Self::over(kind, Type::Boolean, operands) },
            Not | And | Or => {
                let operands = operands.into_iter().map(|operand| operand.condition(name));
                Self::over(kind, Type::Boolean, operands.collect::<Result<_>>()?)
            }
            When => {
                let condition = operands.remove(0).condition(name)?;
                let (branches, ty) = adapt(name, operands)?;
                let mut when = Self::over(kind, ty, widen_all(branches, ty)?);
                when.operands.insert(0, condition);
                when
            }
            Coalesce => {
                let (operands, ty) = adapt(name, operands)?;
                let nullable = operands.iter().all(|operand| operand.nullable);
                Self { nullable, ..Self::over(kind, ty, widen_all(operands, ty)?) }
            }
            Add | Sub if operands[0].ty.is_time() => time_arithmetic(operation, operands)?,
            Add | Sub | Mul | Mod => exact_arithmetic(operation, operands)?,
            Div | Pow | Sqrt => {
                let guide = operands[0].ty;
                let operands: Vec<_> =
                    operands.into_iter().map(|operand| operand.adapted_to(guide)).collect();
                require_numbers(operation, &operands)?;
                Self::over(kind, Type::Float, cast_all(operands, Type::Float)?)
            }
            Abs | Round | Floor | Ceil => {
                require_numbers(operation, &operands)?;
                let value = operands.remove(0);
                let ty = widened(value.ty);
                operands.insert(0, value.cast(ty)?);
                let call = Self::over(kind, ty, operands);
                match (ty, call.digits()?) {
                    (Type::Decimal { scale, .. }, digits) if operation != Abs => {
                        Self { ty: Type::decimal(digits.clamp(0, scale.into()) as u8), ..call }
                    }
                    _ => call,
                }
            }
        })
    }

    /// The digits after the point that a rounding keeps.
    pub(super) fn digits(&self) -> Result<i32> {
        match self.operands.get(1).map(Self::as_constant) {
            None => Ok(0),
            Some(Some(&Constant::Int(digits))) if digits.abs() <= MAX_PRECISION.into() => {
                Ok(digits as i32)
            }
            Some(_) => Err(error!(Range, "round takes a whole number of digits from -38 to 38")),
        }
    }

    /// The expression, if it is true or false.
    pub fn condition(self, user: &str) -> Result<Self> {
        match self.ty {
            Type::Boolean | Type::Null => self.cast(Type::Boolean),
            _ => Err(error!(Type, "{user} needs a condition, not {self}")),
        }
    }

    pub fn is_in(self, values: Vec<Self>) -> Result<Self> {
        let guide = self.ty;
        let values = values.into_iter().map(|value| value.rounded_to(guide));
        let (mut values, common) = adapt("in", std::iter::once(self).chain(values).collect())?;
        if is_composite(common) {
            values = key_forms(values, common)?;
        }
        let subject = values.remove(0);
        let subject = if subject.ty == Type::Null { subject.cast(common)? } else { subject };
        let set = ValueSet::new(&values, subject.ty);
        let nullable = subject.nullable || set.has_null;
        Ok(Self { nullable, ..Self::over(Kind::In(set), Type::Boolean, vec![subject]) })
    }

    /// The value of a comparable type that it may equal. Where there is none, it is null.
    pub fn into_key_of(self, ty: Type) -> Result<Self> {
        let narrows = (self.ty, ty) == (Type::Float, Type::Float32);
        if self.ty == ty || self.ty == Type::Null || (ty.is_float() && !narrows) {
            return self.cast(ty);
        }
        Ok(Self { nullable: true, ..Self::over(Kind::EqualOrNull, ty, vec![self]) })
    }

    pub fn cast(self, to: Type) -> Result<Self> {
        let (from, is_numeric) = (self.ty, |ty: Type| ty.is_number() || ty == Type::Boolean);
        let is_count_of_time = |ty: Type| ty.is_time() || ty.is_integer();
        let is_possible = matches!((from, to), (Type::Null | Type::String, _) | (_, Type::String))
            || [from, to].contains(&Type::Json)
            || (from.is_nested() && to.is_nested())
            || (is_numeric(from) && is_numeric(to))
            || (is_count_of_time(from) && is_count_of_time(to));
        match self {
            same if from == to => Ok(same),
            _ if is_possible => Ok(Self::over(Kind::Cast, to, vec![self])),
            _ => Err(error!(Type, "cannot cast {self} to {to}")),
        }
    }
}

fn comparable(name: &str, operands: Vec<Expr>) -> Result<Vec<Expr>> {
    let others = [operands[1].ty, operands[0].ty];
    let operands =
        operands.into_iter().zip(others).map(|(operand, other)| operand.rounded_to(other));
    let (operands, common) = adapt(name, operands.collect())?;
    if is_composite(common) {
        return key_forms(operands, common);
    }
    // The others are compared as they are, since a cast could round them or overflow.
    let casts_safely = |ty| ty == Type::Null || (common.is_float() && !outdoes_floats(ty));
    operands
        .into_iter()
        .map(|operand| if casts_safely(operand.ty) { operand.cast(common) } else { Ok(operand) })
        .collect()
}

/// Two join keys, in types that are encoded alike. A value that the other side cannot equal
/// becomes null, and so matches nothing.
pub fn comparable_keys(left: Expr, right: Expr) -> Result<(Expr, Expr)> {
    let types = [left.ty, right.ty];
    let common = match common_type(left.ty, right.ty) {
        None => {
            return Err(error!(Type, "join cannot match {left} with {right}; cast one of them"));
        }
        Some(_) if types.iter().all(|ty| ty.is_integer()) => return Ok((left, right)),
        Some(common) if is_composite(common) => {
            return Ok((left.key_form_in(common)?, right.key_form_in(common)?));
        }
        Some(Type::Float) => {
            types.into_iter().find(|&ty| outdoes_floats(ty)).unwrap_or(Type::Float)
        }
        Some(common) => common,
    };
    Ok((left.into_key_of(common)?, right.into_key_of(common)?))
}

fn exact_arithmetic(operation: Operation, operands: Vec<Expr>) -> Result<Expr> {
    let (operands, common) = adapt(&operation.to_string(), operands)?;
    require_numbers(operation, &operands)?;
    let (kind, ty) = (Kind::Call(operation), widened(common));
    if operation == Operation::Mul && matches!(ty, Type::Decimal { .. }) {
        let scales = [0, 1].map(|at| operands[at].ty.exact_scale().unwrap_or(0));
        if scales[0] + scales[1] > MAX_PRECISION {
            return Err(error!(Type, "{} times {} has over 38 decimals", operands[0], operands[1]));
        }
        let factors = operands
            .into_iter()
            .zip(scales)
            .map(|(factor, scale)| factor.cast(Type::decimal(scale)));
        return Ok(Expr::over(
            kind,
            Type::decimal(scales[0] + scales[1]),
            factors.collect::<Result<_>>()?,
        ));
    }
    let may_divide_by_zero = match operands[1].as_constant() {
        _ if operation != Operation::Mod || ty.is_float() => false,
        Some(Constant::Int(0) | Constant::Wide(0)) => {
            return Err(error!(Range, "mod cannot divide by zero"));
        }
        constant => constant.is_none(),
    };
    let call = Expr::over(kind, ty, widen_all(operands, ty)?);
    Ok(Expr { nullable: call.nullable || may_divide_by_zero, ..call })
}

/// Dates move by days and timestamps by milliseconds, and their differences are in the same.
fn time_arithmetic(operation: Operation, mut operands: Vec<Expr>) -> Result<Expr> {
    let per_step = |ty| match ty {
        Type::Timestamp { unit } => Expr::int(unit.per_second() / TimeUnit::Ms.per_second()),
        _ => Expr::int(1),
    };
    if operands[1].ty.is_integer() {
        let (ty, steps) = (operands[0].ty, operands.remove(1).cast(Type::BigInt)?);
        operands.push(Expr::call(Operation::Mul, vec![steps, per_step(ty)])?);
        return Ok(Expr::over(Kind::Call(operation), ty, operands));
    }
    if operation == Operation::Add {
        return Err(error!(
            Type,
            "add needs a whole number for {}, not {}", operands[0], operands[1]
        ));
    }
    let (operands, common) = adapt("sub", operands)?;
    let difference = |ty, operands| Expr::over(Kind::Call(operation), ty, operands);
    match common {
        Type::Date | Type::TIMESTAMP => Ok(difference(Type::Int, cast_all(operands, common)?)),
        _ => Expr::call(
            Operation::Div,
            vec![difference(Type::BigInt, cast_all(operands, common)?), per_step(common)],
        ),
    }
}
