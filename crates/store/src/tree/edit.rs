//! A change to one row, on its way down to a leaf.

use std::cmp::Ordering;

use spillway_page::record::{RecordsBuilder, RecordsView};
use spillway_page::{Batch, Result};

use super::Shape;

/// A writer always finds out whether its key exists, so that trees can count their rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Delete = -1,
    Replace = 0,
    Insert = 1,
}

#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub key: &'a [u8],
    /// Empty for a deletion.
    pub payload: &'a [u8],
    /// How many columns the tree had. Those added since are null.
    pub columns: u16,
    pub effect: Effect,
}

impl<'a> Edit<'a> {
    pub fn of(records: RecordsView<'a>, row: usize, shape: &Shape, effect: Effect) -> Self {
        let payload = if effect == Effect::Delete { &[] } else { records.payload(row) };
        Self { key: records.key(row), payload, columns: shape.types.len() as u16, effect }
    }

    pub fn data_len(&self) -> usize {
        self.key.len() + self.payload.len()
    }

    /// This edit and a later one of the same key, as one or none.
    fn then(self, later: Self) -> Option<Self> {
        let effect = match (self.effect, later.effect) {
            (Effect::Insert, Effect::Delete) => return None,
            (Effect::Insert, _) => Effect::Insert,
            (_, Effect::Delete) => Effect::Delete,
            _ => Effect::Replace,
        };
        Some(Self { effect, ..later })
    }
}

/// Both lists, and the result, are in key order.
pub fn merge<'a>(
    earlier: impl ExactSizeIterator<Item = Edit<'a>>,
    later: impl ExactSizeIterator<Item = Edit<'a>>,
) -> Vec<Edit<'a>> {
    let mut merged = Vec::with_capacity(earlier.len() + later.len());
    let mut earlier = earlier.peekable();
    for edit in later {
        merged.extend(std::iter::from_fn(|| {
            earlier.next_if(|old| old.key.cmp(edit.key) == Ordering::Less)
        }));
        merged.extend(
            earlier.next_if(|old| old.key == edit.key).map_or(Some(edit), |old| old.then(edit)),
        );
    }
    merged.extend(earlier);
    merged
}

/// The rows of edits that are not deletions, with all their columns.
pub fn decode<'a>(edits: impl Iterator<Item = Edit<'a>> + Clone, shape: &Shape) -> Result<Batch> {
    let missing = |edit: &Edit| shape.types.len() - usize::from(edit.columns);
    let (rows, bytes) = edits.clone().fold((0, 0), |(rows, bytes), edit| {
        (rows + 1, bytes + edit.data_len() + 8 * missing(&edit) + 5)
    });
    let mut records = RecordsBuilder::with_capacity(rows, bytes)?;
    for edit in edits {
        records.push_parts(edit.key, edit.payload, missing(&edit))?;
    }
    shape.layout.decode_all(&records.finish())
}
