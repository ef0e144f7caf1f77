//! The aggregate functions, each as folds and an expression over their results.

use serde::Deserialize;
use spillway_page::{Result, Type, error};

use super::Fold;
use crate::expr::{Expr, Half, Operation, Statistic, require_numbers};

/// It takes 10¹⁶ rows of so many digits to make a sum of more than 38.
const MAX_WHOLE_PRECISION: u8 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Function {
    Count,
    Sum,
    Mean,
    Min,
    Max,
    Variance,
    Stddev,
    Corr,
    First,
    Last,
}

/// The folds that a group-by needs, each once.
pub struct Folds {
    first_column: usize,
    /// If not, there is a group even of no rows.
    has_keys: bool,
    folds: Vec<(Fold, Expr)>,
}

impl Folds {
    pub fn new(first_column: usize, has_keys: bool) -> Self {
        Self { first_column, has_keys, folds: Vec::new() }
    }

    /// Each fold, with the expression over the input that feeds it.
    pub fn finish(self) -> Vec<(Fold, Expr)> {
        self.folds
    }

    /// The function's value, as an expression over the output of [`aggregate`](super::aggregate).
    /// `position` gives an `int` that rises from 0 in input order, and is called only if that order matters.
    pub fn apply(
        &mut self,
        function: Function,
        operands: Vec<Expr>,
        position: impl FnOnce() -> Expr,
    ) -> Result<Expr> {
        let operand = operands.first().cloned().unwrap_or_else(|| Expr::int(1));
        match function {
            Function::Count => self.count(operand),
            Function::Min => self.extreme(Fold::Min, operand),
            Function::Max => self.extreme(Fold::Max, operand),
            Function::First => Ok(self.by_position(Fold::Min, operand, position())),
            Function::Last => Ok(self.by_position(Fold::Max, operand, position())),
            Function::Variance => self.variance("variance", operand),
            Function::Stddev => {
                Expr::call(Operation::Sqrt, vec![self.variance("stddev", operand)?])
            }
            Function::Corr => {
                let moments = self.fold(Fold::JointMoments, sample("corr", operands)?);
                Ok(moments.statistic(Statistic::Correlation))
            }
            Function::Mean => {
                let sum = match self.sum_halves(&operand) {
                    Some((scale, [high, low])) => Expr::float_from_halves(scale, high, low),
                    None => self.wide_sum("mean", operand.clone())?,
                };
                Expr::call(Operation::Div, vec![sum, self.count(operand)?])
            }
            Function::Sum => match (operand.ty, self.wide_sum("sum", operand)?) {
                (Type::BigInt, sum) => sum.cast(Type::BigInt),
                (Type::Int32 | Type::Int | Type::Null, sum) => sum.cast(Type::Int),
                (_, sum) => Ok(sum),
            },
        }
    }

    fn count(&mut self, operand: Expr) -> Result<Expr> {
        let is_present = |operand| {
            Expr::call(Operation::Not, vec![Expr::call(Operation::IsNull, vec![operand])?])
        };
        let ones =
            if operand.nullable { is_present(operand)?.cast(Type::Int)? } else { Expr::int(1) };
        Expr::call(Operation::Coalesce, vec![self.fold(Fold::Sum, ones), Expr::int(0)])
    }

    /// A value whose bytes are not in its order goes behind its key form.
    fn extreme(&mut self, fold: Fold, operand: Expr) -> Result<Expr> {
        if operand.ty.is_own_key() {
            return Ok(self.fold(fold, operand));
        }
        let keyed = Expr::tuple(vec![operand.clone().key_form(), operand.clone()]);
        Ok(self.fold(fold, keyed.null_with(operand)?).part(1))
    }

    fn by_position(&mut self, fold: Fold, operand: Expr, position: Expr) -> Expr {
        let ty = operand.ty;
        self.fold(fold, operand.stamped(position)).unstamped(ty)
    }

    fn variance(&mut self, name: &str, operand: Expr) -> Result<Expr> {
        let variance = Statistic::variance_of(operand.ty);
        Ok(self.fold(Fold::Moments, sample(name, vec![operand])?).statistic(variance))
    }

    /// Integers add up in 128 bits, so that whether a sum overflows does not depend on its order.
    fn wide_sum(&mut self, name: &str, operand: Expr) -> Result<Expr> {
        let wide = match operand.ty {
            Type::Null => Type::decimal(0),
            ty if ty.is_float() => Type::Float,
            ty => Type::decimal(
                ty.exact_scale()
                    .ok_or_else(|| error!(Type, "{name} needs numbers, not {operand}"))?,
            ),
        };
        Ok(match self.sum_halves(&operand) {
            Some((_, [high, low])) => Expr::from_halves(wide, high, low),
            None if operand.ty.is_integer() => self.fold(Fold::Sum, operand.summand()),
            None => self.fold(Fold::Sum, operand.cast(wide)?),
        })
    }

    /// The scale and the sums of the halves of a decimal, if it is too large to be summed whole.
    fn sum_halves(&mut self, operand: &Expr) -> Option<(u8, [Expr; 2])> {
        let Type::Decimal { precision, scale } = operand.ty else { return None };
        let sum = |half| self.fold(Fold::Sum, operand.clone().half(half));
        (precision > MAX_WHOLE_PRECISION).then(|| (scale, [Half::High, Half::Low].map(sum)))
    }

    pub fn fold(&mut self, fold: Fold, input: Expr) -> Expr {
        let (ty, nullable, name) = (input.ty, input.nullable || !self.has_keys, input.subject());
        let wanted = (fold, input);
        let index = self.folds.iter().position(|known| *known == wanted).unwrap_or_else(|| {
            self.folds.push(wanted);
            self.folds.len() - 1
        });
        Expr::column(self.first_column + index, &name, ty, nullable)
    }
}

fn sample(name: &str, variables: Vec<Expr>) -> Result<Expr> {
    require_numbers(name, &variables)?;
    Ok(Expr::sample(variables))
}
