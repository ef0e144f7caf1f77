//! Runs: the one way that records leave memory and come back.
//!
//! A run is a sequence of pages, and a page is:
//!
//! | records | where each ends, the last first (`u32`) | their count (`u32`) | link |
//!
//! The link is the offset (`u64`) and length (`u32`) of the run's next page in the same file, so
//! a run on disk costs the same few bytes of memory however long it is. Runs never outlive the
//! process, so this format is free to change.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::disk::SpillFile;
use crate::padded::{self, PADDING, load, store};
use crate::record::{RecordsBuilder, RecordsView};
use crate::{Buffer, Figure, Meter, Result, Spiller};

const LINK: usize = 12;
const TRAILER: usize = 4 + LINK;

/// Linked pages in one file.
#[derive(Clone)]
struct Chain {
    file: Arc<SpillFile>,
    first_offset: u64,
    first_len: usize,
    /// Where the last page ends.
    end: u64,
}

/// Pages on disk, then pages in memory. Reading takes them from the front; clone a run to read it
/// twice.
#[derive(Clone, Default)]
pub struct Run {
    on_disk: VecDeque<Chain>,
    in_memory: VecDeque<Arc<Buffer<u8>>>,
    footprint: usize,
    rows: usize,
    bytes: usize,
    pages: usize,
    widest_page: usize,
    /// Counts the pages that are read. At first it is the writer's.
    pub meter: Option<Arc<Meter>>,
}

impl Run {
    /// The records not yet read.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of the pages not yet read.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn pages(&self) -> usize {
        self.pages
    }

    pub fn widest_page(&self) -> usize {
        self.widest_page
    }

    /// The memory that the run's pages take.
    pub fn footprint(&self) -> usize {
        self.footprint
    }

    pub fn is_in_memory(&self) -> bool {
        self.on_disk.is_empty()
    }

    /// Takes in another run's records. They come last if it is all in memory, or if this one is all
    /// on disk.
    pub fn absorb(&mut self, other: Self) {
        self.on_disk.extend(other.on_disk);
        self.in_memory.extend(other.in_memory);
        self.footprint += other.footprint;
        self.rows += other.rows;
        self.bytes += other.bytes;
        self.pages += other.pages;
        self.meter = self.meter.take().or(other.meter);
        self.widest_page = self.widest_page.max(other.widest_page);
    }

    /// Moves the pages that are in memory to disk.
    pub fn spill(&mut self, spiller: &mut Spiller) -> Result<()> {
        while let Some(page) = self.in_memory.pop_front() {
            self.footprint -= page.footprint();
            self.write_page(&[&page], spiller)?;
        }
        Ok(())
    }

    /// Reads the next page, and as many more as keep the total within `max_bytes`.
    pub fn read(&mut self, max_bytes: usize) -> Result<Option<RecordsBuilder>> {
        let Some(first_len) = self.next_page_len() else { return Ok(None) };
        let bytes = max_bytes.min(self.bytes).max(first_len);
        let rows = (self.rows as f64 * bytes as f64 / self.bytes as f64) as usize;
        let mut records = RecordsBuilder::with_capacity(rows.min(bytes / 4), bytes)?;
        let mut room = bytes;
        while let Some(len) = self.next_page_len().filter(|&len| len <= room) {
            self.read_page(len, &mut records)?;
            room -= len;
        }
        Ok(Some(records))
    }

    pub fn next_page_len(&self) -> Option<usize> {
        let on_disk = self.on_disk.front().map(|chain| chain.first_len);
        on_disk.or_else(|| self.in_memory.front().map(|page| page.len()))
    }

    fn read_page(&mut self, len: usize, into: &mut RecordsBuilder) -> Result<()> {
        let base = into.bytes.len() as u32;
        let page = &mut into.bytes.spare(len)?[..len];
        if let Some(chain) = self.on_disk.front_mut() {
            chain.file.read(chain.first_offset, page)?;
            if chain.first_offset + len as u64 == chain.end {
                self.on_disk.pop_front();
            } else {
                chain.first_offset = u64::from_le_bytes(load(page, len - LINK));
                chain.first_len = u32::from_le_bytes(load(page, len - 4)) as usize;
            }
        } else if let Some(kept) = self.in_memory.pop_front() {
            page.copy_from_slice(&kept);
            self.footprint -= kept.footprint();
        }
        let rows = u32::from_le_bytes(load(page, len - TRAILER)) as usize;
        let record_bytes = len - TRAILER - 4 * rows;
        let (stored_ends, _) = page[record_bytes..len - TRAILER].as_chunks();
        for (end, stored) in into.ends.spare(rows)?.iter_mut().zip(stored_ends.iter().rev()) {
            *end = base + u32::from_le_bytes(*stored);
        }
        into.ends.advance(rows);
        into.bytes.advance(record_bytes);
        self.rows -= rows;
        self.bytes -= len;
        self.pages -= 1;
        self.meter.iter().for_each(|meter| meter.add(Figure::PagesRead, 1));
        Ok(())
    }

    fn write_page(&mut self, parts: &[&[u8]], spiller: &mut Spiller) -> Result<()> {
        let len = parts.iter().map(|part| part.len()).sum();
        let file = spiller.file_for(len)?;
        let offset = file.extend(len)?;
        let mut end = offset;
        for part in parts {
            file.write(end, part)?;
            end += part.len() as u64;
        }
        match self.on_disk.back_mut().filter(|chain| Arc::ptr_eq(&chain.file, file)) {
            Some(chain) => {
                let mut link = [0; LINK];
                store(&mut link, 0, offset.to_le_bytes());
                store(&mut link, 8, (len as u32).to_le_bytes());
                file.write(std::mem::replace(&mut chain.end, end) - LINK as u64, &link)?;
            }
            None => self.on_disk.push_back(Chain {
                file: file.clone(),
                first_offset: offset,
                first_len: len,
                end,
            }),
        }
        Ok(())
    }
}

/// Packs records into the pages of a run. Pages stay in memory until [`RunWriter::spill`].
pub struct RunWriter {
    run: Run,
    page_bytes: usize,
    spilling: bool,
    /// Records grow up from the start of the open page, and their ends down from `back`.
    page: Buffer<u8>,
    front: usize,
    back: usize,
}

impl RunWriter {
    pub fn new(page_bytes: usize) -> Self {
        Self {
            run: Run::default(),
            page_bytes,
            spilling: false,
            page: Buffer::default(),
            front: 0,
            back: 0,
        }
    }

    pub fn footprint(&self) -> usize {
        self.run.footprint + self.page.footprint()
    }

    /// Sends the full pages to disk, and from now on each page as it fills.
    pub fn spill(&mut self, spiller: &mut Spiller) -> Result<()> {
        self.spilling = true;
        self.run.spill(spiller)
    }

    #[inline(always)]
    pub fn push(&mut self, from: RecordsView, row: usize, spiller: &mut Spiller) -> Result<()> {
        let record = from.range(row);
        if !self.has_room_for(record.len()) {
            self.seal_page(spiller)?;
            self.open_page()?;
            if !self.has_room_for(record.len()) {
                return self.push_oversized(from.get(row), spiller);
            }
        }
        let page = self.page.padded_mut();
        padded::copy(page, self.front, from.bytes, record.start, record.len());
        self.front += record.len();
        self.back -= 4;
        store(page, self.back, (self.front as u32).to_le_bytes());
        Ok(())
    }

    pub fn extend(&mut self, from: RecordsView, spiller: &mut Spiller) -> Result<()> {
        (0..from.len()).try_for_each(|row| self.push(from, row, spiller))
    }

    /// Ends the open page early, to free its memory.
    pub fn close_page(&mut self, spiller: &mut Spiller) -> Result<()> {
        self.seal_page(spiller)?;
        (self.page, self.back) = (Buffer::default(), 0);
        Ok(())
    }

    pub fn finish(mut self, spiller: &mut Spiller) -> Result<Run> {
        self.seal_page(spiller)?;
        Ok(self.run)
    }

    #[inline(always)]
    fn has_room_for(&self, len: usize) -> bool {
        // A padded copy must not reach the ends.
        self.front + len.max(PADDING) + 4 <= self.back
    }

    /// Where the ends stop.
    fn top(&self) -> usize {
        self.page_bytes - PADDING - TRAILER
    }

    fn open_page(&mut self) -> Result<()> {
        if self.page.footprint() == 0 {
            self.page = Buffer::with_capacity(self.page_bytes - PADDING)?;
        }
        self.back = self.top();
        Ok(())
    }

    #[cold]
    fn seal_page(&mut self, spiller: &mut Spiller) -> Result<()> {
        let (front, ends) = (std::mem::take(&mut self.front), self.back..self.top());
        if front == 0 {
            return Ok(());
        }
        let (rows, len) = (ends.len() / 4, front + ends.len() + TRAILER);
        let page = self.page.padded_mut();
        page.copy_within(ends, front);
        store(page, len - TRAILER, (rows as u32).to_le_bytes());
        self.count_page(rows, len, spiller);
        if self.spilling {
            return self.run.write_page(&[&self.page.padded()[..len]], spiller);
        }
        let mut page = std::mem::take(&mut self.page);
        page.advance(len);
        self.keep_page(page);
        Ok(())
    }

    /// Gives a record a page of its own. On the way to disk it is not copied: it may be very large.
    #[cold]
    fn push_oversized(&mut self, record: &[u8], spiller: &mut Spiller) -> Result<()> {
        let mut tail = [0; 4 + TRAILER];
        store(&mut tail, 0, (record.len() as u32).to_le_bytes());
        store(&mut tail, 4, 1u32.to_le_bytes());
        self.count_page(1, record.len() + tail.len(), spiller);
        if self.spilling {
            return self.run.write_page(&[record, &tail], spiller);
        }
        let mut page = Buffer::with_capacity(record.len() + tail.len())?;
        page.extend(record)?;
        page.extend(&tail)?;
        self.keep_page(page);
        Ok(())
    }

    fn count_page(&mut self, rows: usize, len: usize, spiller: &Spiller) {
        spiller.meter.iter().for_each(|meter| meter.add(Figure::PagesWritten, 1));
        self.run.meter.clone_from(&spiller.meter);
        self.run.pages += 1;
        self.run.rows += rows;
        self.run.bytes += len;
        self.run.widest_page = self.run.widest_page.max(len);
    }

    fn keep_page(&mut self, page: Buffer<u8>) {
        self.run.footprint += page.footprint();
        self.run.in_memory.push_back(Arc::new(page));
    }
}
