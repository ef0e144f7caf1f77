//! Places between keys.

use std::cmp::Ordering;

/// Keys are short and soon differ, so this loop beats a call to `memcmp`.
#[inline(always)]
pub fn compare_keys(a: &[u8], b: &[u8]) -> Ordering {
    const SHORT: usize = 8;
    match a.iter().zip(b).take(SHORT).find(|(a, b)| a != b) {
        Some((a, b)) => a.cmp(b),
        None => a.cmp(b),
    }
}

/// The place just before, or just after, all the keys that start with some whole columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    pub prefix: Vec<u8>,
    pub is_after: bool,
}

impl Cut {
    pub fn before(prefix: impl Into<Vec<u8>>) -> Self {
        Self { prefix: prefix.into(), is_after: false }
    }

    pub fn after(prefix: impl Into<Vec<u8>>) -> Self {
        Self { prefix: prefix.into(), is_after: true }
    }

    #[inline]
    pub fn follows(&self, key: &[u8]) -> bool {
        let order = key[..key.len().min(self.prefix.len())].cmp(&self.prefix);
        order.is_lt() || (order.is_eq() && self.is_after)
    }

    pub fn is_later_than(&self, other: &Self) -> bool {
        match self.prefix.len() <= other.prefix.len() {
            _ if self.prefix == other.prefix => self.is_after && !other.is_after,
            true => self.follows(&other.prefix),
            false => !other.follows(&self.prefix),
        }
    }
}

#[derive(Clone, Debug)]
pub struct KeyRange {
    pub start: Cut,
    pub end: Cut,
}

impl KeyRange {
    pub fn all() -> Self {
        Self::starting_with(&[])
    }

    pub fn starting_with(prefix: &[u8]) -> Self {
        Self { start: Cut::before(prefix), end: Cut::after(prefix) }
    }

    pub fn is_empty(&self) -> bool {
        !self.end.is_later_than(&self.start)
    }

    /// Moves the start up to `cut`, or if `is_reversed`, the end down to it.
    pub fn resume_at(&mut self, cut: Cut, is_reversed: bool) {
        if !is_reversed && cut.is_later_than(&self.start) {
            self.start = cut;
        } else if is_reversed && self.end.is_later_than(&cut) {
            self.end = cut;
        }
    }
}
