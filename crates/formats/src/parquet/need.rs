//! What reading a row group takes, as far as the headers of its pages tell.

use parquet::basic::Type as Physical;
use spillway_engine::Sizes;

use super::pages::{Chunk, Header};

const MAX_BATCH_ROWS: usize = 8192;
const VIEW_BYTES: usize = 16;

/// Of one leaf or several.
#[derive(Clone, Copy, Default)]
pub struct Need {
    /// The bytes of a row, in the pages where rows are largest.
    pub row_bytes: usize,
    /// The bytes of the pages that are open at once.
    page_bytes: usize,
    /// The most that is in memory only while a page is loaded.
    loading_bytes: usize,
}

impl Need {
    pub fn of(chunk: &Chunk, rows: usize) -> Self {
        let (dictionary, data) =
            chunk.pages.split_at(chunk.pages[0].page.is_dictionary_page().into());
        let is_text = chunk.leaf.physical_type() == Physical::BYTE_ARRAY;
        let is_fixed = chunk.leaf.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY;
        let value_bytes = if is_fixed { chunk.leaf.type_length().max(8) as usize } else { 8 };
        let values = |header: &Header| header.page.num_values() as usize;
        let values_per_row = chunk.values.div_ceil(rows);
        let densest = data.iter().map(|header| {
            header.len / header.rows().unwrap_or(values(header) / values_per_row).max(1)
        });
        let entry = dictionary.first().map_or(0, |header| header.len / values(header).max(1));
        let largest = data.iter().map(|header| header.len).max().unwrap_or(0);
        // Views keep the page that a batch starts in, beside the one that it ends in.
        let open = if is_text && data.len() > 1 { 2 } else { 1 };
        let decoded = |header| if is_text { values(header) * VIEW_BYTES } else { 0 };
        Self {
            row_bytes: densest
                .max()
                .unwrap_or(0)
                .max(entry)
                .max(values_per_row.saturating_mul(value_bytes)),
            page_bytes: open * largest
                + dictionary.iter().map(|header| header.len + decoded(header)).sum::<usize>(),
            loading_bytes: chunk.pages.iter().map(|header| header.packed_len).max().unwrap_or(0),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            row_bytes: self.row_bytes.saturating_add(other.row_bytes),
            page_bytes: self.page_bytes + other.page_bytes,
            loading_bytes: self.loading_bytes.max(other.loading_bytes),
        }
    }

    pub fn batch_rows(self, sizes: Sizes) -> usize {
        (2 * sizes.batch_bytes / self.row_bytes.max(1)).clamp(1, MAX_BATCH_ROWS)
    }
}

/// The lightest columns are decoded side by side, for as long as their pages fit. Also gives the
/// most memory that pages will take.
pub fn choose_stashed(needs: &[Need], sizes: Sizes) -> (Vec<bool>, usize) {
    let mut lightest_first: Vec<_> = (0..needs.len()).collect();
    lightest_first.sort_by_key(|&at| needs[at].page_bytes);
    let peak = |need: Need, lanes: usize| need.page_bytes + lanes * need.loading_bytes;
    let (mut are_stashed, mut direct, mut held) = (vec![false; needs.len()], Need::default(), 0);
    for (count, at) in (1..).zip(lightest_first) {
        let together = peak(direct.and(needs[at]), sizes.lanes.min(count));
        if together <= sizes.budget / 8 * 3 {
            (direct, held) = (direct.and(needs[at]), held.max(together));
        } else {
            (are_stashed[at], held) = (true, held.max(peak(needs[at], 1)));
        }
    }
    (are_stashed, held)
}
