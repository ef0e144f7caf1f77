//! Where groups start, among rows that are sorted by their keys.

use spillway_page::record::key::float_rank;
use spillway_page::{Batch, Buffer, Column, Result, Values};

/// The rows, other than the first, that differ from the one before in any of the `keys`.
pub fn starts(batch: &Batch, keys: &[usize]) -> Result<Buffer<u32>> {
    #[inline(always)]
    fn note<T: PartialEq>(differs: &mut [u8], value: impl Fn(usize) -> T) {
        for (row, differs) in differs.iter_mut().enumerate().skip(1) {
            *differs |= u8::from(value(row) != value(row - 1));
        }
    }
    let mut differs = Buffer::filled(0, batch.rows)?;
    for Column { values, nulls } in keys.iter().map(|&key| &batch.columns[key]) {
        match values {
            Values::Ints(values) => note(&mut differs, |row| values[row]),
            Values::Floats(values) => note(&mut differs, |row| float_rank(values[row])),
            Values::Wides(values) => note(&mut differs, |row| values[row]),
            Values::Texts(texts) => note(&mut differs, |row| texts.get(row)),
        }
        nulls.iter().for_each(|nulls| note(&mut differs, |row| nulls[row]));
    }
    Buffer::indexes_of(&differs, |differs| differs != 0)
}

/// Whether the first row of `batch` has the keys of `before`, which is one row.
pub fn continues(before: &Batch, batch: &Batch, keys: &[usize]) -> bool {
    keys.iter().all(|&key| before.columns[key].cell(0) == batch.columns[key].cell(0))
}

/// The stretches of rows between starts.
pub fn stretches(starts: &[u32], rows: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let bounds = || starts.iter().map(|&start| start as usize);
    std::iter::once(0).chain(bounds()).zip(bounds().chain([rows])).map(|(start, end)| start..end)
}

pub fn last_row(batch: &Batch) -> Result<Batch> {
    batch.slice(batch.rows - 1..batch.rows)
}
