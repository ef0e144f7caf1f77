//! Compressing output on all lanes: each piece is a gzip member or a zstd frame of its own.

use std::io::{self, Write};

use flate2::write::GzEncoder;
use serde::Deserialize;
use spillway_page::{Batch, Buffer, Error, Result};

use crate::Encoder;

/// Nearly as small as the usual 6, at twice the speed.
const GZIP_LEVEL: u32 = 3;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    Gzip,
    Zstd,
}

pub struct Compressing<E> {
    pub encoder: E,
    pub compression: Compression,
}

impl<E: Encoder> Encoder for Compressing<E> {
    /// There is a member even if it is empty, since no bytes at all would not be a compressed file.
    fn preamble(&self) -> Result<Buffer<u8>> {
        self.compression.compress(&self.encoder.preamble()?)
    }

    fn encode(&self, batch: Batch) -> Result<Buffer<u8>> {
        let plain = self.encoder.encode(batch)?;
        self.compression.compress(&plain)
    }
}

impl Compression {
    fn compress(self, plain: &[u8]) -> Result<Buffer<u8>> {
        // Bytes that do not compress grow by less than this in either format.
        let most = plain.len() + plain.len() / 64 + 256;
        let mut packed = Buffer::stale(most)?;
        let len = self.compress_into(plain, &mut packed);
        packed.truncate(len.map_err(|cause| Error::io("compress the output", cause))?);
        Ok(packed)
    }

    fn compress_into(self, plain: &[u8], out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Gzip => {
                let mut encoder =
                    GzEncoder::new(io::Cursor::new(out), flate2::Compression::new(GZIP_LEVEL));
                encoder.write_all(plain)?;
                Ok(encoder.finish()?.position() as usize)
            }
            Self::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                compressor.compress_to_buffer(plain, out)
            }
        }
    }
}
