//! Where a library writes: pool memory, which is then sent on.

use std::io::{self, Write};

use spillway_page::{Buffer, Result};

use crate::Outlet;

/// It holds pieces, so that nothing is copied as it grows.
#[derive(Default)]
pub struct Spout(Vec<Buffer<u8>>);

const PIECE_BYTES: usize = (256 << 10) - 2 * spillway_page::padded::PADDING;

impl Write for Spout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.last().is_none_or(|piece| piece.len() == PIECE_BYTES) {
            self.0.push(Buffer::with_capacity(PIECE_BYTES).map_err(io::Error::other)?);
        }
        let piece = self.0.last_mut().expect("one was just added");
        let count = bytes.len().min(PIECE_BYTES - piece.len());
        piece.extend(&bytes[..count]).map_err(io::Error::other).map(|()| count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Spout {
    pub async fn pour(&mut self, outlet: &dyn Outlet) -> Result<()> {
        for piece in std::mem::take(&mut self.0) {
            outlet.send(&piece).await?;
        }
        Ok(())
    }
}
