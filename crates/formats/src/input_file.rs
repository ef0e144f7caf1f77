//! A file that is read by position, as long as it was when it was opened.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;

use spillway_page::{Buffer, Error, Result, error};

pub struct InputFile {
    pub path: String,
    pub len: u64,
    file: File,
}

impl InputFile {
    pub fn open(path: &str) -> Result<Self> {
        let failed = |error| Error::io("read it", error).in_file(path);
        // Checked first, since opening a pipe would block the thread.
        if !std::fs::metadata(path).map_err(failed)?.is_file() {
            return Err(error!(Io, "cannot read it: it is not a regular file").in_file(path));
        }
        let file = File::open(path).map_err(failed)?;
        Ok(Self { path: path.to_owned(), len: file.metadata().map_err(failed)?.len(), file })
    }

    /// Reads `len` bytes, or as many as are left.
    pub fn read(&self, offset: u64, len: usize) -> Result<Buffer<u8>> {
        let mut bytes = Buffer::stale((self.len - offset).min(len as u64) as usize)?;
        let failed = |error: std::io::Error| match error.kind() {
            ErrorKind::UnexpectedEof => {
                error!(Io, "the file was cut short while it was being read")
            }
            _ => Error::io("read it", error),
        };
        let outcome = self.file.read_exact_at(&mut bytes, offset);
        outcome.map_err(|error| failed(error).in_file(&self.path))?;
        Ok(bytes)
    }
}
