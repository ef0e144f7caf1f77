//! Compressed batches.

use std::io::{self, BufReader, Read};

use arrow_ipc::CompressionType;
use bytes::Bytes;
use futures_lite::future::yield_now;
use spillway_engine::Context;
use spillway_page::{Buffer, Error, Result, Spiller, error};

use crate::columnar::{Array, Region, damaged, shared};

/// Unpacks the buffers of one batch: into memory while they are small, and then to disk.
pub struct Unpacker {
    codec: CompressionType,
    max_window_log: u32,
    chunk_bytes: usize,
    room: usize,
    spiller: Spiller,
    spilled: u64,
}

impl Unpacker {
    pub fn new(context: &Context, codec: CompressionType) -> Self {
        let sizes = context.sizes;
        Self {
            codec,
            max_window_log: sizes.max_row_bytes().ilog2(),
            chunk_bytes: sizes.chunk_bytes(),
            room: sizes.budget / 16 / sizes.lanes,
            spiller: context.spiller(),
            spilled: 0,
        }
    }

    pub async fn unpack(&mut self, array: &mut Array) -> Result<()> {
        let mut arrays = vec![array];
        while let Some(array) = arrays.pop() {
            for buffer in array.validity.iter_mut().chain(&mut array.buffers) {
                *buffer = self.unpacked(buffer.clone()).await?;
            }
            arrays.extend(&mut array.children);
        }
        Ok(())
    }

    /// A buffer starts with its unpacked length, which is -1 if it was not worth packing.
    async fn unpacked(&mut self, buffer: Region) -> Result<Region> {
        if buffer.len() == 0 {
            return Ok(buffer);
        }
        let len = i64::from_le(bytemuck::pod_read_unaligned(&buffer.read(0..8)?));
        let packed = buffer.after(8);
        let len = match len {
            -1 => return Ok(packed),
            0 => return Ok(Region::Memory(Bytes::new())),
            _ => usize::try_from(len).map_err(damaged)?,
        };
        let (mut decoder, start) = (self.decoder(packed)?, self.spilled);
        let fits = len <= self.room;
        let mut chunk = Buffer::stale(if fits { len } else { self.chunk_bytes })?;
        let unpacked = loop {
            chunk.truncate(len - (self.spilled - start) as usize);
            decoder.read_exact(&mut chunk).map_err(|cause| self.failed(cause))?;
            if fits {
                self.room -= len;
                break Region::Memory(shared(chunk));
            }
            let file = self.spiller.append(&chunk)?;
            self.spilled += chunk.len() as u64;
            if self.spilled - start == len as u64 {
                break Region::Spilled(file, start..self.spilled);
            }
            yield_now().await;
        };
        match decoder.read(&mut [0]).map_err(|cause| self.failed(cause))? {
            0 => Ok(unpacked),
            _ => Err(damaged("a buffer is longer than it says")),
        }
    }

    fn decoder(&self, packed: Region) -> Result<Box<dyn Read + Send>> {
        let packed = BufReader::with_capacity(packed.len().min(self.chunk_bytes), packed);
        match self.codec {
            CompressionType::LZ4_FRAME => Ok(Box::new(lz4_flex::frame::FrameDecoder::new(packed))),
            CompressionType::ZSTD => {
                let mut decoder = zstd::Decoder::with_buffer(packed).map_err(damaged)?;
                decoder.window_log_max(self.max_window_log).map_err(damaged)?;
                Ok(Box::new(decoder))
            }
            _ => Err(damaged("its compression is unknown")),
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        if cause.to_string().contains("too much memory") {
            let needed = 8 << self.max_window_log >> 20;
            return error!(Limit, "a zstd window needs a memory budget of at least {needed} MiB");
        }
        cause.downcast().unwrap_or_else(damaged)
    }
}
