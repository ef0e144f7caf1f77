//! What reading a file with no schema finds out, for messages and for the command line.

use futures_lite::future::yield_now;
use serde::Serialize;
use spillway_engine::Sizes;
use spillway_page::{Field, Result};

use super::cells::Cells;
use super::chunk::Place;
use super::infer::Evidence;
use super::scan::Shared;

const KEPT_CHARACTERS: usize = 60;

/// `lib/plan.ts` has its twin.
#[derive(Clone, Debug, Serialize)]
pub struct Survey {
    pub delimiter: char,
    /// The names as the header has them.
    pub header: Vec<String>,
    /// The names by which a schema finds the same columns.
    pub names: Vec<String>,
    pub inferred: Vec<Inferred>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inferred {
    #[serde(flatten)]
    pub field: Field,
    pub odd_cell: Option<OddCell>,
}

/// The cell that makes a column text: the first that no other type holds along with those before.
#[derive(Clone, Debug, Serialize)]
pub struct OddCell {
    pub line: u64,
    /// Cut short if it is long.
    pub text: String,
}

/// Reads on one lane, and only up to that cell. Inference itself thus need not keep any order.
pub async fn find_odd_cell(
    shared: &Shared,
    mut place: Place,
    column: usize,
    sizes: Sizes,
) -> Result<Option<OddCell>> {
    let mut evidence = Evidence::default();
    while let Some(chunk) = shared.chunker.next(place, sizes).await? {
        place = chunk.end;
        let cells = Cells::new(chunk, shared.names.unique.len())?;
        let texts = shared.find_nulls(&cells, cells.texts(column, 0..cells.rows as u32)?)?;
        if let Some(row) = evidence.weigh(&texts) {
            let cell = String::from_utf8_lossy(texts.texts().get(row));
            let text = cell.chars().take(KEPT_CHARACTERS).collect();
            return Ok(Some(OddCell { line: cells.line_of(row, column), text }));
        }
        yield_now().await;
    }
    Ok(None)
}
