//! A lane's place on the build side's tape.

use std::sync::Arc;

use spillway_page::Result;
use spillway_page::record::{RecordsBuilder, RecordsView};

use crate::tape::{Backtracking, Page};

pub struct Place {
    pages: Backtracking,
    /// `None` at the tape's end.
    page: Option<Page>,
    row: usize,
    /// Where the run of the last key that was sought starts.
    start: usize,
    /// The page that it starts on, if the place has left that page.
    left_page: Option<Page>,
}

impl Place {
    pub fn new(pages: Backtracking) -> Self {
        let page = Some(Arc::new(RecordsBuilder::default().finish()));
        Self { pages, page, row: 0, start: 0, left_page: None }
    }

    /// Goes to the first record whose key is not less than `key`. Keys must not descend.
    /// It passes over one page at most, and returns whether it has arrived.
    #[inline(always)]
    pub fn seek(&mut self, key: &[u8], page_bytes: usize) -> Result<bool> {
        match self.left_page.take() {
            Some(page) if page.view().key(self.start) != key => {}
            Some(_) => (self.page, self.row) = (self.pages.reset(), self.start),
            None => self.row = self.start,
        }
        while let Some(page) = &self.page {
            let records = page.view();
            let last = records.len().checked_sub(1).map_or(&[][..], |last| records.key(last));
            if last < key {
                (self.page, self.start) = (self.pages.next_page()?, 0);
                return Ok(false);
            }
            while records.key(self.row) < key {
                self.row += 1;
            }
            let rest = records.start(records.len()) - records.start(self.row);
            if last != key || rest >= page_bytes / 2 || self.pages.next_page_len().is_none() {
                break;
            }
            self.draw_next_page_near()?;
        }
        self.start = self.row;
        Ok(true)
    }

    /// Joins the rest of the page to the next, so that going back over a short run reads nothing.
    #[cold]
    fn draw_next_page_near(&mut self) -> Result<()> {
        let mut joined = RecordsBuilder::default();
        for (page, first) in [(self.page.take(), self.row), (self.pages.next_page()?, 0)] {
            let Some(page) = page else { continue };
            joined.extend(page.view(), first..page.view().len())?;
        }
        (self.page, self.row) = (Some(Arc::new(joined.finish())), 0);
        Ok(())
    }

    /// The next record, if it has the key.
    #[inline(always)]
    pub fn next_partner(&mut self, key: &[u8]) -> Result<Option<(RecordsView<'_>, usize)>> {
        if self.page.as_ref().is_some_and(|page| self.row == page.view().len()) {
            if self.pages.next_page_len().is_none() {
                return Ok(None);
            } else if self.left_page.is_none() {
                self.left_page = self.page.clone();
                self.pages.mark(self.page.clone());
            }
            (self.page, self.row) = (self.pages.next_page()?, 0);
        }
        let page = self.page.as_ref().filter(|page| page.view().key(self.row) == key);
        Ok(page.map(|page| {
            self.row += 1;
            (page.view(), self.row - 1)
        }))
    }
}
