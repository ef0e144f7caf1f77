//! The step `after`, as a condition.

use spillway_engine::expr::{Literal, Operation};

use super::logical::Named;
use crate::plan::{SortKey, Term};

/// True of the rows that come strictly after these values of the keys.
pub fn condition(keys: &[(SortKey<Named>, Literal)]) -> Term<Named> {
    let tied_then_later = |at: usize| {
        let ties = keys[..at].iter().map(|(key, value)| test(key, Operation::Is, value));
        Some(connected(Operation::And, ties.chain([later(&keys[at].0, &keys[at].1)?]).collect()))
    };
    connected(Operation::Or, (0..keys.len()).filter_map(tied_then_later).collect())
}

/// `None` if nothing comes after the value.
fn later(key: &SortKey<Named>, value: &Literal) -> Option<Term<Named>> {
    let is_null = || test(key, Operation::Is, &Literal::Null);
    let beyond = || test(key, if key.descending { Operation::Lt } else { Operation::Gt }, value);
    match (value, key.nulls_first) {
        (Literal::Null, true) => Some(Term::Call(Operation::Not, vec![is_null()])),
        (Literal::Null, false) => None,
        (_, true) => Some(beyond()),
        (_, false) => Some(Term::Call(Operation::Or, vec![beyond(), is_null()])),
    }
}

fn test(key: &SortKey<Named>, operation: Operation, value: &Literal) -> Term<Named> {
    let column = Term::Column(key.column.clone());
    match value {
        Literal::Null => Term::Call(Operation::IsNull, vec![column]),
        _ => Term::Call(operation, vec![column, Term::Literal(value.clone())]),
    }
}

/// Of no parts, an `or` is false; an `and` always has some.
fn connected(operation: Operation, mut parts: Vec<Term<Named>>) -> Term<Named> {
    match parts.len() {
        0 => Term::Literal(Literal::Boolean(false)),
        1 => parts.remove(0),
        _ => Term::Call(operation, parts),
    }
}
