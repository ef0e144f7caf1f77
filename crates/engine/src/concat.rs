//! One source after another.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_page::Result;

use crate::{Sink, Source, Stage};

/// The inputs must have the same types.
pub fn concat(inputs: Vec<Box<dyn Source>>) -> Box<dyn Source> {
    Box::new(Concatenated(inputs))
}

struct Concatenated(Vec<Box<dyn Source>>);

#[async_trait]
impl Source for Concatenated {
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        for input in self.0 {
            input.run(stage, sink.clone()).await?;
        }
        Ok(())
    }

    fn holders(&self) -> usize {
        self.0.iter().map(|input| input.holders()).max().unwrap_or(0)
    }
}
