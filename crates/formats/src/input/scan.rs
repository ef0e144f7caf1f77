//! A pass over several inputs, one after another.

use std::sync::Arc;

use async_trait::async_trait;
use spillway_engine::{Screen, Sink, Source, Stage, screened};
use spillway_page::Result;

use super::{InputFile, Inputs};

pub struct InTurn<Each> {
    pub inputs: Inputs,
    pub each: Each,
    pub screens: Vec<Arc<dyn Screen>>,
}

#[async_trait]
impl<Each, F> Source for InTurn<Each>
where
    Each: Fn(Arc<InputFile>, usize) -> F + Send,
    F: Future<Output = Result<Box<dyn Source>>> + Send,
{
    async fn run(self: Box<Self>, stage: &Arc<Stage>, sink: Arc<dyn Sink>) -> Result<()> {
        let Self { inputs, each, screens } = *self;
        for index in 0..inputs.len() {
            let file = inputs.open(index).await?;
            let rows = each(file, index).await?;
            screens.iter().cloned().fold(rows, screened).run(stage, sink.clone()).await?;
        }
        Ok(())
    }

    fn accept(&mut self, screen: &Arc<dyn Screen>) -> bool {
        self.screens.push(screen.clone());
        true
    }
}
