//! Choosing how a table is read, from the steps that its query starts with.

use std::sync::Arc;

use spillway_engine::expr::{Expr, Operation};
use spillway_engine::{Context, count, filter, limit};
use spillway_formats::{Extent, Sieve};
use spillway_page::{Field, Result};
use spillway_store::read::{Order, Path, Restriction, View};

use super::bounds;
use super::logical::{Named, Node, Operator, Pipeline};
use crate::tables::TableInput;

/// A search for the first rows gives up past this many.
const MAX_SEARCHED_ROWS: u64 = 1 << 20;

/// What a query wants of its source.
#[derive(Default)]
pub struct Demand {
    restrictions: Vec<Restriction>,
    /// With no keys if the query has no sort, or one that no tree can help with.
    order: Order,
    /// How many rows are wanted, of those that pass the first filters.
    top: Option<u64>,
    pub needs_order: bool,
}

impl Demand {
    /// Of a source that is not a table, only what its first filters allow.
    pub fn of_fields(pipeline: &Pipeline, fields: &[Field]) -> Self {
        let stored = |column: &Named| pipeline.field_of(column).map(|at| (at, fields[at].ty));
        let conditions = pipeline.nodes.iter().map_while(|node| match &node.operator {
            Operator::Filter(condition) => Some(condition),
            _ => None,
        });
        let restrictions =
            conditions.flat_map(|condition| bounds::restrictions(condition, &stored));
        Self { restrictions: restrictions.collect(), ..Self::default() }
    }

    pub fn into_sieve(self) -> Option<Sieve> {
        let restrictions = Some(self.restrictions).filter(|all| !all.is_empty())?;
        Some(Arc::new(move |field, Extent { values, has_nulls }| {
            restrictions.iter().filter(|restriction| restriction.column == field).all(|only| {
                (*has_nulls && only.allows_null())
                    || values.as_ref().is_none_or(|[least, most]| only.allows_between(least, most))
            })
        }))
    }

    pub fn of(pipeline: &Pipeline, input: &TableInput) -> Self {
        let stored = |column: &Named| {
            let field = pipeline.field_of(column)?;
            Some((input.columns[field], input.fields[field].ty))
        };
        let mut demand = Self { needs_order: !pipeline.fields.is_empty(), ..Self::default() };
        let (mut nodes, mut can_fail) = (&pipeline.nodes[..], false);
        while let [Node { operator: Operator::Filter(condition), needed }, rest @ ..] = nodes {
            demand.restrictions.extend(bounds::restrictions(condition, &stored));
            (nodes, can_fail, demand.needs_order) =
                (rest, can_fail || condition.can_fail(), !needed.is_empty());
        }

        let mut operators = nodes
            .iter()
            .map(|node| &node.operator)
            .skip_while(|operator| matches!(operator, Operator::Compute(_)))
            .peekable();
        if let Some(Operator::Sort { keys, after }) =
            operators.next_if(|operator| matches!(operator, Operator::Sort { .. }))
        {
            let parts = keys.iter().map(|key| Some(key.part(stored(&key.column)?.0)));
            let Some(keys) = parts.collect() else { return demand };
            let values = after.iter().map(|(column, literal)| {
                stored(column).and_then(|(column, ty)| Some((column, bounds::exact(literal, ty)?)))
            });
            demand.order = Order { keys, after: values.collect() };
        }
        // Searching would run a filter on rows that the query might never have come to.
        if let Some(Operator::Limit(window)) = operators.next().filter(|_| !can_fail) {
            demand.top = window.end();
        }
        demand
    }

    pub fn into_view(self, context: &Context, input: &TableInput) -> Result<View> {
        View::new(context, input.snapshot.clone(), input.table.id, self.restrictions)
    }

    /// Gives a path to at least the rows demanded, and whether they are sorted already. `filters`
    /// are those that the query starts with.
    pub async fn choose(
        mut self,
        context: &Arc<Context>,
        input: &TableInput,
        wanted: &[usize],
        filters: Vec<Expr>,
    ) -> Result<(View, Path, bool)> {
        let (order, top) = (std::mem::take(&mut self.order), self.top);
        let view = self.into_view(context, input)?;
        let paths = view.paths()?;
        let mut best = paths
            .iter()
            .min_by_key(|path| view.cost(path, wanted))
            .expect("a table has a tree")
            .clone();
        if let Some(top) = top {
            let search = Search { context, view: &view, order: &order, wanted, filters, top };
            for path in &paths {
                best = search.first_rows(path, view.cost(&best, wanted)).await?.unwrap_or(best);
            }
        }
        let (best, is_sorted) = match view.presorted(&best, &order) {
            Some(presorted) => (presorted, !order.keys.is_empty()),
            None => (best, false),
        };
        Ok((view, best, is_sorted))
    }
}

struct Search<'a> {
    context: &'a Arc<Context>,
    view: &'a View,
    order: &'a Order,
    wanted: &'a [usize],
    filters: Vec<Expr>,
    top: u64,
}

impl Search<'_> {
    /// A part of `path` that holds the query's first rows, if one costs less than `cost_to_beat`.
    /// It tries ever longer parts, until enough of a part's rows pass the filters.
    async fn first_rows(&self, path: &Path, cost_to_beat: u64) -> Result<Option<Path>> {
        let Some(ordered) = self.view.ordered(path, self.order) else { return Ok(None) };
        let mut rows = self.top;
        while (1..=MAX_SEARCHED_ROWS).contains(&rows)
            && 2 * self.view.cost_of_first(&ordered, rows, self.wanted) < cost_to_beat
        {
            let first = self.view.first(self.context, &ordered, rows)?;
            let Some(first) =
                first.filter(|first| self.view.cost(first, self.wanted) < cost_to_beat)
            else {
                break;
            };
            if first.rows < rows || self.has_enough(first.clone()).await? {
                return Ok(Some(first));
            }
            rows = 4 * first.rows;
        }
        Ok(None)
    }

    async fn has_enough(&self, path: Path) -> Result<bool> {
        let mut condition = match &self.filters[..] {
            [] => return Ok(true),
            [only] => only.clone(),
            several => Expr::call(Operation::And, several.to_vec())?,
        };
        let columns = condition.narrow().into_iter().map(|at| self.wanted[at]).collect();
        let passing = filter(self.view.open(self.context, path, columns, false).await?, condition);
        Ok(count(self.context, limit(passing, 0, Some(self.top))).await? == self.top)
    }
}
