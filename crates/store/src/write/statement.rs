//! What some rows would do to a table. Finding that out changes nothing, so a failed check does not.

use spillway_engine::Sizes;
use spillway_page::record::RecordsBuilder;
use spillway_page::{Batch, Buffer, Cell, Column, ColumnBuilder, Result, Type};

use super::entries::Entries;
use super::{Change, Kind};
use crate::pager::Pager;
use crate::table::{Layer, ROWS, Table};
use crate::transaction::Editor;
use crate::tree::{Edit, Effect, Rewriter};

pub struct Statement {
    /// For each row that was dealt with, whether its key was there.
    pub existed: Vec<bool>,
    /// For each index.
    pub entries: Vec<Entries>,
    records: RecordsBuilder,
    effects: Vec<Effect>,
}

impl Statement {
    /// `rows` have all the table's columns, and keys that ascend. It deals with fewer than all of
    /// them if it would have to read more than `max_bytes` of the rows that they replace.
    pub fn new(
        table: &mut Table,
        pager: &Pager,
        change: &Change,
        rows: Batch,
        max_bytes: usize,
    ) -> Result<Self> {
        let definition = table.definition.clone();
        let shape = &definition.layers[ROWS].shape;
        let (keys, old_columns) = (shape.keys_only.encode(&rows)?, old_columns(table, change));
        let each_key = (0..rows.rows).map(|row| keys.view().key(row));
        let (old_values, existed) =
            table.tree(ROWS, pager).finder()?.fetch(each_key, &old_columns, max_bytes)?;
        if let Some(row) =
            existed.iter().position(|&existed| existed).filter(|_| change.kind == Kind::Insert)
        {
            return Err(definition.duplicate(ROWS, &rows, row));
        }

        let affected =
            Buffer::indexes_where(existed.len(), |row| existed[row] || change.adds_rows())?;
        let was_there: Vec<_> = affected.iter().map(|&row| existed[row as usize]).collect();
        let mut new = rows.keep(&affected)?;
        drop((rows, keys));
        let mut old = new.clone();
        for (&column, values) in old_columns.iter().zip(old_values.keep(&affected)?.columns) {
            if definition.spec.columns[column].serial {
                new.columns[column] = first_present(&new.columns[column], &values)?;
            } else if !change.sets().any(|set| set == column) {
                new.columns[column] = values.clone();
            }
            old.columns[column] = values;
        }

        let deletes = change.kind == Kind::Delete;
        if !deletes {
            table.number(&mut new, |_| true)?;
            definition.check(ROWS, &new)?;
            check_row_sizes(&new, pager)?;
        }
        let new_rows = (!deletes).then_some(&new);
        let entries = definition.index_layers().map(|(index, layer)| {
            let entries = changed_entries(layer, &old, &was_there, new_rows)?;
            definition.check(index, &entries.added).map(|()| entries)
        });
        let effect = |&was_there: &bool| match (deletes, was_there) {
            (true, _) => Effect::Delete,
            (false, true) => Effect::Replace,
            (false, false) => Effect::Insert,
        };
        Ok(Self {
            entries: entries.collect::<Result<_>>()?,
            records: if deletes { &shape.keys_only } else { &shape.layout }.encode(&new)?,
            effects: was_there.iter().map(effect).collect(),
            existed,
        })
    }

    /// Changes the rows, but not the indexes.
    pub fn apply(&self, editor: &mut Editor, table: &mut Table) -> Result<()> {
        let shape = &table.definition.layers[ROWS].shape;
        let edit = |(row, &effect)| Edit::of(self.records.view(), row, shape, effect);
        Rewriter { editor, shape }.apply(
            &mut table.trees[ROWS],
            &self.effects.iter().enumerate().map(edit).collect::<Vec<_>>(),
        )
    }
}

/// The columns that must be read from existing rows: to keep them, or to find their index entries.
fn old_columns(table: &Table, change: &Change) -> Vec<usize> {
    let definition = &table.definition;
    let mut is_wanted =
        vec![matches!(change.kind, Kind::Upsert | Kind::Update); definition.spec.columns.len()];
    if change.kind != Kind::Insert {
        change
            .sets()
            .for_each(|column| is_wanted[column] &= definition.spec.columns[column].serial);
        definition
            .index_layers()
            .flat_map(|(_, layer)| &layer.columns)
            .for_each(|&column| is_wanted[column] = true);
    }
    (0..is_wanted.len()).filter(|&column| is_wanted[column]).collect()
}

/// An update can make a row larger than any that it was given.
fn check_row_sizes(rows: &Batch, pager: &Pager) -> Result<()> {
    let sizes = Sizes::new(pager.cache.pool.budget(), 1);
    if rows.copied_len() <= sizes.max_row_bytes() {
        return Ok(());
    }
    let text_len = |cell: Cell| if let Cell::Text(text) = cell { text.len() } else { 0 };
    let mut lens = (0..rows.rows)
        .map(|row| rows.columns.iter().map(|column| text_len(column.cell(row))).sum());
    lens.find(|&len| len > sizes.max_row_bytes())
        .map_or(Ok(()), |len| Err(sizes.oversized_row(len)))
}

fn first_present(given: &Column, old: &Column) -> Result<Column> {
    let mut serials = ColumnBuilder::new(Type::Int, given.rows())?;
    for row in 0..given.rows() {
        serials.push(if given.null_flags().at(row) { old.cell(row) } else { given.cell(row) })?;
    }
    Ok(serials.finish())
}

/// `new` is `None` for rows that are deleted.
fn changed_entries(
    layer: &Layer,
    old: &Batch,
    was_there: &[bool],
    new: Option<&Batch>,
) -> Result<Entries> {
    let (old, new) = (old.pick(&layer.columns), new.map(|new| new.pick(&layer.columns)));
    let is_identical = |a: Cell, b: Cell| match (a, b) {
        (Cell::Float(a), Cell::Float(b)) => a.to_bits() == b.to_bits(),
        _ => a == b,
    };
    let stays = |row: usize| {
        let same_in = |new: &Batch| {
            old.columns
                .iter()
                .zip(&new.columns)
                .all(|(old, new)| is_identical(old.cell(row), new.cell(row)))
        };
        was_there[row] && new.as_ref().is_some_and(same_in)
    };
    let removed =
        old.keep(&Buffer::indexes_where(old.rows, |row| was_there[row] && !stays(row))?)?;
    let added = new
        .as_ref()
        .unwrap_or(&old)
        .keep(&Buffer::indexes_where(old.rows, |row| new.is_some() && !stays(row))?)?;
    Ok(Entries { removed, added })
}
