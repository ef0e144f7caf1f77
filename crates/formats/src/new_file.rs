//! A file that appears under its name only when it is complete.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use spillway_page::{Error, Result};
use tempfile::NamedTempFile;

use crate::Outlet;

pub struct NewFile {
    name: String,
    /// Where the name leads, through any symbolic links.
    target: PathBuf,
    replaces_another: bool,
    /// Dropping it removes it.
    draft: async_lock::Mutex<Option<NamedTempFile>>,
}

impl NewFile {
    pub fn create(name: &str) -> Result<Self> {
        let target = follow_links(name.into()).map_err(|error| failed(name, error))?;
        let replaced = fs::metadata(&target).ok();
        let draft =
            draft_beside(&target, replaced.as_ref()).map_err(|error| failed(name, error))?;
        let (name, draft) = (name.to_owned(), Some(draft).into());
        Ok(Self { name, target, replaces_another: replaced.is_some(), draft })
    }

    /// Whether finishing would replace the file at `path`.
    pub fn replaces(&self, path: &str) -> bool {
        self.replaces_another && fs::canonicalize(path).is_ok_and(|path| path == self.target)
    }

    pub async fn finish(&self) -> Result<()> {
        let draft = self.draft.lock().await.take().expect("a file is finished once");
        // Otherwise a power cut could leave neither the old contents nor the new.
        if self.replaces_another {
            draft.as_file().sync_all().map_err(|error| failed(&self.name, error))?;
        }
        draft.persist(&self.target).map(drop).map_err(|refused| failed(&self.name, refused.error))
    }
}

#[async_trait]
impl Outlet for NewFile {
    async fn send(&self, bytes: &[u8]) -> Result<()> {
        let draft = self.draft.lock().await;
        let mut file = draft.as_ref().expect("nothing is sent to a finished file").as_file();
        file.write_all(bytes).map_err(|error| failed(&self.name, error))
    }
}

/// Unlike `canonicalize` alone, it follows a link to a file that does not exist yet.
fn follow_links(mut path: PathBuf) -> io::Result<PathBuf> {
    loop {
        match fs::canonicalize(&path) {
            // A cycle of links is another error, so this ends.
            Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(&path) {
                Ok(link) => path.set_file_name(link),
                Err(_) => return Ok(path),
            },
            outcome => return outcome,
        }
    }
}

fn draft_beside(target: &Path, replaced: Option<&Metadata>) -> io::Result<NamedTempFile> {
    if replaced.is_some_and(|replaced| !replaced.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let folder = target.parent().unwrap_or(target);
    let draft = tempfile::Builder::new().prefix(".spillway-").make_in(folder, create)?;
    if let Some(replaced) = replaced {
        // Only root may give a file away, but others may still keep its group. Failing both, the
        // file is the writer's, as a new one would be.
        let give_to = |owner| fchown(draft.as_file(), owner, Some(replaced.gid()));
        give_to(Some(replaced.uid())).or_else(|_| give_to(None)).ok();
        draft.as_file().set_permissions(replaced.permissions())?;
    }
    Ok(draft)
}

fn failed(name: &str, error: io::Error) -> Error {
    Error::io("write it", error).in_file(name)
}
