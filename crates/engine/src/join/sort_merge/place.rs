//! A lane's place on the build side's tape.

use std::sync::Arc;

use spillway_page::record::{RecordsBuilder, RecordsView};
use spillway_page::{Buffer, Result};

use crate::tape::{Backtracking, Page};

pub struct Place {
    pages: Backtracking,
    /// `None` at the tape's end.
    page: Option<Page>,
    row: usize,
    /// Where the run of the last key that was sought starts.
    start: usize,
    /// That key, if the place has left the page that its run starts on. That page is marked.
    left_key: Option<Buffer<u8>>,
    page_bytes: usize,
}

impl Place {
    pub fn new(pages: Backtracking, page_bytes: usize) -> Self {
        Self { pages, page: Some(empty_page()), row: 0, start: 0, left_key: None, page_bytes }
    }

    /// Goes to the first record whose key is not less than `key`. Keys must not descend.
    /// It passes over one page at most, and returns whether it has arrived.
    #[inline(always)]
    pub fn seek(&mut self, key: &[u8]) -> Result<bool> {
        match self.left_key.take() {
            Some(left) if *left != *key => {}
            Some(_) => {
                self.page = None;
                (self.page, self.row) = (self.pages.reset()?, self.start);
            }
            None => self.row = self.start,
        }
        while let Some(page) = &self.page {
            let records = page.view();
            let last = records.len().checked_sub(1).map_or(&[][..], |last| records.key(last));
            if last < key {
                self.turn_page()?;
                self.start = 0;
                return Ok(false);
            }
            while records.key(self.row) < key {
                self.row += 1;
            }
            let rest = records.start(records.len()) - records.start(self.row);
            let is_next_usual =
                self.pages.next_page_len().is_some_and(|len| len <= self.page_bytes);
            if last != key || rest >= self.page_bytes / 2 || !is_next_usual {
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
        let joined = Arc::new(joined.finish());
        self.pages.replace_last(joined.clone());
        (self.page, self.row) = (Some(joined), 0);
        Ok(())
    }

    /// The next record, if it has the key.
    #[inline(always)]
    pub fn next_partner(&mut self, key: &[u8]) -> Result<Option<(RecordsView<'_>, usize)>> {
        if self.page.as_ref().is_some_and(|page| self.row == page.view().len()) {
            if self.pages.next_page_len().is_none() {
                return Ok(None);
            }
            self.leave_page(key)?;
            self.turn_page()?;
        }
        let page = self.page.as_ref().filter(|page| page.view().key(self.row) == key);
        Ok(page.map(|page| {
            self.row += 1;
            (page.view(), self.row - 1)
        }))
    }

    /// Lets go of the page if all its records have been given, since one may be huge.
    pub fn release_spent_page(&mut self, key: &[u8]) -> Result<()> {
        if self.page.as_ref().is_some_and(|page| self.row == page.view().len()) {
            self.leave_page(key)?;
            (self.page, self.row) = (Some(empty_page()), 0);
        }
        Ok(())
    }

    fn leave_page(&mut self, key: &[u8]) -> Result<()> {
        if self.left_key.is_none() {
            self.left_key = Some(Buffer::collect(key.iter().copied())?);
            self.pages.mark();
        }
        Ok(())
    }

    fn turn_page(&mut self) -> Result<()> {
        self.page = None;
        (self.page, self.row) = (self.pages.next_page()?, 0);
        Ok(())
    }
}

fn empty_page() -> Page {
    Arc::new(RecordsBuilder::default().finish())
}
