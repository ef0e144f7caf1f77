//! Using a tree's order for a query's. The first rows of a query lie in a short range of a tree
//! whose key starts with its sort keys; an ordinary top-k of that range then settles the ties.

use spillway_engine::Context;
use spillway_page::record::{KeyPart, key};
use spillway_page::{Cell, Result, Value};

use super::{Path, Restriction, View};
use crate::table::ROWS;
use crate::tree::{Cut, KeyRange, Walk};

/// Ties are in the table's order.
#[derive(Default)]
pub struct Order {
    /// Over the table's columns.
    pub keys: Vec<KeyPart>,
    /// The wanted rows come after these values of these columns. `None` is one not known exactly.
    pub after: Vec<Option<(usize, Value)>>,
}

/// One range around a path, in which rows that differ in the first `parts` key columns are in order.
pub struct OrderedPath {
    path: Path,
    parts: usize,
    /// Whether it leaves out rows with a null, which come after all that it has.
    lacks_nulls: bool,
}

impl View {
    /// Whether rows in the table's order are in this order too.
    fn is_table_order(&self, order: &Order) -> bool {
        let varies = |column: &usize| {
            self.restriction(*column).is_none_or(|restriction| restriction.only_value().is_none())
        };
        let keys = order.keys.iter().filter(|part| varies(&part.column));
        keys.zip(self.layer(ROWS).key().filter(varies))
            .all(|(part, column)| part.column == column && !part.descending)
    }

    /// The path in the direction of `order`, if its tree can help with that.
    pub fn ordered(&self, path: &Path, order: &Order) -> Option<OrderedPath> {
        let tree_key: Vec<_> = self.layer(path.layer).key().collect();
        let range = KeyRange {
            start: path.ranges.first()?.start.clone(),
            end: path.ranges.last()?.end.clone(),
        };
        let ty_of = |column| self.table.definition.field(column).ty;
        let only_value = |column| self.restriction(column).and_then(Restriction::only_value);
        let mut fixed = Vec::new();
        for &column in &tree_key[..path.fixed_parts] {
            key::append(&mut fixed, only_value(column)?.cell(), ty_of(column));
        }

        let (mut range, mut parts, mut is_reversed, mut lacks_nulls) =
            (range, path.fixed_parts, None, false);
        // The key of `after`, for as many of its values as can be used.
        let (mut resumed, mut values_used) = (fixed.clone(), 0);
        let is_a_key = |column: &usize| order.keys.iter().any(|part| part.column == *column);
        let ties =
            self.layer(ROWS).key().filter(|column| !is_a_key(column)).map(KeyPart::ascending);
        for (index, KeyPart { column, descending, nulls_first }) in
            order.keys.iter().copied().chain(ties).enumerate()
        {
            let after = match order.after.get(index) {
                Some(Some((own, value))) if *own == column && values_used == index => Some(value),
                _ => None,
            };
            if tree_key[..parts].contains(&column) {
                values_used += usize::from(after.is_some() && after == only_value(column));
                continue;
            } else if tree_key.get(parts) != Some(&column)
                || is_reversed.is_some_and(|is_reversed| is_reversed != descending)
            {
                break;
            }
            let may_be_null = self.table.definition.field(column).nullable
                && self.restriction(column).is_none_or(Restriction::allows_null);
            if may_be_null && nulls_first != descending {
                if !descending || parts > path.fixed_parts {
                    break;
                }
                let mut nulls = fixed.clone();
                key::append(&mut nulls, Cell::Null, ty_of(column));
                range.resume_at(Cut::before(nulls), true);
                lacks_nulls = true;
            }
            // A null that is not where the tree has them tells nothing of where to resume.
            if let Some(value) = after.filter(|value| !value.is_null() || nulls_first == descending)
            {
                key::append(&mut resumed, value.cell(), ty_of(column));
                values_used += 1;
            }
            (parts, is_reversed) = (parts + 1, Some(descending));
        }
        let is_reversed = is_reversed?;
        let skips_equal = values_used > 0 && values_used == order.after.len();
        range.resume_at(Cut { prefix: resumed, is_after: skips_equal != is_reversed }, is_reversed);
        Some(OrderedPath {
            path: Path { ranges: vec![range], is_reversed, ..path.clone() },
            parts,
            lacks_nulls,
        })
    }

    /// What the first `rows` of an ordered path would cost, if none tied with the last.
    pub fn cost_of_first(&self, ordered: &OrderedPath, rows: u64, wanted: &[usize]) -> u64 {
        rows * self.row_cost(ordered.path.layer, wanted)
    }

    /// A path to the first `rows` and all that tie with them. If it has fewer, it has all that there
    /// are. `None` if that would take the rows that the path leaves out.
    pub fn first(
        &self,
        context: &Context,
        ordered: &OrderedPath,
        rows: u64,
    ) -> Result<Option<Path>> {
        self.check_size(context, rows)?;
        let Path { layer, is_reversed, .. } = ordered.path;
        let (tree, mut range) =
            (self.table.tree(layer, &self.pager), ordered.path.ranges[0].clone());
        let (columns, mut seen, mut last) = (&tree.shape.key[..ordered.parts], 0, Vec::new());
        tree.read(Walk::new(range.clone(), is_reversed), rows as usize, columns, |batch| {
            seen += batch.rows as u64;
            last.clear();
            for (values, &column) in batch.columns.iter().zip(columns) {
                key::append(&mut last, values.cell(batch.rows - 1), tree.shape.types[column]);
            }
            Ok(())
        })?;
        if seen == rows {
            range.resume_at(Cut { prefix: last, is_after: !is_reversed }, !is_reversed);
        } else if ordered.lacks_nulls {
            return Ok(None);
        }
        Ok(Some(Path {
            rows: tree.count(&range)?,
            ranges: vec![range],
            is_reversed: false,
            ..ordered.path.clone()
        }))
    }

    /// The path, in the direction that leaves nothing to sort, if there is one.
    pub fn presorted(&self, path: &Path, order: &Order) -> Option<Path> {
        if self.is_table_order(order) {
            return Some(path.clone());
        }
        let is_exact = |ordered: &OrderedPath| {
            path.layer == ROWS && ordered.parts == self.layer(ROWS).shape.key.len()
        };
        let is_reversed = self.ordered(path, order).filter(is_exact)?.path.is_reversed;
        Some(Path { is_reversed, ..path.clone() })
    }
}
