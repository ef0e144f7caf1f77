//! Bytes as they are stored or sent, a piece at a time.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use spillway_page::{Buffer, Error, Result, error};

use crate::frames::Inlet;

pub const PIECE_BYTES: usize = 120 << 10;

pub enum Raw {
    /// With the offset of the next piece.
    File(Arc<StoredFile>, u64),
    Stream(Box<dyn Inlet>),
}

impl Raw {
    /// Adds the next piece to `out`, and returns its length, which is 0 at the end.
    pub async fn pull(&mut self, out: &mut Buffer<u8>) -> Result<usize> {
        let start = out.len();
        match self {
            Self::File(file, offset) => {
                let len = (file.len - *offset).min(PIECE_BYTES as u64) as usize;
                file.read_at(*offset, &mut out.spare(len)?[..len])?;
                out.advance(len);
                *offset += len as u64;
            }
            Self::Stream(inlet) => {
                inlet.receive().await.map_or(Ok(()), |piece| out.extend((*piece).as_ref()))?
            }
        }
        Ok(out.len() - start)
    }
}

/// A file that is read by position, as long as it was when it was opened.
pub struct StoredFile {
    pub len: u64,
    file: File,
}

impl StoredFile {
    pub fn open(path: &str) -> Result<Self> {
        // Checked first, since opening a pipe would block the thread.
        if !std::fs::metadata(path).map_err(failed)?.is_file() {
            return Err(error!(Io, "cannot read it: it is not a regular file"));
        }
        let file = File::open(path).map_err(failed)?;
        // The files of `/proc` have bytes, and yet a length of 0.
        let has_bytes = file.read_at(&mut [0], 0).map_err(failed)? > 0;
        let len = file.metadata().map_err(failed)?.len();
        if has_bytes && len == 0 {
            return Err(error!(Io, "cannot read it: its length is not known; give it as a stream"));
        }
        Ok(Self { len, file })
    }

    /// Reads `len` bytes, or as many as are left.
    pub fn read(&self, offset: u64, len: usize) -> Result<Buffer<u8>> {
        let mut bytes = Buffer::stale(self.len.saturating_sub(offset).min(len as u64) as usize)?;
        self.read_at(offset, &mut bytes).map(|()| bytes)
    }

    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(out, offset).map_err(failed)
    }
}

fn failed(error: std::io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => error!(Io, "the file was cut short while it was being read"),
        _ => Error::io("read it", error),
    }
}
