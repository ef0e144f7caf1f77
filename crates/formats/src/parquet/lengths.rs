//! Two encodings of text start with runs of lengths. The library allocates for as many as a run
//! says that it has, so that count is checked first.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;
use spillway_page::Result;

use super::thrift::{Thrift, malformed};
use crate::columnar::Region;

/// How many runs of lengths a page starts with.
pub fn runs(page: &Page) -> usize {
    match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => 0,
    }
}

pub fn check(page: &Page, leaf: &ColumnDescriptor) -> Result<()> {
    if runs(page) == 0 {
        return Ok(());
    }
    let mut bytes = Thrift::new(Region::Memory(page.buffer().clone()), 1024);
    skip_levels(page, leaf, &mut bytes)?;
    for runs_after in (0..runs(page)).rev() {
        let (block_len, parts, count) = (bytes.unsigned()?, bytes.unsigned()?, bytes.unsigned()?);
        if count > page.num_values().into() || parts == 0 || parts > block_len.min(1 << 16) {
            return Err(malformed());
        }
        if runs_after > 0 {
            skip_run(block_len / parts, parts, count, &mut bytes)?;
        }
    }
    Ok(())
}

fn skip_levels(page: &Page, leaf: &ColumnDescriptor, bytes: &mut Thrift) -> Result<()> {
    match *page {
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
            bytes.skip_bytes(u64::from(def_levels_byte_len) + u64::from(rep_levels_byte_len))
        }
        Page::DataPage { rep_level_encoding, def_level_encoding, num_values, .. } => {
            let repetition = (leaf.max_rep_level(), rep_level_encoding);
            let both = [repetition, (leaf.max_def_level(), def_level_encoding)];
            both.into_iter().try_for_each(|levels| {
                let len = match levels {
                    (0, _) => 0,
                    (_, Encoding::RLE) => u32::from_le_bytes(bytes.array()?).into(),
                    (most, _) => (u64::from(num_values) * u64::from(most.ilog2() + 1)).div_ceil(8),
                };
                bytes.skip_bytes(len)
            })
        }
        Page::DictionaryPage { .. } => Err(malformed()),
    }
}

/// A run is its first value, and then blocks. Each has a least step, a width for each of its
/// parts, and the bits of those parts that are needed.
fn skip_run(part_len: u64, parts: u64, count: u64, bytes: &mut Thrift) -> Result<()> {
    let mut left = count.saturating_sub(1);
    bytes.unsigned()?;
    while left > 0 {
        let mut bits = 0u64;
        bytes.unsigned()?;
        for _ in 0..parts {
            let [width] = bytes.array()?;
            if left > 0 {
                bits = bits.saturating_add(part_len.saturating_mul(width.into()));
            }
            left = left.saturating_sub(part_len);
        }
        bytes.skip_bytes(bits / 8)?;
    }
    Ok(())
}
