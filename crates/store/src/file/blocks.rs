//! Reading and writing blocks. Block 0 is the head, which alone changes: all else hangs from it.

use std::fs::File;
use std::sync::Arc;

use redb::{
    Builder, CompactionMode, ConcurrencyMode, Database, ReadOnlyDatabase, ReadOnlyTable,
    ReadableDatabase, ReadableTable, ReadableTableMetadata, TableDefinition, TransactionError,
    WriteTransaction,
};
use spillway_page::{Code, Error, Result};

use super::backend::Backend;
use super::faults::{damaged, guarded};
use super::open::{Location, database_file, temporary_file};
use super::{BLOCK_BYTES, Extent};

const BLOCKS: TableDefinition<u64, &[u8]> = TableDefinition::new("blocks");
const HEAD: u64 = 0;

/// An open file.
pub struct Vault {
    name: Arc<str>,
    handle: Handle,
    /// Kept so that a file with no name can be opened again.
    unnamed: Option<File>,
}

enum Handle {
    Writable(Database),
    ReadOnly(ReadOnlyDatabase),
    Closed,
}

fn builder(cache_bytes: usize, shared: bool) -> Builder {
    let mut builder = Builder::new();
    let mode = if shared { ConcurrencyMode::MultiWriter } else { ConcurrencyMode::ExclusiveWriter };
    builder.set_cache_size(cache_bytes).set_concurrency_mode(mode);
    builder
}

impl Vault {
    pub fn closed(location: &Location) -> Self {
        let name = location.path.as_deref().unwrap_or("the temporary database").into();
        Self { name, handle: Handle::Closed, unnamed: None }
    }

    /// Starts a database with an empty head in a file that has only a header.
    pub(super) fn create(
        name: &str,
        file: File,
        is_durable: bool,
        cache_bytes: usize,
    ) -> Result<Self> {
        let database = guarded(name, || {
            let database = builder(cache_bytes, false)
                .create_with_backend(Backend::new(file, is_durable, None))?;
            let transaction = database.begin_write()?;
            transaction.open_table(BLOCKS)?.insert(HEAD, &seal(&[])[..])?;
            transaction.commit()?;
            Ok(database)
        })?;
        Ok(Self { name: name.into(), handle: Handle::Writable(database), unnamed: None })
    }

    /// Opens the file, or opens it anew, which redb needs after a failed read or write.
    pub fn open(&mut self, location: &Location, cache_bytes: usize) -> Result<()> {
        // If the old handle cannot close cleanly, opening recovers the file.
        let _ = self.close();
        let (name, builder) =
            (self.name.clone(), builder(cache_bytes, location.shared && location.path.is_some()));
        let duplicate = |file: &File| {
            file.try_clone().map_err(|error| Error::io("open the temporary database", error))
        };
        let backend = |is_writable| match (&location.path, &self.unnamed) {
            (None, Some(file)) => Ok(Backend::new(duplicate(file)?, false, None)),
            _ => {
                Ok(Backend::new(database_file(&name, is_writable)?, true, location.medium.clone()))
            }
        };
        let writable = || {
            backend(true)
                .and_then(|backend| guarded(&name, || Ok(builder.create_with_backend(backend)?)))
        };
        let read_only = || {
            backend(false).and_then(|backend| {
                guarded(&name, || Ok(builder.open_read_only_with_backend(backend)?))
            })
        };

        if location.path.is_none() && self.unnamed.is_none() {
            let file = temporary_file(&location.temp_dir)?;
            *self = Self::create(&name, duplicate(&file)?, false, cache_bytes)?;
            self.unnamed = Some(file);
        } else if location.read_only && location.path.is_some() {
            self.handle =
                Handle::ReadOnly(match read_only() {
                    // Recovery changes no row, so a reader may do it if the file allows.
                    Err(unclean) if unclean.code() == Code::ReadOnly => {
                        drop(writable().map_err(|error| {
                            if error.code() == Code::Io { unclean } else { error }
                        })?);
                        read_only()?
                    }
                    opened => opened?,
                });
        } else {
            self.handle = Handle::Writable(writable()?);
        }
        Ok(())
    }

    pub fn close(&mut self) -> Result<()> {
        guarded(&self.name, || match std::mem::replace(&mut self.handle, Handle::Closed) {
            Handle::Writable(database) => Ok(database.close()?),
            Handle::ReadOnly(database) => Ok(database.close()?),
            Handle::Closed => Ok(()),
        })
    }

    /// The last commit, which stays readable while this is held.
    pub fn read(&self) -> Result<Version> {
        let blocks = guarded(&self.name, || {
            let transaction = match &self.handle {
                Handle::Writable(database) => database.begin_read()?,
                Handle::ReadOnly(database) => database.begin_read()?,
                Handle::Closed => return Err(redb::Error::DatabaseClosed),
            };
            Ok(transaction.open_table(BLOCKS)?)
        })?;
        Ok(Version { name: self.name.clone(), blocks })
    }

    /// `None` while another process is writing.
    pub fn write(&self) -> Result<Option<Draft>> {
        let transaction = guarded(&self.name, || match &self.handle {
            Handle::Writable(database) => match database.try_begin_write() {
                Err(TransactionError::WouldBlock) => Ok(None),
                begun => Ok(Some(begun?)),
            },
            _ => Err(redb::Error::DatabaseClosed),
        })?;
        Ok(transaction.map(|transaction| Draft { name: self.name.clone(), transaction }))
    }

    pub fn compact(&mut self) -> Result<()> {
        guarded(&self.name, || match &mut self.handle {
            Handle::Writable(database) => {
                Ok(database.compact(CompactionMode::Maximum).map(drop)?)
            }
            _ => Err(redb::Error::DatabaseClosed),
        })
    }
}

pub struct Version {
    name: Arc<str>,
    blocks: ReadOnlyTable<u64, &'static [u8]>,
}

impl Version {
    pub fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        let is_whole = guarded(&self.name, || copy_blocks(&self.blocks, extent, out))?;
        check(&self.name, extent, out, is_whole)
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        let sealed =
            guarded(&self.name, || Ok(self.blocks.get(HEAD)?.map(|found| found.value().to_vec())))?;
        unseal(&self.name, sealed.unwrap_or_default())
    }

    /// The number of blocks, beside the head.
    pub fn blocks(&self) -> Result<u64> {
        guarded(&self.name, || Ok(self.blocks.len()?.saturating_sub(1)))
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        damaged(cause).in_file(&self.name)
    }
}

/// Changes that no one else sees until they are committed.
pub struct Draft {
    name: Arc<str>,
    transaction: WriteTransaction,
}

impl Draft {
    pub fn read(&self, extent: Extent, out: &mut [u8]) -> Result<()> {
        let is_whole = guarded(&self.name, || {
            copy_blocks(&self.transaction.open_table(BLOCKS)?, extent, out)
        })?;
        check(&self.name, extent, out, is_whole)
    }

    pub fn write(&self, extent: Extent, bytes: &[u8]) -> Result<()> {
        guarded(&self.name, || {
            let mut blocks = self.transaction.open_table(BLOCKS)?;
            for (block, bytes) in extent.blocks().zip(bytes.chunks(BLOCK_BYTES)) {
                blocks.insert(block, bytes)?;
            }
            Ok(())
        })
    }

    pub fn free(&self, extents: &[Extent]) -> Result<()> {
        guarded(&self.name, || {
            let mut blocks = self.transaction.open_table(BLOCKS)?;
            for block in extents.iter().flat_map(|extent| extent.blocks()) {
                blocks.remove(block)?;
            }
            Ok(())
        })
    }

    /// Returns once the commit is on disk. A large one also records the free space, which costs a
    /// second sync and saves reading the whole file if a crash follows.
    pub fn commit(mut self, head: &[u8], is_large: bool) -> Result<()> {
        guarded(&self.name, || {
            self.transaction.open_table(BLOCKS)?.insert(HEAD, &seal(head)[..])?;
            self.transaction.set_quick_repair(is_large);
            Ok(self.transaction.commit()?)
        })
    }

    pub fn abort(self) -> Result<()> {
        guarded(&self.name, || Ok(self.transaction.abort()?))
    }
}

/// Returns whether all the blocks are there.
fn copy_blocks(
    blocks: &impl ReadableTable<u64, &'static [u8]>,
    extent: Extent,
    out: &mut [u8],
) -> Result<bool, redb::Error> {
    for (block, out) in extent.blocks().zip(out.chunks_mut(BLOCK_BYTES)) {
        match blocks.get(block)? {
            Some(found) if found.value().len() == out.len() => out.copy_from_slice(found.value()),
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn check(name: &str, extent: Extent, bytes: &[u8], is_whole: bool) -> Result<()> {
    match is_whole {
        true if crc32fast::hash(bytes) == extent.checksum => Ok(()),
        true => {
            Err(damaged(format_args!("block {} fails its checksum", extent.block)).in_file(name))
        }
        false => Err(damaged(format_args!("block {} is missing", extent.block)).in_file(name)),
    }
}

fn seal(head: &[u8]) -> Vec<u8> {
    [&crc32fast::hash(head).to_le_bytes(), head].concat()
}

fn unseal(name: &str, sealed: Vec<u8>) -> Result<Vec<u8>> {
    match sealed.split_first_chunk() {
        Some((&checksum, head)) if crc32fast::hash(head) == u32::from_le_bytes(checksum) => {
            Ok(head.to_vec())
        }
        _ => Err(damaged("its head fails its checksum").in_file(name)),
    }
}
