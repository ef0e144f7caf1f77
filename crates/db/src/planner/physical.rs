//! A plan that is ready to run, and the starting of its operators.

use std::sync::Arc;

use futures_lite::FutureExt;
use futures_lite::future::Boxed;
use spillway_engine::aggregate::{Fold, aggregate};
use spillway_engine::expr::Expr;
use spillway_engine::join::{JoinKind, JoinSide, join};
use spillway_engine::sort::sort;
use spillway_engine::{Context, Source, filter, limit, project};
use spillway_formats::frames::frame_source;
use spillway_page::record::Layout;
use spillway_page::{Result, Type};

use super::access::Demand;
use super::logical::Window;
use crate::input::Input;

pub struct Physical {
    /// An index into the query's inputs.
    pub(super) source: usize,
    /// The source's fields that are read.
    pub(super) wanted: Vec<usize>,
    /// Used if the source is a table.
    pub(super) demand: Demand,
    pub(super) actions: Vec<Action>,
}

pub enum Action {
    Filter(Expr),
    Project(Vec<(Option<String>, Expr)>),
    Sort { layout: Layout, top: Option<u64> },
    Limit(Window),
    Join { kind: JoinKind, left_side: JoinSide, right_side: JoinSide, right: Box<Physical> },
    Aggregate { types: Vec<Type>, folds: Vec<Fold> },
}

impl Physical {
    /// Runs every stage but the last, and gives the source for that.
    pub fn open(
        self,
        context: Arc<Context>,
        inputs: Arc<[Input]>,
    ) -> Boxed<Result<Box<dyn Source>>> {
        let opening = async move {
            let (mut rows, mut is_sorted) = match &inputs[self.source] {
                Input::Csv(file) => (file.scan(&self.wanted), false),
                Input::Rows(source, exchange) => (
                    frame_source(exchange.inlet(source.inlet), source.columns.clone(), self.wanted),
                    false,
                ),
                Input::Table(table) => {
                    let filters = self.actions.iter().map_while(|action| {
                        if let Action::Filter(condition) = action {
                            Some(condition.clone())
                        } else {
                            None
                        }
                    });
                    let wanted = self.wanted.iter().map(|&field| table.columns[field]).collect();
                    self.demand.open(&context, table, wanted, filters.collect()).await?
                }
            };
            for action in self.actions {
                rows = match action {
                    Action::Filter(condition) => filter(rows, condition),
                    Action::Project(outputs) => project(rows, outputs),
                    Action::Sort { layout, .. } if std::mem::take(&mut is_sorted) => {
                        project(rows, kept_by(&layout))
                    }
                    Action::Sort { layout, top } => sort(&context, rows, layout, top).await?,
                    Action::Limit(Window { skip, take }) => limit(rows, skip, take),
                    Action::Aggregate { types, folds } => {
                        aggregate(&context, rows, types, folds).await?
                    }
                    Action::Join { kind, left_side, right_side, right } => {
                        let right_rows = right.open(context.clone(), inputs.clone()).await?;
                        join(&context, kind, (rows, left_side), (right_rows, right_side)).await?
                    }
                };
            }
            Ok(rows)
        };
        opening.boxed()
    }
}

/// The columns that a sort would have given.
fn kept_by(layout: &Layout) -> Vec<(Option<String>, Expr)> {
    layout
        .kept()
        .iter()
        .zip(layout.kept_types())
        .map(|(&at, ty)| (None, Expr::column(at, "", ty, true)))
        .collect()
}
