//! What `explain` says of each step, in about the words that it was written in.

use std::fmt::{self, Display};

use spillway_engine::expr::{Literal, Operation};
use spillway_page::text::excerpt;
use spillway_page::{Cell, Type};

use super::logical::{Named, Operator};
use crate::plan::{Aggregate, SortKey, Term};

pub struct Label {
    pub operator: &'static str,
    pub detail: String,
}

impl Label {
    pub fn plain(operator: &'static str) -> Self {
        Self { operator, detail: String::new() }
    }

    pub fn of(operator: &Operator) -> Self {
        let by = |keys: &[Named]| {
            if keys.is_empty() { String::new() } else { format!(" by {}", listed(keys)) }
        };
        let named = |columns: &[(Named, Term<Named>)]| {
            listed(columns.iter().map(|(column, term)| format!("{column}: {term}")))
        };
        let (operator, detail) = match operator {
            Operator::Filter(condition) => ("filter", condition.to_string()),
            Operator::Compute(columns) => ("project", named(columns)),
            Operator::Sort { keys, .. } => ("sort", listed(keys)),
            Operator::Limit(window) => {
                let offset = (window.skip > 0).then(|| format!("offset {}", window.skip));
                (
                    "limit",
                    listed(window.take.map(|take| take.to_string()).into_iter().chain(offset)),
                )
            }
            Operator::Join(join) => {
                let keys = join.on.iter().map(|[left, right]| format!("{left} = {right}"));
                let parts = keys.chain(join.condition.iter().map(Term::to_string));
                ("join", format!("{} on {}", camel(join.kind), listed(parts)))
            }
            Operator::Union(union) if union.order.is_empty() => ("concat", String::new()),
            Operator::Union(union) => ("merge", listed(&union.order)),
            Operator::Aggregate { keys, columns } => ("aggregate", named(columns) + &by(keys)),
            Operator::Distinct { keys, .. } => ("distinct", by(keys)),
            Operator::Top { keys, order, count } if order.is_empty() => {
                ("top", format!("{count}{}", by(keys)))
            }
            Operator::Top { keys, order, count } => {
                ("top", format!("{count} in order of {}{}", listed(order), by(keys)))
            }
            Operator::Explode { list, .. } => ("explode", list.to_string()),
            Operator::Script { script, .. } => ("script", script.name.clone()),
        };
        Self { operator, detail: detail.trim_start().into() }
    }
}

/// The first few of a long list stand for it.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 12;
    let shown = |(at, item): (usize, _)| if at < SHOWN { format!("{item}") } else { "…".into() };
    items.into_iter().take(SHOWN + 1).enumerate().map(shown).collect::<Vec<_>>().join(", ")
}

/// A variant's name, as the facade's method has it.
fn camel(variant: impl fmt::Debug) -> String {
    let name = format!("{variant:?}");
    name[..1].to_lowercase() + &name[1..]
}

impl Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Display for SortKey<Named> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.descending { " desc" } else { "" };
        write!(
            f,
            "{}{direction}{}",
            self.column,
            if self.nulls_first { " nulls first" } else { "" }
        )
    }
}

impl Display for Term<Named> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, operands) = match self {
            Self::Column(column) => return column.fmt(f),
            Self::Literal(literal) => return f.write_str(&spelled(literal)),
            Self::In(operand, literals) => {
                return write!(f, "{operand}.in([{}])", listed(literals.iter().map(spelled)));
            }
            Self::Cast(operand, ty) => return write!(f, "{operand}.cast({ty})"),
            Self::Call(Operation::When, operands) => {
                return write!(f, "when({})", listed(operands));
            }
            Self::Call(operation @ (Operation::Text(_) | Operation::Time(_)), operands) => {
                (operation.to_string(), operands)
            }
            Self::Call(operation, operands) => (camel(operation), operands),
            Self::Aggregate(Aggregate::Folded(function), operands) => (camel(function), operands),
            Self::Aggregate(aggregate, operands) => (camel(aggregate), operands),
        };
        match operands.split_first() {
            Some((first, rest)) => write!(f, "{first}.{name}({})", listed(rest)),
            None => write!(f, "{name}()"),
        }
    }
}

fn spelled(literal: &Literal) -> String {
    match literal {
        Literal::Null => "null".into(),
        Literal::Boolean(value) => value.to_string(),
        Literal::Number(text) => text.clone(),
        Literal::BigInt(text) => format!("{text}n"),
        Literal::String(text) => excerpt(text.as_bytes()),
        &Literal::Time(ms) => Cell::Int(ms).show(Type::TIMESTAMP),
        _ => "…".into(),
    }
}
