//! The one iterator that can go back: under nested loops, sort-merge joins and cursors.
//!
//! It moves a page at a time, and its user keeps the place within a page. A mark is a copy of the
//! run that lies ahead, and so costs the same at any distance.

use std::sync::Arc;

use spillway_page::record::Records;
use spillway_page::{Result, Run, RunWriter, Spiller};

use crate::Context;

/// A mark that keeps moving stays this near, and so never has to spill.
const KEPT_BATCHES: usize = 4;

pub type Page = Arc<Records>;

#[derive(Default)]
pub struct Backtracking {
    ahead: Run,
    mark: Option<Mark>,
    spiller: Option<Spiller>,
}

struct Mark {
    page: Option<Page>,
    following: Run,
}

impl Backtracking {
    pub(super) fn over(run: Run) -> Self {
        Self { ahead: run, ..Self::default() }
    }

    pub fn next_page_len(&self) -> Option<usize> {
        self.ahead.next_page_len()
    }

    pub fn next_page(&mut self) -> Result<Option<Page>> {
        Ok(self.ahead.read(0)?.map(|page| Arc::new(page.finish())))
    }

    /// Remembers this place, and the page that its user is on.
    pub fn mark(&mut self, page: Option<Page>) {
        if self.ahead.rows() == 0 {
            // Nothing in the old file can be reached again.
            self.spiller = None;
        }
        self.mark = Some(Mark { page, following: self.ahead.clone() });
    }

    /// Goes back to the mark, and gives its page.
    pub fn reset(&mut self) -> Option<Page> {
        let mark = self.mark.as_ref()?;
        self.ahead = mark.following.clone();
        mark.page.clone()
    }

    /// Passes a page that came from a stream, once no other lies ahead. It is kept only if a mark
    /// could lead back to it.
    pub fn pass(&mut self, context: &Context, page: &Page) -> Result<()> {
        let Some(Mark { following, .. }) = &mut self.mark else { return Ok(()) };
        let spiller = self.spiller.get_or_insert_with(|| context.spiller());
        let mut writer = RunWriter::new(context.sizes.page_bytes);
        writer.extend(page.view(), spiller)?;
        following.absorb(writer.finish(spiller)?);
        if following.footprint() > KEPT_BATCHES * context.sizes.batch_bytes {
            following.spill(spiller)
        } else {
            Ok(())
        }
    }
}
