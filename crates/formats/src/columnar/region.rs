//! A buffer of an array, of which any part can be read without the rest.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;
use spillway_page::{Buffer, Result, SpillFile};

use super::damaged;
use crate::input::InputFile;

/// How much is read around a value that is wanted on its own.
const WINDOW_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub enum Region {
    Memory(Bytes),
    Input(Arc<InputFile>, Range<u64>),
    Spilled(Arc<SpillFile>, Range<u64>),
}

/// Lends pool memory to a library.
pub fn shared<T: Pod + Send>(buffer: Buffer<T>) -> Bytes {
    struct Owner<T>(Buffer<T>);
    impl<T: Pod> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Owner(buffer))
}

impl Region {
    pub fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::Input(_, range) | Self::Spilled(_, range) => (range.end - range.start) as usize,
        }
    }

    pub fn check(&self, range: &Range<usize>) -> Result<()> {
        let is_inside = range.start <= range.end && range.end <= self.len();
        if is_inside { Ok(()) } else { Err(damaged("a value lies outside its buffer")) }
    }

    pub fn read(&self, range: Range<usize>) -> Result<Bytes> {
        self.check(&range)?;
        match self {
            Self::Memory(bytes) => Ok(bytes.slice(range)),
            _ => self.copy(range).map(shared),
        }
    }

    pub fn copy(&self, range: Range<usize>) -> Result<Buffer<u8>> {
        self.check(&range)?;
        let mut out = Buffer::stale(range.len())?;
        self.fill(range.start, &mut out).map(|()| out)
    }

    fn fill(&self, start: usize, out: &mut [u8]) -> Result<()> {
        match self {
            Self::Memory(bytes) => out.copy_from_slice(&bytes[start..start + out.len()]),
            Self::Input(file, whole) => file.read_at(whole.start + start as u64, out)?,
            Self::Spilled(file, whole) => file.read(whole.start + start as u64, out)?,
        }
        Ok(())
    }

    /// All but the first `count` bytes, which it must have.
    pub fn after(&self, count: usize) -> Self {
        let rest = |whole: &Range<u64>| whole.start + count as u64..whole.end;
        match self {
            Self::Memory(bytes) => Self::Memory(bytes.slice(count..)),
            Self::Input(file, whole) => Self::Input(file.clone(), rest(whole)),
            Self::Spilled(file, whole) => Self::Spilled(file.clone(), rest(whole)),
        }
    }

    /// Some items of `width` bytes each.
    pub fn items(&self, items: &Range<usize>, width: usize) -> Result<Bytes> {
        self.read(items.start.saturating_mul(width)..items.end.saturating_mul(width))
    }

    /// Bytes that include `range`, and where they start.
    pub fn around(&self, range: Range<usize>) -> Result<(usize, Bytes)> {
        self.check(&range)?;
        let window = match self {
            Self::Memory(_) => 0..self.len(),
            _ => range.start..range.end.max(range.start + WINDOW_BYTES).min(self.len()),
        };
        Ok((window.start, self.read(window)?))
    }

    /// A byte for each of some bits: 1 where the bit is `wanted`.
    pub fn bits(&self, bits: &Range<usize>, wanted: bool) -> Result<Buffer<u8>> {
        let (bytes, skipped) = (self.read(bits.start / 8..bits.end.div_ceil(8))?, bits.start % 8);
        let bit = |at: usize| bytes[at / 8] >> (at % 8) & 1;
        Buffer::collect((skipped..skipped + bits.len()).map(|at| bit(at) ^ u8::from(!wanted)))
    }
}

/// Reading uses up the region's start. Our own errors travel inside those of `io`.
impl io::Read for Region {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = out.len().min(self.len());
        self.fill(0, &mut out[..count]).map_err(io::Error::other)?;
        *self = self.after(count);
        Ok(count)
    }
}
