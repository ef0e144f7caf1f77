//! What a table is, apart from its rows, and the rules that follow for them.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use spillway_page::nested::{has_zero, key_column};
use spillway_page::{Batch, Column, Error, Field, Result, Values, error};

use super::ROWS;
use crate::tree::Shape;

/// Keys are copied into branches, which must stay small.
const MAX_KEY_BYTES: usize = 4096;

#[derive(Clone, Serialize, Deserialize)]
pub struct TableSpec {
    pub name: String,
    /// How the facade shows the table.
    pub kind: String,
    /// Only ever added to, so that a column's place names it for good.
    pub columns: Vec<StoredColumn>,
    pub key: Vec<usize>,
    #[serde(default)]
    pub indexes: Vec<IndexSpec>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredColumn {
    #[serde(flatten)]
    pub field: Field,
    #[serde(default)]
    pub serial: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct IndexSpec {
    pub name: String,
    pub on: Vec<usize>,
    pub unique: bool,
}

pub struct Definition {
    pub spec: TableSpec,
    pub(crate) layers: Vec<Layer>,
    positions: HashMap<String, usize>,
}

/// What one of a table's trees holds.
pub struct Layer {
    pub shape: Shape,
    /// Which of the table's columns each of the tree's is.
    pub columns: Vec<usize>,
    /// How many of the key's columns no two rows may agree on, if that needs checking.
    pub unique_parts: Option<usize>,
}

impl Layer {
    /// The table's columns that order the tree.
    pub fn key(&self) -> impl Iterator<Item = usize> {
        self.shape.key.iter().map(|&column| self.columns[column])
    }

    /// Where the tree has one of the table's columns.
    pub fn position(&self, column: usize) -> Option<usize> {
        self.columns
            .get(column)
            .filter(|&&same| same == column)
            .copied()
            .or_else(|| self.columns.iter().position(|&own| own == column))
    }
}

impl Definition {
    pub fn new(spec: TableSpec) -> Self {
        let layer = |columns: Vec<usize>, key, unique_parts| {
            let types = columns.iter().map(|&column| spec.columns[column].field.ty).collect();
            Layer { shape: Shape::new(types, key), columns, unique_parts }
        };
        let rows = layer((0..spec.columns.len()).collect(), spec.key.clone(), Some(spec.key.len()));
        let indexes = spec.indexes.iter().map(|index| {
            let rest_of_key = spec.key.iter().filter(|column| !index.on.contains(column));
            let columns: Vec<_> = index.on.iter().chain(rest_of_key).copied().collect();
            let key = (0..columns.len()).collect();
            layer(columns, key, index.unique.then_some(index.on.len()))
        });
        let names = spec.columns.iter().map(|column| column.field.name.clone());
        let positions = names.zip(0..).collect();
        Self { layers: std::iter::once(rows).chain(indexes).collect(), positions, spec }
    }

    pub fn field(&self, column: usize) -> &Field {
        &self.spec.columns[column].field
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// Where the table has the columns that a handle knows. It may lack some, if the transaction
    /// that added them is undone or not yet committed.
    pub fn positions_of(&self, fields: &[Field]) -> Result<Vec<usize>> {
        let position = |Field { name, ty, .. }: &Field| {
            self.position(name).filter(|&column| self.field(column).ty == *ty).ok_or_else(|| {
                error!(SchemaMismatch, "{:?} has no such column", self.spec.name).in_column(name)
            })
        };
        fields.iter().map(position).collect()
    }

    pub fn serial_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.spec.columns.len()).filter(|&column| self.spec.columns[column].serial)
    }

    pub(crate) fn index_layers(&self) -> impl Iterator<Item = (usize, &Layer)> {
        self.layers.iter().enumerate().skip(ROWS + 1)
    }

    /// Checks rows of one tree for nulls, and for keys that cannot be stored.
    pub(crate) fn check(&self, layer: usize, rows: &Batch) -> Result<()> {
        let Layer { shape, columns, .. } = &self.layers[layer];
        for (field, column) in columns.iter().map(|&column| self.field(column)).zip(&rows.columns) {
            if !field.nullable && column.first_null().is_some() {
                let error = error!(
                    BadInput,
                    "a row for {:?} has no value, and the column is not nullable", self.spec.name
                );
                return Err(error.in_column(&field.name));
            }
        }
        for &column in &shape.key {
            check_zeros(self.field(columns[column]), &rows.columns[column])?;
        }
        let texts = shape.key.iter().filter_map(|&column| match &rows.columns[column].values {
            Values::Texts(texts) => Some((column, &texts.spans[..])),
            _ => None,
        });
        let texts: Vec<_> = texts.collect();
        let len_of =
            |row: usize| texts.iter().map(|(_, spans)| spans[row].len as usize).sum::<usize>();
        match texts.first().zip((0..rows.rows).map(len_of).find(|&len| len > MAX_KEY_BYTES)) {
            Some((&(column, _), len)) => {
                let error = error!(
                    Limit,
                    "{} has a key of {len} bytes, and the most is {MAX_KEY_BYTES}",
                    self.name_of(layer)
                );
                Err(error.in_column(&self.field(columns[column]).name))
            }
            None => Ok(()),
        }
    }

    /// Makes -0 inside a key that is only looked for find the 0 that is stored.
    pub(crate) fn fold_zeros(&self, rows: &mut Batch) -> Result<()> {
        for &column in self.spec.key.iter().filter(|&&column| !self.field(column).ty.is_own_key()) {
            rows.columns[column] = key_column(&rows.columns[column], self.field(column).ty)?;
        }
        Ok(())
    }

    /// The error for a row of one tree that agrees with another where it may not.
    pub(crate) fn duplicate(&self, layer: usize, rows: &Batch, row: usize) -> Error {
        let Layer { shape, columns, unique_parts } = &self.layers[layer];
        let part = |&column: &usize| {
            let field = self.field(columns[column]);
            format!("{} = {}", field.name, rows.columns[column].cell(row).show(field.ty))
        };
        let parts: Vec<_> = shape.key[..unique_parts.unwrap_or(0)].iter().map(part).collect();
        error!(
            DuplicateKey,
            "{} would have two rows with {}",
            self.name_of(layer),
            parts.join(", ")
        )
    }

    pub(crate) fn name_of(&self, layer: usize) -> String {
        match layer.checked_sub(ROWS + 1) {
            Some(index) => {
                format!("the index {:?} of {:?}", self.spec.indexes[index].name, self.spec.name)
            }
            None => format!("{:?}", self.spec.name),
        }
    }
}

/// Trees compare nested keys by their bytes, in which -0 would not equal 0.
fn check_zeros(field: &Field, column: &Column) -> Result<()> {
    if field.ty.is_own_key() || !column.texts().iter().any(|value| has_zero(value, -0.0)) {
        return Ok(());
    }
    let error = error!(BadInput, "a nested value in a key or an index cannot hold -0; use 0");
    Err(error.in_column(&field.name))
}
