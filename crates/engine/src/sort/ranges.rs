//! Cuts sorted runs into consecutive key ranges, each small enough for one lane's cache.
//!
//! No index is needed. Of the pages in memory, the one whose last key is least bounds a range:
//! every record up to that key has been read.

use std::ops::Range;
use std::sync::Arc;

use spillway_page::record::{Records, RecordsBuilder};
use spillway_page::{Result, Run};

use crate::{Morsel, Sink};

/// Some consecutive records of one page. Whole records compare as their keys do, since keys differ.
#[derive(Clone)]
pub struct Slice {
    page: Arc<Records>,
    rows: Range<usize>,
}

impl Slice {
    fn record(&self, index: usize) -> &[u8] {
        self.page.view().get(self.rows.start + index)
    }

    fn last(&self) -> &[u8] {
        self.record(self.rows.len() - 1)
    }

    fn bytes(&self) -> usize {
        self.page.view().start(self.rows.end) - self.page.view().start(self.rows.start)
    }

    /// Splits off the records that come before `bound`.
    fn take_before(&mut self, bound: &[u8]) -> Self {
        let is_before = |index| self.record(index) < bound;
        // With many runs, few records of each are in range: gallop, then bisect.
        let (mut low, mut high) = (0, 1);
        while high <= self.rows.len() && is_before(high - 1) {
            (low, high) = (high, high * 4);
        }
        high = (high - 1).min(self.rows.len());
        while low < high {
            let middle = low.midpoint(high);
            if is_before(middle) { low = middle + 1 } else { high = middle }
        }
        self.take(low)
    }

    fn take(&mut self, count: usize) -> Self {
        self.rows.start += count;
        Self { page: self.page.clone(), rows: self.rows.start - count..self.rows.start }
    }
}

fn total_bytes(slices: &[Slice]) -> usize {
    slices.iter().map(Slice::bytes).sum()
}

/// Copies a range's records together, and lets go of their pages.
pub fn gather(slices: Vec<Slice>) -> Result<RecordsBuilder> {
    let rows = slices.iter().map(|slice| slice.rows.len()).sum();
    let mut records = RecordsBuilder::with_capacity(rows, total_bytes(&slices))?;
    for slice in slices {
        records.extend(slice.page.view(), slice.rows)?;
    }
    Ok(records)
}

pub struct Ranges {
    /// Runs with no page in memory.
    hungry: Vec<Run>,
    /// Runs with what is left of their current page, by its last key, descending.
    loaded: Vec<(Slice, Run)>,
    /// Records that precede all in `loaded`, in groups that were too large for one range. The
    /// group with the least keys is last.
    ready: Vec<Vec<Slice>>,
}

impl Ranges {
    pub fn new(runs: Vec<Run>) -> Self {
        Self { hungry: runs, loaded: Vec::new(), ready: Vec::new() }
    }

    pub async fn next(
        &mut self,
        morsel: &mut Morsel,
        sink: &dyn Sink,
    ) -> Result<Option<Vec<Slice>>> {
        let target = morsel.stage.sizes.batch_bytes;
        let mut range = match self.ready.pop() {
            Some(range) => range,
            None => self.read(target, morsel, sink).await?,
        };
        while total_bytes(&range) > 2 * target && (range.len() > 1 || range[0].rows.len() > 1) {
            let lower = split(&mut range, target);
            self.ready.push(std::mem::replace(&mut range, lower));
        }
        morsel.make_room(total_bytes(&range), sink).await?;
        Ok((!range.is_empty()).then_some(range))
    }

    /// Uses up pages worth `target` bytes, and returns all the records up to their last.
    async fn read(
        &mut self,
        target: usize,
        morsel: &mut Morsel,
        sink: &dyn Sink,
    ) -> Result<Vec<Slice>> {
        let (mut range, mut used_up) = (Vec::new(), 0);
        while used_up < target {
            while let Some(run) = self.hungry.pop() {
                morsel.make_room(run.next_page_len().unwrap_or(0), sink).await?;
                self.load(run)?;
            }
            let Some((rest, run)) = self.loaded.pop() else { break };
            used_up += rest.page.view().start(rest.rows.end);
            range.push(rest);
            self.hungry.push(run);
        }
        if let Some(bound) = range.last().cloned() {
            let lower_parts =
                self.loaded.iter_mut().map(|(rest, _)| rest.take_before(bound.last()));
            range.extend(lower_parts.filter(|part| !part.rows.is_empty()));
        }
        Ok(range)
    }

    fn load(&mut self, mut run: Run) -> Result<()> {
        if let Some(page) = run.read(0)? {
            let page = Slice { rows: 0..page.len(), page: Arc::new(page.finish()) };
            let at = self.loaded.partition_point(|(other, _)| other.last() > page.last());
            self.loaded.insert(at, (page, run));
        }
        Ok(())
    }
}

/// Takes about `target` bytes of the least records out of `range`: at least one, and never all.
fn split(range: &mut Vec<Slice>, target: usize) -> Vec<Slice> {
    let longest = (0..range.len()).max_by_key(|&at| range[at].rows.len()).unwrap_or(0);
    let sample = range[longest].clone();
    let pivot = sample.record(sample.rows.len() * target / total_bytes(range));
    let mut lower: Vec<_> = range.iter_mut().map(|slice| slice.take_before(pivot)).collect();
    lower.retain(|slice| !slice.rows.is_empty());
    if lower.is_empty() {
        lower.push(range[longest].take(1));
    }
    range.retain(|slice| !slice.rows.is_empty());
    lower
}
