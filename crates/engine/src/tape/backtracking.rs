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

/// A larger page is one huge row, which a mark reads again rather than hold.
const MAX_MARKED_BYTES: usize = 512 << 10;

#[derive(Default)]
pub struct Backtracking {
    ahead: Run,
    last: Last,
    mark: Option<Mark>,
    spiller: Option<Spiller>,
}

/// The page that was given last.
#[derive(Clone, Default)]
enum Last {
    #[default]
    None,
    Held(Page),
    /// A run that starts with it.
    Stored(Run),
}

struct Mark {
    page: Last,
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
        let is_huge = self.next_page_len().is_some_and(|len| len > MAX_MARKED_BYTES);
        self.last = if is_huge { Last::Stored(self.ahead.clone()) } else { Last::None };
        let page = first_page(&mut self.ahead)?;
        if let Some(page) = page.clone().filter(|_| !is_huge) {
            self.last = Last::Held(page);
        }
        Ok(page)
    }

    /// Remembers the page that was given last, and the place after it.
    pub fn mark(&mut self) {
        if self.ahead.rows() == 0 {
            // No page before this one can be reached again.
            self.spiller = None;
        }
        self.mark = Some(Mark { page: self.last.clone(), following: self.ahead.clone() });
    }

    /// Goes back to the mark, and gives its page again.
    pub fn reset(&mut self) -> Result<Option<Page>> {
        let Some(Mark { page, following }) = &self.mark else { return Ok(None) };
        (self.last, self.ahead) = (page.clone(), following.clone());
        match page.clone() {
            Last::None => Ok(None),
            Last::Held(page) => Ok(Some(page)),
            Last::Stored(mut run) => first_page(&mut run),
        }
    }

    /// Has a page that its user has made stand for the last one given.
    pub fn replace_last(&mut self, page: Page) {
        self.last = Last::Held(page);
    }

    /// Passes a page that came from a stream, once no other lies ahead. It is kept only if a mark
    /// could lead back to it.
    pub fn pass(&mut self, context: &Context, page: Page) -> Result<()> {
        let is_huge = page.view().start(page.view().len()) > MAX_MARKED_BYTES;
        if self.mark.is_none() {
            self.spiller = None;
            if !is_huge {
                self.last = Last::Held(page);
                return Ok(());
            }
        }
        let spiller = self.spiller.get_or_insert_with(|| context.spiller());
        let mut writer = RunWriter::new(context.sizes.page_bytes);
        if is_huge {
            writer.spill(spiller)?;
        }
        writer.extend(page.view(), spiller)?;
        let run = writer.finish(spiller)?;
        self.last = if is_huge { Last::Stored(run.clone()) } else { Last::Held(page) };
        let Some(Mark { following, .. }) = &mut self.mark else { return Ok(()) };
        if is_huge || following.footprint() > KEPT_BATCHES * context.sizes.batch_bytes {
            following.spill(spiller)?;
        }
        following.absorb(run);
        Ok(())
    }
}

fn first_page(run: &mut Run) -> Result<Option<Page>> {
    Ok(run.read(0)?.map(|page| Arc::new(page.finish())))
}
