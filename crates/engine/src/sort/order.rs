//! Orders records in memory, by sorting small entries eight key bytes at a time.

use bytemuck::{Pod, Zeroable};
use spillway_page::padded::{load, prefetch};
use spillway_page::record::RecordsView;
use spillway_page::{Buffer, Result};

/// How many entries ahead a record is fetched.
pub const LOOKAHEAD: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// The eight key bytes now being sorted on.
    word: u64,
    pub start: u32,
    pub row: u32,
}

/// An entry for each record, in key order. No two keys may be equal.
pub fn order(records: RecordsView) -> Result<Buffer<Entry>> {
    let entry = |row| Entry { word: 0, start: records.start(row) as u32, row: row as u32 };
    let mut entries = Buffer::collect((0..records.len()).map(entry))?;
    // Each range of entries agrees on its first `depth` bytes. An explicit stack, since keys can
    // be megabytes deep.
    let mut ties = vec![(0..entries.len(), 0)];
    while let Some((range, mut depth)) = ties.pop() {
        let tied = &mut entries[range.clone()];
        if tied.len() < 2 {
            continue;
        }
        while !load_words(tied, records.bytes, depth) {
            depth += 8;
        }
        tied.sort_unstable_by_key(|entry| entry.word);
        let mut start = range.start;
        for equal in tied.chunk_by_mut(|a, b| a.word == b.word) {
            match equal.len() {
                1 => {}
                2..=4 => order_few(equal, records.bytes, depth + 8),
                len => ties.push((start..start + len, depth + 8)),
            }
            start += equal.len();
        }
    }
    Ok(entries)
}

/// Loads each entry's word at `depth`, and tells whether any two differ.
fn load_words(entries: &mut [Entry], bytes: &[u8], depth: usize) -> bool {
    let word_of = |entry: &Entry| u64::from_be_bytes(load(bytes, entry.start as usize + depth));
    let (first, mut differing) = (word_of(&entries[0]), 0);
    for index in 0..entries.len() {
        if let Some(ahead) = entries.get(index + LOOKAHEAD) {
            prefetch(bytes, ahead.start as usize + depth);
        }
        entries[index].word = word_of(&entries[index]);
        differing |= entries[index].word ^ first;
    }
    differing != 0
}

fn order_few(entries: &mut [Entry], bytes: &[u8], depth: usize) {
    // Keys differ before either ends, so the bytes after them never decide.
    entries.sort_unstable_by_key(|entry| &bytes[entry.start as usize + depth..]);
}
