//! The rows that a reader leaves out, when it is not to fail on them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use serde::Serialize;
use spillway_engine::Morsel;
use spillway_page::{Error, Result};

/// It crosses as its error does, with the row's text.
#[derive(Clone, Debug, Serialize)]
pub struct BadRow {
    #[serde(flatten)]
    error: Error,
    text: String,
}

impl BadRow {
    /// `error` has the row's file and line.
    pub fn new(error: Error, text: &[u8]) -> Self {
        Self { error, text: String::from_utf8_lossy(text).into() }
    }
}

#[async_trait]
pub trait Reporter: Send + Sync {
    /// Ends once the user's function has had them all.
    async fn report(&self, rows: Vec<BadRow>);
}

#[derive(Clone)]
pub enum BadRows {
    Skip,
    Report(Arc<dyn Reporter>),
}

impl BadRows {
    /// All that [`BadRows::Skip`] needs done, in the morsel's turn.
    pub fn count(morsel: &Morsel, rows: usize) {
        morsel.stage.context.progress.rows_rejected.fetch_add(rows as u64, Relaxed);
    }

    /// Takes some of a morsel's bad rows, in order.
    pub async fn reject(&self, morsel: &Morsel, rows: Vec<BadRow>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        morsel.turn().await;
        Self::count(morsel, rows.len());
        if let Self::Report(reporter) = self {
            reporter.report(rows).await;
        }
        Ok(())
    }
}
