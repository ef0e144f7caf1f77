//! The groups of short keys, found straight from their columns.
//!
//! Most keys are a few numbers or short texts. Held in the slots themselves, they need no encoding,
//! and finding one costs a single miss of the processor's cache.

use std::array::from_fn;
use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use foldhash::quality::RandomState;
use spillway_page::padded::{load, prefetch};
use spillway_page::record::key::float_rank;
use spillway_page::{Buffer, Column, Result, Texts, Values};

/// How many rows ahead a slot is fetched.
pub const LOOKAHEAD: usize = 24;
const MAX_WORDS: usize = 6;
/// A key with this word anywhere does not fit a slot.
const LONG: u64 = 1 << 63;
const NULL: u64 = LONG + 1;
pub const NO_GROUP: u32 = u32::MAX;

/// Some rows' keys: a word for each number, and two for each text.
pub struct ShortKeys(Vec<Buffer<u64>>);

impl ShortKeys {
    /// `None` if there are too many columns.
    pub fn of(columns: &[Column]) -> Result<Option<Self>> {
        let width = |column: &Column| 1 + usize::from(matches!(column.values, Values::Texts(_)));
        if !(1..=MAX_WORDS).contains(&columns.iter().map(width).sum()) {
            return Ok(None);
        }
        let mut words = Vec::new();
        for column in columns {
            match &column.values {
                Values::Ints(values) => words.push(numbers(values, |value| value)?),
                Values::Floats(values) => words.push(numbers(values, float_rank)?),
                Values::Wides(values) => {
                    words.push(numbers(values, |value| value.try_into().unwrap_or(i64::MIN))?)
                }
                Values::Texts(texts) => words.extend(halves(texts)?),
            }
            if let (Some(nulls), Some(last)) = (&column.nulls, words.last_mut()) {
                for (word, &null) in last.iter_mut().zip(nulls.iter()) {
                    *word = if null == 0 { *word } else { NULL };
                }
            }
        }
        Ok(Some(Self(words)))
    }
}

fn numbers<T: Copy>(values: &[T], rank: impl Fn(T) -> i64) -> Result<Buffer<u64>> {
    let word = |&value: &T| rank(value) as u64;
    Buffer::collect(values.iter().map(word).map(|word| if word == NULL { LONG } else { word }))
}

/// The second half ends in the text's length.
fn halves(texts: &Texts) -> Result<[Buffer<u64>; 2]> {
    // For each length, the bytes to keep, and what goes above them.
    const SHAPES: [[u128; 2]; 17] = {
        let (mut shapes, mut len) = ([[0, (LONG as u128) << 64]; 17], 0);
        while len < 16 {
            shapes[len] = [(1 << (8 * len)) - 1, (len as u128) << 120];
            len += 1;
        }
        shapes
    };
    let (data, rows) = (texts.data.padded(), texts.spans.len());
    let (mut lows, mut highs) = (Buffer::stale(rows)?, Buffer::stale(rows)?);
    for (span, (low, high)) in texts.spans.iter().zip(lows.iter_mut().zip(highs.iter_mut())) {
        let [mask, len] = SHAPES[span.len.min(16) as usize];
        let word = u128::from_le_bytes(load(data, span.start as usize)) & mask | len;
        (*low, *high) = (word as u64, (word >> 64) as u64);
    }
    Ok([lows, highs])
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Slot<const N: usize> {
    key: [u64; N],
    group: u32,
}

impl<const N: usize> Slot<N> {
    #[inline(always)]
    fn has(self, key: [u64; N]) -> bool {
        let differing = { self.key }.iter().zip(key).fold(0, |bits, (a, b)| bits | a ^ b);
        (differing == 0) & (self.group != NO_GROUP)
    }
}

/// Linear probing.
pub struct ShortIndex {
    slots: Buffer<u8>,
    len: usize,
    seed: u64,
}

/// The outcome of looking some rows up.
pub struct Found {
    pub groups: Buffer<u32>,
    /// The rows that have begun a group, in the order of those groups.
    pub firsts: Buffer<u32>,
    /// The rows whose keys are too long, and whose groups mean nothing.
    pub long: Buffer<u32>,
}

impl ShortIndex {
    pub fn new() -> Self {
        Self { slots: Buffer::default(), len: 0, seed: RandomState::default().hash_one(0) }
    }

    pub fn footprint(&self) -> usize {
        self.slots.footprint()
    }

    /// New groups are numbered from `next_group`.
    pub fn look_up(&mut self, ShortKeys(words): &ShortKeys, next_group: u32) -> Result<Found> {
        match words.len() {
            1 => self.look_up_each::<1>(words, next_group),
            2 => self.look_up_each::<2>(words, next_group),
            3 => self.look_up_each::<3>(words, next_group),
            4 => self.look_up_each::<4>(words, next_group),
            5 => self.look_up_each::<5>(words, next_group),
            _ => self.look_up_each::<MAX_WORDS>(words, next_group),
        }
    }

    /// Each row's group, or [`NO_GROUP`]. It may miss a key that lies far from its first slot.
    pub fn glance(&self, ShortKeys(words): &ShortKeys) -> Result<Buffer<u32>> {
        match words.len() {
            1 => self.glance_at_each::<1>(words),
            2 => self.glance_at_each::<2>(words),
            3 => self.glance_at_each::<3>(words),
            4 => self.glance_at_each::<4>(words),
            5 => self.glance_at_each::<5>(words),
            _ => self.glance_at_each::<MAX_WORDS>(words),
        }
    }

    /// It tries the same few slots for every key, so that no branch waits for a miss of the cache.
    fn glance_at_each<const N: usize>(&self, words: &[Buffer<u64>]) -> Result<Buffer<u32>> {
        const TRIED: usize = 3;
        let (rows, slots) = (words[0].len(), cast_slice::<_, Slot<N>>(&self.slots));
        let words: [&[u64]; N] = from_fn(|at| &words[at][..rows]);
        let key_of = |row: usize| words.map(|words| words[row]);
        let first_slot = |row| home(key_of(row), self.seed, slots.len()).min(slots.len() - TRIED);
        let mut groups = Buffer::collect((0..rows).map(|row| first_slot(row) as u32))?;
        let places = &mut groups[..];
        for row in 0..rows {
            if let Some(&ahead) = places.get(row + LOOKAHEAD) {
                prefetch(slots, ahead as usize);
                prefetch(&self.slots, (ahead as usize + TRIED) * size_of::<Slot<N>>() - 1);
            }
            let tried = &slots[places[row] as usize..][..TRIED];
            places[row] = tried.iter().fold(NO_GROUP, |found, slot| {
                select_unpredictable(slot.has(key_of(row)), slot.group, found)
            });
        }
        Ok(groups)
    }

    fn look_up_each<const N: usize>(
        &mut self,
        words: &[Buffer<u64>],
        next_group: u32,
    ) -> Result<Found> {
        let (rows, seed) = (words[0].len(), self.seed);
        let words: [&[u64]; N] = from_fn(|at| &words[at][..rows]);
        let key_of = |row: usize| words.map(|words| words[row]);
        self.reserve::<N>()?;

        // Most keys are in their first slot. This pass has no branch, so its misses of the cache overlap.
        let slots: &[Slot<N>] = cast_slice(&self.slots);
        let mut groups =
            Buffer::collect((0..rows).map(|row| home(key_of(row), seed, slots.len()) as u32))?;
        let places = &mut groups[..];
        let displaced = Buffer::indexes_where(rows, |row| {
            let slot = slots[places[row] as usize];
            places[row] = slot.group;
            !slot.has(key_of(row))
        })?;

        let (mut firsts, mut long) = (Buffer::default(), Buffer::default());
        for &row in displaced.iter() {
            let key = key_of(row as usize);
            if key.contains(&LONG) {
                long.push(row)?;
                continue;
            }
            let slot = search(cast_slice_mut(&mut self.slots), key, seed);
            let is_new = slot.group == NO_GROUP;
            if is_new {
                *slot = Slot { key, group: next_group + firsts.len() as u32 };
            }
            places[row as usize] = slot.group;
            if is_new {
                self.len += 1;
                firsts.push(row)?;
                self.reserve::<N>()?;
            }
        }
        Ok(Found { groups, firsts, long })
    }

    /// Keeps some slots free. Small tables are sparser, since they fit the cache anyway.
    #[inline(always)]
    fn reserve<const N: usize>(&mut self) -> Result<()> {
        let least = (self.len * 8).min(1 << 12).max(self.len * 3 / 2).max(32);
        if self.slots.len() < least * size_of::<Slot<N>>() {
            self.grow::<N>(2 * least)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn grow<const N: usize>(&mut self, slots: usize) -> Result<()> {
        let old =
            std::mem::replace(&mut self.slots, Buffer::filled(0xFF, slots * size_of::<Slot<N>>())?);
        let slots = cast_slice_mut(&mut self.slots);
        for slot in cast_slice::<_, Slot<N>>(&old).iter().filter(|slot| slot.group != NO_GROUP) {
            *search(slots, slot.key, self.seed) = *slot;
        }
        Ok(())
    }
}

#[inline(always)]
fn home<const N: usize>(key: [u64; N], seed: u64, slots: usize) -> usize {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word) * u128::from(GOLDEN);
        product as u64 ^ (product >> 64) as u64
    };
    let hash = key.into_iter().fold(seed, mix).wrapping_mul(GOLDEN);
    (((hash >> 32) * slots as u64) >> 32) as usize
}

/// The key's slot, or else the empty one where it belongs.
#[inline(always)]
fn search<const N: usize>(slots: &mut [Slot<N>], key: [u64; N], seed: u64) -> &mut Slot<N> {
    let mut at = home(key, seed, slots.len());
    while slots[at].group != NO_GROUP && !slots[at].has(key) {
        at = if at + 1 == slots.len() { 0 } else { at + 1 };
    }
    &mut slots[at]
}
