//! Temporary files. They have no name, so the system removes them however the process ends.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, Result, error};

/// The folder that a database spills to, and the count of what it has put there.
pub struct Disk {
    folder: PathBuf,
    max_bytes: Option<u64>,
    live_bytes: AtomicU64,
    spilled_bytes: AtomicU64,
}

impl Disk {
    pub fn new(folder: PathBuf, max_bytes: Option<u64>) -> Arc<Self> {
        Arc::new(Self { folder, max_bytes, live_bytes: 0.into(), spilled_bytes: 0.into() })
    }

    /// All the bytes ever spilled, whether or not they are still on disk.
    pub fn spilled_bytes(&self) -> u64 {
        self.spilled_bytes.load(Relaxed)
    }

    pub(crate) fn create(self: &Arc<Self>) -> Result<SpillFile> {
        let file = tempfile::tempfile_in(&self.folder).map_err(|e| self.failed("create", e))?;
        Ok(SpillFile { file, len: 0.into(), disk: self.clone() })
    }

    fn failed(&self, verb: &str, error: std::io::Error) -> Error {
        Error::io(format_args!("{verb} a spill file in {}", self.folder.display()), error)
    }
}

pub(crate) struct SpillFile {
    file: File,
    len: AtomicU64,
    disk: Arc<Disk>,
}

impl SpillFile {
    /// Claims `bytes` at the end of the file, and returns their offset.
    pub fn extend(&self, bytes: usize) -> Result<u64> {
        let bytes = bytes as u64;
        let offset = self.len.fetch_add(bytes, Relaxed);
        let live = self.disk.live_bytes.fetch_add(bytes, Relaxed) + bytes;
        if let Some(most) = self.disk.max_bytes.filter(|&most| live > most) {
            return Err(error!(Limit, "the query must spill more than maxSpill, {most} bytes"));
        }
        self.disk.spilled_bytes.fetch_add(bytes, Relaxed);
        Ok(offset)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write_all_at(bytes, offset).map_err(|e| self.disk.failed("write", e))
    }

    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(|e| self.disk.failed("read", e))
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        self.disk.live_bytes.fetch_sub(*self.len.get_mut(), Relaxed);
    }
}
