//! A plan that is ready to run, and the starting of its operators.

use std::sync::Arc;

use futures_lite::FutureExt;
use futures_lite::future::Boxed;
use spillway_engine::aggregate::{Fold, aggregate};
use spillway_engine::expr::Expr;
use spillway_engine::join::{JoinKind, JoinSide, join};
use spillway_engine::sort::sort;
use spillway_engine::{Context, Source, filter, limit, project};
use spillway_page::record::Layout;
use spillway_page::{Result, Type};

use super::logical::Window;
use crate::input::Input;

pub struct Physical {
    /// An index into the query's inputs.
    pub(super) source: usize,
    /// The source's fields that are read.
    pub(super) wanted: Vec<usize>,
    pub(super) actions: Vec<Action>,
}

pub enum Action {
    Filter(Expr),
    Project(Vec<(Option<String>, Expr)>),
    Sort { layout: Layout, top: Option<u64> },
    Limit(Window),
    Join { kind: JoinKind, left_side: JoinSide, right_side: JoinSide, right: Physical },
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
            let mut rows = inputs[self.source].scan(self.wanted);
            for action in self.actions {
                rows = match action {
                    Action::Filter(condition) => filter(rows, condition),
                    Action::Project(outputs) => project(rows, outputs),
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
