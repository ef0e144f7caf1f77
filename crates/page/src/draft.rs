//! A file that is written beside its final place, to be renamed once it is complete.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Where `name` leads, through any symbolic links, and a draft that is removed if it is dropped.
/// It has the owner and the permissions of the file that it would replace.
pub fn draft_for(name: &str) -> io::Result<(PathBuf, NamedTempFile)> {
    let target = follow_links(name.into())?;
    let replaced = fs::metadata(&target).ok();
    if replaced.as_ref().is_some_and(|replaced| !replaced.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let draft = tempfile::Builder::new()
        .prefix(".spillway-")
        .make_in(target.parent().unwrap_or(&target), create)?;
    if let Some(replaced) = replaced {
        // Only root may give a file away, but others may still keep its group. Failing both, the
        // file is the writer's, as a new one would be.
        let give_to = |owner| fchown(draft.as_file(), owner, Some(replaced.gid()));
        give_to(Some(replaced.uid())).or_else(|_| give_to(None)).ok();
        draft.as_file().set_permissions(replaced.permissions())?;
    }
    Ok((target, draft))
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
