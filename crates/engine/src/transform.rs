//! The operators that keep no state: filter and project.
//!
//! Those that follow one another run as one chain. It can then cut its input once, into pieces
//! that stay small through all its steps, and no step holds a batch while the next one works.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::{Batch, Buffer, Result};

use crate::expr::{Expr, first_fault};
use crate::{Morsel, Screen, Sink, Sizes, Source, Stage};

/// Keeps the rows for which `condition` is true.
pub fn filter(mut input: Box<dyn Source>, mut condition: Expr) -> Box<dyn Source> {
    let text_copies = condition.text_copies();
    let screen: Arc<dyn Screen> = Arc::new(Condition { columns: condition.narrow(), condition });
    if input.accept(&screen) {
        return input;
    }
    extend(input, |chain| {
        chain.text_copies += text_copies;
        chain.steps.push(Step::Filter(screen));
    })
}

/// Replaces the columns with `outputs`. A failure names the output whose name is given.
pub fn project(input: Box<dyn Source>, outputs: Vec<(Option<String>, Expr)>) -> Box<dyn Source> {
    extend(input, |chain| {
        let values = || outputs.iter().map(|(_, output)| output);
        let computed = chain.computed + values().map(Expr::operations).sum::<usize>();
        chain.most_computed = chain.most_computed.max(computed);
        chain.computed = computed.min(outputs.len());
        chain.text_copies += values().map(Expr::text_copies).sum::<usize>();
        chain.steps.push(Step::Project(outputs));
    })
}

/// Adds to the chain that ends `input`, or else to a new one.
fn extend(mut input: Box<dyn Source>, add: impl FnOnce(&mut Chain)) -> Box<dyn Source> {
    if let Some(chain) = input.chain() {
        add(chain);
        return input;
    }
    let mut chain = Chain::default();
    add(&mut chain);
    Box::new(Transformed { input, chain })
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

enum Step {
    Filter(Arc<dyn Screen>),
    Project(Vec<(Option<String>, Expr)>),
}

/// Filters and projections that follow one another.
#[derive(Default)]
pub struct Chain {
    steps: Vec<Step>,
    /// At most how many computed columns the last step gives.
    computed: usize,
    /// At most how many computed columns exist at once.
    most_computed: usize,
    text_copies: usize,
}

impl Chain {
    /// Cuts a batch so that what is computed from a piece fits the lane's scratch.
    fn pieces(&self, batch: Batch, sizes: Sizes) -> impl Iterator<Item = Result<Batch>> {
        let max_bytes = (4 * sizes.batch_bytes).checked_div(self.text_copies).unwrap_or(usize::MAX);
        batch.pieces(sizes.batch_bytes / (1 + self.most_computed), max_bytes)
    }

    /// A result with no rows may lack its columns.
    fn apply(&self, morsel: &Morsel, batch: Batch) -> Result<Batch> {
        self.steps.iter().try_fold(batch, |batch, step| match step {
            _ if batch.rows == 0 => Ok(batch),
            Step::Filter(screen) => screen.apply(morsel, &batch),
            Step::Project(outputs) => evaluate(outputs, &batch),
        })
    }
}

fn evaluate(outputs: &[(Option<String>, Expr)], batch: &Batch) -> Result<Batch> {
    let columns = outputs.iter().map(|(name, output)| match (output.evaluate(batch), name) {
        (Err(error), Some(name)) => Err(error.in_column(name)),
        (outcome, _) => outcome,
    });
    Ok(Batch { rows: batch.rows, columns: columns.collect::<Result<_>>()? })
}

struct Transformed {
    input: Box<dyn Source>,
    chain: Chain,
}

#[async_trait]
impl Source for Transformed {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        self.input.run(stage, Arc::new(Transforming { chain: self.chain, sink })).await
    }

    fn holders(&self) -> usize {
        self.input.holders()
    }

    fn chain(&mut self) -> Option<&mut Chain> {
        Some(&mut self.chain)
    }
}

struct Transforming {
    chain: Chain,
    sink: Arc<dyn Sink>,
}

#[async_trait]
impl Sink for Transforming {
    async fn push(&self, morsel: &Morsel, batch: Batch) -> Result<()> {
        let apply = |rows| self.chain.apply(morsel, rows);
        for piece in self.chain.pieces(batch, morsel.stage.sizes) {
            let piece = piece?;
            let (result, outcome) = match apply(piece.clone()) {
                Ok(result) => (result, Ok(())),
                Err(error) => {
                    let (row, error) = first_fault(&piece, error, apply)?;
                    (apply(piece.slice(0..row)?)?, Err(error))
                }
            };
            drop(piece);
            if result.rows > 0 {
                self.sink.push(morsel, result).await?;
            }
            outcome?;
        }
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        self.sink.trim()
    }
}
