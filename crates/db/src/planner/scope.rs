//! The columns that batches have at some point of a pipeline, and expressions over them.

use foldhash::HashMap;
use spillway_engine::expr::Expr;
use spillway_page::{Result, Type, error};

use super::logical::{Id, Ids, Named};
use crate::plan::Term;

#[derive(Clone, Copy)]
pub struct Slot {
    pub id: Id,
    pub ty: Type,
    pub nullable: bool,
}

impl Slot {
    pub fn of(id: Id, value: &Expr) -> Self {
        Self { id, ty: value.ty, nullable: value.nullable }
    }
}

#[derive(Default)]
pub struct Scope {
    slots: Vec<Slot>,
    positions: HashMap<Id, usize>,
}

impl FromIterator<Slot> for Scope {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let slots: Vec<_> = slots.into_iter().collect();
        Self {
            positions: slots.iter().enumerate().map(|(at, slot)| (slot.id, at)).collect(),
            slots,
        }
    }
}

impl Scope {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn position(&self, id: Id) -> usize {
        self.positions[&id]
    }

    pub fn slot(&self, position: usize) -> Slot {
        self.slots[position]
    }

    pub fn types(&self) -> Vec<Type> {
        self.slots.iter().map(|slot| slot.ty).collect()
    }

    /// The positions of those among `ids` that are here.
    pub fn positions_of(&self, ids: &Ids) -> Vec<usize> {
        (0..self.len()).filter(|&at| ids.contains(&self.slots[at].id)).collect()
    }

    pub fn narrowed(&self, positions: Vec<usize>) -> impl Iterator<Item = Slot> {
        positions.into_iter().map(|at| self.slots[at])
    }

    pub fn positions(&self, ids: &[Id]) -> Vec<usize> {
        ids.iter().map(|&id| self.position(id)).collect()
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().copied()
    }

    pub fn column_at(&self, position: usize, name: &str) -> Expr {
        Expr::column(position, name, self.slots[position].ty, self.slots[position].nullable)
    }

    pub fn column(&self, column: &Named) -> Expr {
        self.column_at(self.position(column.id), &column.name)
    }

    /// An expression over each row.
    pub fn bind(&self, term: &Term<Named>) -> Result<Expr> {
        bind_with(term, &mut |leaf| match leaf {
            Term::Column(column) => Ok(self.column(column)),
            _ => Err(error!(
                Type,
                "an aggregate can stand only in the step aggregate, and not inside another"
            )),
        })
    }
}

/// Types a term, in which `leaf` gives each column and aggregate.
pub fn bind_with(
    term: &Term<Named>,
    leaf: &mut impl FnMut(&Term<Named>) -> Result<Expr>,
) -> Result<Expr> {
    match term {
        Term::Column(_) | Term::Aggregate(..) => leaf(term),
        Term::Literal(literal) => Expr::literal(literal),
        Term::Call(operation, operands) => Expr::call(
            *operation,
            operands.iter().map(|operand| bind_with(operand, leaf)).collect::<Result<_>>()?,
        ),
        Term::In(operand, literals) => bind_with(operand, leaf)?
            .is_in(literals.iter().map(Expr::literal).collect::<Result<_>>()?),
        Term::Cast(operand, ty) => bind_with(operand, leaf)?.cast(*ty),
    }
}
