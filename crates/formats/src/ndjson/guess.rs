//! Checks, during a scan, columns that were found from the first rows alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use spillway_engine::Context;
use spillway_page::{Error, Field, Result, error};

use super::infer::{self, Evidence};
use super::members::Member;
use super::shape::{Shape, Workspace};
use crate::{Guess, Inputs};

/// The guess that the input has no other names, and that the `wanted` columns keep their types.
pub struct Trial {
    pub inputs: Inputs,
    pub head: Evidence,
    pub wanted: Vec<usize>,
    pub is_complete: AtomicBool,
}

#[async_trait]
impl Guess for Arc<Trial> {
    fn is_confirmed(&self) -> bool {
        self.is_complete.load(Relaxed)
    }

    async fn confirm(&self, context: &Arc<Context>) -> Result<()> {
        let guessed = self.head.columns();
        let found = infer::of_all(context, &self.inputs, false).await?.columns();
        if found.len() != guessed.len() || self.wanted.iter().any(|&at| found[at] != guessed[at]) {
            return Err(wrong_guess());
        }
        self.is_complete.store(true, Relaxed);
        Ok(())
    }
}

/// The first rows together with some later ones. If each such group leaves the columns as they
/// were, so do all the rows.
pub struct Weighing {
    /// One for each slot that is checked.
    shapes: Vec<Shape>,
    head_rows: u64,
    room: Workspace,
}

impl Weighing {
    /// `columns` has the column of each slot.
    pub fn new(Trial { head, .. }: &Trial, columns: &[usize]) -> Self {
        let (mut shapes, mut room) = (vec![Shape::default(); columns.len()], Workspace::default());
        for (shape, &column) in shapes.iter_mut().zip(columns) {
            shape.merge(head.shapes[column].clone(), &mut room);
        }
        Self { shapes, head_rows: head.rows, room }
    }

    #[inline(always)]
    pub fn weigh(&mut self, line: usize, member: &Member, text: &[u8]) -> Result<()> {
        let Some(shape) = self.shapes.get_mut(member.slot) else { return Ok(()) };
        shape.weigh(line as u64 + 1, member.kind, &text[member.value.range()], &mut self.room)
    }

    pub fn check(&self, fields: &[Field], later_rows: usize) -> Result<()> {
        let rows = self.head_rows + later_rows as u64;
        let holds =
            |(shape, field): (&Shape, &Field)| shape.column(field.name.as_bytes(), rows) == *field;
        if self.shapes.iter().zip(fields).all(holds) { Ok(()) } else { Err(wrong_guess()) }
    }
}

pub fn wrong_guess() -> Error {
    error!(Internal, "the columns of the first rows do not hold for the rest")
}
