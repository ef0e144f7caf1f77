//! Unpacking a page, whose length is known.

use std::io::Read;

use parquet::basic::Compression;
use spillway_page::{Result, error};

use crate::columnar::damaged;

/// Fills `out` exactly.
pub fn unpack(codec: Compression, packed: &[u8], out: &mut [u8]) -> Result<()> {
    let len = match codec {
        _ if out.is_empty() => return Ok(()),
        Compression::SNAPPY => snap::raw::Decoder::new().decompress(packed, out).ok(),
        Compression::ZSTD(_) => zstd::bulk::decompress_to_buffer(packed, out).ok(),
        Compression::GZIP(_) => read_all(flate2::bufread::MultiGzDecoder::new(packed), out),
        Compression::BROTLI(_) => {
            read_all(brotli_decompressor::Decompressor::new(packed, 4096), out)
        }
        Compression::LZ4_RAW => lz4_block(packed, out),
        // Writers have not agreed on what this one means.
        Compression::LZ4 => lz4_of_hadoop(packed, out)
            .or_else(|| read_all(lz4_flex::frame::FrameDecoder::new(packed), out))
            .or_else(|| lz4_block(packed, out)),
        other => return Err(error!(BadInput, "pages compressed with {other} cannot be read")),
    };
    if len == Some(out.len()) { Ok(()) } else { Err(damaged("a page cannot be unpacked")) }
}

/// Reading on to the end is what has a checksum checked.
fn read_all(mut decoder: impl Read, out: &mut [u8]) -> Option<usize> {
    decoder.read_exact(out).ok()?;
    Some(out.len() + decoder.read(&mut [0]).ok()?)
}

fn lz4_block(packed: &[u8], out: &mut [u8]) -> Option<usize> {
    lz4_flex::block::decompress_into(packed, out).ok()
}

/// Blocks, each after its unpacked and its packed length.
fn lz4_of_hadoop(mut packed: &[u8], out: &mut [u8]) -> Option<usize> {
    let mut filled = 0;
    while let Some((&lengths, rest)) = packed.split_first_chunk::<8>() {
        let [len, packed_len] =
            bytemuck::cast::<_, [u32; 2]>(lengths).map(|len| u32::from_be(len) as usize);
        let (block, rest) = rest.split_at_checked(packed_len)?;
        filled += lz4_block(block, &mut out[filled..]).filter(|&unpacked| unpacked == len)?;
        packed = rest;
    }
    (filled == out.len()).then_some(filled)
}
