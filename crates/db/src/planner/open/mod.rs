//! The last pass: operators are started. What is known of their inputs' size and order settles
//! their algorithms.

mod join;
mod scan;

use std::sync::Arc;
use std::time::Instant;

use futures_lite::future::Boxed;
use spillway_engine::aggregate::{aggregate, annotate, first_of_each, shortlist};
use spillway_engine::expr::Expr;
use spillway_engine::sort::{merge, sort};
use spillway_engine::{
    Context, Source, concat, explode, filter, limit, metered, number, once, project,
};
use spillway_page::record::{KeyPart, Layout};
use spillway_page::{Figure, Result};

use super::logical::Window;
use super::physical::{Action, Label, Physical};
use crate::exchange::Exchange;
use crate::explain::Shown;
use crate::input::Input;
use crate::script::run_script;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    /// Every source is taken as empty, so that the operators are chosen and do nothing.
    Explain,
    Analyze,
}

#[derive(Clone)]
pub struct Opener {
    pub context: Arc<Context>,
    pub inputs: Arc<[Input]>,
    pub exchange: Arc<Exchange>,
    pub purpose: Purpose,
}

/// A source, and what is known of it.
pub struct Rows {
    pub source: Box<dyn Source>,
    /// Its rows are sorted by these.
    pub order: Vec<KeyPart>,
    /// A guess at their number.
    estimate: Option<u64>,
    /// Whether they are in the order of the next sort, as only their table can tell.
    is_presorted: bool,
    /// The operators that they come from, and the algorithm of the one that is being started.
    pub shown: Vec<Shown>,
    algorithm: Option<&'static str>,
}

impl Rows {
    fn new(source: Box<dyn Source>, estimate: Option<u64>) -> Self {
        Self {
            source,
            order: Vec::new(),
            estimate,
            is_presorted: false,
            shown: Vec::new(),
            algorithm: None,
        }
    }

    /// The order, once each column has gone to the place that `moved` gives.
    fn order_after(order: &[KeyPart], moved: impl Fn(usize) -> Option<usize>) -> Vec<KeyPart> {
        order
            .iter()
            .map_while(|part| Some(KeyPart { column: moved(part.column)?, ..*part }))
            .collect()
    }

    fn order_among(order: &[KeyPart], kept: &[usize]) -> Vec<KeyPart> {
        Self::order_after(order, |column| kept.iter().position(|&own| own == column))
    }
}

impl Opener {
    /// Runs every stage but the last, and gives the source for that.
    pub async fn open(&self, mut plan: Physical) -> Result<Rows> {
        let rows = self.scan(&mut plan).await?;
        self.clone().apply_all(rows, plan.actions).await
    }

    /// Boxed, since a join or a union opens other plans.
    fn apply_all(
        self,
        mut rows: Rows,
        actions: Vec<(Action, Option<Label>)>,
    ) -> Boxed<Result<Rows>> {
        Box::pin(async move {
            let mut operator = self.operator();
            for (action, label) in actions {
                rows = operator.opener.apply(rows, action).await?;
                if let Some(label) = label {
                    rows = std::mem::replace(&mut operator, self.operator()).show(rows, label);
                }
            }
            Ok(rows)
        })
    }

    /// Begins what `explain` shows as one operator.
    fn operator(&self) -> Operator {
        let context = if self.purpose == Purpose::Analyze {
            self.context.metered()
        } else {
            self.context.clone()
        };
        Operator { opener: Self { context, ..self.clone() }, start: Instant::now() }
    }

    async fn apply(&self, mut rows: Rows, action: Action) -> Result<Rows> {
        let context = &self.context;
        rows.source = match action {
            Action::Filter(condition) => filter(rows.source, condition),
            Action::Project(outputs) => {
                let moved = |column| {
                    outputs.iter().position(|(_, value)| value.as_column() == Some(column))
                };
                rows.order = Rows::order_after(&rows.order, moved);
                project(rows.source, outputs)
            }
            Action::Sort { layout, top } => return self.sort(rows, layout, top).await,
            Action::Limit(Window { skip, take }) => {
                rows.estimate = rows.estimate.into_iter().chain(take).min();
                limit(rows.source, skip, take)
            }
            Action::Join(join) => return self.join(rows, *join).await,
            Action::Concat(others) => return self.union(rows, others, None).await,
            Action::Merge { others, layout } => {
                return self.union(rows, others, Some(layout)).await;
            }
            Action::Aggregate { types, folds } => {
                rows.estimate = if types.len() == folds.len() { Some(1) } else { rows.estimate };
                rows.order.clear();
                rows.algorithm.get_or_insert("hash");
                aggregate(context, rows.source, types, folds).await?
            }
            Action::Number => number(context, rows.source),
            Action::Annotate { keys, operand } => {
                rows.algorithm = Some("sort");
                annotate(context, rows.source, keys, operand)
            }
            Action::Shortlist { types, keys, order, count } => {
                shortlist(context, rows.source, types, (keys, order), count)
            }
            Action::FirstOfEach { keys, count } => first_of_each(rows.source, keys, count),
            Action::Explode { list, kept } => {
                (rows.order, rows.estimate) = (Rows::order_among(&rows.order, &kept), None);
                explode(rows.source, list, kept)
            }
            Action::Script { script, fields, wanted } => {
                if script.columns.is_some() {
                    (rows.order, rows.estimate) =
                        (Vec::new(), rows.estimate.filter(|_| script.name == "map"));
                }
                self.unless_explaining(|| {
                    run_script(&self.exchange, rows.source, script, fields, wanted)
                })
            }
        };
        Ok(rows)
    }

    fn unless_explaining(&self, source: impl FnOnce() -> Box<dyn Source>) -> Box<dyn Source> {
        if self.purpose == Purpose::Explain { once(None) } else { source() }
    }

    async fn sort(&self, mut rows: Rows, layout: Layout, top: Option<u64>) -> Result<Rows> {
        let is_sorted =
            std::mem::take(&mut rows.is_presorted) || rows.order.starts_with(layout.key());
        rows.order = Rows::order_among(layout.key(), layout.kept());
        if is_sorted {
            let kept = layout.kept().iter().zip(layout.kept_types());
            let kept = kept.map(|(&at, ty)| (None, Expr::column(at, "", ty, true)));
            (rows.source, rows.algorithm) =
                (project(rows.source, kept.collect()), Some("presorted"));
        } else {
            rows.algorithm = Some(if top.is_some() { "top-k" } else { "external" });
            rows.source = sort(&self.context, rows.source, layout, top).await?;
        }
        Ok(rows)
    }

    /// With a layout, the inputs are merged by its key.
    async fn union(
        &self,
        first: Rows,
        others: Vec<Physical>,
        layout: Option<Layout>,
    ) -> Result<Rows> {
        let (mut sources, mut shown, mut estimate) =
            (vec![first.source], first.shown, first.estimate);
        for other in others {
            let other = self.open(other).await?;
            estimate = estimate.zip(other.estimate).map(|(a, b)| a + b);
            sources.push(other.source);
            shown.extend(other.shown);
        }
        let (order, source) = match layout {
            None => (Vec::new(), concat(sources)),
            Some(layout) => (
                Rows::order_among(layout.key(), layout.kept()),
                merge(&self.context, sources, layout).await?,
            ),
        };
        Ok(Rows { order, shown, ..Rows::new(source, estimate) })
    }
}

/// Some actions that `explain` shows as one.
struct Operator {
    opener: Opener,
    start: Instant,
}

impl Operator {
    fn show(self, mut rows: Rows, label: Label) -> Rows {
        let context = self.opener.context;
        context.count(Figure::Micros, self.start.elapsed().as_micros() as usize);
        let children = std::mem::take(&mut rows.shown);
        rows.shown.push(Shown {
            label,
            algorithm: rows.algorithm.take(),
            children,
            meter: context.meter.clone(),
        });
        if context.meter.is_some() {
            rows.source = metered(rows.source, context);
        }
        rows
    }
}
