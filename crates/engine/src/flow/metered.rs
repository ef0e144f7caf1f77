//! Counting an operator's rows and time, without changing how it runs.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use spillway_page::{Batch, Buffer, Figure, Result};

use super::{Context, Morsel, Screen, Sink, Source, Stage, Streaming, stream};

/// Runs `operator` under its own context, whose meter gets all that it does.
pub fn metered(operator: Box<dyn Source>, context: Arc<Context>) -> Box<dyn Source> {
    Box::new(Metered { operator, context })
}

struct Metered {
    operator: Box<dyn Source>,
    context: Arc<Context>,
}

#[async_trait]
impl Source for Metered {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let (Self { operator, context }, start) = (*self, Instant::now());
        let counted = stream(operator, Counting(context.clone()));
        let outcome = counted.run(&stage.under(context.clone()), sink).await;
        context.count(Figure::Micros, start.elapsed().as_micros() as usize);
        outcome
    }

    fn holders(&self) -> usize {
        self.operator.holders()
    }

    fn accept(&mut self, screen: &Arc<dyn Screen>) -> bool {
        let later = LaterScreen { screen: screen.clone(), context: self.context.clone() };
        self.operator.accept(&(Arc::new(later) as _))
    }
}

struct Counting(Arc<Context>);

impl Streaming for Counting {
    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        self.0.count(Figure::Rows, batch.rows);
        next.push(morsel, batch).await
    }
}

/// The rows that a later operator's screen rejects were this operator's output all the same.
struct LaterScreen {
    screen: Arc<dyn Screen>,
    context: Arc<Context>,
}

impl Screen for LaterScreen {
    fn columns(&self) -> &[usize] {
        self.screen.columns()
    }

    fn passing(&self, morsel: &Morsel, batch: &Batch) -> Result<Buffer<u32>> {
        let passing = self.screen.passing(morsel, batch)?;
        self.context.count(Figure::Rows, batch.rows - passing.len());
        Ok(passing)
    }
}
