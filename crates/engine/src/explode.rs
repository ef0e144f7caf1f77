//! A row for each element of a list.

use spillway_page::{Batch, Result, Type, nested};

use crate::flow::{Streaming, stream};
use crate::{Morsel, Sink, Source};

/// Gives the columns `kept`, and then the elements of the column `list`, whose type is `ty`.
pub fn explode(
    input: Box<dyn Source>,
    (list, ty): (usize, Type),
    kept: Vec<usize>,
) -> Box<dyn Source> {
    stream(input, Exploding { list, ty, kept })
}

struct Exploding {
    list: usize,
    ty: Type,
    kept: Vec<usize>,
}

impl Streaming for Exploding {
    async fn push(&self, morsel: &Morsel, batch: Batch, next: &dyn Sink) -> Result<()> {
        let kept = batch.pick(&self.kept);
        let most = (morsel.stage.sizes.batch_bytes / (8 * (2 + self.kept.len()))).max(1);
        for piece in nested::explode(&batch.columns[self.list], self.ty, most) {
            let (rows, elements) = piece?;
            let mut exploded = kept.take(&rows)?;
            exploded.columns.push(elements);
            morsel.push_in_pieces(exploded, next).await?;
        }
        Ok(())
    }
}
