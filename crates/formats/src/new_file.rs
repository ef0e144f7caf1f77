//! A file that appears under its name only when it is complete.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use async_trait::async_trait;
use spillway_page::{Error, Result, draft_for};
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
        let (target, draft) = draft_for(name).map_err(|error| failed(name, error))?;
        let (name, draft) = (name.to_owned(), Some(draft).into());
        Ok(Self { name, replaces_another: target.exists(), target, draft })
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

fn failed(name: &str, error: io::Error) -> Error {
    Error::io("write it", error).in_file(name)
}
