//! Expressions over lists, tuples, structs, maps and JSON.

mod access;
mod convert;
mod typing;

use spillway_page::nested::key_column;
use spillway_page::{Batch, Column, Result};

use super::Expr;
pub(super) use convert::{cast, common_type, is_composite};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Nested {
    Tuple,
    /// Of a tuple or a struct.
    Part(usize),
    KeyForm,
    Length,
    At,
    /// The second operand is stored as the list's elements are.
    Includes,
    /// The second operand is stored as the map's keys are.
    Get,
    JsonLength,
    JsonAt,
    JsonMember,
}

impl Nested {
    pub(super) fn evaluate(self, node: &Expr, batch: &Batch) -> Result<Column> {
        let operands = node.operands.iter().map(|operand| operand.evaluate(batch));
        let operands: Vec<_> = operands.collect::<Result<_>>()?;
        let Some((whole, ty)) = operands.first().zip(node.operands.first().map(|first| first.ty))
        else {
            return access::tuple(&[], node.ty, batch.rows);
        };
        match self {
            Self::Tuple => access::tuple(&operands, node.ty, batch.rows),
            Self::Part(index) => access::part(whole, index, node.ty),
            Self::KeyForm => key_column(whole, ty),
            Self::Length => access::length(whole, ty),
            Self::At => access::at(whole, &operands[1], node.ty),
            Self::Includes => access::includes(whole, ty, &operands[1]),
            Self::Get => access::get(whole, ty, &operands[1]),
            Self::JsonLength => access::json_length(whole),
            Self::JsonAt => access::json_at(whole, &operands[1]),
            Self::JsonMember => access::json_member(whole, &operands[1]),
        }
    }
}
