//! Finding, making and recognising a database file.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use spillway_page::{Code, Error, Result, error};
use tempfile::NamedTempFile;

use super::backend::{HEADER_BYTES, Medium};
use super::faults::damaged;
use super::vault::Vault;

const MAGIC: &[u8; 16] = b"Spillway store\n\0";
/// Stands in place of [`MAGIC`] until a new file is whole and on disk.
const UNFINISHED: &[u8; 16] = b"unfinished file\n";
const FORMAT_VERSION: u32 = 1;

/// Which file to use, and how.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Location {
    /// `None` makes a file with no name in `temp_dir`, which is never synced.
    pub path: Option<String>,
    pub temp_dir: PathBuf,
    pub create: bool,
    pub read_only: bool,
    pub shared: bool,
    #[serde(skip)]
    pub medium: Option<Arc<dyn Medium>>,
}

fn write_header(file: &File, magic: &[u8; 16]) -> io::Result<()> {
    let mut header = [magic.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat();
    header.resize(HEADER_BYTES as usize, 0);
    file.write_all_at(&header, 0)
}

/// The magic and the version, or as much of them as the file has.
fn start_of(path: &str) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut start = Vec::new();
    File::open(path)?.take(MAGIC.len() as u64 + 4).read_to_end(&mut start).map(|_| start)
}

pub(super) fn temporary_file(folder: &Path) -> Result<File> {
    let made =
        tempfile::tempfile_in(folder).and_then(|file| write_header(&file, MAGIC).map(|()| file));
    made.map_err(|error| {
        Error::io(format_args!("create a temporary database in {}", folder.display()), error)
    })
}

/// Opens a file, if its header says that it is a database that this version can read.
pub(super) fn database_file(path: &str, is_writable: bool) -> Result<File> {
    let failed = |error| Error::io("open the database", error).in_file(path);
    let start = start_of(path).map_err(failed)?;
    let file = OpenOptions::new().read(true).write(is_writable).open(path).map_err(failed)?;
    let fault = match start
        .strip_prefix(MAGIC)
        .and_then(<[u8]>::first_chunk)
        .map(|&bytes| u32::from_le_bytes(bytes))
    {
        None => error!(Corrupt, "this is not a Spillway database"),
        Some(FORMAT_VERSION) if file.metadata().map_err(failed)?.len() > HEADER_BYTES => {
            return Ok(file);
        }
        Some(version) if version > FORMAT_VERSION => error!(
            Corrupt,
            "the database has format version {version}, and this Spillway reads up to version {FORMAT_VERSION}; upgrade Spillway"
        ),
        Some(_) => damaged("it is cut short, or its header is invalid"),
    };
    Err(fault.in_file(path))
}

/// Makes a database at `path` if there is no file, an empty one, or one whose making was cut short.
pub fn create_if_missing(path: &str, cache_bytes: usize) -> Result<()> {
    let failed = |error| Error::io("create the database", error).in_file(path);
    let is_missing = || match start_of(path) {
        Ok(start) => start.is_empty() || start.starts_with(UNFINISHED),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    };
    if !is_missing() {
        return Ok(());
    }
    let file = OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .map_err(failed)?;
    // Of several processes that start together, the first makes it. The file's own locks are redb's.
    let folder = folder_of(Path::new(path)).map_err(failed)?;
    folder.lock().map_err(failed)?;
    if !is_missing() {
        return Ok(());
    }
    file.set_len(0)
        .and_then(|()| write_header(&file, UNFINISHED))
        .and_then(|()| file.sync_data())
        .map_err(failed)?;
    Vault::create(path, file.try_clone().map_err(failed)?, true, cache_bytes)?.close()?;
    write_header(&file, MAGIC)
        .and_then(|()| file.sync_data())
        .and_then(|()| folder.sync_all())
        .map_err(failed)
}

fn folder_of(path: &Path) -> io::Result<File> {
    let real = fs::canonicalize(path)?;
    File::open(real.parent().unwrap_or(&real))
}

/// A database that takes its name, from any file that has it, only when it is whole and on disk.
pub struct Backup {
    pub vault: Vault,
    name: String,
    target: PathBuf,
    draft: NamedTempFile,
    /// The database that it replaces, held so that no one commits to a file that will have no name.
    _replaced: Vault,
}

impl Backup {
    pub fn beside(name: &str, cache_bytes: usize) -> Result<Self> {
        let failed = |error| Error::io("write the backup", error).in_file(name);
        let location = Location { path: Some(name.into()), ..Location::default() };
        let mut _replaced = Vault::closed(location, cache_bytes);
        match _replaced.open() {
            Err(error) if error.code() == Code::Locked => {
                return Err(
                    error!(Locked, "the backup would replace an open database").in_file(name)
                );
            }
            // A file that is missing, damaged or no database has no one to lose commits.
            _ => {}
        }
        let (target, draft) = spillway_page::draft_for(name).map_err(failed)?;
        write_header(draft.as_file(), MAGIC).map_err(failed)?;
        let vault = Vault::create(name, draft.reopen().map_err(failed)?, true, cache_bytes)?;
        Ok(Self { vault, name: name.to_owned(), target, draft, _replaced })
    }

    pub fn finish(mut self) -> Result<()> {
        self.vault.close()?;
        let named = self
            .draft
            .persist(&self.target)
            .map_err(Into::into)
            .and_then(|_| folder_of(&self.target)?.sync_all());
        named.map_err(|error| Error::io("write the backup", error).in_file(&self.name))
    }
}
