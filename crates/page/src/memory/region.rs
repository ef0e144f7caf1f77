//! Pages mapped straight from the system, so that what the pool lets go really leaves the process.

use std::collections::BTreeMap;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};

use crate::disk::SpillFile;
use crate::{Disk, Error, Result};

pub struct Region {
    map: MmapRaw,
    /// Where the contents lie in the swap file, while they are not in memory.
    parked_at: Option<u64>,
}

impl Region {
    /// Rounds a request up to one of few sizes, so that freed regions fit later requests.
    pub fn size_for(bytes: usize) -> usize {
        let step = (bytes.next_power_of_two() / 8).clamp(4 << 10, 256 << 10);
        bytes.next_multiple_of(step)
    }

    pub fn map(size: usize) -> Result<Self> {
        // Small regions are soon filled, and one call costs less than a fault for each page.
        let mut options = MmapOptions::new();
        if size <= 256 << 10 {
            options.populate();
        }
        let map = options.len(size).map_anon().map_err(|e| Error::io("map memory", e))?;
        // Only a hint: large tables and sort buffers are read at random, and miss the TLB less.
        #[cfg(target_os = "linux")]
        if size >= 2 << 20 {
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Ok(Self { map: map.into(), parked_at: None })
    }

    pub fn address(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    pub fn size(&self) -> usize {
        self.map.len()
    }

    pub fn is_parked(&self) -> bool {
        self.parked_at.is_some()
    }
}

/// Freed regions, kept because fresh pages cost a fault each.
#[derive(Default)]
pub struct Cache {
    by_size: BTreeMap<usize, Shelf>,
    bytes: usize,
    clock: u64,
}

/// Regions of one size.
#[derive(Default)]
struct Shelf {
    regions: Vec<Region>,
    last_used: u64,
}

impl Cache {
    pub fn put(&mut self, region: Region) {
        self.bytes += region.size();
        self.clock += 1;
        let shelf = self.by_size.entry(region.size()).or_default();
        shelf.regions.push(region);
        shelf.last_used = self.clock;
    }

    pub fn take(&mut self, size: usize) -> Option<Region> {
        let region = self.by_size.get_mut(&size)?.regions.pop()?;
        self.bytes -= size;
        Some(region)
    }

    /// Unmaps regions until no more than `bytes` are kept. The sizes that an earlier stage left
    /// behind go first.
    pub fn shrink_to(&mut self, bytes: usize) {
        while self.bytes > bytes {
            let stocked = self.by_size.iter().filter(|(_, shelf)| !shelf.regions.is_empty());
            let Some((&size, _)) = stocked.min_by_key(|(_, shelf)| shelf.last_used) else { return };
            self.take(size);
        }
    }
}

/// The one file that holds all parked regions. It exists only while there are some.
pub struct Swap {
    disk: Arc<Disk>,
    file: Option<SpillFile>,
    free_slots: BTreeMap<usize, Vec<u64>>,
    parked: usize,
}

impl Swap {
    pub fn new(disk: Arc<Disk>) -> Self {
        Self { disk, file: None, free_slots: BTreeMap::new(), parked: 0 }
    }

    /// # Safety
    /// Nothing may touch the region from now until [`Swap::restore`] returns.
    pub unsafe fn park(&mut self, region: &mut Region) -> Result<()> {
        // SAFETY: the region is mapped, and the caller keeps every other access away.
        let contents = unsafe { std::slice::from_raw_parts(region.address(), region.size()) };
        let offset = self.store(contents).inspect_err(|_| self.close_if_empty())?;
        region.parked_at = Some(offset);
        self.parked += 1;
        // SAFETY: this discards the contents, which are on disk and return before the next access.
        unsafe { region.map.unchecked_advise(UncheckedAdvice::DontNeed) }
            .map_err(|e| Error::io("release memory", e))
    }

    pub fn restore(&mut self, region: &mut Region) -> Result<()> {
        if let (Some(file), Some(offset)) = (&self.file, region.parked_at) {
            // SAFETY: the region is mapped and, being parked, is touched by nothing else.
            let contents =
                unsafe { std::slice::from_raw_parts_mut(region.address(), region.size()) };
            file.read(offset, contents)?;
        }
        self.forget(region);
        Ok(())
    }

    /// Frees the region's slot in the file.
    pub fn forget(&mut self, region: &mut Region) {
        if let Some(offset) = region.parked_at.take() {
            self.free_slots.entry(region.size()).or_default().push(offset);
            self.parked -= 1;
            self.close_if_empty();
        }
    }

    fn store(&mut self, contents: &[u8]) -> Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.disk.create()?),
        };
        let slot = self.free_slots.get_mut(&contents.len()).and_then(Vec::pop);
        let offset = slot.map_or_else(|| file.extend(contents.len()), Ok)?;
        file.write(offset, contents)?;
        Ok(offset)
    }

    fn close_if_empty(&mut self) {
        if self.parked == 0 {
            self.file = None;
            self.free_slots.clear();
        }
    }
}
