//! Which columns of a batch go where in a record.

use crate::Type;

/// In a payload, a text's first byte is its length, or one of these.
pub(super) const LONG_TEXT: u8 = 0xFE;
pub(super) const NULL_TEXT: u8 = 0xFF;
/// In a payload, a float keeps its own bits. This NaN, which no value is stored as, is null.
pub(super) const NULL_FLOAT: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyPart {
    pub column: usize,
    pub descending: bool,
    pub nulls_first: bool,
}

impl KeyPart {
    pub fn ascending(column: usize) -> Self {
        Self { column, descending: false, nulls_first: false }
    }

    pub(super) fn flip(self) -> u8 {
        if self.descending { 0xFF } else { 0 }
    }

    pub(super) fn null_byte(self) -> u8 {
        if self.nulls_first { 0 } else { 0xFF }
    }
}

/// Where a row came in its source. At the end of a key, it makes a sort stable across threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub morsel: u64,
    pub row: u64,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub(super) types: Vec<Type>,
    pub(super) key: Vec<KeyPart>,
    pub(super) payload: Vec<usize>,
    pub(super) kept: Vec<usize>,
}

impl Layout {
    /// A layout for batches of `types`, from which the columns `kept` can be had back.
    pub fn new(types: Vec<Type>, key: Vec<KeyPart>, kept: Vec<usize>) -> Self {
        // A key gives its values back exactly, except for the sign of a float's zero.
        let mut stored = vec![false; types.len()];
        key.iter().for_each(|part| stored[part.column] = !types[part.column].is_float());
        let needs_storing = |&column: &usize| !std::mem::replace(&mut stored[column], true);
        let payload = kept.iter().copied().filter(needs_storing).collect();
        Self { types, key, payload, kept }
    }

    /// All the columns, and no key.
    pub fn keyless(types: Vec<Type>) -> Self {
        let kept = (0..types.len()).collect();
        Self::new(types, Vec::new(), kept)
    }

    /// The same keys, with no payload.
    pub fn keys_only(&self) -> Self {
        Self::new(self.types.clone(), self.key.clone(), Vec::new())
    }

    /// The same keys, from batches that have just the key's columns, in its order.
    pub fn of_key_columns(&self) -> Self {
        let types = self.key.iter().map(|part| self.types[part.column]).collect();
        let key = self.key.iter().enumerate().map(|(column, &part)| KeyPart { column, ..part });
        Self::new(types, key.collect(), Vec::new())
    }

    pub fn key(&self) -> &[KeyPart] {
        &self.key
    }

    /// The columns of a batch that decoding gives back.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    pub fn kept_types(&self) -> impl Iterator<Item = Type> {
        self.kept.iter().map(|&column| self.types[column])
    }
}
