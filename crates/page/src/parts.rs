//! The parts of nested types. Each distinct list of them is kept once, for the life of the process,
//! so that a [`Type`] is small, is `Copy`, and compares by address.

use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::LazyLock;

use parking_lot::Mutex;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Field, Type};

#[derive(Clone, Copy)]
pub struct Parts(&'static Interned);

#[derive(PartialEq, Eq, Hash)]
struct Interned {
    fields: Vec<Field>,
    are_own_keys: bool,
}

impl Parts {
    pub fn new(fields: Vec<Field>) -> Self {
        static ALL: LazyLock<Mutex<HashSet<&'static Interned>>> = LazyLock::new(Mutex::default);
        let are_own_keys = fields.iter().all(|part| !part.ty.is_float() && part.ty.is_own_key());
        let (wanted, mut all) = (Interned { fields, are_own_keys }, ALL.lock());
        Self(all.get(&wanted).copied().unwrap_or_else(|| {
            let kept = &*Box::leak(Box::new(wanted));
            all.insert(kept);
            kept
        }))
    }

    #[inline]
    pub(crate) fn fields(self) -> &'static [Field] {
        &self.0.fields
    }

    #[inline]
    pub(crate) fn are_own_keys(self) -> bool {
        self.0.are_own_keys
    }
}

impl Deref for Parts {
    type Target = [Field];

    #[inline]
    fn deref(&self) -> &[Field] {
        self.fields()
    }
}

impl PartialEq for Parts {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Parts {}

impl Hash for Parts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fields().fmt(f)
    }
}

impl Serialize for Parts {
    /// A schema cannot name the type of `null`. Like a column, a part that has it shows as a string.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|part| Field {
            ty: if part.ty == Type::Null { Type::String } else { part.ty },
            ..part.clone()
        }))
    }
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::new)
    }
}
