//! The operators that keep no state: filter and project.
//!
//! Those that follow one another run as one chain. It can then cut its input once, into pieces
//! that stay small through all its steps, and no step holds a batch while the next one works.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::{Batch, Buffer, Result};

use crate::expr::{Expr, TextSize, first_fault};
use crate::{Morsel, Screen, Sink, Sizes, Source, Stage};

/// A source does not cut its rows for a screen, so one may copy their text only this often.
const MAX_SCREEN_COPIES: usize = 4;

/// Keeps the rows for which `condition` is true.
pub fn filter(mut input: Box<dyn Source>, mut condition: Expr) -> Box<dyn Source> {
    let (copied, whole) = (condition.copied_text(), condition.clone());
    let screen: Arc<dyn Screen> = Arc::new(Condition { columns: condition.narrow(), condition });
    if copied.times <= MAX_SCREEN_COPIES && copied.plus == 0 && input.accept(&screen) {
        return input;
    }
    extend(input, |chain| {
        chain.count_text(&whole);
        chain.steps.push(Step::Filter(screen));
    })
}

/// Applies a screen that was accepted on behalf of `input`.
pub fn screened(mut input: Box<dyn Source>, screen: Arc<dyn Screen>) -> Box<dyn Source> {
    if input.accept(&screen) {
        input
    } else {
        extend(input, |chain| chain.steps.push(Step::Filter(screen)))
    }
}

/// Replaces the columns with `outputs`. A failure names the output whose name is given.
pub fn project(input: Box<dyn Source>, outputs: Vec<(Option<String>, Expr)>) -> Box<dyn Source> {
    extend(input, |chain| {
        let values = || outputs.iter().map(|(_, output)| output);
        let computed = chain.computed + values().map(Expr::operations).sum::<usize>();
        chain.most_computed = chain.most_computed.max(computed);
        chain.computed = computed.min(outputs.len());
        chain.text_sizes = values().map(|value| chain.count_text(value)).collect();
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
    /// The size of each column that the last projection gives, if there is one.
    text_sizes: Vec<TextSize>,
    text_copied: TextSize,
}

impl Chain {
    /// Notes the text that the next step copies for a value, and gives the value's size.
    fn count_text(&mut self, value: &Expr) -> TextSize {
        let column = |at: usize| self.text_sizes.get(at).copied().unwrap_or(TextSize::OF_INPUT);
        value.text_size(&column, &mut self.text_copied)
    }

    /// Cuts a batch so that what is computed from a piece fits the lane's scratch.
    fn pieces(&self, batch: Batch, sizes: Sizes) -> impl Iterator<Item = Result<Batch>> {
        self.text_copied.pieces(batch, sizes.batch_bytes / (1 + self.most_computed), sizes)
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
