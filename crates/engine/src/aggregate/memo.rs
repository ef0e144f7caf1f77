//! The groups of short keys, found straight from their columns.
//!
//! Most group-bys have few groups and short keys, and then encoding and hashing each key is most
//! of the work. So while a table has few groups, this stands in front of it.

use spillway_page::padded::load;
use spillway_page::record::key::float_rank;
use spillway_page::{Buffer, Column, Result, Values};

pub const MAX_KEY_COLUMNS: usize = 3;
pub const MAX_GROUPS: usize = 8192;
/// The group of an empty slot.
const UNKNOWN: u32 = u32::MAX;

/// A key's column as one word. These two are no value's.
const NULL: u128 = 0xFE << 120;
const TOO_LONG: u128 = 0xFF << 120;
/// A key is looked for in this many slots. One that finds no place there is simply not kept.
const PROBES: usize = 4;

pub struct Memo {
    /// Linear probing, with a word for each column of each slot.
    keys: Buffer<u128>,
    groups: Buffer<u32>,
}

/// Some rows' keys, a column at a time.
pub struct ShortKeys(Vec<Buffer<u128>>);

impl ShortKeys {
    pub fn of(columns: &[Column]) -> Result<Self> {
        columns.iter().map(words_of).collect::<Result<_>>().map(Self)
    }
}

fn words_of(column: &Column) -> Result<Buffer<u128>> {
    let mut words = match &column.values {
        Values::Ints(values) => {
            Buffer::collect(values.iter().map(|&value| u128::from(value as u64)))?
        }
        Values::Floats(values) => {
            Buffer::collect(values.iter().map(|&value| u128::from(float_rank(value) as u64)))?
        }
        Values::Wides(values) => Buffer::collect(values.iter().map(|&value| {
            i64::try_from(value).map_or(TOO_LONG, |value| u128::from(value as u64))
        }))?,
        Values::Texts(texts) => {
            // For each length, the bytes to keep, and the length above them.
            let shapes: [[u128; 2]; 17] = std::array::from_fn(|len| {
                if len < 16 { [(1 << (8 * len)) - 1, (len as u128) << 120] } else { [0, TOO_LONG] }
            });
            let data = texts.data.padded();
            Buffer::collect(texts.spans.iter().map(|span| {
                let [mask, len] = shapes[span.len.min(16) as usize];
                u128::from_le_bytes(load(data, span.start as usize)) & mask | len
            }))?
        }
    };
    if let Some(nulls) = &column.nulls {
        words
            .iter_mut()
            .zip(nulls.iter())
            .for_each(|(word, &null)| *word = if null == 0 { *word } else { NULL });
    }
    Ok(words)
}

#[inline(always)]
fn hash(key: impl Iterator<Item = u128>) -> usize {
    let mix = |state: u64, word: u128| {
        let product = u128::from(word as u64 ^ state)
            * u128::from((word >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15);
        product as u64 ^ (product >> 64) as u64
    };
    (key.fold(0xD6E8_FEB8_6659_FD93, mix).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
}

impl Memo {
    /// Room for twice `groups`, and so sparse that most keys are in their first slot.
    pub fn new(columns: usize, groups: usize) -> Result<Self> {
        let slots = (8 * groups).next_power_of_two().clamp(256, 2 * MAX_GROUPS) + PROBES;
        Ok(Self {
            keys: Buffer::filled(TOO_LONG - 1, slots * columns)?,
            groups: Buffer::filled(UNKNOWN, slots)?,
        })
    }

    pub fn is_too_small_for(&self, groups: usize) -> bool {
        self.groups.len() < (4 * groups).min(2 * MAX_GROUPS)
    }

    pub fn footprint(&self) -> usize {
        self.keys.footprint() + self.groups.footprint()
    }

    /// Each row's group, and the rows whose keys are not here, whose groups mean nothing.
    pub fn look_up(&self, ShortKeys(columns): &ShortKeys) -> Result<(Buffer<u32>, Buffer<u32>)> {
        match &columns[..] {
            [a] => self.look_up_each([a]),
            [a, b] => self.look_up_each([a, b]),
            more => self.look_up_each::<MAX_KEY_COLUMNS>(std::array::from_fn(|at| &more[at][..])),
        }
    }

    /// Each round tries one more slot for the rows that are left. None branches on what it finds,
    /// so their misses of the processor's cache overlap.
    #[inline(always)]
    fn look_up_each<const N: usize>(
        &self,
        columns: [&[u128]; N],
    ) -> Result<(Buffer<u32>, Buffer<u32>)> {
        let (keys, groups, mask) =
            (self.keys.as_chunks::<N>().0, &self.groups[..], self.groups.len() - PROBES - 1);
        let mut found = Buffer::stale(columns[0].len())?;
        let slots = &mut found[..];
        let mut misses = |row: usize, probe: usize| {
            let key = columns.map(|words| words[row]);
            let slot = (hash(key.into_iter()) & mask) + probe;
            slots[row] = groups[slot];
            keys[slot].iter().zip(key).fold(0, |differing, (a, b)| differing | a ^ b) != 0
        };
        let mut missed = Buffer::indexes_where(columns[0].len(), |row| misses(row, 0))?;
        for probe in 1..PROBES {
            missed.retain(|row| misses(row as usize, probe));
        }
        Ok((found, missed))
    }

    pub fn note(&mut self, ShortKeys(columns): &ShortKeys, row: usize, group: u32) {
        let key = || columns.iter().map(|words| words[row]);
        let home = hash(key()) & (self.groups.len() - PROBES - 1);
        let place =
            (home..home + PROBES).find(|&slot| [UNKNOWN, group].contains(&self.groups[slot]));
        if let Some(slot) = place.filter(|_| key().all(|word| word != TOO_LONG)) {
            self.groups[slot] = group;
            self.keys[slot * columns.len()..]
                .iter_mut()
                .zip(key())
                .for_each(|(kept, word)| *kept = word);
        }
    }
}
