//! Finds a file's delimiter from its first rows.

use spillway_page::{Buffer, Result};

use super::chunk::rows_of;
use super::structure::Scanner;

/// Of two that fit equally well, the earlier is taken.
pub const USUAL_DELIMITERS: [u8; 4] = *b",;\t|";
pub const SAMPLE_BYTES: usize = 16 << 10;
const SAMPLE_ROWS: usize = 20;

/// The delimiter that gives the most rows one width, and then the most columns.
pub fn detect(mut sample: Buffer<u8>) -> Result<u8> {
    let is_cut_short = sample.len() == SAMPLE_BYTES;
    sample.push(b'\n')?;
    let mut best = (USUAL_DELIMITERS[0], None);
    for delimiter in USUAL_DELIMITERS {
        let structure = Scanner::new(delimiter, true).scan(&mut sample)?;
        let whole_rows = structure.rows.saturating_sub(is_cut_short.into()).clamp(1, SAMPLE_ROWS);
        let widths: Vec<_> =
            rows_of(&sample, &structure).map(|(_, width)| width).take(whole_rows).collect();
        let fit = fit(&widths);
        if fit > best.1 {
            best = (delimiter, fit);
        }
    }
    Ok(best.0)
}

/// How many rows have the commonest width, and that width.
fn fit(widths: &[usize]) -> Option<(usize, usize)> {
    let rows_as_wide = |width: usize| widths.iter().filter(|&&other| other == width).count();
    let (rows, width) = widths
        .iter()
        .filter(|&&width| width > 1)
        .map(|&width| (rows_as_wide(width), width))
        .max()?;
    // Under a title, most rows still have it. That is then an error, not a file of one column.
    (widths[0] > 1 || 2 * rows > widths.len()).then_some((rows, width))
}
