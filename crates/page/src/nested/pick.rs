//! Elements into columns.

use super::texts::TextElements;
use super::{Cursor, END, NESTED};
use crate::{Buffer, Cell, Column, ColumnBuilder, Result, Type};

/// Makes a column out of elements of one type, as a [`Cursor`] gives them.
pub struct ElementsBuilder {
    column: ColumnBuilder,
    ty: Type,
    room: Buffer<u8>,
}

impl ElementsBuilder {
    pub fn new(ty: Type, rows: usize) -> Result<Self> {
        Ok(Self { column: ColumnBuilder::new(ty, rows)?, ty, room: Buffer::default() })
    }

    /// An element that is not there gives null.
    #[inline(always)]
    pub fn push(&mut self, element: Option<&[u8]>) -> Result<()> {
        self.column.push(match element {
            None => Cell::Null,
            Some([NESTED, elements @ .., END]) if self.ty.is_nested() => Cell::Text(elements),
            Some(scalar) => Cursor(scalar).token()?.cell(self.ty, &mut self.room)?,
        })
    }

    pub fn finish(self) -> Column {
        self.column.finish()
    }
}

/// The elements of some lists, in order, and the row of each. No piece is empty, or has more than
/// `max_elements`.
pub fn explode(
    lists: &Column,
    list_type: Type,
    max_elements: usize,
) -> impl Iterator<Item = Result<(Buffer<u32>, Column)>> + Send {
    let ty = list_type.parts()[0].ty;
    let mut texts = (ty.is_text() && !ty.is_nested()).then(|| TextElements::new(lists.texts()));
    let mut lists = lists.texts().iter();
    let (mut rows_begun, mut elements) = (0, Cursor(&[]));
    let mut next_piece = move || {
        if let Some(texts) = &mut texts {
            return texts.next_piece(max_elements);
        }
        let expected = lists.len().min(max_elements);
        let mut rows = Buffer::with_capacity(expected)?;
        let mut column = ElementsBuilder::new(ty, expected)?;
        while rows.len() < max_elements {
            if let element @ Some(_) = elements.element()? {
                rows.push(rows_begun - 1)?;
                column.push(element)?;
            } else {
                let Some(list) = lists.next() else { break };
                (rows_begun, elements) = (rows_begun + 1, Cursor(list));
            }
        }
        Ok((!rows.is_empty()).then(|| (rows, column.finish())))
    };
    std::iter::from_fn(move || next_piece().transpose())
}
