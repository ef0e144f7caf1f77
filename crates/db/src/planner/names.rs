//! The columns that a step can name.

use foldhash::HashMap;
use spillway_page::text::list;
use spillway_page::{Result, error};

use super::logical::Named;
use crate::plan::{SortKey, Term};

#[derive(Clone, Default)]
pub struct Names {
    columns: Vec<Named>,
    positions: HashMap<String, usize>,
}

impl Names {
    pub fn new(columns: impl IntoIterator<Item = Named>) -> Result<Self> {
        let mut names = Self::default();
        for column in columns {
            if names.has(&column.name) {
                return Err(error!(Type, "two columns would have the name {:?}", column.name));
            }
            names.set(column);
        }
        Ok(names)
    }

    pub fn has(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Result<Named> {
        let unknown = || {
            let known: Vec<_> = self.columns.iter().map(|column| &column.name).collect();
            error!(Type, "there is no column {name:?}; the columns are {}", list(&known))
        };
        self.positions.get(name).map(|&at| self.columns[at].clone()).ok_or_else(unknown)
    }

    pub fn get_all(&self, names: &[String]) -> Result<Vec<Named>> {
        names.iter().map(|name| self.get(name)).collect()
    }

    pub fn sort_keys(&self, keys: &[SortKey]) -> Result<Vec<SortKey<Named>>> {
        let key = |&SortKey { ref column, descending, nulls_first }: &SortKey| {
            Ok(SortKey { column: self.get(column)?, descending, nulls_first })
        };
        keys.iter().map(key).collect()
    }

    pub fn require_same(&self, other: &Self, step: &str) -> Result<()> {
        let mut all = self.columns.iter().chain(&other.columns).map(|column| &column.name);
        all.find(|name| !self.has(name) || !other.has(name)).map_or(Ok(()), |name| {
            Err(error!(Type, "{step} needs the same columns in each input, and one lacks {name:?}"))
        })
    }

    /// Adds a column, or replaces the one of its name where that stands.
    pub fn set(&mut self, column: Named) {
        match self.positions.get(&column.name) {
            Some(&at) => self.columns[at] = column,
            None => {
                self.positions.insert(column.name.clone(), self.columns.len());
                self.columns.push(column);
            }
        }
    }

    pub fn resolve(&self, term: &Term) -> Result<Term<Named>> {
        term.map_columns(&|name| self.get(name))
    }

    pub fn into_columns(self) -> Vec<Named> {
        self.columns
    }
}
