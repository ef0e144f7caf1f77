//! Temporary files. They have no name, so the system removes them however the process ends.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{Error, Figure, Meter, Result, error};

/// A shared file is freed only with its last run, so a new one is begun after this many bytes.
const SHARED_FILE_BYTES: u64 = 256 << 20;

/// The folder that a database spills to, and the count of what it has put there.
pub struct Disk {
    folder: PathBuf,
    max_bytes: Option<u64>,
    live_bytes: AtomicU64,
    spilled_bytes: AtomicU64,
    shared_file: Mutex<Weak<SpillFile>>,
}

impl Disk {
    pub fn new(folder: PathBuf, max_bytes: Option<u64>) -> Arc<Self> {
        Arc::new(Self {
            folder,
            max_bytes,
            live_bytes: 0.into(),
            spilled_bytes: 0.into(),
            shared_file: Mutex::default(),
        })
    }

    /// All the bytes ever spilled, whether or not they are still on disk.
    pub fn spilled_bytes(&self) -> u64 {
        self.spilled_bytes.load(Relaxed)
    }

    pub(crate) fn create(self: &Arc<Self>) -> Result<SpillFile> {
        let file = tempfile::tempfile_in(&self.folder).map_err(|e| self.failed("create", e))?;
        Ok(SpillFile { file, len: 0.into(), disk: self.clone() })
    }

    fn shared_file(self: &Arc<Self>) -> Result<Arc<SpillFile>> {
        let most = self.max_bytes.map_or(u64::MAX, |most| most / 8).min(SHARED_FILE_BYTES);
        let mut shared = self.shared_file.lock();
        let open = shared.upgrade().filter(|file| file.len.load(Relaxed) < most);
        let file = open.map_or_else(|| self.create().map(Arc::new), Ok)?;
        *shared = Arc::downgrade(&file);
        Ok(file)
    }

    fn failed(&self, verb: &str, error: std::io::Error) -> Error {
        Error::io(format_args!("{verb} a spill file in {}", self.folder.display()), error)
    }
}

/// Where a writer's pages go. The file is made with the first, and lasts while any run needs it.
pub struct Spiller {
    disk: Arc<Disk>,
    file: Option<Arc<SpillFile>>,
    is_shared: bool,
    bytes_written: Arc<AtomicU64>,
    pub(crate) meter: Option<Arc<Meter>>,
}

impl Spiller {
    pub fn new(disk: Arc<Disk>, bytes_written: Arc<AtomicU64>, meter: Option<Arc<Meter>>) -> Self {
        Self { disk, file: None, is_shared: false, bytes_written, meter }
    }

    /// Shares files with other writers, for runs so many that each cannot have a descriptor.
    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    /// Writes plain bytes at the end of the file, and gives that file.
    pub fn append(&mut self, bytes: &[u8]) -> Result<Arc<SpillFile>> {
        let file = self.file_for(bytes.len())?;
        file.write(file.extend(bytes.len())?, bytes).map(|()| file.clone())
    }

    pub(crate) fn file_for(&mut self, bytes: usize) -> Result<&Arc<SpillFile>> {
        self.bytes_written.fetch_add(bytes as u64, Relaxed);
        self.meter.iter().for_each(|meter| meter.add(Figure::SpilledBytes, bytes));
        let file = match self.file.take() {
            _ if self.is_shared => self.disk.shared_file()?,
            Some(file) => file,
            None => Arc::new(self.disk.create()?),
        };
        Ok(self.file.insert(file))
    }
}

pub struct SpillFile {
    file: File,
    len: AtomicU64,
    disk: Arc<Disk>,
}

impl SpillFile {
    /// Claims `bytes` at the end of the file, and returns their offset.
    pub(crate) fn extend(&self, bytes: usize) -> Result<u64> {
        let bytes = bytes as u64;
        let offset = self.len.fetch_add(bytes, Relaxed);
        let live = self.disk.live_bytes.fetch_add(bytes, Relaxed) + bytes;
        if let Some(most) = self.disk.max_bytes.filter(|&most| live > most) {
            return Err(error!(Limit, "the query must spill more than maxSpill, {most} bytes"));
        }
        self.disk.spilled_bytes.fetch_add(bytes, Relaxed);
        Ok(offset)
    }

    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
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
