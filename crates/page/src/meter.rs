//! What one operator did, for `explain`.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Figure {
    Rows,
    Micros,
    PeakMemory,
    /// Pages count whether or not they reach the disk.
    PagesRead,
    PagesWritten,
    SpilledBytes,
    Runs,
    Passes,
    FanIn,
    LeftPages,
    RightPages,
    BlockPages,
}

#[derive(Default)]
pub struct Meter(Mutex<BTreeMap<Figure, u64>>);

impl Meter {
    pub fn add(&self, figure: Figure, amount: usize) {
        *self.0.lock().entry(figure).or_default() += amount as u64;
    }

    pub fn figures(&self) -> BTreeMap<Figure, u64> {
        self.0.lock().clone()
    }
}
