//! An open file, and the ways to open it.

use std::fs::File;
use std::sync::Arc;

use parking_lot::RwLock;
use redb::{
    Builder, CompactionMode, ConcurrencyMode, Database, ReadOnlyDatabase, ReadableDatabase,
    TransactionError,
};
use spillway_page::{Code, Error, Result};

use super::backend::Backend;
use super::blocks::{BLOCKS, Draft, Version};
use super::faults::guarded;
use super::open::{Location, database_file, temporary_file};

pub struct Vault {
    name: Arc<str>,
    location: Location,
    /// The size of redb's own cache, which needs to hold little more than its branches.
    cache_bytes: usize,
    writer: Option<Database>,
    reader: Option<ReadOnlyDatabase>,
    /// Kept so that a file with no name can be opened again.
    unnamed: Option<File>,
}

fn builder(cache_bytes: usize, shared: bool) -> Builder {
    let mut builder = Builder::new();
    let mode = if shared { ConcurrencyMode::MultiWriter } else { ConcurrencyMode::ExclusiveWriter };
    builder.set_cache_size(cache_bytes).set_concurrency_mode(mode);
    builder
}

impl Vault {
    pub fn closed(location: Location, cache_bytes: usize) -> Self {
        let name = location.path.as_deref().unwrap_or("the temporary database").into();
        Self { name, location, cache_bytes, writer: None, reader: None, unnamed: None }
    }

    /// Starts a database with an empty head in a file that has only a header.
    pub(super) fn create(
        name: &str,
        file: File,
        is_durable: bool,
        cache_bytes: usize,
    ) -> Result<Self> {
        let backend = Backend::new(file, is_durable, None);
        let database =
            guarded(name, || Ok(builder(cache_bytes, false).create_with_backend(backend)?))?;
        Draft { name: name.into(), transaction: guarded(name, || Ok(database.begin_write()?))? }
            .commit(&[], false)?;
        Ok(Self {
            name: name.into(),
            writer: Some(database),
            ..Self::closed(Location::default(), cache_bytes)
        })
    }

    /// Opens the file, or opens it anew, which redb needs after a failed read or write.
    pub fn open(&mut self) -> Result<()> {
        // If the old handles cannot close cleanly, opening recovers the file.
        let _ = self.close();
        let Location { path, read_only, shared, temp_dir, .. } = &self.location;
        if path.is_none() && self.unnamed.is_none() {
            let file = temporary_file(temp_dir)?;
            Self::create(&self.name, duplicate(&file)?, false, self.cache_bytes)?.close()?;
            self.unnamed = Some(file);
        }
        if !read_only {
            match self.open_writer() {
                // Only writing need wait for another process's transaction.
                Err(busy) if *shared && busy.code() == Code::Locked => {
                    self.reader = Some(self.open_reader().map_err(|_| busy)?)
                }
                opened => self.writer = Some(opened?),
            }
            return Ok(());
        }
        self.reader = Some(match self.open_reader() {
            // Recovery changes no row, so a reader may do it if the file allows.
            Err(unclean) if unclean.code() == Code::ReadOnly => {
                drop(
                    self.open_writer()
                        .map_err(|error| if error.code() == Code::Io { unclean } else { error })?,
                );
                self.open_reader()?
            }
            opened => opened?,
        });
        Ok(())
    }

    fn backend(&self, is_writable: bool) -> Result<Backend> {
        Ok(match &self.unnamed {
            Some(file) => Backend::new(duplicate(file)?, false, None),
            None => Backend::new(
                database_file(&self.name, is_writable)?,
                true,
                self.location.medium.clone(),
            ),
        })
    }

    fn open_reader(&self) -> Result<ReadOnlyDatabase> {
        let backend = self.backend(false)?;
        guarded(&self.name, || {
            Ok(builder(self.cache_bytes, self.location.shared)
                .open_read_only_with_backend(backend)?)
        })
    }

    fn open_writer(&self) -> Result<Database> {
        let backend = self.backend(true)?;
        guarded(&self.name, || {
            Ok(builder(self.cache_bytes, self.location.shared).create_with_backend(backend)?)
        })
    }

    /// For a shared file that was busy when it was opened: gets it ready to write, if it is free now.
    pub fn try_to_become_writable(vault: &RwLock<Self>) -> Result<bool> {
        let unwritable = vault.read();
        if unwritable.writer.is_some() || unwritable.reader.is_none() {
            return Ok(true);
        }
        let opened = unwritable.open_writer();
        drop(unwritable);
        match opened {
            Err(busy) if busy.code() == Code::Locked => return Ok(false),
            opened => vault.write().writer = Some(opened?),
        }
        Ok(true)
    }

    pub fn close(&mut self) -> Result<()> {
        guarded(&self.name, || {
            self.reader.take().map(ReadOnlyDatabase::close).transpose()?;
            Ok(self.writer.take().map_or(Ok(()), Database::close)?)
        })
    }

    /// The last commit.
    pub fn read(&self) -> Result<Version> {
        let blocks = guarded(&self.name, || {
            let transaction = match (&self.writer, &self.reader) {
                (Some(database), _) => database.begin_read()?,
                (None, reader) => {
                    reader.as_ref().ok_or(redb::Error::DatabaseClosed)?.begin_read()?
                }
            };
            Ok(transaction.open_table(BLOCKS)?)
        })?;
        Ok(Version { name: self.name.clone(), blocks })
    }

    /// `None` while another process is writing.
    pub fn write(&self) -> Result<Option<Draft>> {
        let transaction = guarded(&self.name, || {
            match self.writer.as_ref().ok_or(redb::Error::DatabaseClosed)?.try_begin_write() {
                Err(TransactionError::WouldBlock) => Ok(None),
                begun => Ok(Some(begun?)),
            }
        })?;
        Ok(transaction.map(|transaction| Draft { name: self.name.clone(), transaction }))
    }

    pub fn compact(&mut self) -> Result<()> {
        let writer = self.writer.as_mut().ok_or(redb::Error::DatabaseClosed);
        guarded(&self.name, || Ok(writer?.compact(CompactionMode::Maximum).map(drop)?))
    }
}

fn duplicate(file: &File) -> Result<File> {
    file.try_clone().map_err(|error| Error::io("open the temporary database", error))
}
