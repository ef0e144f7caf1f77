//! All the file's I/O. redb sees the file after our header.

use std::fmt::Debug;
use std::fs::File;
use std::io;
use std::ops::Bound;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::writeback::Writeback;

pub const HEADER_BYTES: u64 = 4096;
/// Longer than any other process holds a lock, except for the length of a transaction.
const PATIENCE: Duration = Duration::from_millis(500);

/// Stands between the store and its disk, so that a test can fail the Nth write or sync.
pub trait Medium: Debug + Send + Sync {
    /// Called before bytes of the file are written, or before its length is set to `offset`.
    fn before_write(&self, offset: u64, bytes: Option<&[u8]>) -> io::Result<()>;

    fn before_sync(&self) -> io::Result<()>;
}

#[derive(Debug)]
pub struct Backend {
    file: FileBackend,
    /// `None` for a file that is never synced.
    writeback: Option<Writeback>,
    medium: Option<Arc<dyn Medium>>,
}

impl Backend {
    pub fn new(file: File, is_durable: bool, medium: Option<Arc<dyn Medium>>) -> Self {
        let writeback = is_durable.then(|| Writeback::of(&file));
        Self { file: FileBackend::new(file), writeback, medium }
    }

    fn ask(&self, question: impl FnOnce(&dyn Medium) -> io::Result<()>) -> io::Result<()> {
        self.medium.as_deref().map_or(Ok(()), question)
    }
}

type Outcome<T> = Result<T, BackendError>;

macro_rules! forward_locks {
    ($($method:ident -> $output:ty),+) => {$(
        fn $method(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<$output> {
            self.file.$method(start, end)
        }
    )+};
}

impl StorageBackend for Backend {
    fn len(&self) -> Outcome<u64> {
        Ok(self.file.len()?.saturating_sub(HEADER_BYTES))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        self.file.read(HEADER_BYTES + offset, out)
    }

    fn set_len(&self, len: u64) -> Outcome<()> {
        self.ask(|medium| medium.before_write(HEADER_BYTES + len, None))?;
        self.file.set_len(HEADER_BYTES + len)
    }

    fn sync_data(&self) -> Outcome<()> {
        self.ask(|medium| medium.before_sync())?;
        let Some(writeback) = &self.writeback else { return Ok(()) };
        writeback.note_sync();
        self.file.sync_data()
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Outcome<()> {
        self.ask(|medium| medium.before_write(HEADER_BYTES + offset, Some(bytes)))?;
        self.writeback.iter().for_each(|writeback| writeback.note_write(bytes.len()));
        self.file.write(HEADER_BYTES + offset, bytes)
    }

    fn close(&self) -> Outcome<()> {
        self.file.close()
    }

    /// redb would wait here for as long as another process's transaction lasts.
    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        let asked = Instant::now();
        while !self.file.try_lock_range(start, end)? {
            if asked.elapsed() > PATIENCE {
                return Err(io::Error::from(io::ErrorKind::WouldBlock).into());
            }
            std::thread::sleep(Duration::from_micros(50) + asked.elapsed() / 8);
        }
        Ok(())
    }

    forward_locks! {
        try_lock_range -> bool, try_lock_shared_range -> bool, query_lock_range -> bool,
        lock_shared_range -> (), unlock_range -> ()
    }
}
