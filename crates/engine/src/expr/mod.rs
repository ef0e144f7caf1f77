//! Typed expressions, evaluated a column at a time. Nulls follow SQL.
//!
//! An expression can only be made well typed: the constructors check their operands, and put in
//! the casts that bring them to one layout.

mod arithmetic;
mod cast;
mod compare;
mod exact;
mod fault;
mod halves;
mod kernel;
mod literal;
mod logic;
mod moments;
mod nested;
mod rounding;
mod select;
mod stamp;
mod text;
mod text_size;
mod time;
mod typing;

use std::fmt;

use serde::Deserialize;
use spillway_page::{Batch, Buffer, Cell, Column, Result, Type};

use compare::ValueSet;
pub use fault::first_fault;
pub(crate) use halves::Half;
use literal::Constant;
pub use literal::Literal;
use logic::Asked;
pub(crate) use moments::{Moments, Statistic};
use text::TextCall;
pub use text::TextOperation;
pub(crate) use text_size::TextSize;
use time::TimeCall;
pub use time::{TimeOperation, Zone};
pub(crate) use typing::require_numbers;
pub use typing::{common_type, comparable_keys, unified};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    Eq,
    Ne,
    Lt,
    Lte,
    Gt,
    Gte,
    Is,
    IsNull,
    Not,
    And,
    Or,
    When,
    Coalesce,
    Add,
    Sub,
    Mul,
    Mod,
    Div,
    Pow,
    Sqrt,
    Abs,
    Round,
    Floor,
    Ceil,
    Field,
    At,
    Get,
    Length,
    Includes,
    #[serde(untagged)]
    Text(TextOperation),
    #[serde(untagged)]
    Time(TimeOperation),
}

impl Operation {
    /// The comparison that gives the same with its operands swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Lte => Self::Gte,
            Self::Gt => Self::Lt,
            Self::Gte => Self::Lte,
            symmetric => symmetric,
        }
    }

    /// Whether some values make it an error, if only as its operands are brought to one type.
    pub fn can_fail(self) -> bool {
        use Operation::*;
        matches!(self, Add | Sub | Mul | Mod | Abs | Round | Floor | Ceil | When | Coalesce)
            || self == Time(TimeOperation::Truncate)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(operation) => f.write_str(operation.name()),
            Self::Time(operation) => f.write_str(&operation.name()),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub nullable: bool,
    kind: Kind,
    operands: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Column {
        index: usize,
        name: String,
    },
    Constant(Constant),
    Call(Operation),
    Cast,
    /// A cast to float that fails rather than round.
    Unrounded,
    /// A cast that gives null where the new type has no equal value.
    EqualOrNull,
    /// An integer that a sum is to take as a decimal. It keeps its layout, so nothing else may.
    Summand,
    Half(Half),
    /// Joins two halves.
    Whole,
    /// Joins two halves of a decimal of this scale into the nearest float.
    NearWhole(u8),
    In(ValueSet),
    Nested(nested::Nested),
    Text(TextCall),
    Time(TimeCall),
    Stamped,
    Unstamped,
    Sample,
    Statistic(Statistic),
}

impl Expr {
    pub fn column(index: usize, name: &str, ty: Type, nullable: bool) -> Self {
        Self {
            ty,
            nullable,
            kind: Kind::Column { index, name: name.to_owned() },
            operands: Vec::new(),
        }
    }

    /// A node that is null where any operand is.
    fn over(kind: Kind, ty: Type, operands: Vec<Self>) -> Self {
        Self { ty, nullable: operands.iter().any(|operand| operand.nullable), kind, operands }
    }

    /// The input column that this is, if it is no more than that.
    pub fn as_column(&self) -> Option<usize> {
        match self.kind {
            Kind::Column { index, .. } => Some(index),
            _ => None,
        }
    }

    fn visit<'a>(&'a self, each: &mut impl FnMut(&'a Self)) {
        each(self);
        self.operands.iter().for_each(|operand| operand.visit(each));
    }

    /// Returns the input columns that the expression reads, and makes it take a batch of just those.
    pub fn narrow(&mut self) -> Vec<usize> {
        let mut columns = Vec::new();
        self.visit(&mut |node| columns.extend(node.as_column()));
        columns.sort_unstable();
        columns.dedup();
        self.renumber(&columns);
        columns
    }

    fn renumber(&mut self, columns: &[usize]) {
        if let Kind::Column { index, .. } = &mut self.kind {
            *index = columns.partition_point(|column| column < index);
        }
        self.operands.iter_mut().for_each(|operand| operand.renumber(columns));
    }

    /// How many columns evaluating it makes.
    pub fn operations(&self) -> usize {
        let mut count = 0;
        self.visit(&mut |node| count += usize::from(node.as_column().is_none()));
        count
    }

    /// Whether some values make it an error.
    fn can_fail(&self) -> bool {
        let fails_itself = match self.kind {
            Kind::Call(operation) => operation.can_fail() && !self.ty.is_float(),
            Kind::Cast => self.operands[0].ty.is_text() || self.ty != Type::Float,
            Kind::Unrounded | Kind::Whole => true,
            Kind::Time(ref call) => call.can_fail(),
            _ => false,
        };
        fails_itself || self.operands.iter().any(Self::can_fail)
    }

    /// The name of the first column in the expression, for error messages.
    pub fn subject(&self) -> String {
        let mut subject = None;
        self.visit(&mut |node| {
            if let Kind::Column { name, .. } = &node.kind {
                subject.get_or_insert(name);
            }
        });
        subject.cloned().unwrap_or_default()
    }

    pub fn evaluate(&self, batch: &Batch) -> Result<Column> {
        use Operation::*;
        let operand = |index: usize| self.operands[index].evaluate(batch);
        let types = || [self.operands[0].ty, self.operands[1].ty];
        match &self.kind {
            Kind::Column { index, .. } => Ok(batch.columns[*index].clone()),
            Kind::Constant(constant) => constant.repeat(self.ty, batch.rows),
            Kind::Cast => cast::cast(&operand(0)?, &self.operands[0], self.ty),
            Kind::Unrounded => exact::to_floats(&operand(0)?, &self.operands[0]),
            Kind::EqualOrNull => exact::equal_or_null(&operand(0)?, self.operands[0].ty, self.ty),
            Kind::Summand => operand(0),
            Kind::Half(half) => half.take(&operand(0)?),
            Kind::Whole => halves::join(&operand(0)?, &operand(1)?, self),
            Kind::NearWhole(scale) => halves::join_as_floats(&operand(0)?, &operand(1)?, *scale),
            Kind::In(set) => set.contains(operand(0)?, self.operands[0].ty),
            Kind::Nested(step) => step.evaluate(self, batch),
            Kind::Text(call) => call.evaluate(&self.operands, batch),
            Kind::Time(call) => call.evaluate(&operand(0)?, &self.operands[0]),
            Kind::Stamped => stamp::stamp(&operand(0)?, operand(1)?.ints()),
            Kind::Unstamped => stamp::unstamp(&operand(0)?, self.ty),
            Kind::Sample => moments::sample(&self.operands, batch),
            Kind::Statistic(statistic) => statistic.take(&operand(0)?),
            Kind::Call(operation) => match operation {
                Eq | Ne | Lt | Lte | Gt | Gte => {
                    compare::compare(*operation, &operand(0)?, &operand(1)?, types())
                }
                Is => compare::is(&operand(0)?, &operand(1)?, types()),
                IsNull => logic::is_null(&operand(0)?),
                Not => logic::not(&operand(0)?),
                And | Or => logic::connect(*operation, &self.operands, batch, Asked::Value),
                When => logic::when(&self.operands, batch),
                Coalesce => logic::coalesce(&self.operands, batch),
                Add | Sub | Mul | Mod | Div | Pow => {
                    arithmetic::binary(*operation, &operand(0)?, &operand(1)?, self)
                }
                Sqrt | Abs => arithmetic::unary(*operation, &operand(0)?, self),
                Round | Floor | Ceil => rounding::round(*operation, &operand(0)?, self),
                Field | At | Get | Length | Includes | Text(_) | Time(_) => {
                    unreachable!("it has a kind of its own")
                }
            },
        }
    }

    /// The rows for which a boolean expression is true, not false or null.
    pub fn rows_where_true(&self, batch: &Batch) -> Result<Buffer<u32>> {
        if let Some(rows) = select::against_constant(self, batch)? {
            return Ok(rows);
        }
        let column = logic::test(self, batch, Asked::WhetherTrue)?;
        let values = column.ints();
        Buffer::indexes_where(values.len(), |row| values[row] != 0)
    }
}

/// Describes the expression in an error message.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.kind, self.subject()) {
            (Kind::Column { name, .. }, _) => write!(f, "column {name:?} ({})", self.ty),
            (Kind::Constant(Constant::Text(value)), _) => {
                write!(f, "{} ({})", Cell::Text(value).show(self.ty), self.ty)
            }
            (Kind::Constant(constant), _) => write!(f, "{constant} ({})", self.ty),
            (_, subject) if subject.is_empty() => write!(f, "an expression ({})", self.ty),
            (_, subject) => write!(f, "an expression of {subject:?} ({})", self.ty),
        }
    }
}
