//! A column is computed whole or not at all, so the row at fault is found afterwards. The rows
//! before it can then go on, since a `limit` may want no others.

use spillway_page::{Batch, Code, Error, Result};

/// The first row that fails `work`, and its error. `work` gave `error` for the whole batch, which
/// is passed on if no row is to blame for it.
#[cold]
pub fn first_fault<T>(
    batch: &Batch,
    mut error: Error,
    work: impl Fn(Batch) -> Result<T>,
) -> Result<(usize, Error)> {
    let mut suspects = 0..batch.rows;
    while matches!(error.code(), Code::BadInput | Code::Overflow) {
        if suspects.len() <= 1 {
            return Ok((suspects.start, work(batch.slice(suspects)?).err().unwrap_or(error)));
        }
        let middle = suspects.start.midpoint(suspects.end);
        match work(batch.slice(suspects.start..middle)?) {
            Ok(_) => suspects.start = middle,
            Err(earlier) => (suspects.end, error) = (middle, earlier),
        }
    }
    Err(error)
}
