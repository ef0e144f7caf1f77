//! The operators that keep no state: filter and project.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::{Batch, Buffer, Result};

use crate::expr::Expr;
use crate::{Morsel, Screen, Sink, Source, Stage};

/// Keeps the rows for which `condition` is true.
pub fn filter(mut input: Box<dyn Source>, mut condition: Expr) -> Box<dyn Source> {
    let screen: Arc<dyn Screen> = Arc::new(Condition { columns: condition.narrow(), condition });
    if input.accept(&screen) {
        input
    } else {
        Box::new(Transformed { input, by: Transform::Filter(screen) })
    }
}

/// Replaces the columns with `outputs`. A failure names the output whose name is given.
pub fn project(input: Box<dyn Source>, outputs: Vec<(Option<String>, Expr)>) -> Box<dyn Source> {
    let computed: usize = outputs.iter().map(|(_, output)| output.operations()).sum();
    Box::new(Transformed { input, by: Transform::Project { outputs, computed } })
}

struct Condition {
    condition: Expr,
    columns: Vec<usize>,
}

impl Screen for Condition {
    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn passing(&self, _: &Morsel, batch: &Batch) -> Result<Buffer<u32>> {
        self.condition.rows_where_true(batch)
    }
}

enum Transform {
    Filter(Arc<dyn Screen>),
    Project { outputs: Vec<(Option<String>, Expr)>, computed: usize },
}

struct Transformed {
    input: Box<dyn Source>,
    by: Transform,
}

#[async_trait]
impl Source for Transformed {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        self.input.run(stage, Arc::new(Transforming { by: self.by, sink })).await
    }

    fn holders(&self) -> usize {
        self.input.holders()
    }
}

struct Transforming {
    by: Transform,
    sink: Arc<dyn Sink>,
}

#[async_trait]
impl Sink for Transforming {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        match &self.by {
            Transform::Filter(screen) => {
                let kept = screen.apply(morsel, &batch)?;
                drop(batch);
                if kept.rows > 0 {
                    self.sink.push(morsel, kept).await?;
                }
            }
            Transform::Project { outputs, computed } => {
                // Many computed columns over many short rows would outgrow the lane's scratch.
                let max_rows = morsel.stage.sizes.batch_bytes / (1 + computed);
                for piece in batch.pieces(max_rows, usize::MAX) {
                    let projected = evaluate(outputs, piece?)?;
                    self.sink.push(morsel, projected).await?;
                }
            }
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.sink.trim()
    }
}

fn evaluate(outputs: &[(Option<String>, Expr)], batch: Batch) -> Result<Batch> {
    let columns = outputs.iter().map(|(name, output)| match (output.evaluate(&batch), name) {
        (Err(error), Some(name)) => Err(error.in_column(name)),
        (outcome, _) => outcome,
    });
    Ok(Batch { rows: batch.rows, columns: columns.collect::<Result<_>>()? })
}
