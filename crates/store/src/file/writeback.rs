//! Starts a large write on its way to the disk early, so that its commit has less to wait for.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Far more than a small commit writes.
const STEP_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct Writeback {
    #[cfg(target_os = "linux")]
    descriptor: std::os::fd::RawFd,
    waiting: AtomicUsize,
}

impl Writeback {
    /// The file must stay open for as long as this is used.
    pub fn of(_file: &File) -> Self {
        Self {
            #[cfg(target_os = "linux")]
            descriptor: std::os::fd::AsRawFd::as_raw_fd(_file),
            waiting: 0.into(),
        }
    }

    pub fn note_write(&self, bytes: usize) {
        if self.waiting.fetch_add(bytes, Relaxed) + bytes < STEP_BYTES {
            return;
        }
        self.note_sync();
        // Only a hint: it waits for nothing, so any failure is left for the commit's sync to report.
        #[cfg(target_os = "linux")]
        // SAFETY: the call touches no memory of ours.
        unsafe {
            libc::sync_file_range(self.descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE);
        }
    }

    pub fn note_sync(&self) {
        self.waiting.store(0, Relaxed);
    }
}
