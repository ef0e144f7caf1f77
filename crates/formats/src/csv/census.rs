//! What a pass finds out about the fields that have no type.
//!
//! It can ride along with a query's own pass. The types are then guessed from the first rows, and
//! the pass fails as soon as a cell shows a guess to be wrong.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spillway_page::{Result, error};

use super::cells::Cells;
use super::files::Sheet;
use super::values::{Conventions, Evidence, SharedEvidence, Verdict};

pub struct Census {
    fields: Vec<(usize, SharedEvidence)>,
    trusts_points: bool,
    guesses: Vec<Verdict>,
    /// Whether it has seen every row.
    pub is_complete: AtomicBool,
}

impl Census {
    pub fn new(fields: &[usize], conventions: &Conventions, trusts_points: bool) -> Self {
        let blank = |&field| (field, SharedEvidence::new(Evidence::new(conventions)));
        let fields = fields.iter().map(blank).collect();
        Self { fields, trusts_points, guesses: Vec::new(), is_complete: false.into() }
    }

    /// From now on, the verdicts must stay what they are.
    pub fn fix_as_guesses(&mut self, conventions: &Conventions) {
        self.guesses = self.verdicts(conventions).map(|(_, verdict)| verdict).collect();
    }

    pub fn take(&self, sheet: &Sheet, cells: &Cells, conventions: &Conventions) -> Result<()> {
        for (at, (field, evidence)) in self.fields.iter().enumerate() {
            if self.is_complete.load(Relaxed) || evidence.get().is_final() {
                continue;
            }
            let column = cells.column(sheet.columns[*field], &conventions.nulls)?;
            let verdict =
                evidence.weigh(&column, conventions).verdict(conventions, self.trusts_points);
            if self.guesses.get(at).is_some_and(|&guess| guess != verdict) {
                return Err(error!(Internal, "a type that was guessed does not hold"));
            }
        }
        Ok(())
    }

    /// With each field's index.
    pub fn verdicts(&self, conventions: &Conventions) -> impl Iterator<Item = (usize, Verdict)> {
        self.fields.iter().map(move |(field, evidence)| {
            (*field, evidence.get().verdict(conventions, self.trusts_points))
        })
    }
}
