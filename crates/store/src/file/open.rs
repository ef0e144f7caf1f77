//! Finding, making and recognising a database file.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use spillway_page::{Error, Result, error};
use tempfile::NamedTempFile;

use super::backend::{HEADER_BYTES, Medium};
use super::blocks::Vault;
use super::faults::damaged;

const MAGIC: &[u8; 16] = b"Spillway store\n\0";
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

fn write_header(mut file: &File) -> io::Result<()> {
    let mut header = [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat();
    header.resize(HEADER_BYTES as usize, 0);
    file.write_all(&header)
}

pub(super) fn temporary_file(folder: &Path) -> Result<File> {
    let made = tempfile::tempfile_in(folder).and_then(|file| write_header(&file).map(|()| file));
    made.map_err(|error| {
        Error::io(format_args!("create a temporary database in {}", folder.display()), error)
    })
}

/// Opens a file, if its header says that it is a database that this version can read.
pub(super) fn database_file(path: &str, is_writable: bool) -> Result<File> {
    let failed = |error| Error::io("open the database", error).in_file(path);
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(failed(io::Error::other("it is not a regular file")));
    }
    let file = OpenOptions::new().read(true).write(is_writable).open(path).map_err(failed)?;
    let mut start = Vec::new();
    (&file).take(MAGIC.len() as u64 + 4).read_to_end(&mut start).map_err(failed)?;
    let fault = match start
        .strip_prefix(MAGIC)
        .and_then(<[u8]>::first_chunk)
        .map(|&bytes| u32::from_le_bytes(bytes))
    {
        None => error!(Corrupt, "this is not a Spillway database"),
        Some(FORMAT_VERSION) if metadata.len() > HEADER_BYTES => return Ok(file),
        Some(version) if version > FORMAT_VERSION => error!(
            Corrupt,
            "the database has format version {version}, and this Spillway reads up to version {FORMAT_VERSION}; upgrade Spillway"
        ),
        Some(_) => damaged("it is cut short, or its header is invalid"),
    };
    Err(fault.in_file(path))
}

/// A database that gets its name only when it is whole and on disk.
pub struct NewDatabase {
    pub vault: Vault,
    name: String,
    target: PathBuf,
    draft: NamedTempFile,
}

impl NewDatabase {
    pub fn beside(name: &str, cache_bytes: usize) -> Result<Self> {
        let failed = |error| Error::io("create the database", error).in_file(name);
        let target = match fs::canonicalize(name) {
            Ok(target) => target,
            // A link may lead to a file that is yet to be made.
            Err(_) => {
                fs::read_link(name).map_or(name.into(), |link| Path::new(name).with_file_name(link))
            }
        };
        let create =
            |path: &Path| OpenOptions::new().read(true).write(true).create_new(true).open(path);
        let draft = tempfile::Builder::new()
            .prefix(".spillway-")
            .make_in(folder_of(&target), create)
            .map_err(failed)?;
        write_header(draft.as_file()).map_err(failed)?;
        let vault =
            Vault::create(name, draft.as_file().try_clone().map_err(failed)?, true, cache_bytes)?;
        Ok(Self { vault, name: name.to_owned(), target, draft })
    }

    /// Takes the name, unless another process has meanwhile put a database there.
    pub fn claim_name(self) -> Result<()> {
        self.finish(|draft, target| match draft.persist_noclobber(target) {
            Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => {
                let existing = File::open(target)?;
                // An empty file stands for none. The lock lets only one process replace it.
                existing.lock()?;
                if fs::metadata(target)?.len() == 0 {
                    replace(refused.file, target)
                } else {
                    Ok(())
                }
            }
            outcome => Ok(outcome.map(drop)?),
        })
    }

    /// Takes the name from whatever has it.
    pub fn take_name(self) -> Result<()> {
        self.finish(replace)
    }

    fn finish(mut self, name: impl FnOnce(NamedTempFile, &Path) -> io::Result<()>) -> Result<()> {
        self.vault.close()?;
        let named = name(self.draft, &self.target)
            .and_then(|()| File::open(folder_of(&self.target))?.sync_all());
        named.map_err(|error| Error::io("create the database", error).in_file(&self.name))
    }
}

fn replace(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    match fs::metadata(target) {
        Ok(replaced) if !replaced.is_file() => {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(replaced) => draft.as_file().set_permissions(replaced.permissions())?,
        Err(_) => {}
    }
    Ok(draft.persist(target).map(drop)?)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
