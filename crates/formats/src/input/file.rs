//! One input, read by position: a plain file as it is, and anything else through a [`Window`].

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8};
use spillway_engine::Context;
use spillway_page::{Buffer, Result, SpillFile};

use super::decode::{SIGNATURE_BYTES, is_plain};
use super::pull::{Raw, StoredFile};
use super::window::Window;
use crate::frames::Inlet;

pub struct Bytes {
    pub data: Buffer<u8>,
    /// The end of a stream may show only in the next read, which is then empty.
    pub is_last: bool,
}

/// Its bytes are unpacked, and its text is in UTF-8, though not checked to be valid.
pub struct InputFile {
    pub name: String,
    context: Arc<Context>,
    access: Access,
}

enum Access {
    Plain(Arc<StoredFile>),
    Decoded(Box<Decoded>),
}

struct Decoded {
    window: async_lock::Mutex<Window>,
    /// Where the bytes that are still needed start.
    needed: AtomicU64,
    /// Set for a stream, which unlike a file cannot be read again.
    keeps: Option<Arc<AtomicBool>>,
    whole: OnceLock<Arc<SpillFile>>,
}

impl InputFile {
    pub(super) fn of_path(
        context: &Arc<Context>,
        path: &str,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self> {
        let file = Arc::new(StoredFile::open(path).map_err(|error| error.in_file(path))?);
        let signature = file.read(0, SIGNATURE_BYTES).map_err(|error| error.in_file(path))?;
        let encoding = encoding.unwrap_or(UTF_8);
        let access = match is_plain(&signature, encoding) {
            true => Access::Plain(file),
            false => Access::decoded(Window::new(context, Raw::File(file, 0), encoding), None),
        };
        Ok(Self { name: path.to_owned(), context: context.clone(), access })
    }

    pub(super) fn of_stream(
        context: &Arc<Context>,
        name: String,
        inlet: Box<dyn Inlet>,
        encoding: Option<&'static Encoding>,
        keeps: Arc<AtomicBool>,
    ) -> Self {
        let window = Window::new(context, Raw::Stream(inlet), encoding.unwrap_or(UTF_8));
        Self { name, context: context.clone(), access: Access::decoded(window, Some(keeps)) }
    }

    /// Reads `len` bytes, or as many as are left.
    pub async fn read(&self, offset: u64, len: usize) -> Result<Bytes> {
        self.fetch(offset, len, true).await
    }

    /// The same, but from a stream that has paused it gives what there is, if any of that is new.
    pub async fn read_some(&self, offset: u64, len: usize) -> Result<Bytes> {
        self.fetch(offset, len, false).await
    }

    async fn fetch(&self, offset: u64, len: usize, waits: bool) -> Result<Bytes> {
        let bytes = match &self.access {
            Access::Plain(file) => file
                .read(offset, len)
                .map(|data| Bytes { is_last: offset + data.len() as u64 >= file.len, data }),
            Access::Decoded(decoded) => {
                let mut window = decoded.window.lock().await;
                window.forget_before(decoded.needed.swap(0, Relaxed));
                window.read(offset, len, waits).await
            }
        };
        bytes.map_err(|error| error.in_file(&self.name))
    }

    /// Tells that a scan is done with these bytes and all before them.
    pub fn pass(&self, range: Range<u64>) {
        match &self.access {
            Access::Plain(_) => {
                self.context.progress.bytes_read.fetch_add(range.end - range.start, Relaxed);
            }
            Access::Decoded(decoded)
                if decoded.keeps.as_ref().is_some_and(|keeps| keeps.load(Relaxed)) => {}
            Access::Decoded(decoded) => decoded.needed.store(range.end, Relaxed),
        }
    }

    /// Gets ready for [`InputFile::read_at`], and gives the length. Nothing may have been passed.
    pub async fn whole(&self) -> Result<u64> {
        let decoded = match &self.access {
            Access::Plain(file) => return Ok(file.len),
            Access::Decoded(decoded) => decoded,
        };
        let stored = decoded.window.lock().await.store_all().await;
        let (file, len) = stored.map_err(|error| error.in_file(&self.name))?;
        decoded.whole.get_or_init(|| file);
        Ok(len)
    }

    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        match &self.access {
            Access::Plain(file) => {
                file.read_at(offset, out).map_err(|error| error.in_file(&self.name))
            }
            Access::Decoded(decoded) => decoded.whole.get().expect("it is whole").read(offset, out),
        }
    }
}

impl Access {
    fn decoded(window: Window, keeps: Option<Arc<AtomicBool>>) -> Self {
        Self::Decoded(Box::new(Decoded {
            window: window.into(),
            needed: 0.into(),
            keeps,
            whole: OnceLock::new(),
        }))
    }
}
