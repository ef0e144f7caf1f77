//! How much text an expression makes, so that its input can be cut into pieces that fit.

use std::iter::Sum;
use std::ops::Add;

use spillway_page::{Batch, Result};

use super::{Expr, Kind, Operation, TextOperation};
use crate::Sizes;

/// Bytes for each row: `times` those of all the text in the input's row, and `plus` more.
///
/// A change of case or a split can triple a text, but never does so twice. The lane's scratch has
/// room for that, so they count as plain copies.
#[derive(Clone, Copy, Default)]
pub struct TextSize {
    pub times: usize,
    pub plus: usize,
}

impl TextSize {
    pub const OF_INPUT: Self = Self { times: 1, plus: 0 };
    const OF_NUMBER: Self = Self { times: 0, plus: 24 };

    /// Cuts a batch so that this much text for each row of a piece fits the lane's scratch.
    pub fn pieces(
        self,
        batch: Batch,
        max_rows: usize,
        sizes: Sizes,
    ) -> impl Iterator<Item = Result<Batch>> {
        let within_room = |each| (4 * sizes.batch_bytes).checked_div(each).unwrap_or(usize::MAX);
        batch.pieces(max_rows.min(within_room(self.plus)), within_room(self.times))
    }

    fn max(self, other: Self) -> Self {
        Self { times: self.times.max(other.times), plus: self.plus.max(other.plus) }
    }
}

impl Add for TextSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            times: self.times.saturating_add(other.times),
            plus: self.plus.saturating_add(other.plus),
        }
    }
}

impl Sum for TextSize {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Self::add)
    }
}

impl Expr {
    /// The text that is copied to evaluate it over a source's columns.
    pub(crate) fn copied_text(&self) -> TextSize {
        let mut copied = TextSize::default();
        self.text_size(&|_| TextSize::OF_INPUT, &mut copied);
        copied
    }

    /// The size of the value as text, given that of each input column. What is copied on the way,
    /// which the operands may only have pointed to, is added to `copied`.
    pub(crate) fn text_size(
        &self,
        column: &impl Fn(usize) -> TextSize,
        copied: &mut TextSize,
    ) -> TextSize {
        let sizes: Vec<_> =
            self.operands.iter().map(|operand| operand.text_size(column, copied)).collect();
        let is_text = |node: &Self| node.ty.is_text();
        let nothing = TextSize::default();
        let (size, copy) = match &self.kind {
            _ if !is_text(self) => (TextSize::OF_NUMBER, nothing),
            Kind::Column { index, .. } => (column(*index), nothing),
            Kind::Constant(_) => {
                (TextSize { times: 0, plus: self.as_text().map_or(0, <[u8]>::len) }, nothing)
            }
            Kind::Text(call)
                if matches!(call.operation, TextOperation::Trim | TextOperation::Slice) =>
            {
                (sizes[0], nothing)
            }
            Kind::Call(Operation::When | Operation::Coalesce) => {
                let size = sizes.into_iter().fold(nothing, TextSize::max);
                // Rows go on sharing a literal, and any other text was counted when it was made.
                (size, TextSize { plus: 0, ..size })
            }
            _ => {
                let size = sizes.into_iter().sum();
                (size, if self.operands.iter().any(is_text) { size } else { nothing })
            }
        };
        *copied = *copied + copy;
        size
    }
}
