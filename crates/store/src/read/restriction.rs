//! The values that a column must have for a row to pass a filter. Null is the greatest of them.

use std::cmp::Ordering;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use spillway_page::record::key;
use spillway_page::{Type, Value};

use crate::tree::{Cut, KeyRange, Zone};

/// Past this, a list of values is taken as the one interval around them.
pub const MAX_INTERVALS: usize = 1024;

#[derive(Clone)]
pub struct Interval {
    pub low: Bound<Value>,
    pub high: Bound<Value>,
}

pub struct Restriction {
    pub column: usize,
    /// In order, and apart.
    intervals: Vec<Interval>,
}

/// Orders bounds by where they lie. `outward` is `Less` for low bounds, and `Greater` for high.
fn place(bound: &Bound<Value>, outward: Ordering) -> (Ordering, Option<&Value>, Ordering) {
    match bound {
        Unbounded => (outward, None, outward),
        Included(value) => (Ordering::Equal, Some(value), outward),
        Excluded(value) => (Ordering::Equal, Some(value), outward.reverse()),
    }
}

impl Interval {
    fn start(&self) -> impl Ord {
        place(&self.low, Ordering::Less)
    }

    fn end(&self) -> impl Ord {
        place(&self.high, Ordering::Greater)
    }

    fn starts_before_end_of(&self, other: &Self) -> bool {
        place(&self.low, Ordering::Less) < place(&other.high, Ordering::Greater)
    }

    fn overlap(&self, other: &Self) -> Option<Self> {
        let later_start = if self.start() > other.start() { self } else { other };
        let earlier_end = if self.end() < other.end() { self } else { other };
        later_start
            .starts_before_end_of(earlier_end)
            .then(|| Self { low: later_start.low.clone(), high: earlier_end.high.clone() })
    }

    pub(super) fn as_point(&self) -> Option<&Value> {
        match (&self.low, &self.high) {
            (Included(low), Included(high)) if low == high => Some(low),
            _ => None,
        }
    }

    /// The keys that go on from `prefix` with one of these values.
    pub(super) fn keys(&self, prefix: &[u8], ty: Type) -> KeyRange {
        let cut = |bound: &Bound<Value>, is_high: bool| {
            let mut prefix = prefix.to_vec();
            if let Included(value) | Excluded(value) = bound {
                key::append(&mut prefix, value.cell(), ty);
            }
            Cut { prefix, is_after: is_high != matches!(bound, Excluded(_)) }
        };
        KeyRange { start: cut(&self.low, false), end: cut(&self.high, true) }
    }
}

impl Restriction {
    /// The column's value lies in one of the intervals.
    pub fn new(column: usize, mut intervals: Vec<Interval>) -> Self {
        intervals.sort_by(|a, b| a.start().cmp(&b.start()));
        let are_too_many = intervals.len() > MAX_INTERVALS;
        intervals.dedup_by(|next, kept| {
            let joins = are_too_many
                || place(&next.low, Ordering::Less) <= place(&kept.high, Ordering::Greater);
            if joins && next.end() > kept.end() {
                kept.high = next.high.clone();
            }
            joins
        });
        Self { column, intervals }
    }

    pub(super) fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    pub(super) fn only_value(&self) -> Option<&Value> {
        if let [only] = &self.intervals[..] { only.as_point() } else { None }
    }

    /// Whether it allows a value from `least` to `most`.
    pub fn allows_between(&self, least: &Value, most: &Value) -> bool {
        let held = Interval { low: Included(least.clone()), high: Included(most.clone()) };
        self.intervals.iter().any(|interval| interval.overlap(&held).is_some())
    }

    pub fn allows_null(&self) -> bool {
        self.may_pass(Zone::ALL_NULL)
    }

    pub(super) fn may_pass(&self, zone: Zone) -> bool {
        self.intervals.iter().any(|Interval { low, high }| {
            zone.may_hold(low.as_ref().map(Value::cell), high.as_ref().map(Value::cell))
        })
    }
}

/// One restriction for each column, from any number.
pub fn combine(mut restrictions: Vec<Restriction>) -> Vec<Restriction> {
    restrictions.sort_by_key(|restriction| restriction.column);
    restrictions.dedup_by(|next, kept| {
        if next.column == kept.column {
            let pairs =
                kept.intervals.iter().flat_map(|a| next.intervals.iter().map(move |b| (a, b)));
            kept.intervals = pairs.filter_map(|(a, b)| a.overlap(b)).collect();
        }
        next.column == kept.column
    });
    restrictions
}

/// What holds of a row that meets all the restrictions of at least one branch.
pub fn any_of(branches: impl Iterator<Item = Vec<Restriction>>) -> Vec<Restriction> {
    let either = |mut shared: Vec<Restriction>, mut branch: Vec<Restriction>| {
        shared.retain_mut(|own| {
            let other = branch.iter_mut().find(|other| other.column == own.column);
            other.map(|other| own.intervals.append(&mut other.intervals)).is_some()
        });
        shared
    };
    let shared = branches.map(combine).reduce(either).unwrap_or_default();
    shared
        .into_iter()
        .map(|Restriction { column, intervals }| Restriction::new(column, intervals))
        .collect()
}
